"""One experiment in each kind of design, on a responder with a known rule."""

import json
import random
import re
import zlib
from collections import Counter

import harness
from tests.server import Say
from tests.studies import GPT, write

PEOPLE = 24
_PERSONAS = "\n".join(f'persona.p{n}.text = "You are number {n}."' for n in range(3))
_POPULATION = """
[population]
file = "people.csv"
id = "id"
weight = "weight"
text = "You are number {{ id }}."
by = ["owner"]
"""
DESIGNS = {
    "one persona": (f'reps = 10\npersonas = ["p0"]\n{_PERSONAS}', ""),
    "a few personas": (
        f'reps = 4\npersonas = ["p0", "p1", "p2"]\ngap = ["p2", "p0"]\n{_PERSONAS}',
        "",
    ),
    "population": ("reps = 1", _POPULATION),
    "random arms": ('reps = 1\nassign = "random"', _POPULATION),
}
IN_WORDS = '[question.q]\ntext = "How high? {{ values.news }}"\n'
SERIES = '[data]\nsource = "bls"\n[question.q]\nseries = "CUSR0000SA0"\nhorizons = [0, 1]\n'
TOLD = '[[turn]]\nname = "only"\ntext = "{{ values.news }}"\nask = ["q"]\n'


def arms(*names):
    return "[variants]\n" + "".join(f'{name}.values.news = "News of {name}."\n' for name in names)


def run(server, design, rule, *tables, top='control = "control"', report=False, **options):
    """`rule(person, arm, call)` gives a mean or one for each period, or a `Say` of either."""
    seen = Counter()

    def respond(call):
        person = int(re.search(r"You are number (\d+)", str(call.messages))[1])
        arm = re.search(r"News of (\w+)", call.prompt)
        # The same noise in whatever order the calls come.
        asked = "".join(text for role, text in call.messages if role == "user")
        seen[key := (call.body["model"], asked)] += 1
        noise = random.Random(zlib.crc32(f"{key} {seen[key]}".encode())).gauss(0, 0.02)
        said = rule(person, arm[1] if arm else "", call)
        if isinstance(said, dict):
            return said
        mean, served = said if isinstance(said, tuple) else (said, None)
        means = mean if isinstance(mean, list) else [mean] * 12
        answer = call.answer(lambda period: means[period] * (1 + noise))
        return Say(json.dumps(answer), served=served)

    server.respond = respond
    rows = (f"{n},{1 + n % 3},{n % 2}\n" for n in range(PEOPLE))
    write("people.csv", "id,weight,owner\n" + "".join(rows))
    own, population = DESIGNS[design]
    head = f'models = ["{GPT}"]\nvintages = ["2021-04"]\n{top}\n{own}\n{population}'
    path = write("s.toml", "\n".join([head, *tables]))
    return harness.run_study(path, report=report, yes=True, max_cost=1000, **options)


def rows(found, **labels):
    """Those of `run.estimates` for everyone and the whole answer, unless `labels` say otherwise."""
    table = found.estimates
    for column, value in ({"by": "all", "persona": "all", "horizon": "all"} | labels).items():
        table = table if value is None else table[table[column] == value]
    return table


def said(found):
    return " ".join(finding.sentence for finding in found.findings)
