"""The requests of the built-in studies, and of other ways to ask the paper's question, never move.

A hash that differs from `pinned_requests.json` means that users would buy their answers again.
"""

import json
from pathlib import Path

import pandas as pd
import pytest

from harness._util.files import BUILTIN
from harness.experiment.prepare import prepare
from harness.study.definitions import mark, scene_marks, series_mark
from harness.study.files import as_study
from tests.data import samples
from tests.studies import write

PINNED = json.loads(Path(__file__).with_name("pinned_requests.json").read_text(encoding="utf-8"))
BUILT_IN = sorted(path.stem for path in (BUILTIN / "studies").glob("*.toml"))
SERIES = [*(column.series for column in as_study("paper").data.columns), "TB3MS", "PCEPI"]
RATES = ("UNRATE", "FEDFUNDS", "GS10", "TB3MS")
VINTAGES = ("2007-07", "2019-01", "2021-01", "2021-02", "2021-04", "2021-10", "2022-07", "2023-10")

WORDS = {"why": {"text": "Why?", "answer": "text"}}
JOBS = {"jobs": {"series": "UNRATE", "transform": "level"}}
TASKS = {
    "base": {},
    "recall": {"task": "recall"},
    "date": {"task": "date", "hide_dates": True},
    "blind": {"hide_dates": True},
    "no-data": {"hide": ["data"]},
    "no-date": {"hide": ["date"]},
    "nobody": {"hide": ["persona"]},
}
# Changes to the study `paper`.
EDITS = {
    "tasks": {"variants": TASKS},
    "no-table": {"data": {"months": 0}},
    "other-target": {"data": {"target": "PCEPI", "columns": []}, "horizon": 3},
    "system": {"system": ["persona"]},
    "instructions-in-system": {"system": ["instructions"]},
    "own-inflation": {"question": {"inflation": {"series": "CPIAUCSL"}}, "variants": TASKS},
    "with-a-series": {
        "question": JOBS,
        "turn": [{"name": "one", "ask": ["inflation", "jobs"]}],
        "variants": TASKS,
    },
    "before-a-series": {
        "question": JOBS,
        "turn": [{"name": "one", "ask": ["inflation"]}, {"name": "two", "ask": ["jobs"]}],
    },
    "after-words": {
        "question": WORDS,
        "turn": [{"name": "one", "ask": ["why"]}, {"name": "two", "ask": ["inflation"]}],
    },
    "after-a-text": {"turn": [{"name": "one", "text": "Read this.", "ask": ["inflation"]}]},
}


def made_up_level(series, period):
    step = (period.year - 1990) * 12 + period.month
    wobble = (step * step * (len(series) + 2)) % 7
    return (400 + 10 * wobble if series in RATES else 10_000 + 30 * step + 3 * wobble) / 100


def write_made_up_data(folder):
    for vintage in VINTAGES:
        codes = ["2" if name in RATES else "6" for name in SERIES]
        rows = [["sasdate", *SERIES], ["Transform:", *codes]]
        for month in pd.period_range(end=pd.Period(vintage, "M") - 1, periods=120):
            levels = [str(made_up_level(name, month)) for name in SERIES]
            rows.append([f"{month.month}/1/{month.year}", *levels])
        write(folder / "fred-md" / f"{vintage}.csv", "".join(",".join(row) + "\n" for row in rows))
    rows = [["DATE", "ROUTPUT19Q1", "ROUTPUT23Q4"]]
    for quarter in pd.period_range("2005Q1", "2023Q3", freq="Q"):
        level = made_up_level("ROUTPUT", quarter)
        rows.append([quarter.strftime("%Y:Q%q"), level if quarter.year < 2019 else "#N/A", level])
    (folder / "real-time").mkdir()
    (folder / "real-time" / "ROUTPUTQvQd.xlsx").write_bytes(samples.workbook({"ROUTPUT": rows}))
    return folder


@pytest.fixture(scope="module")
def made_up_data(tmp_path_factory):
    return write_made_up_data(tmp_path_factory.mktemp("made-up"))


def hashes(name, data):
    """Of a study's first and last vintages. With memory, which can skip none, its first two."""
    study = as_study("paper").changed(**EDITS[name]) if name in EDITS else as_study(name)
    flags = {"vintages": [study.vintages[0], study.vintages[1 if study.memory else -1]]}
    if name in EDITS:
        flags["personas"] = ["young"]
    plan = prepare("prompt", study, flags, None, data).plan
    cells, study = plan.manifest.cells, plan.manifest.study
    series = [series_mark(study, question) for question in study.questions]
    periods = [
        (periods.asked, periods.averaged, list(periods.published))
        for record in plan.manifest.vintages.values()
        for periods in record.periods.values()
    ]
    items = [item for cell in cells for item in cell.form.items]
    return {
        "prompts": mark([(cell.prompt, cell.system_length, cell.prefix_length) for cell in cells]),
        "schemas": mark([json.dumps(cell.answer_schema) for cell in cells]),
        "keys": mark([(cell.place, cell.turn, cell.key, cell.reps) for cell in cells]),
        "items": mark([(item.question, item.field, item.takes_tables) for item in items]),
        "periods": mark(periods),
        "definitions": mark(plan.manifest.definitions, scene_marks(study), series),
        "files": mark({n: text.split("\n")[0] for n, text in plan.files.items() if ".csv" in n}),
    }


@pytest.mark.parametrize("name", [*BUILT_IN, *EDITS])
def test_the_requests_are_the_pinned_ones(name, made_up_data, workspace):
    assert hashes(name, made_up_data) == PINNED[name]
