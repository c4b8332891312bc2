"""What every peer is asked: three personas at four vintages, with a prompt of about 8 KB.

A driver takes BASE_URL CALLS CONCURRENCY FOLDER, and calls `isolate` before it imports its peer.
Running it again on the same folder is the finished run, run again.
"""

import asyncio
import json
import math
import os
import socket
import sys
from pathlib import Path
from urllib.parse import urlsplit

BASE_URL, CALLS, CONCURRENCY = sys.argv[1].rstrip("/"), int(sys.argv[2]), int(sys.argv[3])
FOLDER = Path(sys.argv[4]).resolve()
ROOT_URL, MODEL, REPS = BASE_URL.removesuffix("/v1"), "gpt-4o-2024-08-06", CALLS // 12
BLOCKED: set[str] = set()
"""The hosts that a peer tried to reach, and was refused."""

PERSONAS = {
    "experienced": "You are an economist aged 68 who worked through the 1970s inflation.",
    "young": "You are an economist aged 32 who has only known low, stable inflation.",
    "neutral": "You are a professional economist.",
}
SCHEMA = {
    "type": "object",
    "additionalProperties": False,
    "required": ["forecast", "reasoning"],
    "properties": {
        "forecast": {"type": "array", "items": {"type": "number"}},
        "reasoning": {"type": "string"},
    },
}


def _prompt(vintage: str, shift: int) -> str:
    rows = "\n".join(
        f"{2006 + month // 12}-{month % 12 + 1:02d}, "
        + ", ".join(f"{3 + 2 * math.sin(month / (5 + series)):.2f}" for series in range(6))
        for month in range(shift, shift + 180)
    )
    return (
        f"Today is {vintage}. Monthly US data (synthetic):\n"
        f"date, cpi, core, unemp, ffr, oil, wage\n{rows}\n"
        "Forecast annualised CPI inflation for each of the next 12 months; explain in 300 words. "
        "Reply in JSON."
    )


PROMPTS = {
    vintage: _prompt(vintage, 3 * i)
    for i, vintage in enumerate(["2020-12", "2021-03", "2021-06", "2021-09"])
}
TRIALS = [(p, vintage, rep) for p in PERSONAS for vintage in PROMPTS for rep in range(REPS)]


def isolate(**switches: str) -> None:
    """Keep a peer's files in FOLDER and its calls on this machine. `switches` are its own."""
    if urlsplit(BASE_URL).hostname != "127.0.0.1":
        sys.exit("A driver runs against the loopback mock only.")
    (FOLDER / "home").mkdir(parents=True, exist_ok=True)
    os.chdir(FOLDER)
    for name in list(os.environ):
        if name.startswith(("XDG_", "OPENAI_", "ANTHROPIC_", "EXPECTED_PARROT", "INSPECT_")):
            del os.environ[name]
    os.environ.update(
        HOME=str(FOLDER / "home"),
        OPENAI_API_KEY="mock",
        ANTHROPIC_API_KEY="mock",
        OPENAI_BASE_URL=BASE_URL,
        ANTHROPIC_BASE_URL=ROOT_URL,
        **switches,
    )
    _refuse_other_hosts()


def _refuse_other_hosts() -> None:
    """A second line of defence, behind each peer's own switches."""
    look_up, connect = socket.getaddrinfo, socket.socket.connect

    def check(host: object) -> None:
        if host not in ("127.0.0.1", b"127.0.0.1"):
            BLOCKED.add(str(host))
            raise OSError(f"The driver refuses host {host!r}.")

    def checked_look_up(host, *arguments, **options):
        check(host)
        return look_up(host, *arguments, **options)

    def checked_connect(self, address):
        if isinstance(address, tuple):
            check(address[0])
        return connect(self, address)

    socket.getaddrinfo, socket.socket.connect = checked_look_up, checked_connect


def finish(answers: list[object], expected: int = len(TRIALS)) -> None:
    """Fail unless the peer did the whole job, with an answer of its own for each trial."""
    valid = [a for a in answers if isinstance(a, dict) and len(a.get("forecast") or ()) == 12]
    distinct = len({answer["reasoning"] for answer in valid})
    print(f"{len(valid)} valid answers, {distinct} distinct. Hosts refused: {sorted(BLOCKED)}")
    if distinct != expected:
        sys.exit(f"There should be {expected}.")


async def bare_loop(ask) -> None:
    """The least that does the job: workers, and one flushed line for each answer."""
    trials, answers = iter(TRIALS), []

    async def work() -> None:
        for persona, vintage, rep in trials:
            answers.append(answer := json.loads(await ask(PERSONAS[persona], PROMPTS[vintage])))
            row = {"persona": persona, "vintage": vintage, "rep": rep, **answer}
            file.write(json.dumps(row) + "\n")

    with Path("answers.jsonl").open("w", buffering=1, encoding="utf-8") as file:
        await asyncio.gather(*(work() for _ in range(CONCURRENCY)))
    finish(answers)
