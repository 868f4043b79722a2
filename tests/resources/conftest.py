import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from rte.core import progress


class MockServer(ThreadingHTTPServer):
    """A local HTTP server. `routes` maps each path to a response body or to a handler function."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), MockRequestHandler)
        self.base_url = f"http://127.0.0.1:{self.server_port}"
        self.routes = {}
        self.requested_paths = []
        self.has_stalled = threading.Event()
        self.is_closing = threading.Event()


class MockRequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requested_paths.append(self.path)
        route = self.server.routes.get(urlsplit(self.path).path)
        with suppress(ConnectionError):
            if callable(route):
                route(self)
            else:
                self.send_content(route or b"", status=404 if route is None else 200)

    do_HEAD = do_GET

    def send_content(self, content, *, status=200, headers=None, behavior="normal"):
        """`behavior` is "normal", "slow", "stall" or "corrupt"."""
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        middle = len(content) // 2
        if self.command == "HEAD":
            return
        if behavior == "stall":
            self.wfile.write(content[:middle])
            self.server.has_stalled.set()
            self.server.is_closing.wait(120)
        elif behavior == "corrupt":
            self.wfile.write(content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :])
        elif behavior == "slow":
            chunk_size = len(content) // 10 + 1
            for start in range(0, len(content), chunk_size):
                self.wfile.write(content[start : start + chunk_size])
                time.sleep(0.15)
        else:
            self.wfile.write(content)

    def log_message(self, *args):
        pass


@pytest.fixture
def server():
    with MockServer() as mock_server:
        threading.Thread(target=mock_server.serve_forever, args=(0.02,), daemon=True).start()
        yield mock_server
        mock_server.is_closing.set()
        mock_server.shutdown()


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    import nltk

    monkeypatch.setenv("RTE_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path / "nltk_data")])
    return tmp_path / "home"


@pytest.fixture
def progress_log():
    """The completed fraction after each progress update, by task title."""
    fractions_by_title = {}

    @contextmanager
    def record_progress(task):
        fractions = fractions_by_title[task.title] = [0]
        yield lambda steps: fractions.append(fractions[-1] + steps / (task.total or 1))

    token = progress.current_display.set(record_progress)
    yield fractions_by_title
    progress.current_display.reset(token)
