"""Memory and meetings: what their prompts hold, and that all which holds for turns holds here."""

import json
import re
import time
from pathlib import Path

import pytest

import harness
from harness import InputError
from harness.data import DataFolder
from tests.server import Say, declined
from tests.studies import CLAUDE, GPT, log_of, start, write

pytestmark = pytest.mark.usefixtures("no_results")
PERSONAS = "".join(f'persona.{name}.text = "You are number {n}."\n' for n, name in enumerate("abc"))
MEMORY = """
vintages = ["2021-01..2021-05"]
memory = 2
data.source = "bls"
[question.q]
series = "CUSR0000SA0"
horizons = [0, 1]
"""
MEETING = """
vintages = ["2021-04"]
[question.q]
text = "How high?"
[[turn]]
name = "first"
ask = ["q"]
[[turn]]
name = "second"
text = '''Median {{ peers.q.median }}, mean {{ peers.q.mean }}.
{% for each in peers.q.answers %}
{{ each.persona }} said {{ each.value }}: {{ each.explanation }}
{% endfor %}'''
ask = ["q"]
[[turn]]
name = "third"
text = "Now the median is {{ peers.q.median }}."
ask = ["q"]
"""
DESIGNS = {"memory": (MEMORY, 3 * 5), "meeting": (MEETING, 3 * 3)}
both = pytest.mark.parametrize(("design", "calls"), DESIGNS.values(), ids=DESIGNS)


def study(design, model=GPT, reps=1):
    head = f'models = ["{model}"]\nreps = {reps}\npersonas = ["a", "b", "c"]\n{PERSONAS}'
    return write("s.toml", head + design)


def run(design, model=GPT, reps=1, **options):
    return harness.run_study(study(design, model, reps), report=False, **options)


def who(call):
    return int(re.search(r"number (\d)", str(call.messages))[1])


def is_first_of_b(call):
    is_opening = len(call.messages) == 1 and "Your earlier answers" not in call.prompt
    return is_opening and who(call) == 1


def test_a_memory_has_its_own_answers_and_only_the_outcomes_that_were_out(server):
    server.respond = lambda call: call.answer(lambda ahead: call.serial / 10 + ahead / 100)
    found = run(MEMORY, reps=2)
    assert (found.complete, server.count) == (True, 30)
    answers = found.responses.set_index(["persona", "vintage", "rep", "period"])["value"]
    then = DataFolder().vintage("2021-04", "bls").history("CPIAUCSL").inflation
    for persona, rep in ("a", 1), ("c", 2):
        [(_, text), _] = found.conversation(GPT, persona, "2021-04", "base", rep)
        said = answers[persona, :, rep]
        february, march = (f" (it turned out to be {then[m]:.2f})" for m in ("2021-02", "2021-03"))
        assert text.split("# Your earlier answers\n\n")[1] == (
            "In February 2021, you answered:\n"
            f"- q for 2021-02: {round(said['2021-02', '2021-02'], 6)}{february}\n"
            f"- q for 2021-03: {round(said['2021-02', '2021-03'], 6)}{march}\n\n"
            "In March 2021, you answered:\n"
            f"- q for 2021-03: {round(said['2021-03', '2021-03'], 6)}{march}\n"
            f"- q for 2021-04: {round(said['2021-03', '2021-04'], 6)}\n"
        )
        assert text in [call.prompt for call in server.calls]


def test_variants_with_and_without_memory_share_the_first_vintage(server):
    found = run(MEMORY + '[variants]\nwith = {}\nwithout.hide = ["memory"]\n')
    assert (found.complete, server.count) == (True, 3 * (1 + 2 * 4))
    assert sum("Your earlier answers" in call.prompt for call in server.calls) == 3 * 4
    assert len(found.answers) == 3 * 2 * 5
    again = harness.run_study("s.toml", vintages=["2021-03"], report=False)
    assert (len(again.answers), server.count) == (3 * 2 * 5, 3 * 9)


def test_a_memory_with_hidden_dates_names_none(server):
    run(MEMORY + "[variants]\nblind.hide_dates = true\n")
    assert "Your earlier answers" in server.calls[-1].prompt
    assert not any(re.search(r"202[01]", call.prompt) for call in server.calls)


def test_a_member_hears_the_others_of_its_own_repetition_as_plain_text(server):
    server.respond = lambda call: call.answer(call.serial, f"{{{{ 7 * 7 }}}} in {call.serial}")
    found = run(MEETING, reps=2)
    assert (found.complete, server.count) == (True, 18)
    answers = found.responses.set_index(["rep", "turn", "persona"])["value"].sort_index()
    for rep in 1, 2:
        _, _, (_, second), _, (_, third), _ = found.conversation(GPT, "a", "2021-04", "base", rep)
        b, c = answers[rep, "first"][["b", "c"]]
        assert second.startswith(f"Median {(b + c) / 2}, mean {(b + c) / 2}.\n")
        assert sorted(second.splitlines()[1:3]) == [
            f"{name} said {value}: {{{{ 7 * 7 }}}} in {value:.0f}"
            for name, value in zip("bc", (b, c), strict=True)
        ]
        assert third.startswith(f"Now the median is {answers[rep, 'second'][['b', 'c']].mean()}.")
        assert {second, third} <= {call.prompt for call in server.calls}


def test_a_column_divides_a_population_into_meetings_that_are_drawn_whole(server):
    write("p.csv", "id,room\n" + "".join(f"{n},{n // 2}\n" for n in range(8)))
    people = (
        'population = { file = "p.csv", id = "id", text = "number {{id}}", meeting = "room" }\n'
    )
    design = MEETING.replace("Now the", "{{ values.x }} Now the")
    top = f'models = ["{GPT}"]\nreps = 1\nassign = "random"\n{people}'
    server.respond = lambda call: call.answer(who(call))
    write("s.toml", top + design + '[variants]\nu.values.x = "U"\nv.values.x = "V"')
    found = harness.run_study("s.toml", report=False)
    heard = {who(call): call.prompt for call in server.calls if len(call.messages) == 3}
    assert [heard[n].split(",")[0] for n in range(8)] == [f"Median {n ^ 1}.0" for n in range(8)]
    assert found.responses.groupby("room")["variant"].nunique().tolist() == [1] * 4


@both
def test_it_is_counted_bought_once_and_replayed(server, block_sockets, design, calls):
    assert harness.estimate(study(design))["calls"].item() == calls
    first = run(design)
    assert run(design).complete and server.count == calls
    block_sockets()
    copy = harness.run_study(replay="runs/s", out="copy", report=False)
    assert copy.complete and copy.responses.equals(first.responses)
    last = GPT, "b", first.study.vintages[-1], "base", 1
    assert copy.conversation(*last) == first.conversation(*last)


@pytest.mark.parametrize(("design", "waves"), [(MEMORY, 5), (MEETING, 3)])
def test_batches_go_in_waves(server, capsys, design, waves):
    harness.estimate(study(design, CLAUDE), batch=True)
    assert f"takes {waves} rounds of batches" in capsys.readouterr().err
    assert run(design, CLAUDE, batch=True).complete
    assert len(server.batches) == waves and len(log_of()) == 3 * waves
    assert all(line["filled"] for line in log_of()[3:])


@both
def test_a_run_that_the_cap_stops_goes_on_without_a_second_bill(server, design, calls):
    worst = harness.estimate(study(design))["cost_high"].item() / calls
    server.respond = lambda call: Say(json.dumps(call.answer()), tokens=(2000, 6000))
    assert not run(design, max_cost=worst * 2.5, concurrency=1).complete
    assert 0 < server.count < calls
    assert run(design).complete and server.count == calls


def test_after_a_kill_only_the_calls_in_flight_are_repeated(server):
    path = study("memory = 1\n" + MEETING.replace('"2021-04"', '"2021-01..2021-04"'), reps=2)
    server.latency = 0.02
    with start(f"run --study {path} --concurrency 2 --no-report") as process:
        while server.count < 30 and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    server.latency, calls = 0, 4 * 3 * 3 * 2
    assert len(log_of()) < calls
    assert harness.run_study(path, report=False).complete
    assert len(log_of()) == calls and server.count <= calls + 2


@pytest.mark.parametrize(("design", "waiting"), [(MEMORY, 4), (MEETING, 6)])
def test_those_behind_a_failed_answer_wait_and_are_named(server, design, waiting):
    server.respond = lambda call: Say("No.") if is_first_of_b(call) else None
    found = run(design)
    said = " ".join(found.problems)
    assert f"{waiting} of those wait for an answer that failed. The failed: persona b," in said
    assert found.cells["pending"].sum() == waiting
    server.respond, before = lambda call: None, server.count
    assert run(design).complete and server.count - before == 1 + waiting


@both
def test_nothing_behind_a_declined_answer_is_asked(server, design, calls):
    server.respond = lambda call: declined("cyber") if is_first_of_b(call) else None
    run(design, CLAUDE)
    assert harness.estimate("s.toml")["calls"].item() == 0 and server.count < calls


@pytest.mark.parametrize(
    ("design", "part"), [(MEMORY, {"vintages": ["2021-03"]}), (MEETING, {"personas": ["a"]})]
)
def test_a_part_that_needs_the_rest_is_refused_before_any_call(server, design, part):
    with pytest.raises(InputError, match="leaves some of those out"):
        run(design, **part)
    assert server.count == 0 and not Path("runs").exists()


def test_no_vintage_that_was_once_asked_changes_what_the_listed_ones_remember(server):
    first = run(MEMORY).responses
    with pytest.raises(InputError, match="would not remember 2020-12"):
        run(MEMORY, vintages=["2020-12"])
    run(MEMORY.replace("2021-01..", "2020-12.."), yes=True)
    bought, undone = server.count, run(MEMORY).responses
    assert server.count == bought
    assert undone.query("vintage > '2020-12'")["value"].tolist() == first["value"].tolist()
    assert run(MEMORY, vintages=["2021-06"]).complete
    assert "In May 2021, you answered" in server.calls[-1].prompt


def test_a_failure_in_an_earlier_command_holds_up_its_own_chain_alone(server):
    server.respond = lambda call: Say("No.") if is_first_of_b(call) else None
    run(MEMORY, vintages=["2021-01"])
    found = run(MEMORY, vintages=["2021-02"])
    assert len(found.answers) == 4 and "failed: persona b, vintage 2021-01" in found.problems[-1]


def test_a_median_of_choices_without_scores_is_called_unknown_or_refused(server):
    choice = '"How high?"\nanswer = "choice"\nchoices = { Up = 1, Pass = 0 }\nunscored = ["Pass"]'
    design = MEETING.replace('"How high?"', choice)
    with pytest.raises(InputError, match="unscored choice of 'q', turn 'second' fails"):
        run(design.replace("peers.q.mean", "peers.q.mean | round(1)"))
    server.respond = lambda call: call.answer("Pass")
    assert run(design).complete and "the median is unknown." in server.calls[-1].prompt


def test_a_memory_can_be_asked_one_vintage_at_a_time(server):
    for month in range(1, 6):
        assert run(MEMORY, vintages=[f"2021-0{month}"]).complete
    assert run(MEMORY).complete and server.count == 15


@pytest.mark.parametrize(("design", "again"), [(MEMORY, 5), (MEETING, 3 + 4)])
def test_an_edit_to_one_persona_asks_before_it_buys_what_waited_and_can_be_undone(
    server, design, again
):
    first, calls = run(design).responses, server.count
    write("s.toml", Path("s.toml").read_text("utf-8").replace("number 1", "number 7"))
    with pytest.raises(harness.HarnessError, match=f"{again} answers were paid for before"):
        harness.run_study("s.toml", report=False)
    assert harness.run_study("s.toml", report=False, yes=True).complete
    assert run(design).responses.equals(first) and server.count == calls + again


@both
def test_pasted_answers_come_in_rounds_and_a_correction_takes_back_what_followed(
    workspace, design, calls
):
    def answer(path, value):
        fields = re.findall(r'^\{"explanation".*', path.read_text("utf-8"), re.MULTILINE)[-1]
        text = fields.replace("your explanation", path.stem).replace("number", str(value))
        write(path.parents[1] / "answers" / path.name, text)

    study(design)
    rounds = []
    while prompts := harness.export_prompts("s.toml").prompts:
        rounds.append(prompts)
        for path in prompts:
            answer(path, 2.5)
        taken = harness.import_answers(study="s.toml", report=False)
    assert [len(own) for own in rounds] == [3] * (calls // 3) and taken.run.complete
    assert "2.5" in rounds[1][0].read_text("utf-8")
    answer(rounds[0][0], 3.25)
    corrected = harness.import_answers(study="s.toml", report=False).run
    assert corrected.cells["pending"].sum() == (4 if design == MEMORY else 6)
    assert any("3.25" in p.read_text("utf-8") for p in harness.export_prompts("s.toml").prompts)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('name = "first"', 'name = "first"\ntext = "{{ peers.q.mean }}"', "'first' uses `peers`"),
        ("peers.q.mean", "peers.r.mean", "peers.r, which no earlier turn asks"),
        ("[question.q]", 'variants.x.hide = ["persona"]\n[question.q]', "very same request"),
        ("peers.q.mean", "peers.q.mode", "turn 'second'.*mode"),
        ('"How high?"', '"How high?"\nanswer = "text"', "median of 'q', whose answers are no"),
        ("vintages", 'shuffle = ["second", "third"]\nvintages', "'second' cannot be shuffled"),
        ("[question.q]", 'variants.x.hide = ["memory"]\n[question.q]', "the study has none"),
    ],
)
def test_a_meeting_that_cannot_be_held_is_refused_by_name(server, old, new, said):
    with pytest.raises(InputError, match=said):
        run(MEETING.replace(old, new))
    assert server.count == 0


def test_a_prompt_shows_what_will_come(workspace):
    assert "Median {{ peers.q.median }}" in harness.render_prompt(study(MEETING), persona="b")
    shown = harness.render_prompt(study(MEMORY), "2021-04", "b")
    assert "- q for 2021-03: … (it turned out to be " in shown
