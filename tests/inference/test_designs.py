"""Contrasts, wordings and cohorts, against planted truth."""

import numpy as np
import pandas as pd
import pytest

from analysis.inference.cohorts import cohort_curves, cohort_slopes
from analysis.inference.contrasts import contrast
from analysis.inference.gap import persona_gaps
from analysis.inference.wording import variance_split, wording_gaps
from tests.inference.simulate import PAIR, answers, covered, is_high, month_names


def effects(rng, table, by, sd):
    groups = table.groupby(by).ngroup()
    return rng.normal(0, sd, groups.max() + 1)[groups]


def paraphrased(rng, wording, model=0.0, experiments=1500, reps=3):
    """Each vintage is an experiment of its own, with new wordings and models. The gap is 1."""

    def mean(table):
        gap = 1 + effects(rng, table, ["vintage", "variant"], wording)
        return is_high(table) * (gap + effects(rng, table, ["vintage", "model"], model))

    vintages = month_names(experiments)
    return answers(rng, mean, 0.3, reps, ("a", "b"), vintages=vintages, variants=5)


def test_a_difference_between_variants_covers():
    given = answers(
        np.random.default_rng(0),
        mean=lambda t: (is_high(t) + 3) * np.where(t["variant"] == "dated", 1.0, 0.4),
        sd=lambda t: np.where(is_high(t), 2.0, 1.0),
        vintages=month_names(2500),
        variants=["dated", "blind"],
    )
    table = contrast(given, PAIR, ("blind", "dated"))
    assert set(table["variant"]) == {"blind − dated"}
    assert covered(table, -0.6) == pytest.approx(0.95, abs=0.015)


def test_opposite_changes_are_found_though_their_mean_is_zero():
    sign = {"2008-07": -1.0, "2021-01": 1.0}
    given = answers(
        np.random.default_rng(1),
        mean=lambda t: is_high(t) * (t["variant"] == "dated") * t["vintage"].map(sign),
        sd=0.1,
        vintages=list(sign),
        variants=["dated", "blind"],
    )
    table = contrast(given, PAIR, ("dated", "blind")).query("model == 'all'")
    assert (table["p_holm"] < 0.05).tolist() == [True, True, False]


def test_a_difference_uses_only_vintages_with_all_four_cells():
    given = answers(np.random.default_rng(2), vintages=month_names(2), variants=2)
    given = given[~(is_high(given) & (given["variant"] == "v0") & (given["vintage"] == "1000-02"))]
    table = contrast(given, PAIR, ("v0", "v1")).query("model == 'm'")
    assert table["vintage"].tolist() == ["1000-01", "all"]
    assert table["p_holm"].tolist() == pytest.approx([table["p"].iloc[0]] * 2)


def test_wordings_as_the_unit_cover_where_repetitions_do_not():
    given = paraphrased(np.random.default_rng(3), wording=0.4)
    pooled = wording_gaps(given, *PAIR).query("model == 'all'")
    assert covered(pooled, 1) == pytest.approx(0.95, abs=0.02)
    naive = persona_gaps(given.assign(variant="base"), *PAIR).query("model == 'all'")
    assert covered(naive, 1) < 0.8


def test_wordings_are_found_to_differ_only_when_they_do():
    rng = np.random.default_rng(4)
    alike, unlike = (wording_gaps(paraphrased(rng, sd, reps=5), *PAIR) for sd in (0.0, 0.4))
    assert (alike["p_differ"] < 0.05).mean() == pytest.approx(0.05, abs=0.015)
    assert (unlike.query("model == 'all'")["p_differ"] < 0.05).mean() > 0.85


def test_the_variance_split_recovers_what_was_planted():
    split = variance_split(paraphrased(np.random.default_rng(5), wording=0.4, model=0.2), *PAIR)
    overall = split.set_index("vintage").loc["all"]
    assert overall.to_dict() == pytest.approx(
        {"repetition": 0.18, "wording": 0.16, "model": 0.04}, rel=0.1
    )


def test_a_source_that_the_design_does_not_vary_is_missing():
    given = paraphrased(np.random.default_rng(6), wording=0.4, experiments=2)
    one_model = variance_split(given[given["model"] == "a"], *PAIR).iloc[-1]
    assert one_model.isna().tolist() == [False, False, False, True]
    one_rep = variance_split(given[given["rep"] == 1], *PAIR).iloc[-1]
    assert one_rep.isna().tolist() == [False, True, True, False]
    assert wording_gaps(given[given["rep"] == 1], *PAIR)["ci_low"].notna().all()


def test_cohort_slopes_recover_the_loading():
    mn = {"1965": 3.2, "1975": 3.0, "1985": 2.5, "1995": 2.3, "2005": 2.0}
    vintages = month_names(1500)
    given = answers(
        np.random.default_rng(7),
        mean=lambda t: 1 + 0.7 * t["persona"].map(mn).fillna(99),
        sd=0.2,
        personas=[*mn, "neutral"],
        vintages=vintages,
    )
    rows = [(name, v, f"{name}-01", value) for name, value in mn.items() for v in vintages]
    cohorts = pd.DataFrame(rows, columns=["persona", "vintage", "career_start", "mn"])
    cohorts.loc[cohorts["vintage"] == vintages[0], "mn"] = 2.0
    slopes = cohort_slopes(cohort_curves(given, cohorts)).query("model == 'all'")
    assert np.isnan(slopes["phi"].iloc[0])
    assert slopes["mn_per_decade"].iloc[1] == pytest.approx(-0.31)
    assert covered(slopes, -0.31 * 0.7) == pytest.approx(0.95, abs=0.02)
    phi = slopes.assign(ci_low=slopes["phi_ci_low"], ci_high=slopes["phi_ci_high"])
    assert covered(phi, 0.7) == pytest.approx(0.95, abs=0.02)
