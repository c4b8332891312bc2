"""One ARMA(1,1) fit to 731 months of CPI inflation, against statsforecast and statsmodels.

    HARNESS_DATA=FOLDER python benchmarks/arma_fit.py [PYTHON]

The folder holds FRED-MD vintage 2021-01. PYTHON is an interpreter that has statsforecast; without
it, `uv` makes a temporary one. All fits take turns in that one process, on one thread, and each
row is the median CPU time after a warm-up.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

ROUNDS = 15
ROUND_SECONDS = 0.05


def measure() -> None:
    import numpy as np
    import pandas as pd
    from statsforecast.models import ARIMA
    from statsmodels.tsa.arima.model import ARIMA as EXACT

    from analysis.methods import get_method
    from analysis.methods.arma.fit import fit_arma
    from analysis.methods.base import History

    y = np.array(json.load(sys.stdin))
    history = History(pd.Series(y, pd.period_range("1960-02", periods=len(y), freq="M")))
    arma = get_method("arma")
    jobs = {
        "persona-harness": lambda: fit_arma(y).forecast(y, 12),
        "persona-harness, with dates, weights and error covariance": lambda: arma(history, 12).path,
        "statsforecast, CSS": lambda: ARIMA((1, 0, 1), method="CSS").forecast(y, 12)["mean"],
        "statsforecast, CSS-ML": lambda: ARIMA((1, 0, 1), method="CSS-ML").forecast(y, 12)["mean"],
        "statsmodels": lambda: EXACT(y, order=(1, 0, 1)).fit(cov_type="none").forecast(12),
    }
    forecasts = {name: job().mean() for name, job in jobs.items()}
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(ROUNDS):
        for name, job in jobs.items():
            started, calls = time.process_time(), 0
            while time.process_time() - started < ROUND_SECONDS:
                job()
                calls += 1
            seconds[name].append((time.process_time() - started) / calls)

    ours = median(next(iter(seconds.values())))
    print("| Fit and forecast | Milliseconds | Times ours | Mean for 2021 |")
    print("| --- | --- | --- | --- |")
    for name, times in seconds.items():
        took = median(times)
        print(f"| {name} | {1000 * took:.2f} | {took / ours:.1f} | {forecasts[name]:.3f} |")


def main(python: list[str]) -> None:
    from harness.data import DataFolder

    inflation = DataFolder().vintage("2021-01", series=["CPIAUCSL"]).inflation("CPIAUCSL")
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
    subprocess.run(
        [*python, "-W", "ignore", __file__, "--measure"],
        input=json.dumps(inflation["1960-02":].tolist()),
        env={**os.environ, **threads, "PYTHONPATH": str(Path(__file__).resolve().parents[1])},
        encoding="utf-8",
        check=True,
    )


if __name__ == "__main__":
    if sys.argv[1:] == ["--measure"]:
        measure()
    else:
        temporary = ["uv", "run", "-q", "--isolated", "--no-project", "--with", "statsforecast"]
        main(sys.argv[1:] or [*temporary, "--python", sys.executable, "python"])
