"""The quick version of `python -m tests.verdicts`."""

import pytest
from joblib import parallel_config

from tests.verdicts import __main__ as script
from tests.verdicts.case import Case
from tests.verdicts.table import collected, label, may_meet_limit, measured

QUICK = [case for cases in collected().values() for case in cases if case.quick]


@pytest.mark.parametrize("case", QUICK, ids=label)
def test_a_verdict_keeps_to_its_limit(case):
    rate = measured(case, case.quick)
    assert may_meet_limit(case, rate, case.quick), f"It fires in {rate:.0%} of {case.quick} runs."
    always_wrong = float(not case.is_true)
    assert not may_meet_limit(case, always_wrong, case.quick), "So few runs could never fail."


def coin(is_true, chance):
    return Case("heads", "a coin", "fair", is_true, lambda rng, n: (rng.random(n) < chance).mean())


@pytest.mark.parametrize(
    ("is_true", "chance", "passes"),
    [(False, 0.05, True), (False, 0.15, False), (True, 0.95, True), (True, 0.75, False)],
)
def test_a_missed_limit_fails_the_test_and_the_script(is_true, chance, passes, monkeypatch, capsys):
    case = coin(is_true, chance)
    assert may_meet_limit(case, measured(case, 400), 400) == passes
    monkeypatch.setattr(script, "collected", lambda: {"coins": [case]})
    with parallel_config("sequential"):
        assert script.main(["4000", "coins"]) == (0 if passes else 1)
    assert ("MISSED" not in capsys.readouterr().out) == passes


def test_a_rate_that_is_no_number_fails():
    assert not may_meet_limit(coin(False, 0), float("nan"), 40)
