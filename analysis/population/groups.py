"""Respondents put into groups by a column, and tables with a row for each group."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from analysis.inference.differences import Estimates, differences
from analysis.population.codes import code_text
from analysis.population.sample import Sample

CELL = ["model", "vintage", "question", "variant", "turn"]
EVERYONE = "all"
BLANK = "(blank)"
AGE_BANDS = (40, 60)
_MOST_CODES = 60
_SMALLEST_BASE = 0.1

Row = Mapping[str, object]
Measure = Callable[[Sample, Sample], Iterable[Row]]
"""Rows of results for a group, given also the base group of its column to measure gaps from."""


def grouped(
    values: pd.Series, cuts: Sequence[float] = (), labels: Mapping[str, str] | None = None
) -> pd.Series:
    """Each value's group, as ordered categories with the blanks last.

    A band starts at each of the `cuts`: (40, 60) gives "under 40", "40 to 59" and "60 or more".
    Without cuts, or for text, each value is a group, named by `labels` if they have it.
    Numbers with more than 60 values are cut at their quartiles.
    """
    known = values.dropna().infer_objects()
    if known.dtype.kind not in "iuf":
        cuts = ()
    elif not cuts and len(set(map(code_text, known.unique())) - set(labels or ())) > _MOST_CODES:
        cuts = known.quantile([0.25, 0.5, 0.75], interpolation="higher").tolist()
    if cuts:
        cuts, whole = sorted(set(cuts)), all(number % 1 == 0 for number in [*known, *cuts])
        inner = [
            f"{code_text(low)} to " + (code_text(high - 1) if whole else f"under {code_text(high)}")
            for low, high in pairwise(cuts)
        ]
        names = [f"under {code_text(cuts[0])}", *inner, f"{code_text(cuts[-1])} or more"]
        found = np.searchsorted(cuts, known.to_numpy(float), side="right")
    else:
        found, codes = pd.factorize(known, sort=True)
        names = [(labels or {}).get(code_text(code), code_text(code)) for code in codes]
    named = pd.Series(np.array(names, object)[found], known.index).reindex(values.index)
    order = pd.CategoricalDtype(list(dict.fromkeys([*names, BLANK])), ordered=True)
    return named.fillna(BLANK).astype(order).cat.remove_unused_categories()


def tabulate(
    rows: pd.DataFrame, keys: Sequence[str], groups: pd.DataFrame, measure: Measure
) -> pd.DataFrame:
    """What `measure` finds in each cell of the `keys`: for everyone, and then for each group.

    `rows` has `persona` and `weight`; a respondent whose weight is zero is left out. `groups` has
    a row for each persona, and a `grouped` column for each way of splitting them. In the result,
    `by` names that column and `group` the group, and both are "all" for everyone. `base` is the
    group that gaps are measured from. Where several personas are one unit of sampling, as one
    reader of several documents is, the column `unit` of `rows` names it. Where a persona has
    several rows in `groups`, as in a panel, the column `member` says which.
    """
    rows, nothing = rows[rows["weight"] > 0], [*keys, "by", "group", "base"]
    if rows.empty:
        return pd.DataFrame(columns=nothing)
    columns = {str(name): rows[name].to_numpy() for name in rows}
    members = _members(rows, groups)
    columns["unit"] = pd.factorize(with_units(rows)["unit"])[0]
    for by in groups:
        columns[f"by {by}"] = groups[by].cat.codes.to_numpy()[members]
    names = {by: groups[by].cat.categories for by in groups.columns}
    bases = {by: _base(groups[by]) for by in groups.columns}
    cells = rows.groupby(list(keys), observed=True, dropna=False).ngroup()
    found = [
        {key: columns[key][own[0]] for key in keys} | dict(labels) | dict(row)
        for _, own in sorted(cells.groupby(cells.to_numpy()).indices.items())
        for labels, *samples in _split(Sample(columns, np.asarray(own)), names, bases)
        for row in measure(*samples)
    ]
    return pd.DataFrame(found) if found else pd.DataFrame(columns=nothing)


def with_units(rows: pd.DataFrame) -> pd.DataFrame:
    """Without a column `unit`, each persona is one."""
    return rows if "unit" in rows else rows.assign(unit=rows["persona"])


def splits(rows: pd.DataFrame, groups: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """For each column of `groups`: its name, its base group, and the rows with their `group`."""
    members = _members(rows, groups)
    for by in groups.columns:
        base = groups[by].cat.categories[_base(groups[by])]
        yield by, base, with_units(rows).assign(group=groups[by].array.take(members))


def group_gaps(
    rows: pd.DataFrame, groups: pd.DataFrame, within: Sequence[str]
) -> Iterator[tuple[str, str, Estimates]]:
    """For each column of `groups`: its name, its base group, and each other `group` less that."""
    for by, base, split in splits(rows, groups):
        others = groups[by].cat.categories.drop(base)
        yield by, base, differences(split, {"group": [*others, base]}, within)


def with_tests(
    table: pd.DataFrame, found: Iterable[pd.DataFrame], keys: Sequence[str], name: str, prefix: str
) -> pd.DataFrame:
    """`table` with the estimates that have its `keys`, as NAME, and PREFIXse, ci_low and so on."""
    names = {"estimate": name} | {part: prefix + part for part in ("se", "ci_low", "ci_high", "p")}
    parts = [part[[*keys, *names]] for part in found if len(part)]
    if not parts:
        return table.assign(**dict.fromkeys(names.values(), np.nan))
    tests = pd.concat(parts).rename(columns=names)
    return table.merge(tests.astype(table.dtypes[list(keys)].to_dict()), "left", on=list(keys))


def _members(rows: pd.DataFrame, groups: pd.DataFrame) -> np.ndarray:
    return groups.index.get_indexer(pd.Index(rows["member" if "member" in rows else "persona"]))


def _base(groups: pd.Series) -> int:
    """The first group with a tenth of the respondents, since gaps from a tiny one say nothing."""
    named = groups.cat.categories != BLANK
    shares = np.bincount(groups.cat.codes, minlength=len(named)) * named / len(groups)
    return int(np.argmax(shares >= min(_SMALLEST_BASE, shares.max())))


def _split(
    sample: Sample, names: Mapping[str, pd.Index], bases: Mapping[str, int]
) -> Iterator[tuple[Row, Sample, Sample]]:
    nobody = sample.where("unit", -1)
    yield {"by": EVERYONE, "group": EVERYONE, "base": ""}, sample, nobody
    for by, first in bases.items():
        base = sample.where(f"by {by}", first)
        for code in np.unique(sample[f"by {by}"]):
            labels = {"by": by, "group": names[by][code], "base": names[by][first]}
            yield labels, sample.where(f"by {by}", code), nobody if code == first else base
