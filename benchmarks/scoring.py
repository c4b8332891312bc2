"""`score` against the SPF and `arma`, beside reading the same log and data files with pandas.

    HARNESS_DATA=FOLDER python benchmarks/scoring.py [PERSONAS]

The folder needs what `harness data fetch spf` gets, and FRED-MD vintages from 1999-10 on. The run
has 100 vintages, 4 questions, 5 horizons and 40 personas, with simulated answers from a loopback
server. Each row is a fresh process, imports included, and the least processor time of three.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.server import Server

REPEATS = 3
PANDAS = """
import os, sys
from pathlib import Path
import pandas as pd

run, surveys = Path(sys.argv[1]), Path(os.environ["HARNESS_DATA"], "surveys")
pd.read_json(run / "calls.jsonl", lines=True)
for path in (run / "data" / "questions").rglob("*.csv"):
    pd.read_csv(path)
for name in ("CPI", "UNEMP", "TBILL", "RGDP"):
    pd.read_excel(surveys / f"Individual_{name}.xlsx", engine="calamine")
"""


def seconds(*arguments: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(done.stderr)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def make_run(folder: Path, personas: int) -> str:
    names = [f"p{number}" for number in range(personas)]
    lines = [
        'extends = "spf"\nvintages = ["1999Q4..2024Q3"]\nmodels = ["openai:gpt-6.2-sol"]',
        f"personas = {json.dumps(names)}",
        *(f'[persona.{name}]\ntext = "You are forecaster {name}."' for name in names),
    ]
    (study := folder / "panel.toml").write_text("\n".join(lines), encoding="utf-8")
    run = str(folder / "run")
    with Server(keep_calls=False) as server:
        os.environ.update(server.env)
        options = "--study", str(study), "--out", run, "--max-cost", "10000", "--no-report"
        seconds("-m", "harness", "run", *options)
    return run


def main(run: str) -> None:
    jobs = {
        "pandas, with calamine for the workbooks": ("-c", PANDAS, run),
        "`score`": ("-m", "harness", "score", run, "--against", "spf", "--against", "arma"),
    }
    rounds = [[seconds(*job) for job in jobs.values()] for _ in range(REPEATS)]
    best = list(map(min, zip(*rounds, strict=True)))
    print("| Job | Seconds | Times pandas |\n| --- | --- | --- |")
    for name, took in zip(jobs, best, strict=True):
        print(f"| {name} | {took:.2f} | {took / best[0]:.2f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(make_run(Path(scratch), int(sys.argv[1]) if len(sys.argv) > 1 else 40))
