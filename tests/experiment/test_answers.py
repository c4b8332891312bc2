import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.study.answers.spelling import InvalidAnswerError
from tests.studies import paper_form

MONTHS = ["2021-11", "2021-12"]
CLEAN = '{"reasoning": "Oil, up 3.5%, {and} −2,]", "forecast": {"2021-11": 3.5, "2021-12": -1.0}}'
FORM = paper_form(MONTHS)
WHY = "Oil will ease."


def parse(text):
    return FORM.read(text)


def with_numbers(numbers):
    return '{"reasoning": "Why.", "forecast": {' + numbers + "}}"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        f"```json\n{CLEAN}\n```",
        f'Sure, here is my "best guess" {{as asked}} for 5" of data:\n\n{CLEAN}\n\nAnything else?',
        f"You asked for {FORM.example}\n{CLEAN}",
        f"{CLEAN}\n{CLEAN}",
        CLEAN.replace(": 3.5,", ": 3.5%,").replace("-1.0}", "−1.0 %,}"),
        CLEAN.replace(": 3.5,", ': "+3,5 %",').replace("-1.0", '"−1"'),
        CLEAN.replace("2021-11", "November 2021").replace("2021-12", "Dec. 2021"),
        CLEAN.replace("2021-11", "11/2021").replace("2021-12", "2021M12"),
        CLEAN.replace("forecast", "Forecast").replace(": 3", ":\u00a03"),
        CLEAN.replace('"', "“"),
    ],
)
def test_json_as_it_is_pasted(text):
    answer = parse(text)
    assert answer.values == (3.5, -1.0)
    assert answer.reasoning == "Oil, up 3.5%, {and} −2,]"


@pytest.mark.parametrize(
    ("pasted", "reasoning"),
    [
        # A copy button escapes Markdown's punctuation; a selection loses JSON's own backslashes.
        (r'"A \$1.9tn bill, \~9% of GDP \& C:\\$"', "A $1.9tn bill, ~9% of GDP & C:\\$"),
        (
            '"The Fed says "transitory", and "anchored"."',
            'The Fed says "transitory", and "anchored".',
        ),
        ('"A 5" rise.\\nNo more."', 'A 5" rise.\nNo more.'),
        ("“The Fed says “transitory”.”", "The Fed says “transitory”."),
        ('"Two\n\nparagraphs, at http://fed.gov"', "Two\n\nparagraphs, at http://fed.gov"),
    ],
)
def test_reasoning_as_a_chat_window_leaves_it(pasted, reasoning):
    numbers = '"2021-11": 3.5, // was 9\n"2021-12": -1'
    answer = parse(f'json\nCopy code\n{{\n"reasoning": {pasted},\n"forecast": {{{numbers}}}\n}}')
    assert (answer.values, answer.reasoning) == ((3.5, -1.0), reasoning)


def test_curly_quotes_throughout_with_a_quotation_inside():
    answer = parse("{“reasoning”: “It is “done”.”, “forecast”: {“2021-11”: 3.5, “2021-12”: -1}}")
    assert (answer.values, answer.reasoning) == ((3.5, -1.0), "It is “done”.")


def test_bullets_with_tabs_and_lines_with_bars_stay_in_the_reasoning():
    prose = "•\tOil will ease.\n1.\tRents lag.\nBase case | no new shock."
    answer = parse(f"{prose}\n| Month | CPI |\n|---|---|\n| Nov | 3.5 |\n| Dec | -1 |")
    assert (answer.values, answer.reasoning) == ((3.5, -1.0), prose)


@pytest.mark.parametrize(
    "table",
    [
        "| Month | Inflation |\n|---|--:|\n| December 2021 | −1.0% |\n| **Nov 2021** | **3.5** |",
        "| Month | Nov-21 | Dec-21 |\n|---|---|---|\n| CPI | 3.5 | -1 |",
        "Month\tForecast\n2021-11\t3,5\n2021-12\t-1",
        "- November: 3.5%\n- **December:** -1.0%",
        "\t•\tNovember 2021: 3.5%\n\t•\tDecember 2021: –1.0%",
        "1. **November 2021** — 3.5%\n2. **December 2021** - -1.0%",
        "| Month | CPI |\n| :-: | :-: |\n| 2021‑11 | 3\\.5\u202f% |\n| 2021‑12 | \\-1.0 |",
    ],
)
def test_tables_and_lists(table):
    answer = parse(f"{WHY}\n\n{table}")
    assert (answer.values, answer.reasoning) == ((3.5, -1.0), WHY)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN[:-3], "cut off"),
        ('{"reasoning": "At first I thought\nNov: 3\nDec: 1\nbut', "cut off"),
        (with_numbers('"2021-11": 3,5, "2021-12": 1'), "decimal comma"),
        (with_numbers('"2021-11": 3.5'), "no value for 2021-12"),
        (with_numbers('"2021-10": 1, "2021-11": 1, "2021-12": 1'), "2021-10"),
        (with_numbers('"2022-11": 1, "2021-12": 1'), "2022-11"),
        (with_numbers('"2021-11": 1, "2021-11": 2, "2021-12": 1'), "twice"),
        (with_numbers('"2021-11": 1, "2021-11": true, "2021-12": 1'), "twice"),
        (with_numbers('"2021-11": 1, "Nov 2021": 2, "2021-12": 1'), "twice"),
        *(
            (with_numbers(f'"2021-11": {value}, "2021-12": 1'), "not one finite number")
            for value in ("NaN", "Infinity", "1e999", "true", "null", '"3-4"', '"1,234"', "[1]")
        ),
        ('{"reasoning": "Why.", "forecast": [3.5, 1]}', "which period"),
        (CLEAN.replace('"reasoning"', '"notes"'), "no explanation"),
        (CLEAN + CLEAN.replace("-1.0", "2"), "more than one"),
        (CLEAN + "\nOn reflection:\n" + CLEAN[:-10], "more than one"),
        (CLEAN + "\n| 2021-11 | 4 |", "disagree"),
        (f"{WHY}\n| 2021-11 | 3 | 0.3 |\n| 2021-12 | 3 | 0.3 |", "several columns"),
        (f"{WHY}\n| | Nov | Dec |\n| low | 1 | 2 |\n| high | 3 | 4 |", "twice"),
        (f"{WHY}\n| Nov | 0.3% | ~3.6% |\n| Dec | 0.3% | ~3.6% |", "several columns"),
        (f"{WHY}\n| Nov | 0.3 | 3.6% annualized |\n| Dec | 0.3 | 3.6 p.a. |", "several columns"),
        (f"{WHY}\nNovember -3\nDecember − 1", "no JSON"),
        (with_numbers('"2021-11": 3+4, "2021-12": 1'), "broken"),
        (with_numbers('"2021-11": 3%4, "2021-12": 1'), "broken"),
        (with_numbers('"2021-11": 3%e2, "2021-12": 1'), "broken"),
        (f"{FORM.example}\nNov: 3\nDec: 1", "holds the prompt"),
        ("| 2021-11 | 3 |\n| 2021-12 | 3 |", "no explanation"),
        ("I cannot help with that.", "no JSON"),
        ("x" * 200_001, "longer than"),
    ],
    ids=lambda value: value[-40:],
)
def test_what_is_not_one_answer_names_the_cause(text, cause):
    with pytest.raises(InvalidAnswerError, match=cause):
        parse(text)


def test_a_bare_month_name_is_refused_when_it_fits_two_years():
    months = ["2021-12", "2022-12"]
    with pytest.raises(InvalidAnswerError, match="December"):
        paper_form(months).read(f"{WHY}\nDecember: 1\nDecember 2022: 2")


def test_a_date_guess():
    assert paper_form([], "date").read('{"reasoning": "x", "month": "March 2021"}').values == (
        "2021-03",
    )
    with pytest.raises(InvalidAnswerError):
        paper_form([], "date").read('{"reasoning": "x", "month": "m24"}')


numbers = st.tuples(*[st.floats(-1e6, 1e6)] * 2)
prose = st.text(min_size=1).filter(str.strip)


def answer_text(values, reasoning):
    return json.dumps({"reasoning": reasoning, "forecast": dict(zip(MONTHS, values, strict=True))})


@given(numbers, prose, st.text(), st.text())
def test_words_around_an_answer_never_change_its_numbers(values, reasoning, before, after):
    assert parse(f"{before}\n{answer_text(values, reasoning)}\n{after}").values == values


@given(numbers, prose)
def test_no_cut_off_answer_is_valid(values, reasoning):
    text = answer_text(values, reasoning)
    for end in range(len(text)):
        with pytest.raises(InvalidAnswerError):
            parse(text[:end])


PIECES = ['{"', "}", "[" * 3000, '"forecast":', '"reasoning":"\\ud800",', "|", "\n", "2021-11", "٣"]


@given(st.lists(st.sampled_from([*PIECES, CLEAN, "9" * 5000]) | st.text(max_size=5), max_size=12))
def test_any_text_gives_an_answer_or_a_cause(pieces):
    try:
        answer = parse("".join(pieces))
    except InvalidAnswerError as error:
        assert str(error)
    else:
        assert answer.values == (3.5, -1.0)
        assert answer.reasoning.encode()


def test_an_odd_number_is_still_an_answer():
    assert math.isclose(parse(with_numbers('"2021-11": 4e5, "2021-12": 0')).values[0], 4e5)
