import json
import os
import signal
from pathlib import Path

import pandas as pd
import pytest

import harness
from tests.server import Say, declined
from tests.studies import CLAUDE, GPT, log_of, start, write

pytestmark = pytest.mark.usefixtures("no_results")

PEOPLE, ARMS = 4, 3
CALLS = PEOPLE * (1 + ARMS)
RUN = "run --study s.toml --no-report"


def study(model=GPT, rest=""):
    text = f'extends = "information"\nmodels = "{model}"\npopulation.sample = {PEOPLE}\n{rest}'
    return write("s.toml", text)


def run(**options):
    return harness.run_study("s.toml", report=False, **options)


def is_prior(call):
    return len(call.messages) == 2


def updating(call):
    """The prior is the call's own number. A posterior adds a hundredth to the one sent back."""
    if is_prior(call):
        return call.answer(call.serial)
    return call.answer(json.loads(call.messages[2][1])["expected"] + 0.01)


def assert_each_follows_its_own_prior(done, rows=PEOPLE * ARMS):
    table = done.responses.pivot(
        index=["persona", "variant", "rep"], columns="turn", values="value"
    )
    assert (table["posterior"] - table["prior"]).tolist() == pytest.approx([0.01] * rows)
    assert table["prior"].nunique() == rows // ARMS


@pytest.mark.parametrize("model", [CLAUDE, GPT, "openai-responses:gpt-6.2-sol"])
@pytest.mark.parametrize("batch", [False, True])
def test_a_shared_first_turn_is_bought_once_and_sent_back_as_messages(server, model, batch):
    server.respond = updating
    study(model)
    assert harness.estimate("s.toml", reps=2)["calls"].sum() == 2 * CALLS
    done = run(batch=batch, reps=2)
    assert (server.count, len(server.batches)) == (2 * CALLS, 2 * batch)
    assert done.cells["answered"].sum() == 2 * CALLS
    assert_each_follows_its_own_prior(done, 2 * PEOPLE * ARMS)
    last = next(call for call in server.calls if not is_prior(call))
    assert [role for role, _ in last.messages][1:] == ["user", "assistant", "user"]
    assert last.messages[0][0] in ("system", "developer")
    assert "year-old" in last.messages[0][1]
    assert "year-old" not in last.messages[1][1]
    assert (run(reps=2).complete, server.count) == (True, 2 * CALLS)
    copy = harness.run_study(replay="runs/s", out="copy", report=False)
    pd.testing.assert_frame_equal(copy.responses, done.responses)


def test_an_invalid_turn_is_asked_again_by_itself_and_what_follows_waits(server):
    first = harness.render_prompt(study()).partition("\n\n[user]")[0].removeprefix("[system]\n")
    failing = lambda call: is_prior(call) and call.messages[0][1] == first  # noqa: E731
    server.respond = lambda call: Say("No.") if failing(call) else updating(call)
    done = run()
    assert server.count == (PEOPLE - 1) * (1 + ARMS) + 3
    assert done.cells[["failed", "pending"]].sum().tolist() == [1, ARMS]
    assert len(harness.run_study(replay="runs/s", out="copy", report=False).responses) == 18
    server.respond = updating
    assert_each_follows_its_own_prior(run())
    assert server.count == CALLS + 3


@pytest.mark.with_results
def test_what_follows_a_refusal_by_policy_is_never_asked(server):
    server.respond = lambda call: declined("cyber")
    study(CLAUDE)
    run()
    assert "not asked again" in run().problems[0]
    assert server.count == PEOPLE


def test_a_new_arm_or_text_buys_only_its_own_turn(server, cli):
    def arms(**texts):
        study(rest="".join(f"variants.{name}.values.news = '{t}'\n" for name, t in texts.items()))

    server.respond = updating
    arms(control="a", one="b")
    run()
    arms(control="a", one="b", two="c")
    assert_each_follows_its_own_prior(run())
    assert server.count == CALLS
    arms(control="a", one="b", two="edited")
    assert f"{PEOPLE} answers were paid for before" in cli(RUN).err
    assert_each_follows_its_own_prior(run(yes=True))
    arms(control="a", one="b")
    assert set(run().responses["variant"]) == {"control", "one"}
    assert server.count == CALLS + PEOPLE


@pytest.mark.with_results
def test_the_cap_holds_across_turns_and_leaves_whole_conversations(server):
    server.respond = updating
    study()
    done = run(max_cost=0.15, concurrency=1)
    assert 0 < server.count < CALLS
    assert done.spent <= 0.15
    assert_each_follows_its_own_prior(run())
    assert server.count == CALLS


@pytest.mark.parametrize("killed_at", [3, 9])
def test_a_kill_repeats_only_the_call_in_flight(server, killed_at):
    def respond(call):
        if call.serial == killed_at:
            os.kill(process.pid, signal.SIGKILL)
        return updating(call)

    server.respond = respond
    study()
    process = start(f"{RUN} --concurrency 1")
    process.communicate()
    assert_each_follows_its_own_prior(run())
    assert server.count == CALLS + 1


def test_a_later_turn_leaves_with_the_answer_that_it_followed(server, cli):
    server.respond = updating
    study()
    run()
    lines = log_of()
    lines[0]["response"]["choices"][0]["message"]["content"] = "No longer valid."
    write("runs/s/calls.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    assert harness.open_run("runs/s").responses["persona"].nunique() == PEOPLE - 1
    assert f"{1 + ARMS} answers were paid for before" in cli(RUN).err
    assert_each_follows_its_own_prior(run(yes=True))


def test_an_experiment_without_a_control_is_refused(cli, server):
    text = (
        'models = "openai:gpt-6.2-sol"\nvintages = "2021-10"\nquestion.q.text = "{{ values.n }}?"\n'
    )
    turns = 'turn = [{ name = "a", ask = ["q"] }, { name = "b", ask = ["q"] }]\n'
    write("s.toml", text + turns + "variants.x.values.n = 1\nvariants.y.values.n = 2")
    assert 'control = "NAME"' in cli(RUN).err


def test_the_follow_up_study_begins_with_the_papers_own_prompt(server, shared_data):
    options = {"vintages": "2021-10", "reps": 1, "models": GPT, "data_dir": shared_data}
    done = harness.run_study("approach", report=False, **options)
    prompt = harness.render_prompt("paper", "2021-10", "young", data_dir=shared_data)
    assert sum(call.messages[0][1] == prompt for call in server.calls) == 2
    assert done.responses.query("question == 'approach'")["text"].str.len().gt(0).sum() == 3
    assert len(done.gaps) == 2


@pytest.mark.with_results
def test_turns_can_be_pasted(workspace):
    def paste(value):
        exported = harness.export_prompts("s.toml")
        for number, path in enumerate(exported.prompts):
            text = path.read_text("utf-8")
            assert "year-old" in text
            assert ('"expected": 3}' in text) == ("posterior" in path.name)
            answer = {"explanation": f"Why {number}.", "expected": value}
            write(exported.answers / path.name, json.dumps(answer))
        return len(exported.prompts), harness.import_answers((), "s.toml", report=False)

    study()
    assert paste(3)[0] == PEOPLE
    count, imported = paste(2)
    assert (count, imported.rejected, imported.run.complete) == (PEOPLE * ARMS, [], True)
    assert imported.run.responses.groupby("turn")["value"].mean().to_dict() == {
        "prior": 3,
        "posterior": 2,
    }


DOCUMENTS = {"2021-03-17": "Of March.", "2021-04-28": "Of {{ April }}.", "2021-06-16": "Of June."}


def documents(settings="", vintages=("2021-05",), folder=False):
    write("d.csv", "Date,Text\n" + "".join(f"{date},{text}\n" for date, text in DOCUMENTS.items()))
    for date, text in DOCUMENTS.items():
        write(f"d/statement{date.replace('-', '')}a.txt", text)
    head = f'models = "{GPT}"\nvintages = {list(vintages)}\npersonas = []\nreps = 1\n'
    path = "d" if folder else "d.csv"
    write("s.toml", f'{head}question.q.text = "?"\n[documents]\npath = "{path}"\n{settings}')


@pytest.mark.parametrize("folder", [False, True])
def test_the_latest_document_before_the_vintage_is_shown(workspace, folder):
    documents(folder=folder)
    prompt = harness.render_prompt("s.toml")
    assert "# Document, 2021-04-28\n\nOf {{ April }}." in prompt
    assert "March" not in prompt
    assert "June" not in prompt
    with pytest.raises(harness.InputError, match=r"No document .* before 2021-02"):
        harness.render_prompt("s.toml", "2021-02")


@pytest.mark.with_results
def test_a_later_document_is_shown_only_when_asked_for_and_the_results_say_so(server):
    documents("ahead = 1")
    assert any("after their vintage" in caveat for caveat in run().caveats)
    assert "Of June." in server.calls[0].prompt


@pytest.mark.with_results
def test_one_call_for_each_document(server):
    documents("each = true", ["2021-03..2021-05"])
    table = run().responses
    assert table[["vintage", "document_date"]].to_numpy().tolist() == [
        ["2021-03", "2021-03-17"],
        ["2021-04", "2021-04-28"],
    ]
    assert len(run(vintages="2021-06").responses) == server.count == 3
    assert Path("runs/s/results/responses.csv").is_file()


def test_a_document_can_be_the_treatment(workspace):
    documents(
        '[[turn]]\nname = "a"\nask = ["q"]\n'
        '[[turn]]\nname = "b"\nask = ["q"]\ntext = "{{ document.text }}"'
    )
    before, after = harness.render_prompt("s.toml").split("[the model answers]")
    assert ("April" in before, "April" in after) == (False, True)


def test_one_date_settles_the_order_of_day_and_month(workspace):
    documents()
    write("d.csv", "date,text\n04/05/2021,Of May.\n03/06/2021,Of June.\n")
    with pytest.raises(harness.InputError, match="could be two dates"):
        harness.render_prompt("s.toml")
    write("d.csv", "date,text\n04/05/2021,Of May.\n16/06/2021,Of June.\n")
    assert "2021-05-04\n\nOf May." in harness.render_prompt("s.toml")


@pytest.mark.with_results
def test_the_recorded_experiment_replays_from_todays_study(workspace, block_sockets):
    """Its prompts are rendered anew, so this also fails if their wording changes."""
    block_sockets()
    done = harness.run_study("information-local", replay="information-local", report=False)
    assert done.complete
    assert done.usage[["served", "calls"]].to_numpy().tolist() == [["smol-1.7b", 20]]
    effects = dict(zip(done.effects["variant"], done.effects["effect"], strict=True))
    assert effects == pytest.approx({"target": -0.39, "recent": 1.40}, abs=0.005)
