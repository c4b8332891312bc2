"""A user's second week: they edit a study, undo the edit, correct a file or share the folder."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

import harness
from tests.experiment.designs import ARMS, forecasts, people, prices, run, survey
from tests.server import Say, error
from tests.studies import GPT, csv_files, small_study, write

pytestmark = pytest.mark.usefixtures("no_results")

RANDOM = 'assign = "random"'
RUN = "run --study s.toml --no-report"


def arms_of(done):
    return dict(zip(done.responses["persona"], done.responses["variant"], strict=True))


def scores_of(path):
    return harness.open_run(path).scoreboard.board.scores


@pytest.mark.with_results
@pytest.mark.parametrize("outcomes", [None, "2021-09"])
@pytest.mark.parametrize("study", [None, "s.toml"])
def test_a_scored_run_replays_to_the_same_tables(server, block_sockets, study, outcomes):
    prices()
    write("mine.csv", "question,vintage,period,value\nq,2021-01,2021-01,2.1\nq,2021-02,2021-02,2")
    run(forecasts()).score(["arma", "mine.csv"], outcomes)
    block_sockets()
    run(study, replay="runs/s", out="copy")
    assert "scores.csv" in csv_files("copy")
    assert csv_files("copy") == csv_files("runs/s")


@pytest.mark.parametrize("outcomes", [None, "2021-09"])
@pytest.mark.parametrize(
    "correct",
    [lambda: forecasts(column="fast"), lambda: prices(80, revised=0.3)],
    ids=["col", "file"],
)
def test_a_corrected_series_gets_its_own_benchmarks_and_outcomes(server, correct, outcomes):
    server.respond = lambda call: call.answer(3)
    prices()
    before = run(forecasts()).score("arma", outcomes)
    correct()
    run(yes=True)
    expected = run(out="fresh").score("arma", outcomes)
    pd.testing.assert_frame_equal(scores_of("runs/s"), expected)
    assert not expected.equals(before)


def test_a_slow_method_is_not_scored_on_forecasts_of_another_series(server):
    prices()
    run(forecasts('"2021-05..2021-06"')).score(["arma", "last-year"])
    request = Path("runs/s/data/scoring/request.json")
    for path in request.parent.iterdir():  # As if it were a method that only `score` can fit.
        write(path, path.read_text("utf-8").replace("last-year", "ridge"))
    assert "ridge" in set(scores_of("runs/s")["forecaster"])
    board = run(forecasts('"2021-05..2021-06"', "fast"), yes=True).scoreboard
    assert "ridge" not in set(board.board.scores.query("n > 0")["forecaster"])
    assert any("ridge lacks" in note for note in board.notes)


def test_an_outcome_that_is_taken_out_of_a_file_leaves(server):
    prices(78)
    assert str(run(forecasts('"2021-04"')).question("q").outcomes.index[-1]) == "2021-06"
    prices(77)
    assert str(run().question("q").outcomes.index[-1]) == "2021-05"


@pytest.mark.parametrize(
    "edit",
    [
        {"population": 'filter = "age > 33"'},
        {"population": "sample = 10"},
        {"top": RANDOM + "\nseed = 1"},
        {"top": RANDOM + '\nstrata = ["educ"]'},
        {"arms": ARMS | {"third": "Prices fell."}},
        {"arms": {"control": "The sky is blue.", "other": "Prices fell."}},
    ],
    ids=str,
)
def test_an_edit_to_random_arms_is_undone_with_no_call(server, edit):
    people(12)
    run(survey(RANDOM, turns=False))
    people(20)  # So that the draw is not the one that the seed gives.
    first = arms_of(run())
    run(survey(**{"top": RANDOM, "turns": False} | edit), yes=True)
    bought = server.count
    assert arms_of(run(survey(RANDOM, turns=False))) == first
    assert server.count == bought


def test_a_sample_is_found_again_after_a_filter(server):
    people(12)
    run(survey(population="sample = 6", turns=False))
    people(40)
    first = set(arms_of(run()))
    run(survey(population='sample = 6\nfilter = "age > 45"', turns=False), yes=True)
    bought = server.count
    assert set(arms_of(run(survey(population="sample = 6", turns=False)))) == first
    assert server.count == bought


def test_a_random_arm_is_renamed_with_no_call(server):
    people()
    first = arms_of(run(survey(RANDOM)))
    renamed = run(survey(RANDOM, arms={"alarm": ARMS["treated"], "control": ARMS["control"]}))
    assert arms_of(renamed) == {p: arm.replace("treated", "alarm") for p, arm in first.items()}
    assert server.count == 80


def test_each_person_reads_every_document_in_one_arm(server):
    people(20)
    write("news.csv", "date,text\n" + "".join(f"2021-10-0{i},Story {i}.\n" for i in range(1, 4)))
    done = run(survey(RANDOM + '\ndocuments = { path = "news.csv", each = true }', turns=False))
    arms = done.responses.groupby("reader")["variant"]
    assert arms.nunique().tolist() == [1] * 20
    assert Counter(arms.first()) == {"control": 10, "treated": 10}


def test_a_second_reader_makes_the_person_the_unit_of_the_draw(server):
    write("news.csv", "date,text\n" + "".join(f"2021-04-0{i},Story {i}.\n" for i in range(1, 7)))
    lines = RANDOM, 'documents = { path = "news.csv", each = true }', "variants.a = {}"
    lines += ("variants.b = { hide_dates = true }",)
    assert run(small_study('personas = "young"', *lines, reps=1)).answers["variant"].nunique() == 2
    answers = run(small_study('personas = ["young", "neutral"]', *lines, reps=1), yes=True).answers
    readers = answers["persona"].str.partition("/")[0]
    assert answers.groupby(readers)["variant"].nunique().tolist() == [1, 1]


def live_for_two_months(**settings):
    prices(75)
    run(forecasts('"latest"', **settings))
    prices(76, revised=0.3)
    return run().answers[["vintage", "headline", "prompt"]]


def test_a_live_study_keeps_its_months_through_edits_and_revisions(server):
    first = live_for_two_months()
    assert first["vintage"].tolist() == ["2021-04", "2021-05"]
    prices(76, revised=0.5)
    bounded = run(forecasts('"latest"', question="bounds = [-20, 20]"))
    pd.testing.assert_frame_equal(bounded.answers[first.columns], first)
    assert run(forecasts('"latest"', persona="New."), yes=True).answers["vintage"].tolist() == [
        "2021-05"
    ]
    pd.testing.assert_frame_equal(run(forecasts('"latest"')).answers[first.columns], first)
    assert server.count == 3


@pytest.mark.parametrize(
    ("setting", "months"),
    [
        ('path = "newer.csv", column = "slow"', 2),
        ('path = "prices.csv", column = "slow", last_actual = "2021-04"', 2),
        ('path = "prices.csv", column = "fast"', 1),
    ],
)
def test_a_live_month_stays_with_a_newer_file_of_the_same_series(server, setting, months):
    live_for_two_months()
    shutil.copy("prices.csv", "newer.csv")
    study = Path("s.toml").read_text("utf-8")
    write("s.toml", study.replace('path = "prices.csv", column = "slow"', setting))
    assert len(run(yes=True).answers) == months


def test_live_months_leave_while_their_file_holds_another_series(server):
    first = live_for_two_months()
    write("prices.csv", Path("prices.csv").read_text("utf-8").replace("slow,fast", "fast,slow"))
    swapped = run(yes=True).answers
    assert (len(swapped), set(swapped["prompt"]) & set(first["prompt"])) == (1, set())
    prices(76, revised=0.3)
    pd.testing.assert_frame_equal(run().answers[first.columns], first)


def test_a_live_month_follows_its_file_until_it_has_an_answer(server):
    server.respond = lambda call: error(401)
    prices(75, revised=0.3)
    run(forecasts('"latest"'))
    server.respond = lambda call: None
    prices(75)
    assert run().answers["prompt"].tolist() == run(out="fresh").answers["prompt"].tolist()


def test_a_live_sample_of_waves_is_filled_each_month(server):
    rows = [f"{i},2021-04{' 2021-05' if i % 2 else ''}" for i in range(10)]
    write("people.csv", "\n".join(["id,wave", *rows, *(f"{i},2021-05" for i in range(10, 20))]))
    population = 'file = "people.csv"\nid = "id"\ntext = "You."\nvintages = "wave"\nsample = 4'
    study = forecasts('"latest"').read_text("utf-8").replace('["p"]', "[]")
    write("s.toml", f"{study}\n[population]\n{population}")
    prices(75)
    april = set(run().answers["persona"])
    prices(76)
    people = run().answers.groupby("vintage")["persona"].agg(set)
    assert (people["2021-04"], len(people["2021-05"]), server.count) == (april, 4, 8)
    assert {name for name in april if int(name) % 2} <= people["2021-05"]


def test_new_bounds_hold_in_a_live_studys_earlier_months_too(server):
    server.respond = lambda call: call.answer(9 if call.serial == 1 else 3)
    live_for_two_months()
    assert run(forecasts('"latest"', question="bounds = [0, 5]")).answers["headline"].tolist() == [
        3
    ]


def test_a_revision_within_a_live_month_buys_nothing_and_is_told(server, cli):
    live_for_two_months()
    prices(76, revised=0.5)
    status, _, err = cli(RUN)
    assert (status, server.count) == (0, 2)
    assert "The data of 2021-05 have changed" in err
    Path(err.partition("delete ")[2].splitlines()[0].removesuffix(".")).unlink()
    assert "1 answers were paid for before" in cli(RUN).err


def test_an_edit_is_undone_in_vintages_that_the_command_does_not_name(server):
    prices()
    first = run(forecasts()).answers
    assert len(run(forecasts(persona="New."), vintages="2021-01", yes=True).answers) == 1
    pd.testing.assert_frame_equal(run(forecasts(), vintages="2021-01").answers, first)


def test_a_corrected_figure_takes_out_every_vintage_that_showed_it(server):
    prices()
    run(forecasts('["2020-03", "2021-01", "2021-02"]'))
    prices(revised=0.3)
    assert run(vintages="2021-02", yes=True).answers["vintage"].tolist() == ["2020-03", "2021-02"]
    with pytest.raises(harness.HarnessError, match="1 answers were paid for before"):
        run()


def test_a_vintage_whose_data_are_not_at_hand_keeps_its_answers(server, shared_data):
    Path("d/fred-md").mkdir(parents=True)
    shutil.copy(shared_data / "fred-md/2021-07.csv", "d/fred-md")
    write("s.toml", f'vintages = "2021-04"\nreps = 1\nmodels = "{GPT}"')
    run(data_dir=shared_data)
    assert len(run(vintages="2021-07", data_dir="d").answers) == 6


@pytest.mark.with_results
def test_a_variant_that_is_removed_leaves_the_results(server):
    run(small_study("variants.a = {}", "variants.b = { hide_dates = true }", reps=1))
    assert set(run(small_study("variants.a = {}", reps=1)).answers["variant"]) == {"a"}


def test_wider_bounds_leave_finished_conversations_standing(server):
    seen = set()

    def too_high_at_first(call):
        is_first = tuple(call.messages) not in seen
        seen.add(tuple(call.messages))
        return call.answer(50 if is_first else call.serial / 100)

    server.respond = too_high_at_first
    people(7)
    first = run(survey(question="bounds = [0, 10]")).responses
    assert server.count == 7 * 6
    wider = run(survey(question="bounds = [0, 100]"))
    for done in (wider, harness.open_run("runs/s"), run(None, replay="runs/s", out="copy")):
        pd.testing.assert_frame_equal(done.responses, first)
        assert done.complete
    assert server.count == 7 * 6


def test_narrower_bounds_are_undone_to_the_first_answers(server):
    server.respond = lambda call: call.answer(50 if call.serial == 1 else call.serial / 100)
    people(3)
    first = run(survey()).responses
    assert run(survey(question="bounds = [0, 10]"), yes=True).responses["value"].max() < 10
    pd.testing.assert_frame_equal(run(survey()).responses, first)


def test_pasted_answers_that_were_not_yet_imported_come_back_with_an_undo(workspace):
    prices()
    exported = harness.export_prompts(forecasts('"2021-04"'))
    answer = {"explanation": "Why not.", "q": {"2021-04": 2, "2021-05": 3}}
    write(exported.answers / exported.prompts[0].name, json.dumps(answer))
    harness.export_prompts(forecasts('"2021-04"', persona="New."))
    assert harness.import_answers((), "s.toml", report=False).added == 0
    harness.export_prompts(forecasts('"2021-04"'))
    assert harness.import_answers((), "s.toml", report=False).added == 1


def test_consent_for_one_person_does_not_cover_the_others(server, cli):
    people(20, digits=3)
    run(survey(arms={"control": "Hello."}, turns=False))
    people(20)
    assert (cli(f"{RUN} --persona 7 --yes").status, server.count) == (0, 21)
    status, _, err = cli(RUN)
    assert (status, server.count) == (1, 21)
    assert "19 answers were paid for before" in err
    assert (cli(f"{RUN} --yes").status, server.count) == (0, 40)
    people(25)
    assert (cli(RUN).status, server.count) == (0, 45)


def test_consent_for_one_repetition_does_not_cover_the_others(server, cli):
    run(small_study(reps=3))
    write("personas/young.toml", 'text = "Edited."')
    run(reps=1, yes=True)
    assert "2 answers were paid for before" in cli(RUN).err


def test_a_variant_that_is_renamed_during_an_edit_is_asked_about(server, cli):
    run(small_study(reps=1))
    small_study("horizon = 6", "variants.named = {}", reps=1)
    assert "3 answers were paid for before" in cli(RUN).err


def test_people_who_come_back_to_an_edited_study_are_asked_about(server, cli):
    people(10)
    run(survey(arms={"a": "Hello."}, turns=False))
    run(survey(population='filter = "age < 23"', arms={"a": "Hello."}, turns=False))
    run(survey(population='filter = "age < 23"', arms={"b": "Hi."}, turns=False), yes=True)
    survey(arms={"b": "Hi."}, turns=False)
    assert "8 answers were paid for before" in cli(RUN).err


def test_consent_outlasts_a_run_that_the_cap_stopped(server):
    people(6)
    spent = run(survey(turns=False)).spent
    survey(arms={"control": "Edited.", "treated": "Edited too."}, turns=False)
    assert not run(yes=True, max_cost=spent).complete
    assert run().complete


def test_a_renamed_study_file_is_asked_about_its_old_folder(server, cli):
    small_study()
    cli(RUN)
    shutil.copy("s.toml", "copy.toml")
    assert "paid for" not in cli("run --study copy.toml --dry-run").err
    Path("s.toml").rename("t.toml")
    assert "6 answers were paid for before" in cli("run --study t.toml --dry-run").err
    status, _, err = cli("run --study t.toml --no-report")
    assert (status, server.count, Path("runs/t").exists()) == (1, 6, False)
    assert "move that folder to runs/t" in err
    Path("runs/s").rename("runs/t")
    assert (cli("run --study t.toml --no-report").status, server.count) == (0, 6)


def test_a_study_that_is_given_another_name_is_asked_about_too(server, cli):
    run(small_study())
    small_study('name = "other"')
    assert "6 answers were paid for before" in cli(RUN).err


def test_a_study_file_that_is_moved_and_renamed_is_asked_about_too(server, cli):
    small_study()
    cli(RUN)
    Path("s.toml").rename(write("elsewhere/t.toml", ""))
    again = "run --study elsewhere/t.toml --no-report"
    assert (cli(f"{again} --persona young --yes").status, server.count) == (0, 8)
    assert "4 answers were paid for before" in cli(again).err


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize(("top", "turns"), [("", True), (RANDOM, True), (RANDOM, False)])
def test_the_cap_leaves_the_arms_about_equal(server, top, turns, batch):
    server.respond = lambda call: Say(json.dumps(call.answer()), tokens=(2000, 7000))
    people()
    survey(top, turns=turns)
    each = 0.074 * (0.5 if batch else 1)
    # Posteriors are asked as their priors come back, which in random arms is a matter of chance.
    options = {"concurrency": 1} if top and turns else {}
    cap = each * (55 if batch and turns else 21)
    table = run(max_cost=cap, batch=batch, **options).responses
    counts = table[table["turn"] != "prior"].groupby("variant").size()
    assert (len(counts), counts.max() < 20) == (2, True)
    assert counts.max() - counts.min() <= 1
