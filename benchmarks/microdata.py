"""A dry run of one wave of the SCE's panel, beside pandas reading the same file.

    HARNESS_DATA=FOLDER python benchmarks/microdata.py

The folder holds `households/sce_panel.csv.gz`. Each job is a fresh process, timed by the clock.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PANEL = Path(os.environ["HARNESS_DATA"], "households", "sce_panel.csv.gz").resolve()
STUDY = f"""
extends = "households"
vintages = ["2021-04"]

[population]
file = {json.dumps(str(PANEL))}
id = "userid"
vintages = "wid"
carry = ["owner"]
blank = "skip"
"""
JOBS = {
    "pandas": ["-c", f"import pandas; pandas.read_csv({str(PANEL)!r})"],
    "`run --dry-run`": ["-m", "harness", "run", "--dry-run"],
}


def seconds(arguments: list[str], folder: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


with tempfile.TemporaryDirectory() as folder:
    Path(folder, "study.toml").write_text(STUDY, encoding="utf-8")
    rounds = [[seconds(job, folder) for job in JOBS.values()] for _ in range(9)]
best = [min(times) for times in zip(*rounds, strict=True)]
print("| Job | Seconds | Times pandas |\n| --- | --- | --- |")
for name, taken in zip(JOBS, best, strict=True):
    print(f"| {name} | {taken:.2f} | {taken / best[0]:.2f} |")
