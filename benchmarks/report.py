"""Seconds from command to report: the pilot, and simulated runs of up to 24,000 answers.

The simulated answers borrow the pilot's reasoning, so that they have a real answer's length.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import pandas as pd

ROOT = Path(__file__).resolve().parents[1]
sys.path[0] = str(ROOT)

from harness import open_run  # noqa: E402
from tests.report.simulated import simulate  # noqa: E402

REPEATS = 3
MONTHS = [str(month) for month in pd.period_range("2006-01", periods=200, freq="M")]
DESIGNS = {
    "4 vintages, 250 repetitions": {"reps": 250},
    "4 vintages, 500 repetitions": {"reps": 500},
    "4 vintages, 1,000 repetitions": {"reps": 1000},
    "200 vintages, 20 repetitions": {"reps": 20, "vintages": MONTHS},
}


def seconds(folder: Path, *arguments: str) -> float:
    """Wall time of the command, with bytecode cached as it is after an ordinary install."""
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONPYCACHEPREFIX": str(folder / "pyc")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [sys.executable, "-m", "harness", *arguments]
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def show(name: str, answers: int, times: list[float], run: Path) -> None:
    megabytes = (run / "report.html").stat().st_size / 1e6
    print(f"| {name} | {answers:,} | {median(times):.1f} | {megabytes:.1f} |", flush=True)


def main() -> None:
    print("| Run | Answers | Seconds | Page (MB) |\n| --- | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        outs = [f"pilot-{n}" for n in range(REPEATS + 1)]
        times = [seconds(folder, "run", "--study", "pilot", "--out", out) for out in outs]
        texts = open_run(folder / outs[0]).answers["reasoning"].tolist()
        show("`run --study pilot`", len(texts), times[1:], folder / outs[0])
        for number, (label, design) in enumerate(DESIGNS.items()):
            run = simulate(
                folder / f"simulated-{number}",
                reasoning=lambda trial: f"{texts[trial.rep % len(texts)]} {trial}",
                models=["one", "two"],
                **design,
            )
            times = [seconds(folder, "report", str(run.path)) for _ in range(REPEATS)]
            show(f"`report`, 2 models, {label}", len(run.answers), times, run.path)


if __name__ == "__main__":
    main()
