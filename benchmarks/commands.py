"""Every command and its Python call, on an input of the usual size and one ten times as large.

    HARNESS_DATA=FOLDER python benchmarks/commands.py

The folder holds every FRED-MD vintage. A command is a fresh process, imports included. A Python
call is made in this process, after the imports. Models are simulated on a loopback server.
"""

import contextlib
import io
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
import harness
from harness.backtest import backtest
from harness.compare import compare
from harness.data import DataFolder, store
from harness.replicate import replicate
from tests.server import Call, Server

DATA = Path(os.environ["HARNESS_DATA"]).resolve()
REASONING = harness.open_run("runs/recorded/pilot").answers["reasoning"].tolist()

Step = tuple[str, str, Callable[[], object]]


def steps(scale: int) -> Iterator[Step]:
    """What is timed, its command line and its Python call. Later steps use earlier ones' files."""
    vintages = [str(month) for month in pd.period_range("2013-02", periods=4 * scale, freq="M")]
    study = Path("s.toml")
    study.write_text(f'extends = "paper"\nvintages = {json.dumps(vintages)}\n', encoding="utf-8")
    long = Path("long.toml")
    long.write_text(f'extends = "s.toml"\ndata.months = {24 * scale}\n', encoding="utf-8")
    yield "`init`", "init", harness.init_study
    yield "`prompt`, 24 months", f"prompt --study {long}", lambda: harness.render_prompt(long)
    yield "`run --dry-run`", f"run --study {study} --dry-run", lambda: harness.estimate(study)
    yield (
        "`run --no-report`, 120 calls",
        f"run --study {study} --no-report --max-cost 99",
        lambda: harness.run_study(study, report=False, max_cost=99),
    )
    yield (
        "`run --batch --no-report`",
        f"run --study {study} --no-report --max-cost 999 --batch --out b",
        lambda: harness.run_study(study, report=False, max_cost=999, batch=True, out="b"),
    )
    yield (
        "`run --replay --no-report`",
        "run --replay runs/s --no-report",
        lambda: harness.run_study(replay="runs/s", report=False),
    )
    yield "`status`", "status runs/s", lambda: harness.open_run("runs/s").cells
    yield "`report`", "report runs/s", lambda: harness.open_run("runs/s").report()
    yield (
        "`report --export`",
        "report runs/s --export",
        lambda: harness.open_run("runs/s").report(export=True),
    )
    yield (
        "`export`, 60 prompts",
        f"export --study {study} --out c",
        lambda: harness.export_prompts(study, out="c"),
    )
    for number, path in enumerate(Path("c/pasted/chat/answers").iterdir()):
        months = pd.period_range(path.name[:7], f"{path.name[:4]}-12", freq="M")
        table = "".join(f"| {month} | {number % 7}.5% |\n" for month in months)
        path.write_text(f"{number}. {REASONING[number % 60]}\n\n{table}", encoding="utf-8")
    yield (
        "`import --no-report`",
        f"import --study {study} --out c --no-report",
        lambda: harness.import_answers(study=study, out="c", report=False),
    )
    yield (
        "`compare`, 12 months",
        f"compare --vintage 2017-05 --horizon {12 * scale}",
        lambda: compare("2017-05", horizon=12 * scale),
    )
    last = str(pd.Period("1999-10", "M") + 30 * scale - 1)
    yield (
        "`backtest --no-report`, 30 vintages",
        f"backtest --from 1999-10 --to {last} --no-report",
        lambda: backtest("1999-10", last),
    )
    files = [DATA / "fred-md" / f"{vintage}.csv" for vintage in vintages]
    yield (
        "`data add`, 4 vintages",
        f"data add {shlex.join(map(str, files))} --data-dir d",
        lambda: [list(store.add(DataFolder("d"), file, None, None)) for file in files],
    )
    yield "`data list`", "data list --data-dir d", lambda: DataFolder("d").contents()
    if scale == 1:
        yield "`replicate --ml none`", "replicate --ml none", lambda: replicate("r", ml="none")


def timed(scale: int, by_command: bool) -> Iterator[tuple[str, float]]:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, arguments, call in steps(scale):
            started = time.perf_counter()
            if by_command:
                command = [sys.executable, "-m", "harness", *shlex.split(arguments)]
                subprocess.run(command, check=True, capture_output=True)
            else:
                with contextlib.redirect_stderr(io.StringIO()):
                    call()
            yield name, time.perf_counter() - started


def respond(call: Call) -> dict[str, object]:
    return call.answer(reasoning=REASONING[call.serial % 60])


def main() -> None:
    rows = defaultdict(list)
    with Server(respond, keep_calls=False) as server:
        os.environ.update(server.env, HARNESS_DATA=str(DATA))
        list(timed(1, by_command=False))
        for by_command in (True, False):
            for scale in (1, 10):
                seconds = dict(timed(scale, by_command))
                for name in rows or seconds:
                    rows[name].append(f"{seconds[name]:.2f}" if name in seconds else "")
    print("| Seconds | Command | Command, ×10 | Python | Python, ×10 |")
    print("| --- | --- | --- | --- | --- |")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
