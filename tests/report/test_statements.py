"""The words for one estimate, on rows that are written out."""

from types import SimpleNamespace

import pandas as pd
import pytest

from harness.report import factors, statements
from harness.report.analyses.base import terminal_table

PLACE = dict.fromkeys(["model", "vintage", "horizon", "variant", "turn"], "all")


def row(value, half_width=0.1, **more):
    ends = {"ci_low": value - half_width, "ci_high": value + half_width}
    return PLACE | {"value": value, **ends, **more}


def test_an_interval_that_excludes_zero_is_never_called_noise():
    assert "number of comparisons" in statements.unclear(pd.Series(row(-0.28, 0.26)))
    assert statements.unclear(pd.Series(row(-0.28, 0.3))) == "cannot be told from noise"


@pytest.mark.parametrize(("verdict", "is_shown"), [("cannot tell", False), ("lower", True)])
def test_models_are_named_where_the_pooled_verdict_hides_one(verdict, is_shown):
    parts = [row(3, model="a", verdict="higher"), row(-1, model="b", verdict=verdict)]
    rows = pd.DataFrame([row(1, verdict="higher"), *parts])
    assert ("for b" in statements.in_detail(rows)) == is_shown
    assert "for b" in statements.in_detail(rows, every_part=True)


def test_the_weights_are_explained_once():
    note = "Models and vintages are weighted equally."
    said = statements.weights_once([f"A. {note} B. {note}", "C. Models are weighted equally. D."])
    assert list(said) == [f"A. {note} B.", "C. D."]


@pytest.mark.parametrize(("other", "is_another"), [(-0.47, False), (-0.05, True), (0.4, True)])
def test_another_result_takes_another_sign_or_verdict(other, is_another):
    names = {"question": "q", "estimate": "gap", "high": "a", "low": "b", "factor": "tone"}
    change = {"change": other + 0.53, "change_ci_low": 0.01, "change_ci_high": 1}
    test = {"p_value": 0.01, "p_adjusted": 0.01, "verdict": "higher"}
    levels = [row(-0.53, level="x", **names), row(other, level="y", **names, **change, **test)]
    said = factors.other_prompts(SimpleNamespace(contrasts={}), pd.DataFrame(levels))
    assert f"a change of {other + 0.53:.2f}" in said
    assert ("another result" in said) == is_another


def test_a_table_that_is_cut_short_says_so():
    assert terminal_table("T.", pd.DataFrame({"n": range(26)})).endswith("2 more rows in results/")
    assert "more" not in terminal_table("T.", pd.DataFrame({"n": range(24)}))
