"""Rows of estimates in words: the most pooled one, and then each model, vintage and horizon."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from analysis.inference.differences import POOLED
from analysis.inference.unvarying import FEWEST_UNITS
from analysis.inference.welch import CANNOT_TELL, ROUNDING, SECOND_CHANCE
from harness.report.cells import number
from harness.report.prose import estimate, in_words, listed, sentences, span
from harness.results.estimates import HIGHER, LOWER, WHERE

COMPARISON = ["question", "estimate", "high", "low", "variant", "turn", "persona"]
_MOST_LISTED = 4
_SHOWN_DIFFERENCE = 0.01
ONLY_ALONE = "clear only alone"
CORRECTED = "once the number of comparisons is allowed for"
_UNEVEN = (
    "Models are weighted equally, but they do not cover the same vintages. Each figure is the mean "
    "of what there is, so models and vintages cannot be compared by them."
)
_ON_WEIGHTS = (
    re.compile(r" ?(Models and vintages|Models|Vintages) are weighted equally\."),
    re.compile(f" ?{re.escape(_UNEVEN)}"),
)


def comparisons(table: pd.DataFrame) -> list[pd.DataFrame]:
    """The rows of each comparison for everyone: its models, vintages and horizons."""
    everyone = table[table["by"] == POOLED]
    return [rows for _, rows in everyone.groupby(COMPARISON, sort=False)]


def lead(rows: pd.DataFrame) -> pd.Series:
    """The row of one comparison that pools the most."""
    horizon, model, vintage = (
        np.asarray(rows[column], object) == POOLED for column in ("horizon", "model", "vintage")
    )
    return rows.iloc[int((4 * horizon + 2 * model + vintage).argmax())]


def is_clear(row: pd.Series) -> bool:
    return row["verdict"] in (HIGHER, LOWER)


def unclear(row: pd.Series) -> str:
    """The verdict on a tested row that is not clear, with the reason if its interval says more."""
    return f"is not clear {CORRECTED}" if side_of_zero(row) else "cannot be told from noise"


def verdict(row: pd.Series) -> str:
    """As a table gives it."""
    if is_clear(row):
        return f"clearly {row['verdict']}"
    if pd.isna(row["p_adjusted"]):
        return "no test"
    return ONLY_ALONE if side_of_zero(row) else CANNOT_TELL


def side_of_zero(row: pd.Series) -> int:
    """1 or −1 if the interval lies wholly above or below zero, and else 0."""
    return int(row["ci_low"] > 0) - int(row["ci_high"] < 0)


def is_clear_anywhere(rows: pd.DataFrame) -> bool:
    """Whether one comparison is clear as a whole, or else in a part at a stricter level."""
    parts = rows[["horizon", "model", "vintage"]]
    kinds = parts.assign(horizon=parts["horizon"] == POOLED, vintage=parts["vintage"] == POOLED)
    further_chances = max(len(kinds.drop_duplicates()) - 1, 1)
    return is_clear(lead(rows)) or rows["p_adjusted"].min() < SECOND_CHANCE / further_chances


def by_vintage(rows: pd.DataFrame) -> pd.Series:
    """The verdict at each vintage, as far as it may stand for the whole comparison."""
    dated = rows[(rows["horizon"] == POOLED) & (rows["vintage"] != POOLED)]
    dated = dated.sort_values("model", key=lambda models: models != POOLED, kind="stable")
    dated = dated.drop_duplicates("vintage")
    mean = lead(rows)
    is_second_chance = mean["vintage"] == POOLED and not is_clear(mean)
    if is_second_chance and not (dated["p_adjusted"] < SECOND_CHANCE).any():
        return pd.Series(CANNOT_TELL, dated.index)
    return dated["verdict"]


def size(row: pd.Series, digits: int = 2) -> str:
    """The value with its interval."""
    return estimate(row, "value", digits=digits)


def in_turn(row: pd.Series) -> str:
    """To follow what is compared, in a study of several turns."""
    return "" if row["turn"] == POOLED else f" in turn “{row['turn']}”"


def why_untested(row: pd.Series) -> str:
    if row["se"] == 0:
        if abs(row["value"]) < ROUNDING:
            return "It has no test, since the answers neither vary nor differ."
        return (
            "It has no test, since answers that do not vary show a difference only with "
            f"{FEWEST_UNITS} or more respondents or repetitions on each side."
        )
    return "It has no test, since there are too few respondents or repetitions."


def unlike_its_sides(row: pd.Series, high: float, low: float) -> str:
    """Why a difference is not that of the two levels shown beside it, if it is not."""
    if abs(high - low - row["value"]) < _SHOWN_DIFFERENCE:
        return ""
    return (
        "Where answers are missing, a difference uses only those that can be compared, so it is "
        "not that of the two figures."
    )


def in_detail(
    rows: pd.DataFrame,
    without_odd: pd.DataFrame | None = None,
    digits: int = 2,
    *,
    every_part: bool = False,
) -> str:
    """What the `lead` row pools, and what that hides.

    With `every_part`, which is for a leading estimate, models and vintages are given in any case.
    """
    pooling = _pooling(lead(rows), rows[rows["horizon"] == POOLED])
    return sentences(pooling, hidden(rows, without_odd, digits, every_part=every_part))


def hidden(
    rows: pd.DataFrame,
    without_odd: pd.DataFrame | None = None,
    digits: int = 2,
    *,
    every_part: bool = False,
) -> str:
    """The models, vintages, horizons or odd answers that tell another story than the `lead` row."""
    first, whole = lead(rows), rows[rows["horizon"] == POOLED]
    places = {"model": "for {}".format, "vintage": lambda vintage: f"in {in_words(vintage)}"}
    parts = (
        _each(whole, column, where, digits)
        for column, where in places.items()
        if every_part or _hides_a_part(rows, column)
    )
    return sentences(
        *parts,
        by_horizon(rows, digits),
        _without_odd(first, without_odd, digits),
    )


def weights_once(paragraphs: Iterable[str]) -> Iterator[str]:
    """Each estimate says how it is pooled, but a reader of several needs that only once."""
    said = set[re.Pattern[str]]()
    for text in paragraphs:
        for note in _ON_WEIGHTS:
            if found := note.search(text):
                end = 0 if note in said else found.end()
                text = text[:end] + note.sub("", text[end:])
                said.add(note)
        yield text


def by_model(rows: pd.DataFrame, digits: int = 2) -> str:
    """Where a model is clear, and the pooled models do not show it."""
    if not _hides_a_part(rows, "model"):
        return ""
    return _each(rows[rows["horizon"] == POOLED], "model", "for {}".format, digits)


def _hides_a_part(rows: pd.DataFrame, column: str) -> bool:
    """Whether a model or a vintage is clear, with another verdict than the `lead` row's."""
    whole = rows[rows["horizon"] == POOLED]
    verdicts = {lead(own)["verdict"] for _, own in whole.groupby(column)}
    return not verdicts <= {lead(rows)["verdict"], CANNOT_TELL}


def by_horizon(rows: pd.DataFrame, digits: int = 2) -> str:
    """Where a horizon is clear, and the mean over horizons does not show it."""
    first = lead(rows)
    own = rows[(rows["model"] == first["model"]) & (rows["vintage"] == first["vintage"])]
    clear = own[(own["horizon"] != POOLED) & own["verdict"].isin([HIGHER, LOWER])]
    if (clear["verdict"] == first["verdict"]).all():
        return ""
    sides = [
        f"{side} at horizon{'s' if len(each) > 1 else ''} {listed(each['horizon'], 12)} "
        f"({span(each['value'], digits)})"
        for side, each in clear.groupby("verdict", sort=False)
    ]
    return f"Horizon by horizon, it is clearly {listed(sides)}."


def _pooling(first: pd.Series, whole: pd.DataFrame) -> str:
    pooled, named = [], []
    for column, name in ("model", first["model"]), ("vintage", in_words(first["vintage"])):
        if first[column] == POOLED:
            pooled.append(f"{column}s")
        elif whole[column].nunique() > 1:
            named.append(name)
    dated = whole[(whole["model"] != POOLED) & (whole["vintage"] != POOLED)]
    if len(dated) < dated["model"].nunique() * dated["vintage"].nunique() and pooled:
        return _UNEVEN
    return sentences(
        f"{listed(pooled).capitalize()} are weighted equally." if pooled else "",
        f"That is for {listed(named)}." if named else "",
    )


def _each(whole: pd.DataFrame, column: str, where: Callable[[str], str], digits: int) -> str:
    groups = whole[whole[column] != POOLED].groupby(column, sort=column == "vintage")
    if groups.ngroups < 2:
        return ""
    leads = pd.DataFrame([lead(own) for _, own in groups])
    if len(leads) <= _MOST_LISTED:
        parts = (f"{_brief(row, digits)} {where(row[column])}" for _, row in leads.iterrows())
        return f"It is {listed(parts)}."
    text = f"Across the {len(leads):,} {column}s, it is {span(leads['value'], digits)}"
    if sides := list(_counts(leads["verdict"])):
        text += f", and clearly {listed(sides)} of them"
    return f"{text}."


def _brief(row: pd.Series, digits: int) -> str:
    value = number(row["value"], digits)
    if pd.isna(row["ci_low"]):
        return value
    return f"{value} ({number(row['ci_low'], digits)} to {number(row['ci_high'], digits)})"


def _counts(verdicts: pd.Series) -> Iterator[str]:
    for side in HIGHER, LOWER:
        if count := int((verdicts == side).sum()):
            yield f"{side} in {count:,}"


def _without_odd(first: pd.Series, others: pd.DataFrame | None, digits: int) -> str:
    """Only if leaving them out changes the verdict, or moves the value by a standard error."""
    if others is None:
        return ""
    same = matching(others, first, [*COMPARISON, *WHERE])
    if same.empty:
        return "It rests on odd answers alone."
    row = same.iloc[0]
    moves = abs(row["value"] - first["value"]) > max(10.0**-digits, row["se"])
    if row["verdict"] == first["verdict"] and not moves:
        return ""
    text = f"Without the odd answers, it is {size(row, digits)}"
    if pd.notna(row["p_adjusted"]):
        text += ", which is clear" if is_clear(row) else f", which {unclear(row)}"
    return f"{text}."


def matching(table: pd.DataFrame, row: pd.Series, columns: Sequence[str]) -> pd.DataFrame:
    """The rows of `table` that agree with `row` in these columns."""
    agrees = np.ones(len(table), bool)
    for column in columns:
        agrees &= np.asarray(table[column].astype(str), object) == row[column]
    return table[agrees]
