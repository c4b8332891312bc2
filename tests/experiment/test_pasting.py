import time
from pathlib import Path

import pytest

import harness
from harness.study.answers.spelling import InvalidAnswerError
from tests.studies import GPT, log_of, paper_form, write

pytestmark = pytest.mark.usefixtures("no_results")

WHERE = "--study pilot --model chatgpt"
EXPORT = f"export {WHERE} --vintage 2021-10 --reps 1"
IMPORT = f"import {WHERE} --no-report"
ANSWERS = Path("runs/pilot/pasted/chatgpt/answers")


def paste(persona, value, reasoning="Prices keep rising."):
    rows = "".join(
        f"| {month} 2021 | {value}% |\n" for month in ("October", "November", "December")
    )
    return write(ANSWERS / f"2021-10_{persona}_1.txt", f"{reasoning}\n\n{rows}")


@pytest.mark.with_results
def test_export_and_import_give_a_gap_under_the_chats_own_label(cli):
    prompts = cli(EXPORT).out.splitlines()
    assert Path(prompts[0]).read_text("utf-8") == harness.render_prompt(
        harness.load_study("pilot", models=GPT), "2021-10"
    )
    paste("experienced", 6)
    paste("young", "−2")
    assert cli(IMPORT).status == 1
    assert [Path(line).name for line in cli(EXPORT).out.splitlines()] == ["2021-10_neutral_1.txt"]
    paste("neutral", 3)
    assert cli(IMPORT).status == 0
    assert cli(IMPORT).status == 0
    assert len(log_of("runs/pilot")) == 3
    gaps = harness.open_run("runs/pilot").gaps
    assert gaps[["model", "gap_ahead"]].to_numpy().tolist() == [["chatgpt", 8], ["all", 8]]


def test_a_bad_file_is_named_and_the_good_ones_are_taken(cli):
    cli(EXPORT)
    paste("experienced", 6)
    paste("neutral", "3 to 4")
    paste("young", 6)
    write(ANSWERS / "notes.txt", "Remember the milk.")
    status, _, err = cli(IMPORT)
    assert status == 2
    assert "2021-10_neutral_1.txt: '3 to 4%' for 2021-10 is not one finite number" in err
    assert "2021-10_young_1.txt: the same text" in err
    assert "notes.txt: its name" in err
    assert len(log_of("runs/pilot")) == 1


def test_a_corrected_file_replaces_an_answer_and_both_stay_in_the_log(cli):
    cli(EXPORT)
    wrong = paste("young", 2).read_text("utf-8")
    cli(IMPORT)
    corrected = write("mine/2021-10_young_1.txt", wrong.replace("2%", "9%"))
    assert "replaces an earlier answer" in cli(f"{IMPORT} {corrected}").err
    cli(IMPORT)  # The old file is still where `export` made it.
    assert harness.open_run("runs/pilot").answers["ahead"].tolist() == [9]
    assert log_of("runs/pilot")[0]["response"] == wrong
    time.sleep(0.02)
    paste("young", 2)
    cli(IMPORT)
    cli("run --replay runs/pilot --persona young --out copy --no-report")
    assert harness.open_run("copy").answers["ahead"].tolist() == [2]


@pytest.mark.parametrize(
    ("heading", "cause"),
    [
        ("YoY %", "twelve months"),
        ("Year-over-year inflation", "twelve months"),
        ("12-month rate", "twelve months"),
        ("Last year", "last year's"),
        ("2020", "earlier year's"),
        ("CPI index", "an index"),
        ("Level (1982-84=100)", "an index"),
        ("m/m %", "not annualized"),
        ("Consumer price index, annualized % change", None),
        ("m/m annualized", None),
        ("2021 forecast", None),
    ],
)
@pytest.mark.parametrize(
    "layout",
    [
        "| Month | {} |\n|---|---|\n| Oct | 3 |\n| Nov | 3 |\n| Dec | 3 |",
        "| | Oct | Nov | Dec |\n| {} | 3 | 3 | 3 |",
        "**{}:**\n- Oct: 3\n- Nov: 3\n- Dec: 3",
    ],
)
def test_a_table_of_another_quantity_is_refused_by_name(layout, heading, cause):
    text = "Prices are higher than last year.\n\n" + layout.format(heading)
    months = ["2021-10", "2021-11", "2021-12"]
    if cause is None:
        assert paper_form(months).read(text).values == (3, 3, 3)
    else:
        with pytest.raises(InvalidAnswerError, match=cause):
            paper_form(months).read(text)


@pytest.mark.with_results
def test_an_answer_to_an_edited_prompt_is_kept_aside(cli):
    cli(EXPORT)
    text = paste("young", 2).read_text("utf-8")
    write("personas/young.toml", 'text = "Edited."')
    cli(EXPORT)
    cli(IMPORT)
    assert harness.open_run("runs/pilot").answers.empty
    assert [path.read_text("utf-8") for path in ANSWERS.parent.glob("superseded/*")] == [text]


def test_pasted_answers_cannot_take_an_api_models_label(cli):
    assert cli("export --study pilot --model openai:gpt-6.2-sol").status == 2


def test_an_answer_saved_under_another_ending_is_kept_aside_too(cli):
    cli(EXPORT)
    paste("young", 2).rename(ANSWERS / "2021-10_Young_1.md")
    write("personas/young.toml", 'text = "Edited."')
    assert "superseded" in cli(EXPORT).err
    cli(IMPORT)
    assert harness.open_run("runs/pilot").answers.empty


def test_an_answer_kept_elsewhere_is_not_taken_for_an_edited_prompt(cli):
    cli(EXPORT)
    paste("young", 2).rename(write("mine/2021-10_young_1.txt", ""))
    write("prompts/persona.j2", "You are: {{ persona }}")
    cli("export --study pilot --model claude")
    assert "edited since the export" in cli(f"{IMPORT} mine").err
    assert harness.open_run("runs/pilot").answers.empty


def test_files_that_were_taken_do_not_fail_later_imports(cli):
    cli(EXPORT)
    for value, persona in enumerate(("experienced", "neutral", "young")):
        paste(persona, value)
    cli(IMPORT)
    edited = write("personas/young.toml", 'text = "Edited."')
    cli(EXPORT)
    paste("young", 2)
    assert "the same text" in cli(IMPORT).err
    paste("young", 7)
    assert cli(IMPORT).status == 0
    edited.unlink()
    cli(EXPORT)
    assert cli(IMPORT).status == 0
    assert harness.open_run("runs/pilot").answers["ahead"].tolist() == [0, 1, 2]


def test_names_that_share_a_file_on_some_disks_are_refused(cli):
    write("s.toml", 'extends = "pilot"\npersona.Young.text = "Loud."')
    status, _, err = cli("export --study s.toml --persona young --persona Young")
    assert status == 2
    assert "same file" in err
