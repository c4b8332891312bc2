import pytest

from harness._util.periods import WrittenPeriod, read_period


@pytest.mark.parametrize(
    ("period", "spellings"),
    [
        (WrittenPeriod(2021), ["2021", " 2021 "]),
        (WrittenPeriod(2021, quarter=2), ["2021Q2", "2021:Q2", "2021-q2", "Q2 2021"]),
        (WrittenPeriod(2021, month=4), ["2021-04", "2021M4", "202104", "4/2021", "Apr. 2021"]),
        (WrittenPeriod(2021, month=4, day=1), ["2021-04-01", "4/1/2021", "Thu, 1 April 2021"]),
        (WrittenPeriod(21, month=4), ["Apr-21", "April '21"]),
        (WrittenPeriod(month=4), ["April", "APR"]),
        (WrittenPeriod(quarter=2), ["Q2"]),
        (None, ["", "3.5", "2021-13", "2021Q5", "2021-02-30", "Total 2021", "Marhc 2021"]),
    ],
)
def test_spellings(period, spellings):
    assert {read_period(text) for text in spellings} == {period}


def test_only_a_date_that_begins_with_two_numbers_can_be_day_first():
    assert read_period("01/04/2021", day_first=True) == WrittenPeriod(2021, month=4, day=1)
    assert read_period("2021/01/04", day_first=True) == WrittenPeriod(2021, month=1, day=4)
