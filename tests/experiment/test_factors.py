"""Who is asked what, with factors, shuffled turns and a respondent's columns."""

import re
from collections import Counter
from pathlib import Path

import pytest

import harness
from harness import InputError
from tests.studies import GPT, write

pytestmark = pytest.mark.usefixtures("no_results")
HEAD = f"""
models = ["{GPT}"]
vintages = ["2021-04"]
reps = 1
[population]
file = "p.csv"
id = "id"
text = "You are number {{{{ id }}}}."
labels.sex = {{ 0 = "man", 1 = "woman" }}
"""
FACTORS = """
[question.q]
text = "Tone {{ values.tone }}, source {{ values.source }}, size {{ values.size }}."
[factor.tone]
levels = { calm = "A", alarmed = "B" }
[factor.source]
levels = { fed = "C", press = "D" }
assign = "random"
[factor.size]
levels = { small = 1, medium = 2, large = 3 }
assign = "random"
"""
TURNS = '[question.q]\ntext = "How high?"\n' + "".join(
    f'[[turn]]\nname = "{name}"\ntext = "Case {name}."\nask = ["q"]\n' for name in "abcd"
)


def run(design, top="", people=24, **options):
    rows = "".join(f"{n},{n % 2},{20 + n}\n" for n in range(people))
    write("p.csv", "id,sex,age\n" + rows)
    return harness.run_study(write("s.toml", top + HEAD + design), report=False, **options)


def seen(server, pattern):
    texts = (" ".join(text for _, text in call.messages) for call in server.calls)
    return [(int(re.search(r"number (\d+)", t)[1]), *re.findall(pattern, t)) for t in texts]


def test_crossed_levels_are_all_asked_and_drawn_ones_are_even_and_independent(server):
    assert run(FACTORS).complete
    asked = [(n, *levels) for n, levels in seen(server, r"Tone (.), source (.), size (.)")]
    assert sorted(each[:2] for each in asked) == [(n, tone) for n in range(24) for tone in "AB"]
    drawn = {(n, source, size) for n, _, source, size in asked}
    assert len(drawn) == 24 and len({each[1:] for each in drawn}) == 6
    assert Counter(level for each in drawn for level in each[1:]) == (
        {"C": 12, "D": 12} | dict.fromkeys("123", 8)
    )


def test_people_keep_their_levels_through_more_people_and_new_names(server):
    run(FACTORS)
    renamed = FACTORS.replace("fed =", "bank =").replace("values.size", "values.amount")
    assert run(renamed.replace("factor.size", "factor.amount")).complete and server.count == 48
    assert run(FACTORS, people=30).complete and server.count == 60


def test_random_arms_and_factors_are_drawn_apart(server):
    arms = '[variants]\nu.values.x = "U"\nv.values.x = "V"\n'
    run(FACTORS.replace("Tone", "Arm {{ values.x }} Tone") + arms, 'assign = "random"')
    mixes = {found for _, found in seen(server, r"Arm (.) Tone ., source (.)")}
    assert server.count == 48 and len(mixes) == 4


def test_shuffled_turns_trade_places_and_the_others_stay(server):
    assert run(TURNS, 'shuffle = ["a", "b", "d"]', people=60).complete
    orders = [order for _, *order in seen(server, r"Case (.)\.") if len(order) == 4]
    assert len(orders) == 60 and {order[2] for order in orders} == {"c"}
    assert len(set(map(tuple, orders))) == 6 and server.count == 240


def test_a_sorted_file_is_asked_in_a_mixed_order(server):
    run('[question.q]\ntext = "How high?"', people=100, concurrency=1)
    first_half = [number for number, *_ in seen(server, "How")][:50]
    assert 15 <= sum(number < 50 for number in first_half) <= 35


def test_a_question_can_use_the_respondents_columns(server):
    text = "A {{ respondent.sex }} of {{ respondent.age }}{{ '!' if respondent.sex == 1 }}"
    found = run(f'[question.q]\ntext = "{text}"\n', people=2)
    assert sorted(seen(server, r"A \w+ of \S+")) == [(0, "A man of 20"), (1, "A woman of 21!")]
    assert found.responses["age"].tolist() == [20, 21]


@pytest.mark.parametrize(
    ("design", "top", "said"),
    [
        (FACTORS.replace("{{ values.source }}", ""), "", "No template uses the factor 'source'"),
        (FACTORS.replace("tone", "model"), "", "Factor 'model' needs another name"),
        (TURNS, 'shuffle = ["a", "e"]', "shuffle.*'e'"),
        (TURNS, 'shuffle = ["a"]', "two or more"),
        ('[question.q]\ntext = "{{ respondent.wage }}"', "", "wage"),
        (
            FACTORS + "".join(f"[factor.f{n}]\nlevels = {{ a = 1, b = 2 }}\n" for n in range(30)),
            "",
            "limit is",
        ),
        (FACTORS, "", "trials in"),
    ],
)
def test_a_design_that_cannot_work_is_refused_by_name(server, design, top, said):
    with pytest.raises(InputError, match=said):
        run(design, top, **({"reps": 100_000} if said == "trials in" else {}))
    assert server.count == 0 and not Path("runs").exists()
