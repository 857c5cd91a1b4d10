import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from skstance.datasets._download import RemoteFile, fetch_files

CONTENT = b"some rows"


@pytest.fixture
def server(tmp_path):
    (tmp_path / "rows.txt").write_bytes(CONTENT)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as s:
        threading.Thread(target=s.serve_forever, args=[0.01], daemon=True).start()
        yield s
        s.shutdown()


@pytest.fixture
def file(server):
    url = f"http://127.0.0.1:{server.server_port}/"
    return RemoteFile("rows.txt", url, hashlib.sha256(CONTENT).hexdigest())


def stop(server):
    server.shutdown()
    server.server_close()


def test_a_file_is_downloaded_once_and_then_only_read(server, file, tmp_path, monkeypatch):
    monkeypatch.setenv("SKSTANCE_DATA", str(tmp_path / "home"))
    (path,) = fetch_files([file], "set", None, download=True)
    assert (path, path.read_bytes()) == (tmp_path / "home/set/rows.txt", CONTENT)
    stop(server)
    modified = path.parent.stat().st_mtime_ns
    assert fetch_files([file], "set", None, download=True) == [path]
    assert path.parent.stat().st_mtime_ns == modified


def test_a_download_with_the_wrong_checksum_is_not_kept(file, tmp_path):
    (tmp_path / "rows.txt").write_bytes(b"other rows")
    with pytest.raises(OSError, match="SHA256"):
        fetch_files([file], "set", tmp_path, download=True)
    assert not list((tmp_path / "set").iterdir())


def test_an_edited_file_is_refused_and_not_overwritten(file, tmp_path):
    path = tmp_path / "set/rows.txt"
    path.parent.mkdir()
    path.write_bytes(b"my edits")
    with pytest.raises(OSError, match="not the published file"):
        fetch_files([file], "set", tmp_path, download=True)
    assert path.read_bytes() == b"my edits"


@pytest.mark.parametrize("download", [True, False])
def test_offline_the_error_says_what_to_put_where(server, file, tmp_path, download):
    stop(server)
    with pytest.raises(OSError, match="Put these files in") as error:
        fetch_files([file], "set", tmp_path, download)
    assert str(tmp_path / "set") in str(error.value)
    assert file.url in str(error.value)
