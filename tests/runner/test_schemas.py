"""Schemas that services reject, and folders that began with them."""

import json
import re
from pathlib import Path

import pytest

import harness
from harness._util.errors import InputError
from harness.study.answers.choice import Choice
from harness.study.answers.spelling import InvalidAnswerError
from harness.study.files import as_study
from harness.study.wording import Wording
from tests.server import Http, error, too_many_schemas
from tests.studies import CLAUDE, GPT, log_of, small_study, write

pytestmark = pytest.mark.usefixtures("no_results")

RUN = "run --study s.toml --no-report"
ROUTED = "openrouter:anthropic/claude-opus-5.5"
QUOTED = 'stay "about the same"'


@pytest.fixture
def services(server, monkeypatch):
    for name in ("OPENROUTER", "GEMINI"):
        monkeypatch.setenv(f"{name}_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv(f"{name}_API_KEY", "made-up-key-0123456789")
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.url)
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "made-up-key-0123456789")
    return server


def survey(choices, *lines, people=1, model=GPT):
    write("people.csv", "id,x\n" + "".join(f"{n},a\n" for n in range(1, people + 1)))
    return write(
        "s.toml",
        f'vintages = ["2024-11"]\nmodels = ["{model}"]\nreps = 1\n'
        '[population]\nfile = "people.csv"\nid = "id"\ntext = "Respondent {{ id }}."\n'
        '[question.prices]\ntext = "What will prices do?"\nanswer = "choice"\n'
        f"choices = {json.dumps(choices)}\n" + "\n".join(lines),
    )


def quantiles(months, *lines, models=(CLAUDE,)):
    """A schema with six fields for each month, and two more."""
    head = f'vintages = ["2021-04"]\nmodels = {json.dumps(models)}\nreps = 1\npersonas = []\n'
    question = f'series = "CUSR0000SA0"\nanswer = "quantiles"\nhorizons = {list(range(months))}\n'
    return write(
        "s.toml", f'{head}[data]\nsource = "bls"\n[question.q]\n{question}' + "\n".join(lines)
    )


def run(**options):
    return harness.run_study("s.toml", report=False, **options)


def shown(call):
    return json.loads("[" + re.search(r"one of these: (.*)\.", call.prompt)[1] + "]")


def listed(call):
    return call.sent_schema["properties"]["prices"].get("enum")


def begin_before_the_revisions():
    for name, text in Wording().files().items():
        if name != "revisions.txt":
            write(f"runs/s/templates/{name}", text)
    write("runs/s/calls.jsonl", "")


@pytest.mark.with_results
@pytest.mark.parametrize("model", [CLAUDE, ROUTED])
def test_shuffled_choices_share_one_schema(services, model):
    choices, services.most_schemas = ["up", "down", "same", "unsure", "other"], 1
    services.respond = lambda call: call.answer("down")
    survey(choices, "shuffle = true", people=30, model=model)
    assert (run().responses["value"].tolist(), services.count) == ([-1] * 30, 30)
    assert all(listed(call) == choices for call in services.calls)
    assert all(sorted(shown(call)) == sorted(choices) for call in services.calls)
    assert len({tuple(shown(call)) for call in services.calls}) > 20
    assert (run().complete, services.count) == (True, 30)


def test_an_earlier_folder_and_its_replay_keep_their_schemas(server):
    begin_before_the_revisions()
    study = survey(["up", "down", QUOTED], "shuffle = true", people=6, model=CLAUDE)
    run()
    run(replay="runs/s", out="copy")
    harness.run_study(replay="runs/s", out="bare", report=False)
    survey(["up", "down", QUOTED], "shuffle = true", people=8, model=CLAUDE)
    for folder in ("runs/s", "copy", "bare"):
        before = server.count
        assert (run(out=folder, reps=2).complete, server.count - before) == (True, 10)
        assert len({line["key"] for line in log_of(folder)}) == 8
    assert all(listed(call) == shown(call) and QUOTED in shown(call) for call in server.calls)
    kept = Wording(Path("runs/s/templates"))
    assert kept.outdated(as_study(study)) == [
        "shuffled choices",
        "choices with quotes or backslashes",
    ]
    assert kept.outdated(as_study(survey(["up", "down"]))) == []


def test_plain_choices_have_the_same_key_in_old_and_new_folders(server):
    begin_before_the_revisions()
    survey(["up", "down", "Don’t know"])
    run(), run(out="new", yes=True)
    assert log_of()[0]["key"] == log_of("new")[0]["key"]


@pytest.mark.parametrize(
    ("choices", "enum", "written"),
    [
        (["up", QUOTED], ["up", "stay “about the same”"], "stay “about the same”"),
        (["up", QUOTED], ["up", "stay “about the same”"], QUOTED),
        (["up", "either\\or"], None, "either\\or"),
        (["“flat”", '"flat"'], None, '"flat"'),
    ],
)
def test_a_choice_that_json_escapes_is_answered(server, choices, enum, written):
    server.respond = lambda call: {"explanation": "Made up.", "prices": written}
    survey(choices)
    assert run().responses["text"].tolist() == [choices[1]]
    assert [listed(call) for call in server.calls] == [enum]
    assert shown(server.calls[0]) == (enum or choices)


def test_an_earlier_folder_with_a_quote_and_no_answer_is_told_to_start_anew(server):
    begin_before_the_revisions()
    with pytest.raises(InputError, match=r"double quote.*--out"):
        harness.estimate(survey(["up", QUOTED]))


def test_choices_are_read_whatever_their_typography(server):
    written = ["UP", "Don't know", "inchange\u0301", "down.", 1, 2.0, "Don’t know", "A"]
    server.respond = lambda call: {
        "explanation": "Made up.",
        "prices": written[int(re.search(r"Respondent (\d)", call.prompt)[1]) - 1],
    }
    choices = ["up", "down", "Don’t know", "inchangé", "1", "2"]
    survey(choices, f'[model."{GPT}"]', 'response_format = "json_object"', people=8)
    assert run().responses["text"].tolist() == [choices[i] for i in (0, 2, 3, 1, 4, 5, 2)]
    assert server.count == 7 + 3


@pytest.mark.parametrize(
    ("choices", "written", "read"),
    [
        (("1–2%", "3–4%"), "**1-2%**", "1–2%"),
        (("go up", "go down"), '"Go\u00a0 up."', "go up"),
        (("It rises.", "It falls."), "it falls", "It falls."),
        (("−1", "1"), -1.0, "−1"),
        (("2", "2.0"), 2.0, "2.0"),
        (("no", "no."), "No.", "no."),
        (("2", "2.0"), "2.00", None),
        (("0.5", "5"), ".5", None),
        (("1", "2"), True, None),
        (("1", "2"), [1], None),
        (("1%", "2%"), 2, None),
        (("up", "down"), 1, None),
        (("up", "down"), "not up", None),
        (("côte", "côté"), "cote", None),
        (("*", "**"), "", None),
    ],
)
def test_only_an_unmistakable_spelling_is_a_choice(choices, written, read):
    if read:
        assert Choice(choices=choices).read(written) == read
    else:
        with pytest.raises(InvalidAnswerError):
            Choice(choices=choices).read(written)


@pytest.mark.parametrize(
    ("model", "months", "remedy"),
    [
        (CLAUDE, 11, "none"),
        (ROUTED, 11, "json_object"),
        ("azure:gpt-6.2-sol", 16, "json_object"),
        ("gemini:gemini-3.8-flash", 16, "json_object"),
    ],
)
def test_a_large_schema_is_refused_with_a_remedy_that_works(cli, services, model, months, remedy):
    setting = f'response_format = "{remedy}"'
    quantiles(months + 1, models=[GPT, model])
    for flag in ("--dry-run", ""):
        status, _, err = cli(f"{RUN} {flag}")
        assert (status, services.count, Path("runs").exists()) == (2, 0, False)
        assert f"{6 * months + 8} fields" in err
        assert f'{setting} under [model."{model}"]' in err
    quantiles(months + 1, f'[model."{model}"]', setting, models=[GPT, model])
    assert run().complete
    quantiles(months, models=[model])
    assert run(out="smaller").complete


@pytest.mark.parametrize(
    ("count", "length", "cause"), [(1001, 4, "1,001 choices"), (251, 60, "15,060 characters")]
)
def test_too_many_choices_are_refused(workspace, count, length, cause):
    with pytest.raises(InputError, match=cause):
        harness.estimate(survey([str(n).zfill(length) for n in range(count)]))


@pytest.mark.parametrize("is_taken", [True, False])
def test_a_folder_with_answers_under_a_large_schema_goes_on(cli, server, monkeypatch, is_taken):
    server.strict = not is_taken
    quantiles(13, models=[GPT, CLAUDE])
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("harness.experiment.runner.schemas.schema_limit", lambda _: None)
        run()
    assert harness.estimate("s.toml", reps=2)["calls"].tolist() == [1, 1 if is_taken else 2]
    err = cli(f"{RUN} --reps 2").err
    assert ('response_format = "none"' in err) != is_taken
    assert len(harness.open_run("runs/s").answers) == (4 if is_taken else 2)
    assert run(vintages=["2021-07"]).complete == is_taken


@pytest.mark.parametrize(
    ("message", "is_about_the_schema"),
    [
        ("The compiled grammar is too large, which would cause performance issues.", True),
        ("Schema is too complex for compilation.", True),
        ("output_config.format: Extra inputs are not permitted", True),
        ("The constraint has too many states for serving.", True),
        ("output_config.effort: Extra inputs are not permitted", False),
    ],
)
def test_a_rejected_schema_names_the_setting(cli, server, message, is_about_the_schema):
    server.respond = lambda call: error(400, message)
    small_study(models=[CLAUDE])
    assert ('response_format = "none"' in cli(RUN).err) == is_about_the_schema
    assert server.count == 1


@pytest.mark.parametrize("status", [400, 200])
def test_the_limit_on_new_schemas_is_waited_out_behind_openrouter(services, status):
    def respond(call):
        return Http(status, too_many_schemas(call).body) if call.serial < 3 else None

    services.respond = respond
    survey(["up", "down"], model=ROUTED)
    assert (run().complete, services.count) == (True, 3)
