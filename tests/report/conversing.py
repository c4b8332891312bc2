"""A small experiment of two turns, on a responder with a known rule."""

import json
import re

import pytest

import harness
from harness.report.analyses import Analyses
from harness.report.document import Document
from harness.report.write import write_document
from tests.report.pages import RISKY
from tests.server import Say, Server
from tests.studies import GPT, write

PEOPLE = f"""id,home,story
p0,rent,
p1,own,
p2,own,{"It is a long story. " * 20}You keep bees.
p3,rent,{RISKY[0]}
"""
STUDY = f"""
models = ["{GPT}"]
vintages = ["2021-10"]
reps = 1
control = "control"
variants.control.values.news = "No news."
variants.told.values.news = "Oil is dear."

[population]
file = "people.csv"
id = "id"
text = "You are {{{{ id }}}}, and {{{{ home }}}} your home. {{{{ story }}}}"

[question.expected]
text = "How high?"

[question.chances]
text = "How likely?"
answer = "bins"
bins = [-1, 2.5]

[question.spread]
text = "How wide?"
answer = "quantiles"
quantiles = [0.1, 0.5, 0.9]

[question.plan]
text = "What will you do?"
answer = "text"

[[turn]]
name = "prior"
ask = ["expected", "chances", "spread"]

[[turn]]
name = "posterior"
text = "{{{{ values.news }}}}"
ask = ["expected", "chances", "spread", "plan"]
""".replace("{{ story }}", "{{ story if story is defined }}")
FIRST = "It’s “early”\nto say."
FIRST_OF_P1 = "I think of Volcker."
PLAN = f"Save {RISKY[0]}"


def later(person, is_told):
    return f"={person} heard of {'petrol' if is_told else 'nothing'}."


def respond(call):
    """Respondent p3 gives no valid second answer when told."""
    person = re.search(r"You are (p\d)", str(call.messages))[1]
    is_first, is_told = "plan" not in call.schema["properties"], "Oil is dear" in call.prompt
    if person == "p3" and is_told:
        return Say("I would rather not.")
    first = FIRST_OF_P1 if person == "p1" else FIRST
    answer = {
        "explanation": first if is_first else later(person, is_told),
        "expected": 3.25 + is_told,
        "chances": {"below_-1": 0.005, "-1_to_2.5": 0.7, "2.5_or_more": 0.295},
        "spread": {"p10": -0.5, "p50": 3, "p90": 6.75},
    }
    return Say(json.dumps(answer if is_first else answer | {"plan": PLAN}))


def converse(folder):
    """The run, with a page that has only its section of conversations."""
    write(folder / "people.csv", PEOPLE)
    with Server(respond) as server, pytest.MonkeyPatch.context() as patch:
        for name, value in server.env.items():
            patch.setenv(name, value)
        study = write(folder / "s.toml", STUDY)
        run = harness.run_study(study, out=folder / "run", report=False, yes=True)
    write_document(Document("Survey", list(Analyses(run).each[-1].sections())), run.path)
    return run
