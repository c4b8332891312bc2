"""Declared contrasts, on responders with known rules."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from harness import InputError
from tests.estimates.designs import rows, run, said
from tests.studies import CLAUDE, GPT
from tests.verdicts import contrasts as simulated

pytestmark = pytest.mark.usefixtures("no_results")

SHOCKS = {"baseline": 0, "oil": 1.0, "rate": -0.5}
QUESTION = '[question.q]\ntext = "How high?"\n'
TURNS = QUESTION + "".join(
    f'[[turn]]\nname = "{name}"\ntext = "News of {name}."\nask = ["q"]\n' for name in SHOCKS
)
OIL = '[contrasts.shock]\nturns = ["oil", "baseline"]\n'
SHUFFLE = 'shuffle = ["oil", "rate"]'


def shocked(person, case, call):
    """Owners, who are the odd numbers, react twice as much."""
    return 3 + person / 4 + SHOCKS[case] * (1 + person % 2)


def one(found, name, **labels):
    [row] = rows(found, estimate=name, **labels).to_dict("records")
    return row


@pytest.mark.with_results
def test_turns_are_compared_within_people_and_contrasts_are_corrected_together(server):
    others = '[contrasts.owners]\nturns = ["oil", "baseline"]\nlevels = { owner = [1, 0] }\n'
    others += '[contrasts.both]\nturns = ["oil", "rate"]\n'
    found = run(server, "population", shocked, TURNS, OIL, others, top=SHUFFLE, report=True)
    each = [one(found, name) for name in ("shock", "owners", "both")]
    assert [row["value"] for row in each] == pytest.approx([1.5, 1, 2.25], abs=0.15)
    assert [(row["high"], row["n"], row["verdict"]) for row in each] == [("oil", 24, "higher")] * 3
    holm = multipletests([row["p_value"] for row in each], method="holm")[1]
    assert [row["p_adjusted"] for row in each] == pytest.approx(holm, rel=1e-6, abs=0)
    assert found.findings[1].estimate["estimate"] == "shock"
    assert (
        "turn “oil” less turn “baseline” in the group “1”, less the same in the group “0”"
        in said(found)
    )
    positions = found.responses.groupby("turn")["position"].unique().map(sorted).to_dict()
    assert positions == {"baseline": [1], "oil": [2, 3], "rate": [2, 3]}


def test_one_personas_turns_get_the_paired_test_over_repetitions(server):
    found = run(server, "one persona", shocked, TURNS, OIL, top="")
    wide = found.responses.pivot(index="rep", columns="turn", values="value")
    expected = stats.ttest_rel(wide["oil"], wide["baseline"]).confidence_interval()
    row = one(found, "shock")
    assert [row["ci_low"], row["ci_high"]] == pytest.approx(list(expected))


def test_a_conversation_that_broke_off_is_left_out_of_both_turns(server):
    def rule(person, case, call):
        return (
            {"explanation": "No."} if person > 15 and case == "oil" else shocked(person, case, call)
        )

    row = one(run(server, "population", rule, TURNS, OIL, top=""), "shock")
    assert row["n"] == 16 and row["value"] == pytest.approx(1.5, abs=0.15)


@pytest.mark.parametrize("design", ["population", "a few personas"])
def test_models_and_dates_are_compared_alone_and_together(server, design):
    def rule(person, _, call):
        is_claude, is_later = call.api == "messages", "October" in call.prompt
        return 2 + is_claude + is_later * (0.5 + is_claude)

    models, vintages = f'models = ["{CLAUDE}", "{GPT}"]\n', 'vintages = ["2021-10", "2021-04"]\n'
    tables = f"[contrasts.m]\n{models}[contrasts.v]\n{vintages}[contrasts.mv]\n{models}{vintages}"
    both = {"models": [GPT, CLAUDE], "vintages": ["2021-04", "2021-10"]}
    found = run(server, design, rule, QUESTION, tables, top="", **both)
    values = [one(found, name, model="all", vintage="all")["value"] for name in ("m", "v", "mv")]
    assert values == pytest.approx([1.5, 1, 1], abs=0.1)
    assert one(found, "m", vintage="2021-04")["value"] == pytest.approx(1, abs=0.1)
    assert one(found, "v", model=GPT)["value"] == pytest.approx(0.5, abs=0.1)


def test_a_contrast_with_a_columns_name_has_the_only_row_of_that_name(server):
    contrast = "[contrasts.owner]\nlevels = { owner = [0, 1] }"
    found = run(server, "population", lambda n, *_: 2 + n % 2, QUESTION, contrast, top="")
    assert one(found, "owner")["value"] == pytest.approx(-1, abs=0.1)


def test_two_names_in_levels_are_two_dimensions(server):
    factor = '[question.q]\ntext = "{{ values.f }}"\n[factor.f]\n'
    factor += 'levels = { x = "News of baseline", y = "News of oil" }\n'
    contrast = '[contrasts.c]\nlevels = { f = ["y", "x"], owner = [1, 0] }\n'
    found = run(server, "population", shocked, factor, contrast, top="")
    assert one(found, "c")["value"] == pytest.approx(1, abs=0.15)
    assert set(found.estimates["estimate"]) - {"f"} == {"c", "owner"}


@pytest.mark.parametrize("design", ["one persona", "a few personas"])
def test_an_order_effect_among_a_few_personas_is_no_contrast(server, design):
    contrast = '[contrasts.c]\nturns = ["oil", "rate"]'
    found = run(
        server, design, lambda _, __, call: len(call.messages), TURNS, contrast, top=SHUFFLE
    )
    assert one(found, "c")["verdict"] == "cannot tell"


def test_news_at_different_times_has_an_effect_where_the_ends_are_alike(server):
    texts = {"prior": "", "early": "{{ values.a }}", "late": "{{ values.b }}", "after": "Again."}
    turns = "".join(
        f'[[turn]]\nname = "{n}"\ntext = "{t}"\nask = ["q"]\n' for n, t in texts.items()
    )
    variants = '[variants]\ncontrol.values = { a = "", b = "" }\n'
    variants += 'early.values = { a = "Oil", b = "" }\nlate.values = { a = "", b = "Oil" }'
    found = run(
        server,
        "population",
        lambda _, __, call: 3 + 2 * ("Oil" in str(call.messages)),
        QUESTION,
        turns,
        variants,
    )
    assert found.effects["effect"].tolist() == pytest.approx([2, 2], abs=0.1)


@pytest.mark.parametrize("top", ["", 'control = "one"'])
@pytest.mark.parametrize("first", ["{{ values.a }}", "News of baseline"])
def test_orders_that_are_written_by_hand_give_no_effect(server, top, first):
    texts = {"t1": first, "t2": "{{ values.b }}", "t3": "Now {{ values.c }}"}
    turns = "".join(
        f'[[turn]]\nname = "{n}"\ntext = "{t}"\nask = ["q"]\n' for n, t in texts.items()
    )
    orders = {"one": list(SHOCKS), "two": ["baseline", "rate", "oil"]}
    if "values" in first:
        orders["two"] = ["rate", "baseline", "oil"]
    variants = "[variants]\n" + "".join(
        f'{name}.values.{key} = "News of {case}"\n'
        for name, order in orders.items()
        for key, case in zip("abc", order, strict=True)
    )
    found = run(server, "random arms", shocked, QUESTION, turns, variants, top=top)
    assert set(found.estimates["estimate"]) == {"owner"} and "clearly raised" not in said(found)


@pytest.mark.parametrize(
    ("contrast", "why"),
    [
        ("", "names no pairs"),
        ('turns = ["oil", "gas"]', "turn 'gas'"),
        ('models = ["a:b", "c:d"]', "model 'a:b'"),
        ('vintages = ["2021-04", "2021-05"]', "vintage '2021-05'"),
        ('personas = ["1", "x"]', "persona 'x'"),
        ("levels = { owner = [1, 2] }", "No respondent has '2'"),
        ("levels = { owner = [1, 1] }", "with itself"),
        ('turns = ["oil", "rate"]\nlevels = { owner = [1, 0], id = [1, 2] }', "names 3 pairs"),
    ],
)
def test_one_that_cannot_be_computed_is_refused_before_any_call(server, contrast, why):
    with pytest.raises(InputError, match=f"contrast 'c' cannot be computed.*{why}"):
        run(server, "population", shocked, TURNS, f"[contrasts.c]\n{contrast}", top="")
    assert server.count == 0 and not Path("runs").exists()


@pytest.mark.parametrize("kind", simulated.NOISE)
@pytest.mark.parametrize("names", [["turn"], ["turn", "kind"]])
def test_intervals_within_200_people_cover(kind, names):
    rows = simulated.answers(np.random.default_rng(0), 1000, 200, kind, weights=0.55)
    table = simulated.contrast(rows, names)
    assert 0.93 <= ((table["ci_low"] < 0) & (table["ci_high"] > 0)).mean() <= 0.97
