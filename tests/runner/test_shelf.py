"""Answers that have left memory come back as they were, and long tables are written in parts."""

import numpy as np
import pandas as pd

import harness
from harness._util.output import write_csv
from harness.store import accepted
from harness.store.accepted import Accepted, Shelf
from harness.study.answers.form import Answer


def test_answers_come_back_from_the_file_in_any_order(monkeypatch):
    monkeypatch.setattr(accepted, "_BYTES_IN_MEMORY", 500)
    shelf, kept = Shelf(), {}
    for n in range(200):
        answer = Answer(f"é\ud800\r\n{n}" * n, (n / 7, "up", (0.25, 0.75)))
        one = Accepted(answer, f"id{n}", "model", "2021-04-01", "")
        kept[shelf.put(one)] = one
        earlier = list(kept)[n // 2]
        assert shelf.get(earlier) == kept[earlier]
    assert [shelf.get(position) for position in kept] == list(kept.values())


def test_a_long_table_is_written_as_pandas_writes_it_whole(tmp_path):
    values = np.random.default_rng(0).normal(size=25_000) * 10.0 ** (np.arange(25_000) % 40 - 20)
    values[[3, 4, 5, 15_000]] = np.nan, np.inf, -0.0, np.nan
    table = pd.DataFrame({"name": 'a,"b"', "value": values, "rep": 1, "odd": False})
    write_csv(tmp_path / "long.csv", table)
    whole = table.to_csv(index=False, lineterminator="\n", float_format="%.12g")
    assert (tmp_path / "long.csv").read_bytes() == whole.encode()


def test_results_that_are_made_in_parts_are_the_same(tmp_path, monkeypatch):
    def written(out):
        run = harness.run_study("pilot", out=tmp_path / out, report=False)
        return {path.name: path.read_bytes() for path in (run.path / "results").glob("*.csv")}

    whole = written("whole")
    monkeypatch.setattr("harness.results.answers._ROWS_AT_A_TIME", 150)
    for module in "answers", "files":
        monkeypatch.setattr(f"harness.results.{module}.EXPLANATIONS_AT_A_TIME", 7)
    assert written("parts") == whole
    assert whole["answers.csv"].count(b"\n") > 60 and b"2021-12" in whole["paths.csv"]
