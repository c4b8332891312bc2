import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from harness.data import DataFolder, download


@pytest.fixture
def folder(tmp_path):
    return DataFolder(tmp_path / "data")


@pytest.fixture
def publisher(monkeypatch):
    """A loopback server. `files` maps the end of an address to its body; `asked` lists requests.

    `faults` are the statuses of its next answers.
    """
    state = SimpleNamespace(files={}, asked=[], missing_bytes=0, faults=[], agents=set())
    monkeypatch.setattr(download, "_FIRST_WAIT_SECONDS", 0)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.asked.append(name := self.path.rpartition("/")[2])
            body = state.files.get(name, b"")
            state.agents.add(self.headers["User-Agent"])
            usual = 200 if name in state.files else 404
            self.send_response(state.faults.pop(0) if state.faults else usual)
            self.send_header("Content-Length", str(len(body) + state.missing_bytes))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        monkeypatch.setenv("HARNESS_MIRROR", f"http://127.0.0.1:{server.server_port}")
        yield state
        server.shutdown()
