"""`explanation` puts an answer's explanation last, or leaves it out."""

import json
import os
import shutil
import time
from pathlib import Path

import pandas as pd
import pytest

import harness
from harness._util.files import BUILTIN
from harness.indicators import text_indicators
from harness.store.migrations import FORMAT_1_WORDING
from harness.study.answers.spelling import InvalidAnswerError
from harness.study.explanation import reworded
from tests.studies import CLAUDE, GPT, paper_form, small_study, write

pytestmark = pytest.mark.usefixtures("no_results", "no_figures")

NONE, LAST = 'explanation = "none"', 'explanation = "last"'
TASKS = """
personas = ["young", "experienced"]
variants.base = {}
variants.recall.task = "recall"
variants.date = { task = "date", hide_dates = true }
"""
TURNS = """
question.q.text = "How high?"
[[turn]]
name = "one"
ask = ["q"]
[[turn]]
name = "two"
ask = ["q"]
"""


def in_words(*lines):
    head = f'models = "{GPT}"\nvintages = ["2021-04", "2021-07"]\nreps = 1\n'
    return write("s.toml", head + "\n".join(lines))


def run(**options):
    return harness.run_study("s.toml", report=False, **options)


@pytest.mark.parametrize("position", ["last", "none"])
def test_every_task_and_turn_follows_the_setting(server, position):
    setting = f'explanation = "{position}"'
    small_study(setting, TASKS, models=(GPT, CLAUDE), reps=1)
    assert run().complete
    in_words(setting, TURNS)
    assert run(out="turns").complete
    assert len(server.calls) == 24
    for call in server.calls:
        fields, example = list(call.sent_schema["properties"]), call.prompt.rpartition('\n{"')[2]
        if position == "none":
            assert len(fields) == 1
            assert not any(word in call.prompt.lower() for word in ("expla", " words"))
        else:
            assert fields[1:] == ["explanation"] and " and then " in call.prompt
            assert example.splitlines()[0].endswith('"explanation": "your explanation"}')


@pytest.mark.parametrize("folder", [BUILTIN, FORMAT_1_WORDING], ids=["today", "format 1"])
def test_templates_that_a_folder_kept_follow_it_too(folder):
    texts = [path.read_text("utf-8") for path in (folder / "prompts").glob("*.j2")]
    asking = [text for text in texts if "answer_format" in text]
    assert len(asking) >= 3
    for text in asking:
        assert " words" in text and " words" not in reworded(text, "none")
        assert " and then " in reworded(text, "last")


def test_only_an_explanation_that_was_asked_for_is_needed():
    last = paper_form(("2021-05",)).model_copy(update={"explains_last": True})
    none = paper_form(("2021-05",)).model_copy(update={"explanation": ""})
    for text in ('{"forecast": {"2021-05": 3}}', "| 2021-05 | 3 |"):
        assert json.loads(none.written(none.read(text))) == {"forecast": {"2021-05": 3}}
        with pytest.raises(InvalidAnswerError, match="no explanation"):
            last.read(text)
    answer = last.read('{"forecast": {"2021-05": 3}, "explanation": "It is "transitory"."}')
    assert answer.reasoning == 'It is "transitory".'


def test_an_edit_needs_consent_and_is_undone_for_nothing(server, cli):
    small_study(reps=1)
    run()
    small_study(NONE, reps=1)
    refused = cli("run --study s.toml --no-report")
    assert refused.status and 'now has explanation = "none"' in " ".join(refused.err.split())
    assert "newer wording" not in refused.err and server.count == 3
    assert set(run(yes=True).answers["explanation"]) == {""} and server.count == 6
    small_study(reps=1)
    assert run().answers["explanation"].str.len().all() and server.count == 6


@pytest.mark.parametrize(
    ("lines", "template", "cause"),
    [
        ([NONE, f'coding.c = {{ model = "{GPT}", codes.a = "A" }}', TURNS], {}, "codes the expl"),
        (
            [NONE, TURNS, 'text = "{% for m in peers.q.answers %}{{ m.explanation }}{% endfor %}"'],
            {},
            "Turn 'two' quotes the others' explanations",
        ),
        (
            [NONE, "memory = 1", TURNS],
            {"memory": '{{ memory[0].answers | join(attribute="explanation") }}'},
            "quotes earlier explanations",
        ),
        ([NONE, TURNS], {"questions": "Explain your view. {{ answer_format }}"}, "Explain your"),
        ([LAST, TURNS], {"questions": '{"explanation": "...", "q": 1}'}, "example answer"),
    ],
)
def test_what_cannot_follow_it_is_refused(server, lines, template, cause):
    in_words(*lines)
    for name, text in template.items():
        write(f"prompts/{name}.j2", text)
    with pytest.raises(harness.InputError, match=cause):
        run()
    assert not server.calls


def test_a_copy_of_a_built_in_template_follows_it(workspace):
    Path("prompts").mkdir()
    shutil.copy(BUILTIN / "prompts/instructions.j2", "prompts/mine.j2")
    small_study(NONE, 'templates.instructions = "mine"')
    assert "xpla" not in harness.export_prompts("s.toml").prompts[0].read_text("utf-8")


def test_pasted_answers_without_explanations_may_agree(workspace):
    def paste(question):
        in_words(NONE, f'question.q.text = "{question}"')
        exported = harness.export_prompts("s.toml")
        for prompt in exported.prompts:
            write(exported.answers / prompt.name, '{"q": 3}')
        return exported.answers

    def taken(*paths):
        imported = harness.import_answers(paths, "s.toml", report=False)
        return imported.added, len(imported.rejected)

    old = shutil.copytree(paste("How high?"), "old")
    assert [taken(), taken()] == [(6, 0), (0, 0)]
    for path in paste("How low?").iterdir():
        os.utime(path, (time.time() + 1,) * 2)  # A file system's clock is coarse.
    assert [taken(old), taken(), taken()] == [(0, 6), (6, 0), (0, 0)]


@pytest.mark.with_results
def test_the_outputs_of_a_run_without_text(server, cli, monkeypatch):
    monkeypatch.setattr("harness.report.drawing.figure_files", lambda figure, stamp: {})
    small_study(NONE)
    done = run()
    assert cli("report runs/s --export").status == 0
    results, page = Path("runs/s/results"), Path("runs/s/report.html").read_text("utf-8")
    assert "There are no explanations" in page and "What the reasoning says" not in page
    assert not list(results.glob("text_*")) and len(done.gaps)
    assert "explanation" not in pd.read_csv(results / "answers.csv")
    methods = (results / "methods.tex").read_text("utf-8")
    assert "no explanation" in methods and "VADER" not in methods
    with pytest.raises(harness.InputError, match="no text to score"):
        text_indicators(done)


def test_answers_in_words_are_still_scored(server):
    in_words(NONE, 'question.q.text = "How high?"', "[question.why]", 'answer = "text"')
    write("s.toml", Path("s.toml").read_text("utf-8") + '\ntext = "Explain why."')
    server.respond = lambda call: {"q": 3, "why": "Prices are rising fast."}
    assert set(text_indicators(run()).texts) == {"Prices are rising fast."}
