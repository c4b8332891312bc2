"""The time from `report` to the page, for 24,000 simulated answers of 250 words.

    python benchmarks/report.py [--against CHECKOUT] [--answers N]

The first report has all but 60 of the answers, and starts with an empty cache. The second follows
when those have come. CHECKOUT is a clone at another commit, which does the same job in turn.
"""

import argparse
import csv
import os
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WORDS = 250
NEW_ANSWERS = 60
# Each checkout writes the run in its own format, for two models, four vintages and three personas.
SIMULATE = """
import sys
from pathlib import Path
from tests.report.simulated import simulate

texts = sys.stdin.read().splitlines()
design = {"models": ["one", "two"], "reps": len(texts) // 24}
simulate(Path(sys.argv[1]), reasoning=lambda trial: texts.pop(), **design)
"""


def explanations(count: int) -> list[str]:
    """The pilot's sentences, with other figures and some words moved, so that few occur twice."""
    with (ROOT / "tests/text/model_labels.csv").open(encoding="utf-8", newline="") as file:
        pool = [row["text"] for row in csv.DictReader(file)]
    draw = random.Random(count)
    texts = []
    for _ in range(count):
        text = " ".join(draw.sample(pool, 25))
        words = re.sub(r"\d+\.\d", lambda _: f"{draw.uniform(0, 20):.2f}", text).split()[:WORDS]
        for place in draw.sample(range(len(words)), len(words) // 10):
            words[place] = draw.choice(words)
        texts.append(" ".join(words))
    return texts


def two_reports(checkout: Path, texts: list[str], folder: Path) -> tuple[str, str]:
    variables = {"PYTHONPATH": str(checkout), "HARNESS_CACHE": str(folder), "PYTHONUTF8": "1"}

    def seconds(*arguments: str, given: str = "") -> str:
        """Two cells of the table: wall time and CPU time."""
        before = os.times()
        subprocess.run(
            [sys.executable, *arguments],
            input=given.encode(),
            stdout=subprocess.DEVNULL,
            cwd=folder,
            env=os.environ | variables,
            check=True,
        )
        after = os.times()
        user = after.children_user - before.children_user
        system = after.children_system - before.children_system
        return f"{after.elapsed - before.elapsed:.1f} | {user + system:.1f}"

    seconds("-m", "compileall", "-q", str(checkout / "harness"), str(checkout / "analysis"))
    seconds("-c", SIMULATE, "run", given="\n".join(texts))
    log = folder / "run" / "calls.jsonl"
    lines = log.read_bytes().splitlines(keepends=True)
    log.write_bytes(b"".join(lines[:-NEW_ANSWERS]))
    first = seconds("-m", "harness", "report", "run")
    log.write_bytes(b"".join(lines))
    return first, seconds("-m", "harness", "report", "run")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", metavar="CHECKOUT", type=Path)
    parser.add_argument("--answers", metavar="N", type=int, default=24_000)
    options = parser.parse_args()
    checkouts = {"This version": ROOT}
    if options.against:
        command = ["git", "-C", options.against, "rev-parse", "--short", "HEAD"]
        commit = subprocess.check_output(command, text=True).strip()
        checkouts[f"Commit {commit}"] = options.against.resolve()
    texts = explanations(options.answers)
    print("| Seconds | First report, wall | Its CPU | Second report, wall | Its CPU |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for name, checkout in checkouts.items():
        with tempfile.TemporaryDirectory() as folder:
            first, second = two_reports(checkout, texts, Path(folder))
        print(f"| {name} | {first} | {second} |", flush=True)


if __name__ == "__main__":
    main()
