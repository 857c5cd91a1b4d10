"""Rows per second with 16 requests in flight, to a server on loopback that takes 200 ms."""

import json
import multiprocessing
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from tempfile import TemporaryDirectory
from typing import Any

from skstance import LLMClassifier

REPLY = json.dumps({"choices": [{"message": {"content": '{"stance": "FAVOR"}'}}]}).encode()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(0.2)
        self.send_response(200)
        self.send_header("Content-Length", str(len(REPLY)))
        self.end_headers()
        self.wfile.write(REPLY)

    def log_message(self, *arguments: Any) -> None:
        pass


def serve(ports: Any) -> None:
    ThreadingHTTPServer.request_queue_size = 64
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    ports.put(server.server_port)
    server.serve_forever()


def main() -> None:
    multiprocessing.Process(
        target=serve, args=[ports := multiprocessing.Queue()], daemon=True
    ).start()
    url = f"http://127.0.0.1:{ports.get()}/v1"
    with TemporaryDirectory() as folder:
        for n_rows, memory in [(160, None), (960, None), (960, folder)]:
            posts = [f"Post {n} of {n_rows}, kept in {memory}" for n in range(n_rows)]
            model = LLMClassifier("any", base_url=url, topic="trams", memory=memory).fit(posts)
            for state in ("new", "cached"):
                start = time.perf_counter()
                model.predict(posts)
                rate = n_rows / (time.perf_counter() - start)
                print(f"{n_rows} {state} rows, memory={bool(memory)}: {rate:,.0f} a second")


if __name__ == "__main__":
    main()
