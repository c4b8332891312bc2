"""How the folders in format1/ were made. Their answers are simulated, and they are never remade.

git worktree add OLD 88ce684 && cd format1 && PYTHONPATH=OLD python ../make_format1.py
"""

import json
import os
import shutil
import signal
import time
from pathlib import Path

import harness
from tests.server import Say, Server
from tests.studies import CLAUDE, GPT, start, write

STUDIES = {
    "live": f'models = ["{CLAUDE}", "{GPT}"]\nvintages = ["2021-04", "2021-10"]',
    "variants": f"""models = ["{GPT}"]
vintages = ["2021-10"]
personas = ["experienced", "young"]
horizon = 3
[variants]
dated = {{}}
blind = {{ hide_dates = true }}
guess = {{ task = "date", hide_dates = true }}
recall = {{ task = "recall" }}
other-words = {{ wording = 1 }}""",
    "cohorts": f"""models = ["{GPT}"]
vintages = ["2021-10"]
personas = []
gap = ["cohort-1970", "cohort-2005"]
cohorts = {{ career_starts = [1970, 1990, 2005] }}""",
    "pasted": 'vintages = ["2021-10"]\npersonas = ["experienced", "young"]',
    "batch": f'models = ["{CLAUDE}", "{GPT}"]\nvintages = ["2021-10"]',
}

for name, text in STUDIES.items():
    write(f"{name}.toml", f'extends = "pilot"\nreps = 2\n{text}\n')

with Server(lambda call: Say("No numbers.") if call.serial == 3 else None) as server:
    os.environ.update(server.env)
    for name in ("live", "variants", "cohorts"):
        assert harness.run_study(f"{name}.toml", report=False).complete

    exported = harness.export_prompts("pasted.toml", "chat")
    for number, path in enumerate(exported.prompts):
        forecast = dict.fromkeys(["2021-10", "2021-11", "2021-12"], 3 + number / 4)
        answer = {"reasoning": f"Simulated paste {number}.", "forecast": forecast}
        write(exported.answers / path.name, json.dumps(answer))
    assert harness.import_answers((), "pasted.toml", "chat", report=False).run.complete

    server.hold_batches = True
    process = start("run --study batch.toml --batch --no-report")
    while len(server.batches) < 2:
        time.sleep(0.1)
    time.sleep(2)
    process.send_signal(signal.SIGINT)
    process.wait()
    held = {"url": server.url, "batches": server.batches, "files": server.files}
    write("server.json", json.dumps(held))

for run in Path("runs").iterdir():
    (run / ".lock").unlink(missing_ok=True)
    for path in (run / "results").iterdir():
        if path.name not in ("answers.csv", "gaps.csv", "cells.csv"):
            path.unlink()
    shutil.move(run / "results", f"{run.name}-results")
