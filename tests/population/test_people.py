"""The verdict on the model as a stand-in, and the combined estimate for people."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import harness
from analysis.population import likeness
from analysis.population.combined import combined
from analysis.population.comparisons import beside_humans
from analysis.population.groups import grouped
from harness.report.paper.codebook import Codebook
from harness.report.paper.stata import stata_file
from harness.results.population_summary import survey_block
from tests.manual import blocks, prose
from tests.server import Say
from tests.studies import GPT, write

CONTRACT = "model vintage question by group n_human n_model humans humans_se estimate se"
CONTRACT += " ci_low ci_high worth"
NUMBER = '[question.q]\ntext = "How much?"\nhuman = "real"\n'
LABELS = {"model": "m", "vintage": "v", "question": "q", "variant": "base", "turn": "main"}


def answers(value, human, weight=1.0, **more):
    table = pd.DataFrame({"value": value, "human": human, "weight": weight} | LABELS | more)
    return table.assign(persona=more.get("persona", table.index), is_real=table["human"].notna())


def no_groups(table):
    return pd.DataFrame(index=table["persona"].unique())


def by_formula(f, y, w):
    """The estimate and its variance, written out as docs/reference/stand-ins.md has them."""
    f, y, w = (np.asarray(each, float) for each in (f, y, w))
    real = ~np.isnan(y)
    a, b = w[real] / w[real].sum(), w[~real] / w[~real].sum()
    u, v, s = (k * (x - k @ x) for k, x in ((a, y[real]), (a, f[real]), (b, f[~real])))
    weight = u @ v / (v @ v + s @ s)
    estimate = a @ y[real] + weight * (b @ f[~real] - a @ f[real])
    return estimate, ((u - weight * v) ** 2).sum() + weight**2 * s @ s


def made_up(count, known):
    """People whose answer follows their age, and a model that is too low and too alike."""
    rng = np.random.default_rng(1)
    age, owner = rng.integers(20, 80, count), np.arange(count) % 2
    truth = (age / 10 + 3 * owner + rng.normal(0, 0.5, count)).round(2)
    table = pd.DataFrame({"id": range(count), "age": age, "owner": owner, "truth": truth})
    table["weight"], table["said"] = rng.uniform(1, 3, count).round(2), (truth / 3).round(2)
    return table.assign(real=table["truth"].where(table.index < known))


def study(table, *parts, text="{{ age }} {{ owner }}", settings='weight = "weight"', top=""):
    table.to_csv("people.csv", index=False)
    head = f'models = ["{GPT}"]\nreps = 1\nvintages = ["2021-10"]\n{top}\n[population]\n'
    head += f'file = "people.csv"\nid = "id"\ntext = "Person {{{{ id }}}}: {text}"\n{settings}\n'
    return write("s.toml", head + "\n".join(parts))


def who(call):
    return int(re.search(r"Person (\d+)", call.messages[0][1])[1])


def run(server, table, *parts, respond=None, reps=None, **options):
    said = table.set_index("id")["said"].to_dict()
    server.respond = respond or (lambda call: call.answer(said[who(call)]))
    return harness.run_study(study(table, *parts, **options), reps=reps, report=False)


def opening(found):
    return " ".join(finding.sentence for finding in found.findings)


def everyone(table):
    return table[table["by"] == "all"]


def test_the_combined_estimate_is_the_formula_with_a_person_counted_once():
    table = made_up(200, 60)
    once = answers(table["said"], table["real"], table["weight"])
    twice = pd.concat([once.assign(value=once["value"] + step) for step in (-1, 1)])
    found = combined(twice, grouped(table["owner"]).to_frame()).set_index("group")
    parts = {"all": table} | {str(k): own for k, own in table.groupby("owner")}
    wanted = {k: by_formula(own["said"], own["real"], own["weight"]) for k, own in parts.items()}
    for group, (estimate, variance) in wanted.items():
        assert found.loc[group, ["estimate", "se"]].tolist() == pytest.approx(
            [estimate, variance**0.5]
        )
    gap = wanted["1"][0] - wanted["0"][0], (wanted["1"][1] + wanted["0"][1]) ** 0.5
    assert found.loc["1", ["gap", "gap_se"]].tolist() == pytest.approx(gap)
    assert found.loc["all", ["n_human", "n_model"]].tolist() == [60, 140]


@pytest.mark.parametrize(
    ("known", "others"),
    [(np.ones(30), np.ones(30)), (np.arange(30.0), [3.0, 20.0]), (np.arange(30.0), np.ones(12))],
    ids=["a model that never varies", "two others", "a few others who agree"],
)
def test_the_real_answers_stand_alone_where_the_model_cannot_be_weighed(known, others):
    table = answers([*known, *others], [*range(30), *[np.nan] * len(others)])
    found = combined(table, no_groups(table)).iloc[0]
    assert found[["estimate", "worth", "model_weight"]].tolist() == pytest.approx([14.5, 30, 0])
    half = stats.sem(range(30)) * stats.t.ppf(0.975, 29)
    assert found[["ci_low", "ci_high"]].tolist() == pytest.approx([14.5 - half, 14.5 + half])


@pytest.mark.parametrize("sign", [1, -1])
def test_a_skewed_interval_ends_where_its_test_gives_five_percent(sign):
    values = sign * np.random.default_rng(0).lognormal(0, 1, 40)

    def found(shift):
        table = answers(values, shift)
        return beside_humans(table, no_groups(table)).iloc[0]

    low, high = found(0.0)[["difference_ci_low", "difference_ci_high"]]
    assert [found(end)["difference_p"] for end in (low, high)] == pytest.approx([0.05, 0.05])
    assert sign * (low + high - 2 * values.mean()) > 0.05


def test_each_repetition_is_one_draw_of_its_person():
    rng = np.random.default_rng(2)
    human, weight = rng.normal(size=50).repeat(3), rng.uniform(1, 4, 50).repeat(3)
    value = 0.2 * human + rng.normal(size=150)
    table = answers(value, human, weight, persona=np.arange(50).repeat(3))
    found = beside_humans(table, no_groups(table)).iloc[0]
    (own, shared), (_, real) = np.cov(value, human, aweights=weight)
    assert found[["n", "sd_ratio", "correlation", "distance"]].tolist() == pytest.approx(
        [
            *(50, (own / real) ** 0.5, shared / (own * real) ** 0.5),
            stats.wasserstein_distance(value, human, weight, weight),
        ]
    )


def test_the_regression_finds_what_the_columns_hold_and_never_sees_its_own_person():
    rng = np.random.default_rng(3)
    region, income = rng.choice(list("abcdefghijkl"), 600), rng.normal(size=600)
    x = likeness.predictors(pd.DataFrame({"region": region, "income": income, "no": None}))
    signal, weights = income + 2.0 * np.isin(region, ["b", "k"]), np.full(600, 1 / 600)
    y, people = (signal + rng.normal(0, 2, 600))[:, None], np.arange(600)
    reached = likeness.correlation(likeness.cross_fitted(x, y, weights, people, 0), y, weights)
    assert reached == pytest.approx(np.corrcoef(signal, y[:, 0])[0, 1], abs=0.03)

    # Sixty people in ten rows each, and a column that says who they are.
    people = people % 60
    x = likeness.predictors(pd.DataFrame({"name": people.astype(str)}))
    y = rng.normal(size=(60, 1))[people]
    assert likeness.reached(likeness.cross_fitted(x, y, weights, people, 0), y, weights) < 0.3


def test_a_run_opens_with_the_verdict_and_ends_in_a_papers_files(
    server, cli, no_figures, monkeypatch
):
    monkeypatch.setattr("harness.report.drawing.figure_files", lambda figure, stamp: {})
    table = made_up(80, 40)
    said = table["said"].to_dict()
    server.respond = lambda call: call.answer(said[who(call)])
    study(table, NUMBER)
    printed = " ".join(cli("run --study s.toml --max-cost 50 --no-report").out.split())
    assert (
        "The finding. The model does not answer like the 40 respondents with a real answer to “q”: "
        "its mean is clearly too low and its answers clearly vary too little."
    ) in printed
    assert "standard deviation is 0.33 times theirs" in printed and "a random part" in printed
    written = pd.read_csv("runs/s/results/combined.csv")
    assert list(written)[:14] == CONTRACT.split()
    estimate, _ = by_formula(table["said"], table["real"], table["weight"])
    assert written["estimate"][0] == pytest.approx(estimate)
    assert f"For people, the mean answer for “q” is {estimate:.2f}" in printed
    assert "After Holm’s correction for testing" in printed and "“owner: 1” less “0”" in printed
    assert re.search(r" worth q 40( \S+){4} \d+ ", printed)

    found = harness.open_run("runs/s")
    assert 0.9 < found.humans["regression_correlation"][0] < 0.99
    assert "Estimates for people" in found._repr_html_()
    page = found.report(export=True).read_text(encoding="utf-8")
    assert "Gaps between groups of people" in page
    assert not re.search(r"\bnan\b", page.split("<script")[0])
    results = found.path / "results"
    pd.testing.assert_frame_equal(pd.read_csv(results / "combined.csv"), written)
    assert pd.read_csv(results / "codebook.csv")["meaning"].notna().all()
    assert "prediction-powered" in (results / "methods.tex").read_text(encoding="utf-8")
    assert "angelopoulos2023" in (results / "references.bib").read_text(encoding="utf-8")
    assert f"{estimate:.2f}" in (results / "tables/combined.tex").read_text(encoding="utf-8")
    entries = Codebook(found).entries("combined", list(found.combined))
    (results / "mine.dta").write_bytes(stata_file(found.combined, entries, "combined")[0])
    assert pd.read_stata(results / "mine.dta")["estimate"][0] == pytest.approx(estimate)


def test_the_manuals_study_gives_the_columns_that_it_names(server, no_results):
    [(name, text)] = [(name, text) for _, name, text in blocks("docs/people.md") if name]
    made_up(24, 12).rename(columns={"real": "inflation"}).to_csv("survey.csv", index=False)
    found = harness.run_study(write(name, text), report=False)
    cells = re.findall(r"^\| (`.*?) \|", prose("docs/people.md"), re.MULTILINE)
    named = set(re.findall(r"\w+", " ".join(cells)))
    assert "worth" in named and named <= {*found.humans, *found.combined}


def test_without_real_answers_the_intervals_are_the_models(server, no_results):
    found = run(server, made_up(4, 0), NUMBER)
    assert "describe the model, and not people: this run has no real answers" in opening(found)
    assert found.combined.empty and "combined" not in found.population_tables


def test_the_regression_leaves_out_the_real_answer_and_takes_the_wave_before(server, no_results):
    table = made_up(30, 30).assign(wave=202110)
    found = run(server, table, NUMBER, text="{{ real }}")
    assert 0 <= found.humans["regression_correlation"][0] < 0.4
    assert "was shown the real answer" in opening(found) and found.combined.empty

    panel = pd.concat([table.assign(wave=202109), table])
    found = run(server, panel, NUMBER, text="{{ previous.real }}", settings='vintages = "wave"')
    assert found.humans["regression_correlation"][0] > 0.95
    assert "was shown the real answer" not in opening(found)


def test_choices_without_scores_are_compared_and_combined(server, no_results):
    names = np.array(["red", "green", "blue"])
    table = pd.DataFrame({"id": range(60), "kind": names[np.arange(60) % 3]})
    table["said"] = table["kind"].replace("blue", "green")
    table["real"] = table["kind"].where(table.index < 30)
    question = NUMBER + 'answer = "choice"\nchoices = ["red", "green", "blue"]'
    found = run(server, table, question, text="{{ kind }}", settings="")
    row = found.humans.iloc[0]
    figures = row[["n", "distance", "sd_ratio", "correlation"]].tolist()
    assert figures == pytest.approx([30, 1 / 3, (2 / 3) ** 0.5, (3 / 8) ** 0.5])
    assert row["regression_correlation"] > 0.95
    shares = everyone(found.combined).set_index("question")
    assert shares["estimate"].to_dict() == pytest.approx({f"q.{name}": 1 / 3 for name in names})
    assert shares["worth"][["q.red", "q.blue"]].tolist() == pytest.approx([60, 30])
    assert "shares of the choices clearly differ" in opening(found)
    assert "For people, the share of" in opening(found)


def test_someone_with_an_unscored_answer_is_not_taken_for_unasked(server, no_results):
    table = pd.DataFrame({"id": range(60), "said": ["Yes", "No", "Yes"] * 20})
    table["real"] = pd.Series(["Yes", "No", "No idea"] * 10)
    question = NUMBER + 'answer = "choice"\nunscored = ["No idea"]\n'
    question += 'choices = { Yes = 1, No = 0, "No idea" = 0 }'
    found = run(server, table, question, text="", settings="")
    row = found.combined.iloc[0]
    assert row[["n_human", "n_model", "estimate"]].tolist() == pytest.approx([20, 30, 0.5])
    assert found.humans.loc[0, ["n", "n_chose", "distance"]].tolist() == pytest.approx(
        [20, 30, 1 / 3]
    )


@pytest.mark.parametrize(("assign", "arm"), [("all", "control"), ("random", "all")])
def test_the_combined_estimate_uses_untreated_answers(server, no_results, assign, arm):
    table = made_up(30, 15)
    turns = '[[turn]]\nname = "prior"\nask = ["q"]\n[[turn]]\nname = "posterior"\nask = ["q"]\n'
    turns += 'text = "{{ values.news }}"\n[variants]\nnews.values.news = "News."\n'
    turns += 'control.values.news = "None."'

    def respond(call):
        return call.answer(table["said"][who(call)] if len(call.messages) == 1 else who(call) % 7)

    top = f'control = "control"\nassign = "{assign}"'
    [row] = everyone(run(server, table, NUMBER, turns, respond=respond, top=top).combined).iloc
    assert row[["variant", "turn", "n_human", "n_model"]].tolist() == [arm, "prior", 15, 15]
    estimate, _ = by_formula(table["said"], table["real"], table["weight"])
    assert row["estimate"] == pytest.approx(estimate)


def test_refusals_and_a_changed_model_do_not_move_the_peoples_mean(server, no_results):
    table = made_up(60, 30)

    def respond(call):
        person = who(call)
        if table["real"][person] > 9:
            return Say("No.", "refused")
        if person >= 50:
            return Say('{"explanation": "Newer.", "q": 50}', served="newer")
        return call.answer(table["said"][person])

    row = run(server, table, NUMBER, respond=respond).combined.iloc[0]
    assert (table["real"] > 9).any() and row[["n_human", "n_model"]].tolist() == [30, 20]
    assert row["humans"] == pytest.approx(
        np.average(table["real"][:30], weights=table["weight"][:30])
    )


def test_the_verdict_is_for_the_last_wave_with_real_answers(server, no_results):
    table = made_up(4, 4)
    panel = pd.concat([table.assign(wave=202109), table.assign(wave=202110, real=np.nan)])
    path = study(panel, NUMBER, settings='vintages = "wave"', top='personas = ["none"]')
    said = opening(harness.run_study(path, vintages=["2021-09", "2021-10"], report=False))
    assert re.search("the 4 respondents with a real answer.*for the vintage September 2021", said)


def test_a_clear_difference_in_an_earlier_wave_is_told(server, no_results):
    table = made_up(12, 12)
    alike = table.assign(wave=202110, real=table["said"] + (-1) ** table["id"] / 10)
    server.respond = lambda call: call.answer(table["said"][who(call)])
    path = study(
        pd.concat([table.assign(wave=202109), alike]), NUMBER, settings='vintages = "wave"'
    )
    said = opening(harness.run_study(path, vintages=["2021-09", "2021-10"], report=False))
    assert "does not clearly differ" in said
    assert "In the wave before, though, it clearly differs" in said


def test_the_anes_gives_its_figures_through_the_command_line(server, cli, shared_data):
    table = pd.read_csv(shared_data / "twins/anes_gpt3_2016.csv").query("V162062x in (1, 2)")
    table = table.reset_index(drop=True).rename(columns={"V160001_orig": "id"})
    table["vote"] = table["V162062x"] - 1
    table["some"] = table["vote"].where(table.index % 10 == 0)
    said = table.set_index("id")["p_trump"].to_dict()
    server.respond = lambda call: call.answer(said[who(call)])
    questions = [
        f'[question.{name}]\ntext = "Trump?"\nhuman = "{name}"' for name in ("vote", "some")
    ]
    study(table, *questions, text="", settings="")
    assert cli("run --study s.toml --max-cost 100 --no-report").status == 0
    row = pd.read_csv("runs/s/results/humans.csv").iloc[0]
    assert row[["n", "human_mean", "model_mean"]].tolist() == pytest.approx(
        [2609, 0.477, 0.432], abs=5e-4
    )
    [row] = pd.read_csv("runs/s/results/combined.csv").iloc
    figures = row[["n_human", "humans", "humans_se", "estimate", "se"]].tolist()
    assert figures == pytest.approx([261, 0.4866, 0.0309, 0.4796, 0.0190], abs=5e-5)
    assert row["worth"] == pytest.approx(690, abs=5)


@pytest.fixture
def twins(shared_data):
    """Each of Twin-2K's outcomes with 300 pairs or more and a model that varies."""
    human, model = (
        pd.read_csv(shared_data / f"twins/twin2k_{side}.csv", index_col="TWIN_ID")
        for side in ("human", "model")
    )
    pairs = (answers(model[name], human[name], question=name).dropna() for name in human)
    return [own for own in pairs if len(own) >= 300 and own["value"].nunique() > 1]


def test_the_models_own_interval_rarely_holds_twin_2ks_mean(twins):
    table = pd.concat(twins)
    found = beside_humans(table, no_groups(table))
    held = found["human_mean"].between(found["model_mean_ci_low"], found["model_mean_ci_high"])
    assert (held.sum(), len(held)) == (9, 144)
    assert found[["sd_ratio", "correlation"]].median().round(2).tolist() == [0.67, 0.16]


def test_the_combined_intervals_cover_twin_2ks_means(twins):
    rng, parts = np.random.default_rng(0), []
    for own in twins:
        for draw in range(5):
            # With replacement, so that the whole outcome is the population.
            drawn = own.take(rng.integers(len(own), size=1000))
            parts.append(drawn.assign(vintage=draw, persona=range(1000)))
    table = pd.concat(parts, ignore_index=True)
    is_real = table["persona"] < 100
    table = table.assign(is_real=is_real, human=table["human"].where(is_real))
    found = combined(table, no_groups(table))
    truth = found["question"].map({own["question"].iloc[0]: own["human"].mean() for own in twins})
    assert 0.93 <= truth.between(found["ci_low"], found["ci_high"]).mean() <= 0.97
    # So few draws put it up to one higher, since a fitted weight can only add to the worth.
    assert found.groupby("question")["worth"].median().median() == pytest.approx(102, abs=1.5)


def test_a_bias_that_never_varies_gets_the_sign_test():
    real = np.arange(8.0)
    table = answers(real + 3, real, human_as_given=real, human_is_invalid=False)
    found = beside_humans(table, pd.DataFrame(index=table.index))
    assert found["difference_p"].item() == pytest.approx(2 * 0.5**8)


TURNS = (
    '[[turn]]\nname = "prior"\nask = ["q"]\ntext = "{}"\n'
    '[[turn]]\nname = "posterior"\nask = ["q"]\ntext = "{}"\n'
)
NEWS = '[variants]\nnews.values.news = "News."\ncontrol.values.news = "None."'


def test_the_exact_test_of_the_groups_is_fishers():
    table = answers(1.0, np.r_[np.ones(30), np.full(70, np.nan)])
    group = (table.index % 4 == 0) | (table.index < 12)
    # The second column was asked together with the real answers.
    groups = {"a": grouped(pd.Series(group)), "b": grouped(table["human"])}
    found = combined(table, pd.DataFrame(groups)).iloc[0]
    wanted = stats.fisher_exact(pd.crosstab(group, table["is_real"])).pvalue
    assert found[["random_groups_p", "uneven_by"]].tolist() == [pytest.approx(wanted), "a"]
    assert found["why_alone"] == "the model’s answers do not vary"


def test_real_answers_from_owners_alone_give_no_estimate_for_people(server, no_results):
    table = made_up(40, 0)
    table = table.assign(real=table["truth"].where(table["owner"] == 1), said=table["age"] / 10)
    found = run(server, table, NUMBER)
    [said] = [each.sentence for each in found.findings if each.topic == "The estimate for people."]
    assert said.startswith("The 20 respondents with a real answer to “q” do not look like a")
    assert "groups of “owner”" in said and found.combined["random_p"][0] > 0.01
    assert survey_block(found, "combined") == ""


def test_an_odd_answer_that_sways_the_verdict_is_told(server, no_results):
    table = made_up(40, 20)
    table["said"] = table["truth"].mask(table.index == 3, 999)
    said = opening(run(server, table, NUMBER))
    assert "Without the odd answers, its bias is 0.00, its spread is 1.00 times theirs" in said
    assert "Without the odd answers, the estimate is" in said


@pytest.mark.parametrize(("first", "arm"), [("", "all"), ("{{ values.news }}", "control")])
def test_random_arms_are_pooled_until_they_differ(server, no_results, first, arm):
    turns, top = TURNS.format(first, "{{ values.news }}"), 'control = "control"\nassign = "random"'
    found = run(server, made_up(12, 12), NUMBER, turns, NEWS, top=top)
    count = 12 if arm == "all" else 6
    assert everyone(found.humans).set_index(["variant", "turn"])["n"][arm, "prior"] == count
    assert f"the {count} respondents with a real answer" in opening(found)
    _, _, row = survey_block(found, "humans").splitlines()
    assert row.split()[:2] == ["q", str(count)]


@pytest.mark.parametrize("assign", ["all", "random"])
def test_with_factors_a_persons_answers_are_averaged(server, no_results, assign):
    table, given = made_up(24, 12), {}

    def respond(call):
        value = table["said"][who(call)] + ("Loud" in call.messages[0][1])
        given.setdefault(who(call), []).append(value)
        return call.answer(value)

    factor = f'[factor.tone]\nlevels = {{ calm = "Calm", loud = "Loud" }}\nassign = "{assign}"'
    question = NUMBER.replace("How much?", "{{ values.tone }}?")
    found = run(server, table, question, factor, respond=respond)
    means = np.array([np.mean(given[person]) for person in table["id"]])
    [row], [beside] = everyone(found.combined).iloc, everyone(found.humans).iloc
    estimate, variance = by_formula(means, table["real"], table["weight"])
    figures = row[["n_human", "n_model", "estimate", "se"]].tolist()
    assert figures == pytest.approx([12, 12, estimate, variance**0.5])
    bias = np.average((means - table["real"])[:12], weights=table["weight"][:12])
    assert beside[["n", "difference"]].tolist() == pytest.approx([12, bias])
    assert "For people, the mean answer" in opening(found)


def test_answers_after_a_meeting_are_not_combined(server, no_results):
    late = NUMBER.replace(".q]", ".late]")
    turns = TURNS.format("", "{{ peers.q.median }}").replace(
        '["q"]\ntext = "{', '["late"]\ntext = "{'
    )
    found = run(server, made_up(22, 11), NUMBER, late, turns)
    [row] = everyone(found.combined).iloc
    assert row[["question", "n_human", "n_model"]].tolist() == ["q", 11, 11]
    assert "no estimate for people of late" in " ".join(found.caveats)


@pytest.mark.parametrize("count", [1, 5])
def test_several_models_get_a_sentence_each(server, no_results, count):
    table = made_up(24, 12)
    server.respond = lambda call: call.answer(table["said"][who(call)])
    path = study(table, *(NUMBER.replace(".q]", f".q{k}]") for k in range(count)))
    found = harness.run_study(path, models=[GPT, "anthropic:claude-opus-5-5"], report=False)
    said = [each.sentence for each in found.findings if each.topic == "Beside the real answers."]
    assert len(said) == 2 and all("the 12 respondents" in each for each in said)
    assert all("its spread is 0.33 times theirs" in each for each in said)
    assert ("5 of 5 questions" if count > 1 else "its bias is") in said[1]
    assert opening(found).count("from 12 real answers") == 2


def test_a_perfect_match_is_called_one(server, no_results):
    table = pd.DataFrame({"id": range(6), "said": ["Yes", "No"] * 3, "real": ["Yes", "No"] * 3})
    question = NUMBER + 'answer = "choice"\nchoices = ["Yes", "No"]'
    found = run(server, table, question, text="", settings="")
    assert "gives exactly the answers of the 6 respondents" in opening(found)


def test_a_blank_column_of_real_answers_is_named_before_any_call(cli):
    study(made_up(4, 0), NUMBER)
    done = cli("run --study s.toml --dry-run")
    assert done.status == 0
    assert "column 'real' is blank in every row" in " ".join((done.out + done.err).split())
