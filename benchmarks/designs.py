"""The CPU time for each call of a factorial and of a panel with memory, beside a plain survey's.

    python benchmarks/designs.py [--report] [SCALE]

Each run is a fresh process on a loopback server, and writes all its results. With --report it also
draws the page. SCALE, such as 0.1, multiplies the numbers of respondents.
"""

import argparse
import tempfile
from pathlib import Path

from runner import harness_command, measure, mock

POPULATION = """
reps = 1
[population]
file = "people.csv"
id = "id"
weight = "weight"
text = "You are {{ age }} years old, and earn ${{ income }} a year."
"""
IN_WORDS = '[question.expected]\ntext = "What inflation do you expect? %s"\n'
FACTORS = """
[factor.tone]
levels = { calm = "Prices are stable.", alarmed = "Prices are soaring." }
[factor.source]
levels = { fed = "The Fed says so.", press = "A newspaper says so." }
[factor.figure]
levels = { low = "It gives 2%.", middle = "It gives 4%.", high = "It gives 8%." }
"""
SERIES = '[data]\nsource = "bls"\n[question.expected]\nseries = "CUSR0000SA0"\nhorizons = [0]\n'
ONCE, MONTHLY = 'vintages = ["2021-04"]', 'vintages = ["2020-01..2021-12"]'
TOLD = "{{ values.tone }} {{ values.source }} {{ values.figure }}"
# For each: its respondents and its study. Each design follows a plain survey with as many calls.
JOBS = {
    "A plain survey": (24_000, ONCE + POPULATION + IN_WORDS % ""),
    "A factorial in 12 cells": (2_000, ONCE + POPULATION + IN_WORDS % TOLD + FACTORS),
    "A smaller plain survey": (4_800, ONCE + POPULATION + IN_WORDS % ""),
    "24 vintages without memory": (200, MONTHLY + POPULATION + SERIES),
    "24 vintages with a memory of three": (200, f"memory = 3\n{MONTHLY}{POPULATION}{SERIES}"),
    "24 vintages with a memory of all": (200, f'memory = "all"\n{MONTHLY}{POPULATION}{SERIES}'),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scale", nargs="?", type=float, default=1.0)
    parser.add_argument("--report", action="store_true")
    options = parser.parse_args()
    print("| Study | Respondents | Calls | CPU (s) | CPU for each call (ms) | Peak memory (MB) |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    for name, (size, study) in JOBS.items():
        people = round(size * options.scale)
        with mock() as url, tempfile.TemporaryDirectory() as folder:
            rows = (f"r{i},{1 + i % 3},{18 + i % 70},{20_000 + 100 * i}\n" for i in range(people))
            Path(folder, "people.csv").write_text("id,weight,age,income\n" + "".join(rows), "utf-8")
            command = harness_command(Path(folder), study)
            found = measure(command[:-1] if options.report else command, url)
        each = 1000 * found.cpu / found.calls
        print(
            f"| {name} | {people:,} | {found.calls:,} | {found.cpu:.1f} | {each:.2f} "
            f"| {found.megabytes:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
