import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from analysis.quantiles import WeightedQuantiles

GROUP = st.lists(st.tuples(st.integers(-5, 5), st.integers(1, 4)), min_size=1, max_size=8)


@given(st.lists(GROUP, max_size=5), st.sampled_from([0.125, 0.25, 0.5, 0.75]), st.randoms())
def test_each_groups_quantile_is_that_of_its_repeated_values(groups, level, random):
    rows = [(*pair, number) for number, pairs in enumerate(groups) for pair in pairs]
    random.shuffle(rows)
    values, weights, numbers = np.array(rows, int).reshape(-1, 3).T
    expected = [
        np.quantile(np.repeat(*zip(*pairs, strict=True)), level, method="averaged_inverted_cdf")
        for pairs in groups
    ]
    assert WeightedQuantiles(1.0 * values, weights / 10, numbers).at(level).tolist() == expected


def test_equal_values_fall_on_both_sides_and_the_ends_have_no_quantile():
    quantiles = WeightedQuantiles(np.array([3.0, 2.0, 2.0, 1.0]), np.ones(4))
    assert quantiles.is_below(0.5).tolist() == [False, True, False, True]
    assert np.isnan([quantiles.at(level) for level in (0, 1, np.nan)]).all()
