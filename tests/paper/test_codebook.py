import shutil

import pytest

import harness
from tests.paper.exported import codebook, exported, survey, unexplained
from tests.studies import GPT, ROOT, small_study, write

# The study `memory` has the first one's columns, and tests/population/test_people.py the others'.
COVERED = {"memory-panel", "twins", "few-real-answers"}
FILES = sorted([*ROOT.glob("studies/*.toml"), *ROOT.glob("examples/*.toml")])
DESIGNS = [path for path in FILES if path.stem not in COVERED]


@pytest.mark.parametrize("path", DESIGNS, ids=lambda path: path.stem)
def test_every_column_of_every_design_has_a_meaning(
    server, shared_data, all_vintages_and_more, monkeypatch, path
):
    shutil.copytree(ROOT / "examples", ".", dirs_exist_ok=True)
    for name in ("households/SCE-Oct-2021.csv", "fomc/fomc_statements.csv"):
        shutil.copy(shared_data / name, ".")
    monkeypatch.setenv("HARNESS_DATA", str(all_vintages_and_more))
    study = harness.load_study(path.stem if path.parent.name == "studies" else path.name)
    if study.population and not study.contrasts:
        study = study.changed(population={"sample": 4})
    server.respond = lambda call: call.answer(lambda _: 0.5 + call.serial % 7 / 10)
    # Further vintages and wordings add rows, not columns. The pilot's test has the trend's.
    study = study.changed(variants={n: v for n, v in study.variants.items() if v.wording < 2})
    reps = 1 if study.has_many_respondents else 2
    run = harness.run_study(
        study,
        vintages=study.vintages[: 3 if study.memory else 1],
        models=[GPT],
        reps=reps,
        report=False,
    )
    if any(question.series for question in study.question.values()):
        run.score("last-year")
    run.report(export=True)
    assert run.complete
    assert not unexplained(run)


def test_the_pilot_with_a_word_list_and_files_of_the_users_own(workspace, monkeypatch):
    monkeypatch.setattr("harness.report.methods.METHODS", ("similarity", "kernel"))
    run = harness.run_study("pilot", report=False)
    write(run.path / "wordlists/energy.txt", "oil")
    write(run.path / "results/mine.csv", "gap,other\n1,2\n")
    run.report(export=True)
    assert unexplained(run) == {("mine.csv", "gap"), ("mine.csv", "other")}
    book = codebook(run)
    assert "energy" in book.loc[("text_answers.csv", "mentions_energy"), "meaning"]
    assert "experienced less that of young" in book.loc[("gaps.csv", "gap"), "meaning"]
    assert book.loc[("gaps.csv", "ahead_se"), "meaning"] == "The standard error of gap_ahead."
    assert book.loc[("gaps.csv", "ci_low"), "unit"].startswith("percentage points a year")
    assert book.loc[("means.csv", "headline"), "unit"].startswith("percent a year")

    (run.path / "results/mine.csv").write_bytes(b"\xff\xfe\x00a\r,\x00")
    (run.path / "results/empty.csv").touch()
    run.report()
    assert codebook(run).drop(index="mine.csv").equals(book.drop(index="mine.csv"))


def test_units_are_those_of_the_question_asked(server):
    questions = {"index": "level", "rise": "yearly"}
    tables = (
        f'[question.{name}]\nseries = "CUSR0000SA0"\ntransform = "{transform}"\nhorizons = [0, 1]'
        for name, transform in questions.items()
    )
    server.respond = lambda call: (
        call.answer(2) | {"index": dict.fromkeys(("2021-04", "2021-05"), 265 + call.serial)}
    )
    run = exported(small_study(*tables))
    units = codebook(run)["unit"]
    assert units["gap_tests-index.csv", "gap"] == "the units of CUSR0000SA0"
    assert units["gap_tests-rise.csv", "gap"] == "percentage points (change on a year before)"
    assert units["forecasts.csv", "value"] == (
        "for index, the units of CUSR0000SA0; for rise, percent (change on a year before)"
    )
    assert not unexplained(run)


def test_a_populations_columns_are_its_own_whatever_their_names(server):
    people = "id,sex,month,value\na,1,5,7\nb,2,6,8\n"
    text = 'text = "{{ sex }} {{ month }} {{ value }}"\nlabels.sex = { 1 = "man", 2 = "woman" }'
    run = exported(survey(people, text))
    book = codebook(run).loc["responses.csv"]
    assert book.loc["sex", "unit"] == "1 = man; 2 = woman"
    assert "people.csv" in book.loc["month", "meaning"]
    assert "people.csv" in book.loc["value_own", "meaning"]
    assert book.loc["value", "unit"] == "percent"
    assert not unexplained(run)
