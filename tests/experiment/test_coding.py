"""Codings: what a coder sees, its results, and that all which holds for turns holds here."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

import harness
from harness import InputError
from tests.server import Say, declined
from tests.studies import CLAUDE, GPT, log_of, write
from tests.test_recipes import follow  # noqa: F401

lean = pytest.mark.usefixtures("no_results")
DESIGN = """
vintages = ["2021-04"]
personas = ["a", "b"]
gap = ["a", "b"]
persona.a.text = "You are an oil trader."
persona.b.text = "You are a shopkeeper."
[question.q]
text = "How high?"
"""
ARMS = """
[[turn]]
name = "before"
ask = ["q"]
[[turn]]
name = "after"
text = "{{ values.news }}"
ask = ["q"]
[variants]
control.values.news = "Nothing happened."
told.values.news = "A pipeline burst."
"""
POPULATION = """
vintages = ["2021-04"]
reps = 1
population = { file = "p.csv", id = "id", text = "{{ 'An oil trader' if trades else 'A cook' }}" }
factor.news.levels = { calm = "Nothing happened.", oil = "A pipeline burst." }
contrasts.change.turns = ["after", "before"]
question.q.text = "How high?"
turn = [{ name = "before", ask = ["q"] }, { name = "after", ask = ["q"], text = "{{values.news}}" }]
"""
CODING = f"""
[coding.reason]
model = "{GPT}"
codes = {{ supply = "Costs change.", demand = "People spend more." }}
"""
CHECKED = CODING + 'check = "labels.csv"\n'


def is_coder(call):
    return "explanation" not in call.schema["properties"]


def text_in(call):
    return call.prompt.split("=====\n")[1].strip()


def reply(call):
    """A trader or anyone told of the pipeline speaks of oil, which the coder takes for supply."""
    if is_coder(call):
        codes = call.schema["properties"]
        return {code: ("Oil" in text_in(call)) == (code == "supply") for code in codes}
    why = "Oil" if re.search("oil trader|pipeline", str(call.messages)) else "Shoppers"
    return call.answer("Words.", f"{why}, {{{{ 7 * 7 }}}},\nsays number {call.serial}.")


def replying(call):
    answer = reply(call)
    return answer if is_coder(call) else answer | {"q": call.serial}


@pytest.fixture
def coded(server):
    """Gives the texts that have been sent to a coder."""
    server.respond = replying
    return lambda: [text_in(call) for call in server.calls if is_coder(call)]


def study(rest=CODING, model=GPT, reps=2):
    return write("s.toml", f'models = ["{model}"]\nreps = {reps}\n{DESIGN}{rest}')


def run(rest=CODING, model=GPT, reps=2, **options):
    return harness.run_study(study(rest, model, reps), report=False, **options)


@lean
def test_a_coder_sees_each_text_once_and_nothing_else(server, coded):
    assert harness.estimate(study(ARMS + CODING))["calls"].tolist() == [12, 12]
    found = run(ARMS + CODING)
    assert found.complete and len(set(coded())) == len(coded()) == 12
    calls = list(filter(is_coder, server.calls))
    assert len({call.prompt.replace(text_in(call), "") for call in calls}) == 1
    assert not re.search("trader|shopkeeper|pipeline|How high|2021", str([c.body for c in calls]))
    assert all("{{ 7 * 7 }}" in text for text in coded())
    assert calls[0].schema["properties"] == {c: {"type": "boolean"} for c in ("supply", "demand")}
    assert " ".join(found.codes.columns[:9]) == (
        "model persona vintage variant rep turn coding code value"
    )
    supply = found.codes.query("code == 'supply'")
    told = (supply["variant"] == "told") & (supply["turn"] == "after")
    assert len(supply) == 16 and supply["value"].eq(supply["persona"].eq("a") | told).all()
    assert found.study.models == [GPT] and set(found.cells["model"]) == {GPT}
    assert dict(found.usage[["model", "calls"]].values) == {GPT: 12, f"{GPT} (coder)": 12}
    assert found.usage["cost"].sum() == pytest.approx(found.spent)
    assert run(ARMS + CODING).complete and server.count == 24


def test_codes_join_the_estimates_and_the_opening(server, coded):
    write("labels.csv", "text,supply,demand\nOil.,1,0\nOil too.,0,0\nPay.,0,1\nRent.,0,1\n")
    found = run(ARMS + CHECKED, reps=8)
    table = pd.read_csv("runs/s/results/estimates.csv").query("question == 'reason.supply'")
    table = table.query("persona == 'all' and by == 'all'").set_index(
        ["estimate", "variant", "turn"]
    )
    values = table["value"].to_dict()
    assert values["gap", "control", "after"] == 1 and values["gap", "told", "after"] == 0
    assert values["told", "all", "after"] == 0.5 and values["told", "all", "before"] == 0
    assert found.agreement[["n", "kappa"]].values.tolist() == [[4, 0.5], [4, 1]]
    said = " ".join(each.sentence for each in found.findings if "model-labelled" in each.topic)
    assert "finds “supply” in 75% and “demand” in 25%" in said and "clearly higher" in said
    assert "4 texts, Cohen’s κ is 0.50 for “supply” and 1.00 for “demand”" in said


def test_a_populations_codes_have_factors_groups_and_contrasts(server, coded):
    write("p.csv", "id,trades\n" + "".join(f"{n},{n % 2}\n" for n in range(12)))
    write("s.toml", f'models = ["{GPT}"]\n{POPULATION}{CODING}')
    found = harness.run_study("s.toml", report=False)
    table = found.estimates.query("question == 'reason.supply' and turn != 'before'")
    table = table.set_index("estimate")[["value", "n", "verdict"]]
    assert table.loc["news"].tolist() == [0.5, 12, "higher"]
    assert table.loc["trades"].tolist() == [0.5, 12, "higher"]
    assert table.loc["change"].tolist() == [0.25, 12, "higher"]
    assert set(found.codes["variant"]) == {"base"} and set(found.codes["news"]) == {"calm", "oil"}


def test_the_manuals_page(follow, server, no_figures):  # noqa: F811
    def name_the_labels(line):
        if line.startswith("run") and Path("my-labels.csv").exists():
            study = Path("reasons.toml").read_text("utf-8")
            write("reasons.toml", study.replace("\nof = ", '\ncheck = "my-labels.csv"\nof = '))
        return line

    server.respond = lambda call: reply(call) if is_coder(call) else None
    follow("coding.md", adapt=name_the_labels)
    assert server.count == 30 + 30 + 4
    book = pd.read_csv("runs/reasons/results/codebook.csv")
    book = book[book["file"].str.match("code[s_]")]
    assert book["file"].nunique() == 4 and book["meaning"].notna().all()
    assert "are model-labelled" in Path("runs/reasons/results/methods.tex").read_text("utf-8")
    assert "true if the text" in Path("runs/reasons/results/prompts.tex").read_text("utf-8")
    assert Path("runs/reasons/results/tables/code_shares.tex").is_file()


@lean
def test_an_answer_in_words_is_coded(coded):
    why = '[question.why]\ntext = "Why?"\nanswer = "text"\n'
    assert run(why + CODING + 'of = "why"').complete and coded() == ["Words."] * 4


@lean
def test_adding_or_editing_a_coding_buys_no_answer_and_can_be_undone(server, coded):
    run("")
    first = run().codes
    edited = CODING.replace("Costs", "Prices")
    with pytest.raises(harness.HarnessError, match=r"^4 texts' codes were paid for before"):
        run(edited)
    assert run(edited, yes=True).complete
    assert run("").codes.empty and run().codes.equals(first)
    assert run(CODING.replace("reason", "renamed")).complete
    assert (server.count, len(coded())) == (12, 8)
    assert run(CODING + CODING.replace("reason", "more").replace("Costs", "Wages")).complete


@lean
def test_labelled_answers_use_their_codes_and_the_folder_replays_alone(
    server, coded, block_sockets
):
    texts = [" ".join(text.split()) for text in run().answers["explanation"]]
    labels = pd.DataFrame(
        {"Text": [*texts, "Oil is dear."], "supply": [1, 1, 0, 1, 1], "demand": 0}
    )
    labels.to_csv("labels.csv", index=False)
    first = run(CHECKED)
    assert first.complete and coded()[4:] == ["Oil is dear."]
    assert first.agreement.loc[0, ["n", "kappa"]].tolist() == [5, pytest.approx(6 / 11)]
    shutil.move("runs/s", "sent")
    Path("labels.csv").unlink(), Path("s.toml").unlink(), block_sockets()
    for copy in harness.open_run("sent"), harness.run_study(replay="sent", out="c", report=False):
        assert copy.complete and copy.codes.equals(first.codes)
        assert copy.agreement.equals(first.agreement)


@lean
def test_batches_code_in_a_wave_of_their_own(server, coded):
    assert run(batch=True).complete
    assert (len(server.batches), len(coded())) == (2, 4)


@lean
def test_a_coders_batch_that_was_left_out_is_collected_once(server, coded, monkeypatch):
    run("")
    with monkeypatch.context() as patch:
        patch.setattr("harness.experiment.runner.batches.Batches._wait_for", None)
        assert not run(batch=True).complete
    found = run()
    assert found.complete and server.count == len(log_of()) == 8 and not found.unconfirmed


@lean
def test_the_cap_stops_the_coder_and_drop_forgets_the_rest(server, coded, cli):
    server.respond = lambda call: Say(json.dumps(replying(call)), tokens=(2000, 6000))
    spent = run("").spent
    stopped = run(max_cost=spent * 1.5, concurrency=1)
    done = len(coded())
    assert 0 < done < 4 and f"{4 - done} texts are not coded. Stopped" in stopped.problems[0]
    status = cli("status runs/s")
    assert status[0] == 1 and f"{done} of 4 texts coded" in status.out
    assert harness.drop_pending("runs/s") == 4 - done and harness.open_run("runs/s").complete
    assert len(run().codes) == 8 and server.count == 8 and harness.open_run("runs/s").complete


@lean
def test_a_text_whose_answer_failed_waits_and_is_named(server, coded):
    server.respond = lambda call: Say("No.") if "shopkeeper" in call.prompt else replying(call)
    said = " ".join(run().problems)
    assert f"2 of those wait for an answer that failed. The failed: model {GPT}, persona b" in said
    server.respond = replying
    assert run().complete and len(coded()) == 4


@lean
def test_a_declined_answer_is_never_coded(server, coded):
    server.respond = lambda call: declined("cyber") if "shopk" in call.prompt else replying(call)
    assert len(run(model=CLAUDE).codes) == 4 and harness.estimate("s.toml")["calls"].sum() == 0


@lean
def test_flags_narrow_what_is_coded_and_a_plain_run_codes_the_rest(coded):
    run("", reps=3)
    study(reps=1)
    assert harness.run_study("s.toml", personas=["a"], report=False).complete and len(coded()) == 1
    assert harness.run_study("s.toml", report=False).complete and len(coded()) == 6


@lean
def test_pasted_answers_are_coded_by_the_next_run_and_again_once_corrected(server, coded):
    study(reps=1)
    path = harness.export_prompts("s.toml").prompts[0]
    for text in "Oil, pasted.", "Corrected.":
        write(path.parents[1] / "answers" / path.name, json.dumps({"explanation": text, "q": 2}))
        assert (
            harness.import_answers(study="s.toml", report=False)
            .run.codes.query("model == 'chat'")
            .empty
        )
        codes = harness.run_study("s.toml", report=False).codes.query("model == 'chat'")
        assert coded().count(text) == 1 and codes["value"].iloc[0] == ("Oil" in text)


@pytest.mark.parametrize(
    ("old", "new", "labels", "said"),
    [
        ("check", 'of = "nothing"\ncheck', "", "'reason'.*'nothing'"),
        ("check", 'of = "q"\ncheck', "", "'q' is not answered in words"),
        (GPT, "nobody", "", "'reason'.*'nobody'"),
        ("demand", "Supply", "", "'supply' and 'Supply'"),
        ("demand", "text", "", "'text' needs another name"),
        ("", "", "text,supply\nOil.,1\n", "'demand'"),
        ("", "", "text,supply,demand\nOil.,1,2\n", "row 2: the column 'demand' holds '2'"),
        ("", "", "text,supply,demand\nOil.,1,\nPay.,0,1\n", "'demand' holds a blank"),
        ("", "", "text,supply,demand\nOil.,,\nPay.,0,1\n", "'supply' holds a blank"),
        ("", "", "text,supply,demand\nOil.,1,0\nOil.,0,0\n", "row 3 has the text of row 2"),
    ],
)
def test_a_bad_coding_is_refused_by_name(server, old, new, labels, said):
    write("labels.csv", labels)
    with pytest.raises(InputError, match=said):
        run(CHECKED.replace(old, new))
    assert server.count == 0 and not Path("runs").exists()
