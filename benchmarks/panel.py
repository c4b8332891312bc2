"""The 25-country backtest of three methods, against a loop of STL and statsforecast for one.

    HARNESS_DATA=FOLDER python benchmarks/panel.py PYTHON [STRIDE]

The folder holds international/worldbank_hcpi_m.csv and a recent FRED-MD vintage. PYTHON is an
interpreter that has statsforecast. Times are processor seconds of a fresh process, imports
included. The harness makes all 2,800 forecasts of each method, and writes every table.

A loop makes every STRIDEth forecast (by default the 11th, which visits all countries and years),
and the time of its fits is scaled up to all. The plain loop has robust STL and statsforecast's
default estimator. The tuned loop has the harness's STL settings and conditional least squares.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

COUNTRIES = (
    "AUT BEL CAN CHE CYP DEU DNK ESP FIN FRA GBR GRC IRL ISL ITA JPN KOR LUX MLT NLD NOR PRT SGP "
    "SWE USA"
)
FIRST, LAST = "1995-01", "2022-12"

LOOP = f"""
import itertools, sys, time
import numpy as np
import pandas as pd
from statsforecast.models import ARIMA
from statsmodels.tsa.seasonal import STL

file, kind, stride = sys.argv[1:]
table = pd.read_csv(file, encoding="latin-1", index_col=0).filter(regex=r"^\\d{{6}}$")
table = table.loc["{COUNTRIES}".split()].T.replace(",", ".", regex=True).astype(float)
table.index = pd.to_datetime(table.index, format="%Y%m").to_period("M")
inflation = 1200 * np.log(table).diff().iloc[1:]
places = list(itertools.product(pd.period_range("{FIRST}", "{LAST}", freq="M")[::3], table))

def forecast(vintage, country):
    y = inflation[country][: vintage - 1].to_numpy()
    if kind == "plain":
        seasons, estimator = STL(y, 12, robust=True).fit(), "CSS-ML"
    else:
        seasons, estimator = STL(y, 12, seasonal_deg=0).fit(inner_iter=2, outer_iter=1), "CSS"
    model = ARIMA(order=(1, 0, 1), method=estimator)
    return model.forecast(y - seasons.seasonal, h=12)["mean"].mean()

forecast(*places[0])
sample, started = places[:: int(stride)], time.process_time()
for place in sample:
    forecast(*place)
print(started + (time.process_time() - started) * len(places) / len(sample))
"""


def run(*command: str) -> str:
    alone = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, check=False, capture_output=True, encoding="utf-8", env=alone)
    if done.returncode:
        raise SystemExit(done.stderr)
    return done.stdout


def harness(file: str) -> float:
    before = os.times()
    with tempfile.TemporaryDirectory() as out:
        run(
            *(sys.executable, "-m", "harness", "backtest", "--panel", file, "--out", out),
            *("--from", FIRST, "--to", LAST, "--every", "3", "--jobs", "1", "--no-report"),
            *(f"--series={country}" for country in COUNTRIES.split()),
            *(f"--method={name}" for name in ("arma", "similarity", "pooled")),
        )
    after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system
    )


def main(python: str, stride: str = "11") -> None:
    file = str(Path(os.environ["HARNESS_DATA"], "international", "worldbank_hcpi_m.csv"))
    seconds = {
        f"{kind.capitalize()} loop, `arma`": float(
            run(python, "-W", "ignore", "-c", LOOP, file, kind, stride)
        )
        for kind in ("plain", "tuned")
    }
    seconds["Harness, three methods, one worker"] = ours = harness(file)
    print("| Job | Processor seconds | Times the harness's |\n| --- | --- | --- |")
    for name, spent in seconds.items():
        print(f"| {name} | {spent:.1f} | {spent / ours:.2f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
