import csv

import pandas as pd
import pytest

from tests.paper.exported import HOSTILE, codebook, exported, survey
from tests.studies import small_study

pytestmark = pytest.mark.usefixtures("no_report")


def read(path):
    """With ReadStat, which shares no code with the writer."""
    return pytest.importorskip("pyreadstat", reason="needs pyreadstat").read_dta(path)


def test_explanations_survive_in_stata_and_stay_text_in_a_spreadsheet(server):
    long = f'{HOSTILE}, "quoted"\nand a second line. ' * 200 + "End."
    written = [long, "=1+1", "a\r=2+2", "nul\0here"]
    server.respond = lambda call: call.answer(reasoning=written[call.serial % 4])
    run = exported(small_study())
    table, about = read(run.path / "results/answers.dta")
    assert set(table["explanation"]) == {long, "=1+1", "a\n=2+2", "nul\ufffdhere"}
    assert table["headline"].tolist() == run.answers["headline"].tolist()
    asked = pd.to_datetime(run.answers["asked_at"]).dt.tz_localize(None)
    assert (table["asked_at"] - asked).abs().max() < pd.Timedelta("2ms")
    assert about.variable_value_labels == {"odd": {0: "no", 1: "yes"}}
    assert all(about.column_labels)

    with (run.path / "results/answers.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0]) == list(table.columns)
    assert {row["explanation"] for row in rows} == {long, "'=1+1", "a\n=2+2", "nul\ufffdhere"}


def test_a_populations_codes_blanks_and_awkward_names(server):
    long = "x" * 40
    people = f"id,sex,long,{long}a,{long}b,âge,town\na,1,1,1,2,30,Łódź\nb,2,2,1,2,,\n"
    settings = f'text = "{{{{ sex }}}}"\nby = ["long", "{long}a", "{long}b", "âge", "town"]\n'
    run = exported(survey(people, settings + 'labels.sex = { 1 = "man", 2 = "женщина" }'))
    table, about = read(run.path / "results/responses.dta")
    assert about.variable_value_labels["sex"] == {1: "man", 2: "женщина"}
    assert table["âge"].isna().tolist() == [False, True]
    assert table["town"].tolist() == ["Łódź", ""]
    assert len(set(table.columns)) == len(run.responses.columns)
    assert set(table.columns) == set(codebook(run).loc["responses.dta"].index)
    assert all(about.column_labels)


def test_a_run_with_no_valid_answer_exports(server):
    server.respond = lambda call: {"nothing": 1}
    table, _ = read(exported(small_study(reps=1)).path / "results/answers.dta")
    assert (len(table), table.columns[-1]) == (0, "explanation")
