"""The runner against the bare openai SDK, Curator, Inspect and EDSL, on one loopback server.

    python benchmarks/runner.py [--curator PYTHON] [--inspect PYTHON] [--edsl PYTHON] [JOB]...

Each peer needs an environment of its own, and PYTHON is that environment's interpreter. Its driver
in benchmarks/peers says what to install. The answers are simulated. The jobs are:

  calls       2,400 calls with prompts of about 8 KB
  experiment  200 respondents in three arms, with two turns
  scale       100,008 calls, and 10,000 respondents, without peers

Every run is a fresh process that makes 64 calls at a time and writes no report. The tools take
turns, and the best of each is shown. It needs `os.wait4`, so Linux or macOS.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

PEERS = Path(__file__).resolve().parent / "peers"
OURS = "persona-harness"
CONCURRENCY = 64
MODELS = 'models = ["openai:gpt-4o-2024-08-06"]'

Tool = Callable[[str, Path], list[str]]
"""Gives the command, from the server's address and an empty folder."""


class Measure(NamedTuple):
    cpu: float
    megabytes: float
    calls: int


@contextmanager
def mock() -> Iterator[str]:
    command = [sys.executable, PEERS / "mock.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def calls_so_far(url: str) -> int:
    connection = HTTPConnection(url.removeprefix("http://"))
    connection.request("GET", "/count")
    return json.load(connection.getresponse())


def measure(command: list[str], url: str) -> Measure:
    variables = os.environ | {
        "OPENAI_BASE_URL": f"{url}/v1",
        "OPENAI_API_KEY": "sk-mock-0123456789",
    }
    before = calls_so_far(url)
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(command, env=variables, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            output.seek(0)
            sys.exit(output.read().decode()[-2000:])
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Measure(usage.ru_utime + usage.ru_stime, megabytes, calls_so_far(url) - before)


def harness_command(folder: Path, study: str) -> list[str]:
    (path := folder / "study.toml").write_text(f"{MODELS}\n{study}", encoding="utf-8")
    flags = f"--concurrency {CONCURRENCY} --max-cost 5000 --no-report".split()
    return [sys.executable, "-m", "harness", "run", "--study", path, "--out", folder, *flags]


def our_calls(calls: int) -> Tool:
    study = f'extends = "pilot"\nhorizon = 12\nreps = {calls // 12}\ndata.months = 140'
    return lambda url, folder: harness_command(folder, study)


def our_experiment(respondents: int) -> Tool:
    """As in EDSL's driver, no two people are alike."""
    study = (
        'extends = "information"\n[population]\nfile = "people.csv"\nid = "id"\n'
        'text = "You are {{ age }} years old, and earn ${{ income }} a year."'
    )

    def command(url: str, folder: Path) -> list[str]:
        rows = (
            f"r{i},1,{18 + i % 70},{20_000 + 100 * i},{i % 2},{1 + i % 4},{i // 7 % 2}\n"
            for i in range(respondents)
        )
        table = "id,weight,age,income,female,educ,owner\n" + "".join(rows)
        (folder / "people.csv").write_text(table, encoding="utf-8")
        return harness_command(folder, study)

    return command


def peer(python: str, driver: str, size: int) -> Tool:
    script = PEERS / f"run_{driver}.py"
    return lambda url, folder: [python, script, f"{url}/v1", str(size), str(CONCURRENCY), folder]


def twice(tool: Tool) -> tuple[Measure, Measure]:
    """A run, and the same run again."""
    with mock() as url, tempfile.TemporaryDirectory() as folder:
        command = tool(url, Path(folder))
        return measure(command, url), measure(command, url)


def best_of(tools: dict[str, Tool], rounds: int) -> dict[str, tuple[Measure, ...]]:
    """For each tool, the least of each figure in its run and in the same run again."""
    runs = [{name: twice(tool) for name, tool in tools.items()} for _ in range(rounds)]
    return {
        name: tuple(
            Measure(*map(min, zip(*measures, strict=True)))
            for measures in zip(*(run[name] for run in runs), strict=True)
        )
        for name in tools
    }


def compare(tools: dict[str, Tool], rounds: int) -> None:
    found = best_of(tools, rounds)
    print("| Tool | Calls | CPU (s) | Times ours | Peak memory (MB) | Run again, CPU (s) |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    for name, (first, second) in found.items():
        ratio = first.cpu / found[OURS][0].cpu
        again = "asks again" if second.calls >= first.calls else f"{second.cpu:.2f}"
        print(
            f"| {name} | {first.calls:,} | {first.cpu:.2f} | {ratio:.2f} "
            f"| {first.megabytes:.0f} | {again} |"
        )
    print(flush=True)


def scale() -> None:
    studies = {"Three personas": our_calls(100_008), "10,000 in three arms": our_experiment(10_000)}
    print(
        "| Study | Calls | CPU (s) | For each call (ms) | Peak memory (MB) | Run again, CPU (s) |"
    )
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    for name, (first, second) in best_of(studies, 1).items():
        print(
            f"| {name} | {first.calls:,} | {first.cpu:.1f} | {1000 * first.cpu / first.calls:.2f} "
            f"| {first.megabytes:.0f} | {second.cpu:.1f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("jobs", nargs="*", metavar="JOB", default=["calls", "experiment"])
    parser.add_argument("--rounds", type=int, default=3)
    for name in ("curator", "inspect", "edsl"):
        parser.add_argument(f"--{name}", metavar="PYTHON")
    options = parser.parse_args()
    if strange := set(options.jobs) - {"calls", "experiment", "scale"}:
        parser.error(f"There is no job {min(strange)!r}.")
    if "calls" in options.jobs:
        tools = {OURS: our_calls(2400)}
        tools["Bare openai SDK"] = peer(sys.executable, "openai", 2400)
        for name in ("curator", "inspect"):
            if python := getattr(options, name):
                tools[name.title()] = peer(python, name, 2400)
        compare(tools, options.rounds)
    if "experiment" in options.jobs:
        tools = {OURS: our_experiment(200)}
        if options.edsl:
            tools["EDSL"] = peer(options.edsl, "edsl_panel", 200)
        compare(tools, options.rounds)
    if "scale" in options.jobs:
        scale()


if __name__ == "__main__":
    main()
