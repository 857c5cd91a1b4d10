"""A chat server on loopback that answers as a test tells it to."""

import json
import math
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

CUES = {"love": 1, "great": 1, "hate": 0, "awful": 0}


class Request(NamedTuple):
    body: dict
    headers: Any

    @property
    def row(self):
        return json.JSONDecoder().raw_decode(self.body["messages"][-1]["content"].split("\n\n")[0])[
            0
        ]

    @property
    def names(self):
        return (
            self.body["messages"][0]["content"]
            .rpartition("one of: ")[2]
            .split(".\n")[0]
            .rstrip(".")
            .split(", ")
        )


def say(content, steps=None, finish_reason="stop", **more):
    """`steps` has each token's chances, with the chosen token first."""

    def entry(token, chance):
        return {"token": token, "logprob": math.log(chance)}

    logprobs = steps and {
        "content": [
            entry(*next(iter(one.items()))) | {"top_logprobs": [entry(*two) for two in one.items()]}
            for one in steps
        ]
    }
    message = {"role": "assistant", "content": content} | more
    choice = {"message": message, "finish_reason": finish_reason, "logprobs": logprobs}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 7}}


def fail(status, message="", **headers):
    return status, {"error": {"message": message}}, headers


def by_cue(request):
    """Go by the post's last cue word, and be a little less sure the more there is to read."""
    row, names = request.row, request.names
    cues = [CUES[word] for word in row["post"].split() if word in CUES]
    name = names[min(cues[-1] if cues else 2, len(names) - 1)]
    doubt = (1 + (len(row["topic"]) + len(row.get("context", ""))) % 10) / 100
    chances = {name: 1 - doubt} | {one: doubt / len(names) for one in names if one != name}
    return say(json.dumps({"stance": name}), [{'{"stance": "': 1}, chances, {'"}': 1}])


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request := Request(body, self.headers))
        status, reply, *headers = self.server.script(request)
        data = reply.encode() if isinstance(reply, str) else json.dumps(reply).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"Content-Length": len(data), **dict(*headers)}.items():
                self.send_header(name.replace("_", "-"), str(value))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *arguments):
        pass


class ScriptedServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, script=by_cue):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.requests = script, []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()
