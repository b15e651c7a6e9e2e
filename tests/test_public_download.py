"""Fetching, against a server on this computer that fails in the usual ways."""

import socket
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pooch
import pytest

from crowdworth.datasets import download
from crowdworth.datasets.registry import File
from crowdworth.errors import CheckFailed, InputError

CONTENT = b"question,forecast\n" * 500


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.path == "/silent":
            self.server.closing.wait(5)
            return
        body = b"<html>Log in</html>" if self.path == "/other" else CONTENT
        self.send_response({"/missing": 404, "/broken": 503}.get(self.path, 200))
        if self.path != "/cut-unannounced":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:2000] if self.path.startswith("/cut") else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.asked, running.closing = [], threading.Event()
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield running
        running.closing.set()
        running.shutdown()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CROWDWORTH_DATA", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "FILES", ())
    return tmp_path / "cache"


@pytest.fixture
def offer(server, monkeypatch):
    def register(*routes, port=server.server_port):
        digest = sha256(CONTENT).hexdigest()
        files = [File(f"{route}.csv", f"http://127.0.0.1:{port}/{route}", digest) for route in routes]
        monkeypatch.setattr(download, "FILES", files)

    return register


def test_files_are_downloaded_quietly_and_only_once(offer, server, folder, capsys):
    offer("a", "b")
    steps = []
    paths = download.fetch(lambda done, total: steps.append((done, total)))
    assert paths == [folder / "a.csv", folder / "b.csv"]
    assert [path.read_bytes() for path in paths] == [CONTENT, CONTENT]
    assert steps == [(1, 2), (2, 2)]
    assert capsys.readouterr() == ("", "")

    changed = folder.stat().st_mtime_ns
    folder.chmod(0o555)
    assert download.fetch() == paths
    assert server.asked == ["/a", "/b"]
    assert folder.stat().st_mtime_ns == changed


def test_damaged_file_is_replaced(offer, folder):
    offer("a")
    download.fetch()[0].write_bytes(CONTENT[:10])
    assert download.fetch()[0].read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("route", "error", "cause"),
    [
        ("missing", InputError, "HTTP 404"),
        ("broken", InputError, "HTTP 503"),
        ("cut", InputError, "was cut off"),
        ("cut-unannounced", CheckFailed, "checksum"),
        ("other", CheckFailed, "checksum"),
    ],
)
def test_failure_is_named_and_leaves_only_whole_files(offer, folder, route, error, cause):
    offer("a", route)
    with pytest.raises(error, match=cause) as raised:
        download.fetch()
    assert f"{route}.csv" in str(raised.value)
    assert [path.name for path in folder.iterdir()] == ["a.csv"]


def test_silent_server_times_out(offer, monkeypatch):
    monkeypatch.setattr(download, "TIMEOUT_SECONDS", 0.05)
    offer("silent")
    with pytest.raises(InputError, match="did not answer"):
        download.fetch()


def test_refused_connection_is_named(offer, folder):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        offer("a", port=not_listening.getsockname()[1])
        with pytest.raises(InputError, match="Check the network"):
            download.fetch()
    assert not list(folder.iterdir())


def test_cache_that_cannot_be_written_is_named(offer, server, folder):
    offer("a")
    folder.write_text("a file, not a folder")
    with pytest.raises(InputError, match=r"Cannot write a\.csv.*CROWDWORTH_DATA"):
        download.fetch()
    assert not server.asked


def test_empty_variable_means_the_users_cache(monkeypatch):
    monkeypatch.setenv("CROWDWORTH_DATA", "")
    assert download.data_folder() == pooch.os_cache("crowdworth")
