"""The 302-vintage backtest, from the CSV files to scores, against pandas and statsforecast.

    HARNESS_DATA=FOLDER python benchmarks/backtest.py [PYTHON]

The folder holds FRED-MD vintages 1999-08 to 2024-09 and 2026-02. PYTHON is an interpreter that
has statsforecast; without it, `uv` makes a temporary one. Each row is a fresh process, imports
included, and the best of three. The harness writes every table, and the loops print one RMSE.
The plain loop has statsforecast's default estimator. The tuned loop parses two columns and takes
conditional least squares. Both environments should have their bytecode compiled.
"""

import csv
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

FIRST, LAST, OUTCOMES = "1999-08", "2024-09", "2026-02"
REPEATS = 3

LOOP = f"""
import sys
import numpy as np
import pandas as pd
from statsforecast.models import ARIMA

folder, columns, estimator = sys.argv[1:]
usecols = ["sasdate", "CPIAUCSL"] if columns == "two" else None

def inflation(vintage):
    table = pd.read_csv(f"{{folder}}/fred-md/{{vintage}}.csv", skiprows=[1], usecols=usecols)
    table = table.dropna(subset="sasdate")
    months = pd.to_datetime(table["sasdate"], format="%m/%d/%Y").dt.to_period("M")
    logs = np.log(table["CPIAUCSL"].set_axis(months)).interpolate(limit_area="inside")
    return (1200 * logs.diff()).dropna()["1960-02":]

outcomes, errors = inflation("{OUTCOMES}"), []
for vintage in pd.period_range("{FIRST}", "{LAST}", freq="M"):
    y = inflation(vintage)
    path = ARIMA(order=(1, 0, 1), method=estimator).forecast(y.to_numpy(), h=12)["mean"]
    errors.append(path.mean() - outcomes[y.index[-1] + 1 : y.index[-1] + 12].mean())
print(np.sqrt(np.mean(np.square(errors))))
"""


def timed(*command: str) -> tuple[float, str]:
    started = time.perf_counter()
    done = subprocess.run(command, check=False, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise SystemExit(done.stderr)
    return time.perf_counter() - started, done.stdout


def loop(python: str, *options: str) -> tuple[float, float]:
    """Seconds, and the RMSE of `arma`."""
    seconds, printed = timed(
        python, "-W", "ignore", "-c", LOOP, os.environ["HARNESS_DATA"], *options
    )
    return seconds, float(printed)


def harness(*options: str) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as out:
        seconds, _ = timed(
            *(sys.executable, "-m", "harness", "backtest", "--no-report", "--out", out, *options),
            *("--from", FIRST, "--to", LAST, "--outcomes", OUTCOMES),
        )
        scores = Path(out, "scores.csv").read_text(encoding="utf-8").splitlines()
    return seconds, float(next(csv.DictReader(scores))["rmse"])


def peer_python(folder: str) -> str:
    subprocess.run(["uv", "venv", "-q", "--python", sys.executable, folder], check=True)
    python = str(Path(folder, "Scripts" if os.name == "nt" else "bin", "python"))
    install = ["uv", "pip", "install", "-q", "--compile-bytecode", "-p", python, "statsforecast"]
    subprocess.run(install, check=True)
    return python


def main(python: str) -> None:
    jobs: dict[str, Callable[[], tuple[float, float]]] = {
        "Plain loop, `arma`": lambda: loop(python, "all", "CSS-ML"),
        "Tuned loop (two columns, CSS), `arma`": lambda: loop(python, "two", "CSS"),
        "Harness, `arma`, one worker": lambda: harness("--method", "arma", "--jobs", "1"),
        "Harness, six default methods, one worker": lambda: harness("--jobs", "1"),
        f"Harness, six default methods, {os.cpu_count()} cores": harness,
    }
    rounds = [[job() for job in jobs.values()] for _ in range(REPEATS)]
    best = [min(results) for results in zip(*rounds, strict=True)]
    print("| Job | Wall (s) | Share of the plain loop | RMSE of `arma` |")
    print("| --- | ---: | ---: | ---: |")
    for name, (seconds, rmse) in zip(jobs, best, strict=True):
        print(f"| {name} | {seconds:.2f} | {seconds / best[0][0]:.2f} | {rmse:.3f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1] if len(sys.argv) > 1 else peer_python(scratch))
