"""What holds for every figure of every design, and where a run's own files are named."""

import hashlib
import json
import random
from collections import defaultdict
from pathlib import Path

import matplotlib.figure
import numpy as np
import pytest
from matplotlib.collections import LineCollection

import harness
from harness.report import provenance
from harness.report.document import Bullets, Figure, Panel, Table, walk
from harness.report.drawing import compose
from harness.report.run_report import run_document
from tests.studies import CLAUDE, GPT, write

SURVEY = f"""
models = ["{GPT}", "{CLAUDE}"]
vintages = ["2021-04", "2021-07"]
reps = 1
control = "quiet"
[population]
file = "people.csv"
id = "id"
text = "You are number {{{{ id }}}}."
by = ["senior"]
[question.prices]
text = "How fast will prices rise, in percent?"
human = "real"
[question.way]
text = "Which way?"
answer = "choice"
choices = ["up", "down"]
[[turn]]
name = "before"
ask = ["prices"]
[[turn]]
name = "after"
text = "{{{{ values.news }}}}"
ask = ["prices", "way"]
[variants]
quiet.values.news = "Again."
low.values.news = "Low."
high.values.news = "High."
"""
NEWS = f"""
models = ["{GPT}"]
vintages = ["2021-04", "2021-05"]
personas = []
reps = 1
documents = {{ path = "texts", each = true }}
[question.way]
text = "Which way?"
answer = "choice"
choices = ["up", "down"]
[question.prices]
text = "How fast will prices rise, in percent?"
"""
FORECASTS = f"""
models = ["{GPT}", "{CLAUDE}"]
vintages = ["2021-04", "2021-07"]
personas = []
reps = 2
data.source = "bls"
[question.prices]
series = "CUSR0000SA0"
label = "rise in prices"
"""
PEOPLE = f"""
models = ["{GPT}"]
vintages = ["2021-04"]
reps = 1
population = {{ file = "people.csv", id = "id", text = "You are number {{{{ id }}}}." }}
[question.way]
text = "Which way?"
answer = "choice"
choices = ["up", "down"]
"""
PERSONAS = f"""
models = ["{GPT}"]
vintages = ["2021-04"]
personas = ["a", "b"]
persona.a.text = "You are A."
persona.b.text = "You are B."
gap = ["a", "b"]
reps = 1
[question.prices]
text = "How fast will prices rise, in percent?"
[variants]
plain = {{}}
blind.hide_dates = true
"""


def run_of(server, design):
    write("people.csv", "id,senior,real\n" + "".join(f"{n},{n % 2},{n % 5}\n" for n in range(6)))
    for month in ("04", "05"):
        write(f"texts/2021-{month}.txt", f"The news of month {month}.")

    def respond(call):
        draws = random.Random(call.serial)
        answer = call.answer(round(draws.uniform(1, 6), 2))
        return answer | ({"way": draws.choice(["up", "down"])} if "way" in answer else {})

    server.respond = respond
    return harness.run_study(write("s.toml", design), report=False)


def drawn(figure):
    for panel in figure.panels:
        axes = matplotlib.figure.Figure().add_subplot()
        panel.draw(axes)
        yield axes


def has_bars(axes):
    bars = (each.get_segments() for each in axes.collections if isinstance(each, LineCollection))
    return any(len(ends) == 2 and np.ptp(ends, axis=0).any() for own in bars for ends in own)


@pytest.mark.parametrize(
    ("design", "repeated"),
    [
        (SURVEY, {GPT, CLAUDE, "low", "high", "Real answers"}),
        (NEWS, {GPT}),
        (FORECASTS, {GPT, CLAUDE}),
        (PERSONAS, {"a", "b"}),
    ],
    ids=["survey", "news", "forecasts", "personas"],
)
def test_figures_keep_their_looks_name_their_units_and_promise_only_what_they_draw(
    server, design, repeated
):
    run = run_of(server, design)
    if design == FORECASTS:
        run.score(against=["no-change"])
    looks = defaultdict(list)
    for figure in run_document(harness.open_run(run.path)).figures:
        panels = list(drawn(figure))
        assert ("interval" in figure.caption) == any(map(has_bars, panels)), figure.name
        for key in figure.legend:
            looks[key.label].append((key.colour, key.marker))
        marks = {(line.get_color(), line.get_marker()) for axes in panels for line in axes.lines}
        for key in (key for key in figure.legend if key.label in repeated):
            assert (key.colour, key.marker) in marks, figure.name
        for panel in figure.panels:
            labels = f"{panel.x_label} {panel.y_label}"
            if not any(word in labels for word in ("Share", "thousand words", "Sentence score")):
                assert "prices" in labels or "way" in labels, figure.name
                assert any(unit in labels for unit in ("percent", "%", "score")), figure.name
    assert all(len(looks[label]) > 1 for label in repeated)
    assert {label: own for label, own in looks.items() if len(set(own)) > 1} == {}
    assert len({looks[label][0] for label in repeated}) == len(repeated)


@pytest.mark.parametrize(
    ("design", "source", "files"),
    [(PEOPLE, "people.csv", "people.csv"), (NEWS, "texts", "texts/*")],
    ids=["survey", "news"],
)
def test_a_runs_own_files_are_named_with_their_hashes(server, design, source, files):
    run = run_of(server, design)
    hashes = {
        path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in Path().glob(files)
    }
    points, table = provenance.section(run).blocks[0].blocks
    assert f"“{source}”" in points.items[0][1]
    assert dict(zip(table.frame["file"], table.frame["sha256"], strict=True)) == hashes

    saved = next(figure for name, figure in run.figures().items() if name.startswith("shares"))
    words = " ".join(word for text in saved.texts for word in text.get_text().split())
    for part in ("Answers to “way”", "Which way?", GPT, source):
        assert part in words

    # Earlier releases kept no hashes.
    manifest = json.loads((run.path / "manifest.json").read_text("utf-8"))
    del manifest["own_files"]
    write(run.path / "manifest.json", json.dumps(manifest))
    blocks = list(walk(provenance.section(harness.open_run(run.path)).blocks[:1]))
    [points] = (block for block in blocks if isinstance(block, Bullets))
    assert source in points.items[0][1]
    assert "no hash" in points.items[0][1]
    assert not any(isinstance(block, Table) for block in blocks)


@pytest.mark.parametrize("count", [1, 3])
def test_an_exported_figure_has_no_empty_half(count):
    panels = [Panel(lambda axes: axes.plot([1, 2]))] * count
    last = compose(Figure("lines", "Lines.", panels)).axes[-1].get_position()
    assert (last.x0 + last.x1) / 2 == pytest.approx(0.5, abs=0.05)
