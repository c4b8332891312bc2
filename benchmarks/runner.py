"""The runner against Curator, Inspect and the bare openai SDK, on one loopback server.

    python benchmarks/runner.py [--peer NAME=COMMAND]... [--scale]

Every row makes 2,400 calls with prompts of about 8 KB, 64 at a time, at zero latency, in a fresh
process; the best of three is shown. A peer's COMMAND gets BASE_URL CALLS CONCURRENCY FOLDER
appended, and is run again on the same folder for the "finished run" column. The answers are
simulated. --scale adds 24,000 and 100,000 calls, and 9,600 at one second of latency.
It needs `os.wait4`, so Linux or macOS.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.server import Call, Say, Server

CALLS, CONCURRENCY = 2400, 64
WORDS = " ".join(["supply chains and energy prices keep inflation high for now"] * 30)
STUDY = """
extends = "pilot"
models = ["openai:gpt-4o-2024-08-06"]
horizon = 12
[data]
months = 140
"""


class Measure(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def respond(call: Call) -> Say:
    plenty = {"x-ratelimit-limit-requests": "10000000", "x-ratelimit-limit-tokens": "100000000000"}
    # Curator opens with a request that has no schema, to read these headers.
    answer = (
        call.answer(reasoning=f"{call.serial} {WORDS}") if "response_format" in call.body else {}
    )
    return Say(json.dumps(answer), headers=plenty)


def measure(command: list[str], server: Server) -> Measure:
    started = time.perf_counter()
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            command, env=os.environ | server.env, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            output.seek(0)
            sys.exit(output.read().decode()[-2000:])
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Measure(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, megabytes)


def ours(folder: str, calls: int) -> list[str]:
    (study := Path(folder, "study.toml")).write_text(STUDY, encoding="utf-8")
    flags = f"--reps {calls // 12} --concurrency {CONCURRENCY} --max-cost 5000 --no-report"
    return [
        sys.executable,
        "-m",
        "harness",
        "run",
        "--study",
        str(study),
        "--out",
        folder,
        *flags.split(),
    ]


def twice(peer: str | None, calls: int = CALLS, latency: float = 0) -> tuple[Measure, Measure, int]:
    """A run, the same run again, and the calls that the second one made."""
    with (
        Server(respond, latency, keep_calls=False) as server,
        tempfile.TemporaryDirectory() as folder,
    ):
        arguments = [f"{server.url}/v1", str(calls), str(CONCURRENCY), folder]
        command = shlex.split(peer) + arguments if peer else ours(folder, calls)
        first, made = measure(command, server), server.count
        if made < calls:
            sys.exit(f"{command} made {made} calls, not {calls}.")
        return first, measure(command, server), server.count - made


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", action="append", default=[], metavar="NAME=COMMAND")
    parser.add_argument("--scale", action="store_true")
    options = parser.parse_args()
    print("| Tool | CPU (s) | Wall (s) | Peak memory (MB) | Finished run again (s) |")
    print("| --- | --- | --- | --- | --- |")
    for name, peer in [("persona-harness", None), *(p.split("=", 1) for p in options.peer)]:
        runs = [twice(peer) for _ in range(3)]
        best = Measure(*map(min, zip(*(run[0] for run in runs), strict=True)))
        again = "asks again" if runs[0][2] >= CALLS else f"{min(run[1].wall for run in runs):.2f}"
        print(f"| {name} | {best.cpu:.2f} | {best.wall:.2f} | {best.megabytes:.0f} | {again} |")
    if not options.scale:
        return
    print("\n| Calls | Latency (s) | Wall (s) | CPU a call (ms) | Peak memory (MB) | Again (s) |")
    print("| --- | --- | --- | --- | --- | --- |")
    for calls, latency in ((2400, 0), (24_000, 0), (100_008, 0), (9600, 1)):
        first, second, _ = twice(None, calls, latency)
        print(
            f"| {calls:,} | {latency} | {first.wall:.1f} | {first.cpu / calls * 1000:.2f} "
            f"| {first.megabytes:.0f} | {second.wall:.1f} |"
        )


if __name__ == "__main__":
    main()
