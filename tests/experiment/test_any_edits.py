"""Random edits, undos, runs and scores, held to two rules after each run.

Results depend on the study, its files, the log and what the folder records on purpose. And any edit
can be undone at no cost, while consent to buy again covers only what the question counted.
"""

import json
import random
import re
import shutil
import zlib
from collections import Counter
from itertools import chain
from pathlib import Path

import pandas as pd
import pytest

import harness
from harness.experiment.prepare import prepare
from harness.store.folder import RunFolder
from tests.experiment.designs import people, prices, run
from tests.studies import GPT, csv_files, log_of, write

# Each setting's first value is the one that a study begins with.
EDITS = {
    "rows": [5, 7],
    "digits": [3, 0],
    "weight": [1, 4],
    "months": [76, 77],
    "revised": [0.0, 0.3],
    "column": ["slow", "fast"],
    "filter": ["true", "age > 22"],
    "sample": ["", "sample = 2", "sample = 3"],
    "seed": [0, 1],
    "arm": ["treated", "alarm"],
    "news": ["Prices are soaring.", "Prices fell."],
    "third": ["", '[variants.third]\nvalues.news = "Rates rose."'],
    "bounds": ["bounds = [0, 6]", "bounds = [0, 20]", ""],
    "text": ["You are {{ age }}.", "Your age is {{ age }}."],
    "label": [GPT, "gpt"],
    "path": ["prices.csv", "copy.csv"],
}
STUDY = """
models = "{label}"
model.gpt = {{ provider = "openai", id = "gpt-6.2-sol" }}
vintages = {vintages}
reps = 1
seed = {seed}
assign = "{assign}"
[data]
source = "own"
adjusted = true
own.cpi = {{ path = "{path}", column = "{column}" }}
[population]
file = "people.csv"
id = "id"
weight = "w"
text = "{text}"
filter = "{filter}"
{sample}
[question.q]
series = "cpi"
{bounds}
[[turn]]
name = "prior"
ask = ["q"]
[[turn]]
name = "posterior"
text = "{{{{ values.news }}}}"
ask = ["q"]
[variants.control]
values.news = "The sky is blue."
[variants.{arm}]
values.news = "{news}"
{third}
"""
# The same study with a drawn factor, shuffled turns, memory, a meeting and a coding.
WAITING = (
    STUDY.replace("reps = 1", 'reps = 1\nmemory = {memory}\nshuffle = ["oil", "rate"]')
    .replace("{{{{ values.news }}}}", "{{{{ values.news }}}} {quote}")
    .replace(
        "[variants.control]",
        """[[turn]]
name = "oil"
text = "Oil is {{{{ values.tone }}}}."
ask = ["q"]
[[turn]]
name = "rate"
text = "Rates rise."
ask = ["q"]
[coding.reason]
model = "openai:gpt-6-luna"
codes.supply = "{code}"
[factor.tone]
levels = {{ {level} = "dear", cheap = "cheap" }}
assign = "random"
[variants.control]""",
    )
)
WAITING_EDITS = {
    "rows": [3, 4],
    "memory": [1, '"all"', 0],
    "quote": ["{{ peers.q.median }}", "{{ peers.q.mean }}!", ""],
    "vintages": ['["2021-03", "2021-04"]', '["2021-02", "2021-03", "2021-04"]'],
    "code": ["Costs rise.", "Supply falls."],
    "level": ["dear", "high"],
    "news": EDITS["news"],
}
# How many settings each edit changes, and how it is then run. Every edit above is made somewhere.
STEPS = [
    [("edit", 2, "two reps"), ("edit", 0, "all")],
    [("edit", 1, "one vintage"), ("undo",)],
    [("edit", 2, "all"), ("undo",)],
    [("edit", 2, "one person"), ("edit", 2, "all")],
    [("score",), ("score",)],
]
# Each step of the larger design asks for several times as much.
WAITING_STEPS = [
    [("edit", 2, "two reps"), ("edit", 2, "all")],
    [("edit", 2, "all"), ("undo",)],
    [("edit", 3, "all")],
    [("score",)],
]
SEED = 0


def changes_of(edits):
    """Every edit as a setting and its new value, shuffled. Third values come last."""
    names = random.Random(SEED).sample(list(edits), len(edits))
    return [(name, edits[name][at]) for at in (1, 2) for name in names if at < len(edits[name])]


class SecondWeek:
    def __init__(self, server, study, edits, vintages, assign):
        self.server, self.seen = server, Counter()
        server.respond = self.respond
        self.study = study
        first = {name: values[0] for name, values in (EDITS | edits).items()}
        self.states = [first | {"vintages": vintages, "assign": assign}]
        self.finished = {}
        """The answers that each state of the files gave when it was last run whole."""
        self.is_scored = False

    def respond(self, call):
        """A request's first answer may pass the narrow bounds. Its later ones do not."""
        request = json.dumps(call.messages)
        self.seen[request] += 1
        value = zlib.crc32(f"{request} {self.seen[request]}".encode()) % 5000 / 1000
        return call.answer(value + 5 if self.seen[request] == 1 and value > 4 else value)

    def edit(self, changes, command):
        assert len(dict(changes)) == len(changes), "one edit hides another"
        self.states.append(self.states[-1] | dict(changes))
        self.save_and_run(command)

    def undo(self):
        self.states.pop()
        self.save_and_run("all")

    def score(self):
        harness.open_run("runs/s").score("arma")
        self.is_scored = True
        column = "fast" if self.states[-1]["column"] == "slow" else "slow"
        self.states.append(self.states[-1] | {"column": column})
        self.save_and_run("all")

    def save_and_run(self, command):
        state = self.states[-1]
        people(state["rows"], state["digits"], state["weight"])
        shutil.copy(prices(state["months"], state["revised"]), "copy.csv")
        write("s.toml", self.study.format(**state))
        flags = {"one vintage": {"vintages": "2021-03"}, "two reps": {"reps": 2}}.get(command, {})
        if command == "one person":
            flags = {"personas": self.someone()}
        before = self.server.count
        try:
            done = self.run_with_consent(flags)
        except harness.InputError as error:
            assert command != "all" and "leaves some of those out" in str(error)
            assert self.server.count == before
            return
        assert done.complete

        if (earlier := self.finished.get(str(state))) is not None and command == "all":
            assert self.server.count == before, "undoing an edit cost something"
            assert earlier <= conversations(done), "undoing an edit lost conversations"
        if command == "all":
            self.finished.setdefault(str(state), conversations(done))
        self.check_that_only_the_record_matters(flags)

    def someone(self):
        return prepare("prompt", "s.toml", {}, None, None).plan.manifest.study.personas[0]

    def run_with_consent(self, flags):
        paid = log_of() if Path("runs/s").exists() else []
        try:
            done, counted = run(**flags), 0
        except harness.InputError:
            raise
        except harness.HarnessError as error:
            what, _ = str(error).split(" were paid for before")
            counted = sum(map(int, re.findall(r"\d+", what)))
            assert log_of() == paid
            done = run(**flags, yes=True)
        keys = {(line["key"], line["rep"]) for line in paid}
        new = [line for line in log_of()[len(paid) :] if (line["key"], line["rep"]) not in keys]
        again = set(map(seat, new)).intersection(map(seat, paid))
        assert len(again) <= counted, "answers were bought again that the question did not count"
        return done

    def check_that_only_the_record_matters(self, flags):
        """A folder that has the log and the record, and nothing else, gives the same tables."""
        shutil.rmtree("bare", ignore_errors=True)
        derived = shutil.ignore_patterns("results", "scoring", "questions")
        shutil.copytree("runs/s", "bare", ignore=derived)
        manifest = json.loads(Path("bare/manifest.json").read_text("utf-8"))
        forgotten = {"cells": [], "definitions": {}, "outcomes": {}, "vintages": {}}
        write("bare/manifest.json", json.dumps(manifest | forgotten))
        before = self.server.count
        bare = run(out="bare", **flags)
        assert self.server.count == before
        if self.is_scored:
            bare.score("arma")
        ours, theirs = csv_files("runs/s"), csv_files("bare")
        for tables in (ours, theirs):
            del tables["cells.csv"]  # It counts the trials that were planned and never asked.
        assert ours == theirs
        for cell in RunFolder("runs/s").read_manifest().cells:
            assert cell.variant.partition("+")[0] in harness.load_study("s.toml").variants


def seat(line):
    """Who was asked what and when, whatever the arm or model was called or the id looked like."""
    arm = line["variant"].partition("+")[0].replace("alarm", "treated")
    arm = "" if line["turn"] == "prior" else arm
    is_coder = "(coder)" in line["model"]
    return int(line["persona"]), line["vintage"], arm, line["turn"], line["rep"], is_coder


def conversations(done):
    table: pd.DataFrame = done.responses
    return set(table[["persona", "vintage", "variant", "rep", "turn"]].itertuples(index=False))


@pytest.mark.parametrize(
    ("design", "steps", "changes"),
    [
        ((STUDY, EDITS, '["2021-03", "2021-04"]', "all"), STEPS, changes_of(EDITS)[:9]),
        ((STUDY, EDITS, '"latest"', "random"), STEPS, changes_of(EDITS)[9:]),
        (
            (WAITING, WAITING_EDITS, '["2021-03", "2021-04"]', "all"),
            WAITING_STEPS,
            changes_of(WAITING_EDITS),
        ),
    ],
    ids=["dated", "live", "waiting"],
)
def test_no_order_of_edits_changes_a_result_or_costs_anything_unasked(
    server, design, steps, changes
):
    week, waiting = SecondWeek(server, *design), iter(changes)
    week.save_and_run("all")
    for step in chain.from_iterable(random.Random(SEED).sample(steps, len(steps))):
        match step:
            case ("edit", count, command):
                week.edit([next(waiting) for _ in range(count)], command)
            case ("undo",):
                week.undo()
            case ("score",):
                week.score()
    assert not list(waiting), "an edit was never made"
