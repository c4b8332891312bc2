"""The intervals of a factor's marginal effects."""

import numpy as np
import pytest

from tests.verdicts.factors import DESIGNS, coverage


@pytest.mark.parametrize("design", DESIGNS)
def test_intervals_cover_with_200_respondents(design):
    assert coverage(design, "noisy", np.random.default_rng(0), 500) == pytest.approx(0.95, abs=0.02)
