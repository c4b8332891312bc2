"""The scoreboard on small forecast tables, against figures worked out by other means."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import fft, stats

from analysis.scoring.densities import bin_scores, normal_densities, quantile_scores
from analysis.scoring.evaluation import diebold_mariano
from analysis.scoring.panel import quartiles
from analysis.scoring.scoreboard import Scoreboard

QUARTERS = pd.period_range("2000Q1", periods=42, freq="Q")
TRUTH = pd.Series(np.random.default_rng(0).normal(2, 1, 42), QUARTERS)
NO_DENSITIES = pd.DataFrame()


def forecasts(name, value, vintages=QUARTERS[:40], **columns):
    rows = [
        (name, "cpi", str(at), str(at + ahead), ahead, value(at, at + ahead))
        for at in vintages
        for ahead in (0, 1)
    ]
    names = ["forecaster", "question", "vintage", "period", "horizon", "value"]
    return pd.DataFrame(rows, columns=names).assign(iqr=np.nan, **columns)


def answers(value, persona="a", rep=1, weight=1.0, model="llm", **options):
    labels = {"persona": persona, "variant": "base", "rep": rep, "weight": weight}
    return forecasts(model, value, **labels, **options).drop(columns="iqr")


def survey(vintage, period):
    return 2.1 + np.sin(vintage.ordinal + 2 * period.ordinal) / 3


def board(*tables, rivals=None, outcomes=TRUTH, densities=NO_DENSITIES, **options):
    rivals = pd.concat(rivals or [forecasts("spf", survey)])
    return Scoreboard(pd.concat(tables), rivals, {"cpi": outcomes}, densities, **options)


def row(table, forecaster, persona="", horizon=0):
    rows = table[(table["forecaster"] == forecaster) & (table["persona"] == persona)]
    [found] = rows[rows["horizon"] == horizon].to_dict("records")
    return found


def test_a_copy_of_the_survey_scores_as_it_does_and_the_outcome_scores_zero():
    copies = [answers(survey, "copy", rep) for rep in (1, 2, 3)]
    scores = board(*copies, answers(lambda _, period: TRUTH[period], "seer")).scores
    spf, copy, seer = row(scores, "spf"), row(scores, "llm", "copy"), row(scores, "llm", "seer")
    errors = np.array([survey(at, at) - TRUTH[at] for at in QUARTERS[:40]])
    expected = [40, np.sqrt(np.mean(errors**2)), errors.mean(), np.abs(errors).mean()]
    assert [spf[name] for name in ("n", "rmse", "bias", "mae")] == pytest.approx(expected)
    assert [copy[name] for name in ("rmse", "relative_rmse", "wins")] == [spf["rmse"], 1, 0.5]
    assert np.isnan([copy["p_value"], spf["wins"]]).all()
    assert [seer[name] for name in ("rmse", "mae", "wins", "baseline")] == [0, 0, 1, "spf"]
    assert seer["dm"] == pytest.approx(diebold_mariano(-(errors**2), 1).statistic)


def test_the_test_allows_for_the_overlap_of_later_horizons():
    scores = board(answers(lambda *_: 2.0, vintages=QUARTERS[:14])).scores
    assert not np.isnan(row(scores, "llm", "a", 1)["p_value"])
    months = pd.period_range("2000-01", periods=20, freq="M")
    often = answers(lambda *_: 2.0, vintages=months).query("horizon == 0")
    often["period"] = (months.asfreq("Q") + 1).astype(str)
    rival = often[["question", "vintage", "period"]].assign(forecaster="spf", value=3.0, iqr=np.nan)
    assert np.isnan(row(board(often, rivals=[rival]).scores, "llm", "a")["p_value"])


def test_rows_share_their_vintages_and_a_missing_outcome_shows_in_n():
    rivals = [
        forecasts("own", survey, QUARTERS[5:40]).query("horizon == 1"),
        forecasts("spf", survey),
    ]
    scores = board(answers(survey), rivals=rivals, outcomes=TRUTH[:30]).scores
    assert scores.groupby("horizon")["n"].unique().map(list).tolist() == [[30], [24]]
    assert scores.groupby("horizon")["baseline"].first().tolist() == ["spf", "own"]
    waiting = board(answers(survey), outcomes=TRUTH[:0])
    assert waiting.scores["n"].tolist() == [0] * 6
    assert waiting.regressions.empty
    assert waiting.calibration.empty


def test_the_panel_is_the_weighted_median_of_personas_or_of_a_lone_personas_repetitions():
    def panel(*tables):
        found = board(*tables, outcomes=TRUTH * 0).scores
        return [row(found, "llm", "median")[name] for name in ("bias", "iqr")]

    def saying(value, **labels):
        return answers(lambda *_: value, **labels)

    assert panel(saying(1, rep=1), saying(2, rep=2), saying(9, rep=3)) == [2, 8]
    assert panel(saying(1, rep=1), saying(3, rep=2), saying(6, persona="b")) == [4, 4]
    assert panel(saying(1), saying(6, persona="b", weight=4.0)) == [6, 0]
    named = board(saying(1, persona="median"), saying(3, persona="b")).scores
    assert set(named["persona"]) == {"", "median", "b", "median of the panel"}


@given(st.lists(st.tuples(st.integers(-9, 9), st.integers(1, 3)), min_size=2, max_size=12))
def test_weighted_quartiles_are_those_of_the_repeated_values(pairs):
    table = pd.DataFrame(pairs, columns=["value", "weight"]).assign(group=0)
    repeated = np.repeat(table["value"], table["weight"])
    low, middle, high = np.quantile(repeated, [0.25, 0.5, 0.75], method="averaged_inverted_cdf")
    assert quartiles(table, ["group"]).iloc[0].tolist() == [0, middle, high - low]


def test_scores_split_at_each_models_cutoff():
    def remembers(vintage, period):
        return TRUTH[period] if vintage <= pd.Period("2004Q4") else 2.0

    models = answers(remembers), answers(survey, model="other")
    split = board(*models, cutoffs={"llm": "2004-10"}).by_cutoff
    assert set(split["forecaster"]) == {"llm", "spf"}
    before, after = (split[split["sample"] == part] for part in ("before", "after"))
    assert [row(before, "llm", "a", 1)[name] for name in ("n", "rmse")] == [20, 0]
    assert row(after, "spf")["n"] == 20
    assert row(after, "llm", "a")["rmse"] == pytest.approx(
        np.sqrt(((TRUTH[20:40] - 2) ** 2).mean())
    )


def test_a_past_value_from_before_the_cutoff_is_no_forecast():
    past = answers(survey, vintages=QUARTERS[20:24]).query("horizon == 0").assign(horizon=-2)
    past["period"] = QUARTERS[18:22].astype(str)
    split = board(past, cutoffs={"llm": "2004-12"}).by_cutoff.query("persona == 'a'")
    assert dict(zip(split["sample"], split["n"], strict=True)) == {"before": 2, "after": 2}


def test_the_regressions_agree_with_statsmodels_and_scipys_cosine_transform():
    table = board(answers(survey)).regressions.query("forecaster == 'spf' and horizon == 0")
    level, revision = (table.set_index("regression").iloc[at] for at in (0, 1))
    now = np.array([survey(at, at) for at in QUARTERS[:40]])
    before = np.array([survey(at - 1, at) for at in QUARTERS[1:40]])
    fit = sm.OLS(TRUTH[:40].to_numpy(), sm.add_constant(now)).fit()
    assert level[["intercept", "slope"]].tolist() == pytest.approx(fit.params)
    influence = (now - now.mean()) * fit.resid / now.var()
    se = np.sqrt(np.mean(fft.dct(influence, norm="ortho")[1:5] ** 2) / 40)
    assert level["slope_se"] == pytest.approx(se, rel=1e-5)
    fit = sm.OLS((TRUTH[1:40] - now[1:]).to_numpy(), sm.add_constant(now[1:] - before)).fit()
    assert revision[["n", "intercept", "slope"]].tolist() == pytest.approx([39, *fit.params])
    change = now[1:] - before
    centred = change - np.append(0, change.cumsum() / np.arange(1, 40))[:-1]
    waves = fft.dct((TRUTH[1:40] - now[1:]).to_numpy() * centred, norm="ortho")
    t = waves[0] / np.sqrt(np.mean(waves[1:5] ** 2))
    assert revision["p_value"] == pytest.approx(2 * stats.t.sf(abs(t), 4))
    assert np.isnan(level["p_value"])


@pytest.mark.parametrize("personas", ["a", "ab"])
def test_sampling_noise_is_not_read_as_overreaction(personas):
    rng, quarters = np.random.default_rng(3), pd.period_range("1800Q1", periods=501, freq="Q")
    news = dict(zip(quarters, rng.normal(size=501), strict=True))
    truth = pd.Series(news) + rng.normal(0, 0.3, 501)

    def noisy(vintage, period):
        return news[period] * (vintage == period) + rng.normal(0, 0.7)

    def slopes(*reps):
        tables = [
            answers(noisy, who, rep, vintages=quarters[:500]) for rep in reps for who in personas
        ]
        rivals = [forecasts("spf", survey, quarters[:500])]
        table = board(*tables, rivals=rivals, outcomes=truth).regressions
        table = table.query("regression == 'coibion-gorodnichenko'")
        return pd.DataFrame([row(table, "llm", who) for who in ("a", "median")])

    alone, repeated = slopes(1), slopes(1, 2)
    assert (alone["slope"] < -0.1).all()
    assert alone["p_value"].isna().all()
    assert not alone["instrumented"].any()
    assert repeated["slope"].tolist() == pytest.approx([0, 0], abs=0.08)
    assert (repeated["p_value"] > 0.05).all()
    assert repeated[["n", "instrumented"]].to_numpy().tolist() == [[499, True]] * 2


def normal_crps(outcomes):
    density, below = stats.norm.pdf(outcomes), stats.norm.cdf(outcomes)
    return outcomes * (2 * below - 1) + 2 * density - np.pi**-0.5


@pytest.mark.parametrize("levels", [(0.05, 0.25, 0.5, 0.75, 0.95), (0.1, 0.5, 0.9), (0.3, 0.6)])
def test_the_crps_of_a_normals_quantiles_is_that_of_the_normal(levels):
    outcomes, levels = np.linspace(-6, 6, 25), np.array(levels)
    found = quantile_scores(np.tile(stats.norm.ppf(levels), (25, 1)), levels, outcomes)
    assert found["crps"].tolist() == pytest.approx(normal_crps(outcomes), rel=0.002)


def test_the_crps_of_a_normals_bins_is_close_to_that_of_the_normal():
    outcomes, edges = stats.norm.ppf(np.linspace(0.005, 0.995, 100)), np.arange(-2, 2.1, 0.5)
    shares = np.diff(stats.norm.cdf([-np.inf, *edges, np.inf]))
    found = bin_scores(np.tile(shares, (100, 1)), edges, outcomes)
    assert found["crps"].tolist() == pytest.approx(normal_crps(outcomes), rel=0.03)


def test_density_scores_by_hand():
    quantiles = quantile_scores(
        np.array([[1.0, 2.0, 4.0]] * 2), np.array([0.1, 0.5, 0.9]), np.array([3.0, 5.0])
    )
    assert quantiles["quantile_score"].tolist() == pytest.approx([0.8 / 3, 2.8 / 3])
    assert quantiles["coverage"].tolist() == [1, 0]
    bins = bin_scores(
        np.array([[0.05, 0.65, 0.3]] * 2), np.array([0.0, 2.0]), np.array([2.0, -1.0])
    )
    assert bins["rps"].tolist() == pytest.approx([0.05**2 + 0.7**2, 0.95**2 + 0.3**2])
    assert bins[["coverage", "stated_coverage"]].to_numpy().ravel() == pytest.approx(
        [1, 0.95, 0, 0.95]
    )


@pytest.mark.parametrize(
    "shape",
    [{"level": [0.1, 0.5, 0.9]}, {"low": [-np.inf, 1, 2, 3], "high": [1, 2, 3, np.inf]}],
    ids=["quantiles", "bins"],
)
def test_a_true_density_is_calibrated_and_beats_one_that_is_too_sure(shape):
    quarters = pd.period_range("1900Q1", periods=601, freq="Q")
    truth = pd.Series(np.random.default_rng(2).normal(2, 1, 601), quarters)
    points = answers(lambda *_: 2.0, vintages=quarters[:600]).query("horizon == 0")
    points = pd.concat(
        [points.assign(persona="true", se=1.0), points.assign(persona="sure", se=0.3)]
    )
    shapes = pd.DataFrame(shape).reindex(columns=["level", "low", "high"]).assign(question="cpi")
    rival = forecasts("plain", survey, quarters[:600])
    found = board(
        points, rivals=[rival], outcomes=truth, densities=normal_densities(points, shapes)
    )
    true, sure, panel = (row(found.scores, "llm", name) for name in ("true", "sure", "median"))
    rule = "crps" if "level" in shape else "rps"
    assert true[rule] < panel[rule] < sure[rule]
    assert np.isnan(row(found.scores, "plain")[rule])
    tests = found.accuracy.set_index("persona")
    assert set(tests["loss"]) == {"error"}  # The benchmark states no density.
    assert true["coverage"] == pytest.approx(true["stated_coverage"], abs=0.04)
    assert sure["coverage"] < sure["stated_coverage"] - 0.2
    gap = (
        found.calibration.eval("abs(stated - observed)").groupby(found.calibration["persona"]).max()
    )
    assert gap["true"] < 0.05 < 0.12 < gap["sure"]


def test_a_panel_whose_members_come_and_go_keeps_every_vintage():
    early, late = (
        answers(survey, "early", vintages=QUARTERS[:15]),
        answers(survey, "late", vintages=QUARTERS[15:40]),
    )
    scores = board(early, late, is_rotating=True).scores
    rows = [row(scores, "spf"), *(row(scores, "llm", name) for name in ("median", "early", "late"))]
    assert [each["n"] for each in rows] == [40, 40, 15, 25]
    assert [each["relative_rmse"] for each in rows] == pytest.approx([1] * 4)
