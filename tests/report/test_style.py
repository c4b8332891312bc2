import matplotlib.figure
import pandas as pd
import pytest

from harness.report import style


def test_the_papers_personas_keep_their_colours_in_any_company():
    alone = style.persona_keys(["young", "experienced"])
    crowded = style.persona_keys([*"abcdefgh", "experienced", "young"])
    assert alone == {name: crowded[name] for name in alone}


def test_another_persona_keeps_its_colour_when_more_are_added():
    first = style.persona_keys(["experienced", "trader"])
    assert style.persona_keys(["experienced", "trader", "banker"])["trader"] == first["trader"]


def test_six_personas_differ_in_colour_and_forty_in_look():
    names = ["experienced", "neutral", "young", *(f"cohort-{year}" for year in range(1970, 2007))]
    assert len({key.colour for key in style.persona_keys(names[:6]).values()}) == 6
    assert len({(key.colour, key.marker) for key in style.persona_keys(names).values()}) == 40


def test_periods_of_any_frequency_have_a_place_on_the_axis():
    assert style.years(["2021-04", "2021Q3", "2022"]).tolist() == [2021.25, 2021.5, 2022]


def test_a_shortened_name_keeps_both_ends():
    assert style.shorten("anthropic:a-long-model-name-2025", 15) == "anthrop…me-2025"


@pytest.mark.parametrize(
    ("months", "labels"),
    [
        (["2021-04"], ["Apr\n2021"]),
        (["2021-01", "2021-04", "2022-01"], ["Jan\n2021", "Apr", "Jan\n2022"]),
        (pd.period_range("1999-08", "2024-09", freq="M"), ["2000", "2005", "2010", "2015", "2020"]),
    ],
)
def test_month_axis(months, labels):
    axes = matplotlib.figure.Figure(figsize=(3.4, 2)).add_subplot(xmargin=0)
    axes.plot(style.years(months), range(len(months)))
    style.month_axis(axes, months)
    assert [label.get_text() for label in axes.get_xticklabels()] == labels
