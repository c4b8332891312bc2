"""A study from the command to its results, through the real SDKs."""

import asyncio
import json
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

import harness
from tests.server import Say, Server, error
from tests.studies import CLAUDE, GPT, csv_files, log_of, small_study, write

pytestmark = pytest.mark.usefixtures("no_results")

RUN = "run --study s.toml --no-report"


@pytest.mark.with_results
@pytest.mark.usefixtures("no_figures")
def test_the_papers_command_resumes_extends_and_replays(
    cli, server, shared_data, monkeypatch, block_sockets
):
    monkeypatch.setenv("HARNESS_DATA", str(shared_data))
    command = "run --vintage 2021-04 --reps 5"
    status, out, _ = cli(command)
    assert (status, server.count) == (0, 30)
    assert Counter(call.api for call in server.calls) == {"messages": 15, "chat": 15}
    assert "learned gap" in out
    mn = harness.open_run("runs/paper").benchmark.query("learning == 'birth' and model == 'all'")
    assert mn[["mn_high", "mn_low"]].iloc[0].tolist() == pytest.approx([3.80, 3.14], abs=0.02)
    assert (cli(f"{command} --no-report").status, server.count) == (0, 30)
    assert (cli("run --vintage 2021-04 --reps 7").status, server.count) == (0, 42)

    block_sockets()
    assert cli("run --vintage 2021-04 --reps 7 --replay runs/paper").status == 0
    assert csv_files("runs/paper-replay") == csv_files("runs/paper")
    assert harness.open_run("runs/paper-replay").spent == 0


def test_a_planted_gap_comes_out(server):
    def respond(call):
        return call.answer(5 if "1970" in call.prompt else 1 if "2005" in call.prompt else 2)

    server.respond = respond
    run = harness.run_study(small_study(models=(CLAUDE, GPT)), report=False)
    assert run.gaps["model"].tolist() == [CLAUDE, GPT, "all"]
    assert run.gaps["gap"].tolist() == pytest.approx([3] * 3)
    assert run.gaps["gap_ahead"].tolist() == pytest.approx([4] * 3)
    assert run.ordering["holds"].all()
    assert run.forecasts.groupby("observed")["month"].nunique().to_dict() == {False: 9, True: 3}


@pytest.mark.parametrize("model", [CLAUDE, GPT, "openai:gpt-5.4", "openai-responses:gpt-6.2-sol"])
def test_the_model_sees_the_stored_prompt_and_nothing_else(server, model):
    run = harness.run_study(small_study(models=[model], reps=1), report=False)
    assert run.complete
    assert {call.prompt for call in server.calls} == {run.prompt(h) for h in run.answers["prompt"]}
    for call in server.calls:
        assert [message["role"] for message in call.body.get("messages") or call.body["input"]] == [
            "user"
        ]
        assert not {"system", "instructions", "temperature"} & set(call.body)
        assert call.body.get("store", False) is False
    assert len({call.prompt.split("# Who you are")[0] for call in server.calls}) == 1


def test_thirty_repetitions_are_thirty_answers_also_after_a_resume(cli, server):
    small_study(reps=30)
    server.respond = lambda call: error(401) if call.serial > 10 else None
    assert cli(f"{RUN} --persona young").status == 1
    server.respond, before = (lambda call: None), server.count
    assert cli(f"{RUN} --persona young").status == 0
    assert server.count - before == 20
    assert harness.open_run("runs/s").answers["reasoning"].nunique() == 30


def test_a_folder_accumulates(cli, server):
    small_study()
    cli(f"{RUN} --reps 3")
    cli(f"{RUN} --vintage 2021-07")
    cli(f"{RUN} --reps 1")
    assert server.count == 15
    sizes = harness.open_run("runs/s").answers.groupby("vintage").size()
    assert sizes.to_dict() == {"2021-04": 9, "2021-07": 6}


@pytest.mark.with_results
def test_an_edited_persona_buys_only_its_own_trials_and_is_never_pooled(cli, server):
    small_study(vintages=["2021-04", "2021-07"])
    cli(RUN)
    original = csv_files("runs/s")
    edited = write("personas/young.toml", 'text = "You are new here."')
    status, _, err = cli(f"{RUN} --vintage 2021-04 --yes")
    assert (status, server.count) == (0, 14)
    assert "persona young" in err
    young = harness.open_run("runs/s").answers.query("persona == 'young'")
    assert young["vintage"].tolist() == ["2021-04"] * 2
    assert len(log_of()) == 14

    edited.unlink()
    assert (cli(RUN).status, server.count) == (0, 14)
    assert csv_files("runs/s") == original


@pytest.mark.parametrize(
    ("setting", "bought"),
    [("params = { seed = 1 }", 6), ("max_tokens = 900", 6), ("timeout = 30", 0)],
)
def test_only_what_can_change_an_answer_buys_it_again(cli, server, setting, bought):
    small_study()
    cli(RUN)
    small_study(f'[model."{GPT}"]', setting)
    cli(f"{RUN} --yes")
    assert server.count == 6 + bought
    assert len(harness.open_run("runs/s").answers) == 6


def test_an_edited_template_takes_other_vintages_out_too(cli, server):
    small_study()
    cli(RUN)
    write("prompts/persona.j2", "You are: {{ persona }}")
    cli(f"{RUN} --vintage 2021-07")
    assert set(harness.open_run("runs/s").answers["vintage"]) == {"2021-07"}


def test_a_resume_against_another_host_stops_and_a_replay_does_not(cli, server, monkeypatch):
    small_study()
    cli(RUN)
    with Server() as other:
        monkeypatch.setenv("OPENAI_BASE_URL", other.env["OPENAI_BASE_URL"])
        status, _, err = cli(f"{RUN} --reps 3")
        assert (status, other.count) == (2, 0)
    assert server.url in err
    assert cli(f"{RUN} --replay runs/s --out copy").status == 0


@pytest.mark.with_results
def test_a_replay_needs_no_study_and_names_what_is_missing(cli, server):
    write("personas/mine.toml", 'text = "You are mine."')
    cli(f"run --study {small_study()} --persona mine --no-report")
    Path("personas/mine.toml").unlink()
    assert cli("run --replay runs/s --out copy --no-report").status == 0
    assert csv_files("copy") == csv_files("runs/s")
    for flag, named in (("--reps 3", "repetition 3"), ("--vintage 2021-07", "vintage 2021-07")):
        status, _, err = cli(f"run --replay runs/s {flag}")
        assert status == 2
        assert named in err
    assert cli("run --replay runs/s --out runs/s").status == 2


@pytest.mark.with_results
def test_a_replay_never_mixes_with_other_answers(cli, server):
    small_study()
    cli(RUN)
    cli(f"{RUN} --out theirs")
    mine = csv_files("runs/s")
    assert cli(f"{RUN} --replay theirs --out runs/s").status == 2
    assert cli(f"{RUN} --replay theirs").status == 0
    assert (csv_files("runs/s"), csv_files("runs/s-replay")) == (mine, csv_files("theirs"))


@pytest.mark.with_results
@pytest.mark.parametrize("model", [CLAUDE, GPT, "openai-responses:gpt-6.2-sol"])
def test_invalid_answers_are_logged_counted_and_asked_three_times(cli, server, model):
    def respond(call):
        whole = json.dumps(call.answer())
        if "1970" in call.prompt:
            return Say(whole, "cut_off")
        return Say(whole, "refused") if "2005" in call.prompt else Say(whole[:-2])

    server.respond = respond
    small_study(models=[model], reps=1)
    assert (cli(RUN).status, server.count) == (1, 9)
    cells = pd.read_csv("runs/s/results/cells.csv").set_index("persona")
    counts = cells[["answered", "failed", "cut_off", "malformed", "refused"]].to_numpy().tolist()
    assert counts == [[0, 1, 3, 0, 0], [0, 1, 0, 3, 0], [0, 1, 0, 0, 3]]
    assert pd.read_csv("runs/s/results/forecasts.csv").empty
    assert cli("status runs/s").status == 1


def test_odd_forecasts_are_kept_and_flagged(server):
    server.respond = lambda call: call.answer(40 if "1970" in call.prompt else 3)
    run = harness.run_study(small_study(reps=1), report=False)
    assert run.answers["odd"].tolist() == [True, False, False]
    assert run.gaps["gap_ahead"].iloc[0] == 37
    assert any("odd" in caveat for caveat in run.caveats)


@pytest.mark.with_results
def test_a_change_of_served_model_is_flagged(cli, server):
    server.respond = lambda call: Say(json.dumps(call.answer()), served=f"v{call.serial // 4}")
    small_study()
    assert "more than one served model" in " ".join(cli(RUN).out.split())


def test_personas_take_turns(cli, server):
    small_study(reps=3)
    cli(f"{RUN} --concurrency 1")
    order = [line["persona"] for line in log_of()]
    assert all(len(set(order[start : start + 3])) == 3 for start in (0, 3, 6))
    assert len(set(order[::3])) == 3


def test_without_a_key_nothing_is_spent(cli, server, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    small_study(models=(CLAUDE, GPT))
    status, _, err = cli(RUN)
    assert (status, server.count) == (2, 0)
    assert all(hint in err for hint in ("ANTHROPIC_API_KEY", f"--model {GPT}", "--study pilot"))
    assert not Path("runs").exists()
    write(".env", "\ufeffANTHROPIC_API_KEY='from-the-file'\r\n")
    assert cli(RUN).status == 0
    keys = {call.headers["authorization"] for call in server.calls if call.api == "messages"}
    assert keys == {"Bearer from-the-file"}


def test_a_server_that_the_study_names_gets_no_providers_key(cli, server, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-private")
    monkeypatch.setenv("OPENAI_ADMIN_KEY", "sk-admin-private")
    small_study("[model.own]", f'base_url = "{server.url}/v1"', models=["own"])
    assert cli(RUN).status == 0
    sent = str([call.headers for call in server.calls])
    assert "sk-" not in sent
    assert "private" not in sent
    assert server.calls[0].body["max_tokens"] == 8000


def test_a_misspelt_model_does_not_stay_pending(cli, server):
    small_study()
    server.respond = lambda call: error(404) if call.api == "messages" else None
    assert cli(f"{RUN} --model {CLAUDE}").status == 1
    cli(RUN)
    assert cli("status runs/s").status == 0


@pytest.mark.with_results
def test_missing_outcomes_never_fail_a_run(cli, server, shared_data):
    status, _, err = cli(
        f"run --vintage 2021-04 --reps 1 --outcomes 2024-05 --data-dir '{shared_data}' --no-report"
    )
    assert status == 0
    assert "Outcomes" in err
    assert pd.read_csv("runs/paper/results/errors.csv")["outcome"].isna().all()


@pytest.mark.with_results
@pytest.mark.usefixtures("no_figures")
def test_results_are_replaced_and_a_users_own_files_are_not(cli, server):
    small_study()
    cli("run --study s.toml")
    notes = write("runs/s/results/my-notes.csv", "a,b")
    cli(f"{RUN} --reps 3")
    assert notes.exists()
    assert not Path("runs/s/report.html").exists()
    assert not Path("runs/s/results/benchmark.csv").exists()


def test_a_study_built_in_python_runs_inside_an_event_loop(server):
    study = harness.load_study(
        "pilot",
        models=[GPT],
        vintages=["2021-10"],
        reps=1,
        personas=["hawk", "young"],
        gap=["hawk", "young"],
        persona={"hawk": harness.Persona(text="You are a hawk.")},
    )

    async def notebook_cell():
        return harness.run_study(study, report=False)

    assert len(asyncio.run(notebook_cell()).gaps) == 2


@pytest.mark.with_results
def test_the_summary_of_a_large_study_says_what_it_leaves_out(cli, server, monkeypatch):
    monkeypatch.setattr("harness.results.question_summary._MAX_ROWS", 2)
    cohorts = f"cohorts.career_starts = {list(range(1970, 1977))}"
    gap = 'gap = ["cohort-1970", "cohort-1976"]'
    small_study("personas = []", gap, cohorts, models=(CLAUDE, GPT), reps=1)
    out = " ".join(cli(RUN).out.split())
    assert " all 2021-04" in out
    assert "2 more rows" in out
    assert "5 more personas" in out


@pytest.mark.with_results
def test_the_summary_states_the_order_that_it_counts(cli, server):
    server.respond = lambda call: call.answer(("2005" in call.prompt) - ("1970" in call.prompt))
    small_study(reps=1)
    assert "young <= neutral <= experienced holds in 0 of 1" in " ".join(cli(RUN).out.split())


@pytest.mark.with_results
def test_names_and_a_servers_words_stay_text_in_the_terminal_and_the_csv_files(cli, server):
    names = ["<script>", "=1+1", "$x$", "\\input", "[red]"]
    tables = [f"[persona.'{name}']\ntext = 'You are {i}.'" for i, name in enumerate(names)]
    small_study(f"personas = {json.dumps(names)}", 'gap = ["=1+1", "[red]"]', *tables, reps=1)
    status, out, _ = cli(RUN)
    assert status == 0
    assert all(name in out for name in names)
    written = pd.read_csv("runs/s/results/forecasts.csv")["persona"].unique().tolist()
    assert written == ["<script>", "'=1+1", "$x$", "\\input", "[red]"]
    server.respond = lambda call: error(400, "[red]\x1b[2Jno")
    err = cli(f"{RUN} --reps 2").err
    assert "[red]" in err
    assert "\x1b" not in err
