"""The socket and the clock."""

import json
import random
import threading
import time
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self

from .account import Account
from .replies import reply
from .rules import BadRequestError, Json, read_request

CALL_SECONDS = (10, 30)
"""A call takes between these numbers of simulated seconds."""


class BillingServer(ThreadingHTTPServer):
    """Its clock runs `speed` times as fast as a real one, and only while a call is under way.

    So a client's start, or a pause on a busy machine, does not pass for minutes of a real run.
    Nothing is streamed: a response starts, and its writes can be read, when the call ends.
    """

    request_queue_size = 1024

    def __init__(self, speed: float = 100) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.accounts: defaultdict[str, Account] = defaultdict(Account)
        """By the model's id."""
        self.refused: list[str] = []
        self.now = 0.0
        self._speed, self._lock, self._random = speed, threading.Lock(), random.Random(0)
        self._serial, self._last_tick, self._busy_until = 0, time.monotonic(), 0.0

    @property
    def variables(self) -> dict[str, str]:
        """The environment that sends each service's calls here."""
        variables = {}
        for service in ("ANTHROPIC", "OPENAI", "OPENROUTER", "MISTRAL"):
            variables[f"{service}_BASE_URL"] = self.url + ("" if service == "ANTHROPIC" else "/v1")
            variables[f"{service}_API_KEY"] = "sk-mock-0123456789"
        return variables

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def answer(self, route: str, body: Json) -> Json:
        request = read_request(route, body)
        with self._lock:
            tick = time.monotonic()
            self.now = min(self.now + (tick - self._last_tick) * self._speed, self._busy_until)
            self._last_tick = tick
            seconds = self._random.uniform(*CALL_SECONDS)
            self._busy_until = max(self._busy_until, self.now + seconds)
            usage = self.accounts[body["model"]].charge(request, self.now, self.now + seconds)
            serial = self._serial = self._serial + 1
        time.sleep(seconds / self._speed)
        return reply(route, body, usage, serial)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: BillingServer

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        route = self.path.partition("?")[0]
        try:
            if body.get("stream") or not route.endswith(
                ("/messages", "/completions", "/responses")
            ):
                raise BadRequestError(f"This server does not serve {route} in that way.")
            status, response = 200, self.server.answer(route, body)
        except BadRequestError as error:
            self.server.refused.append(str(error))
            details = {"type": "invalid_request_error", "message": str(error)}
            status, response = 400, {"type": "error", "error": details}
        content = json.dumps(response).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *arguments: object) -> None:
        pass
