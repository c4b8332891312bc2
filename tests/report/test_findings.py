import pytest

from harness.report import diagnostics, findings
from harness.report.document import Bullets
from harness.report.view import View
from tests.report.simulated import LEVELS, VINTAGES, by_persona, simulate


def found(run):
    """Each finding's detail, by its lead."""
    blocks = findings.section(view := View(run), diagnostics.sections(view)).blocks
    return dict(next(block.items for block in blocks if isinstance(block, Bullets)))


def test_the_pilot(pilot):
    said = found(pilot)
    assert list(said) == [
        "Δ is positive at all 4 vintages.",
        "This run cannot tell whether Δ or the level of the forecasts comes from hindsight.",
        "At equal horizons, the gap widens.",
        "Neutral lies between the two at all 4 vintages.",
        "Every persona’s mean is below the outcome.",
    ]
    gap, _, narrowing, _, outcome = said.values()
    assert "from 0.23 in October 2021 to 0.84 in April 2021" in gap
    assert "from 0.33 in January 2021 to 0.95 in July 2021 and 0.93 in October 2021" in narrowing
    assert "6.93%" in outcome
    assert "2.11 for experienced, 2.51 for neutral and 2.70 for young" in outcome


def test_a_constant_disagreement_does_not_narrow(tmp_path):
    said = found(simulate(tmp_path))
    detail = said["At equal horizons, the gap shows no clear trend."]
    assert "Δ itself goes from 1.00 in January 2021 to 0.25 in October 2021" in detail
    assert "first 3 months that each vintage forecasts, it stays at 1.00" in detail


def test_a_gap_that_closes_narrows(tmp_path):
    def level(cell):
        return 3 + (cell.persona == "experienced") * (4 - VINTAGES.index(cell.vintage))

    assert "At equal horizons, the gap narrows." in found(simulate(tmp_path, level))


def test_a_gap_within_noise_is_called_that_at_once(tmp_path):
    said = found(simulate(tmp_path, noise=3))
    assert (
        "At no vintage can it be told" in said["Δ is positive at all 4 vintages, but within noise."]
    )


@pytest.mark.parametrize("design", [{"reps": 1}, {"noise": 0, "reps": 2}])
def test_nothing_is_tested_without_repetitions_that_differ(design, tmp_path):
    said = found(simulate(tmp_path, **design))
    assert "cannot be told from noise" in said["Δ is positive at all 4 vintages."]
    assert "95%" not in said["Narrowing cannot be tested without repetitions that differ."]


def test_mixed_signs_and_a_neutral_persona_outside(tmp_path):
    changed = {("young", "2021-04"): 5, ("neutral", "2021-04"): 4.5, ("young", "2021-07"): 4}
    run = simulate(tmp_path, lambda c: changed.get((c.persona, c.vintage), by_persona(c)))
    said = found(run)
    assert "Δ is positive at 2, negative at 1 and zero at 1 of 4 vintages." in said
    neutral = said["Neutral lies between the two at 3 of 4 vintages."]
    assert "outside in July 2021. At 1 of them the two are in reverse order" in neutral


def test_models_that_disagree_are_named(tmp_path):
    def level(cell):
        return LEVELS[cell.persona] * (3 if cell.model == "up" else -1)

    run = simulate(tmp_path, level, models=["up", "down"], vintages=["2021-01"])
    detail = found(run)["Δ is positive in January 2021."]
    assert "It is 1.00 (95% interval" in detail
    assert "For down it is negative in January 2021." in detail


def test_variants_are_never_pooled(tmp_path):
    def level(cell):
        return LEVELS[cell.persona] * (1 if cell.variant == "zeta" else -3)

    variants = {"zeta": {}, "alpha": {"hide_dates": True}}
    said = found(simulate(tmp_path, level, variants=variants, horizon=12))
    assert "It is 1.00 percentage points throughout" in said["Δ is positive at all 4 vintages."]
    assert "“alpha”, Δ is negative at all 4 vintages (−3.00)" in said["Variants are kept apart."]


def test_a_missing_cell_is_named_and_kept_out_of_the_comparison_of_errors(tmp_path):
    missing = ("young", "2021-01")
    run = simulate(tmp_path, lambda c: None if (c.persona, c.vintage) == missing else by_persona(c))
    said = found(run)
    gap = said["Δ is positive at all 3 vintages that have one."]
    assert "cannot be computed for January 2021" in gap
    assert "Over 3 vintages" in said["Every persona’s mean is below the outcome."]


def test_an_unfinished_year_has_no_outcome(tmp_path):
    run = simulate(tmp_path, vintages=["2020-10", "2021-04"], outcomes="2021-09")
    detail = found(run)["The personas’ means are below the outcome in 1 of 3 cases."]
    assert "not known yet for April 2021" in detail
    assert found(run)["Narrowing cannot be judged."] == "It takes two vintages of the same year."


def test_a_trend_within_one_year_of_several_names_that_year(tmp_path):
    run = simulate(tmp_path, vintages=["2010-07", "2021-01", "2021-07"], horizon=12)
    assert "Δ shows no clear trend in 2021." in found(run)


def test_the_findings_are_for_the_first_variant_that_has_a_gap(tmp_path):
    def level(cell):
        return None if (cell.variant, cell.persona) == ("a", "young") else by_persona(cell)

    run = simulate(tmp_path, level, variants={"a": {}, "b": {"hide_dates": True}}, horizon=12)
    assert "Δ is positive at all 4 vintages." in found(run)
    assert "for the variant “b”" in findings.section(View(run)).blocks[0]
