"""Language models, surveys and statistical methods, scored side by side."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.scoring import regressions
from analysis.scoring.densities import DENSITY_SCORES, score_densities
from analysis.scoring.evaluation import score
from analysis.scoring.panel import quartiles
from analysis.scoring.table import complete_means, shared, with_outcomes

WHO = ["forecaster", "persona", "variant"]
PANEL = "median"
"""The `persona` of a model's whole panel."""
SCORE_COLUMNS = [
    *("forecaster", "persona", "question", "horizon", "n", "rmse", "bias", "mae"),
    *("relative_rmse", "dm", "p_value", *DENSITY_SCORES, "wins", "iqr", "baseline", "variant"),
]
_GROUP = ["question", "horizon"]
_PLACE = ["question", "vintage", "period"]
_SHAPE = ["level", "low", "high"]
# The mean of equal numbers can differ from them in the last place, which a test would take up.
_DECIMALS = 8


@dataclass(frozen=True)
class Scoreboard:
    """Scores by question and horizon, on the vintages that all of their forecasters share.

    A persona's forecast is its mean over repetitions. A panel's is the weighted median of its
    personas or, where it has one alone, of the repetitions. A panel's density is their mean.
    """

    answers: pd.DataFrame
    """The models' forecast table, with `persona, variant, rep, weight, asked_at`."""
    benchmarks: pd.DataFrame
    """The others', with `iqr`. The first to have a question and horizon is its baseline."""
    outcomes: Mapping[str, pd.Series]
    densities: pd.DataFrame
    """Of answers and benchmarks alike. A benchmark has no persona and no variant."""
    cutoffs: Mapping[str, str] = field(default_factory=dict)
    """The last month that each model was trained on, where it is known."""
    decimals: Mapping[str, int] = field(default_factory=dict)
    """The questions whose bins are for a rounded outcome."""
    is_rotating: bool = False
    """Whether personas come and go. Each is then set against the baseline on its own vintages."""

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """Each forecaster's forecasts with their `outcome` and `error`, and whether `scored`."""
        return self._named(self._table).drop(columns="overlap")

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each forecaster, question and horizon. `n` is 0 until outcomes are in."""
        every = self._table[[*_GROUP, "forecaster"]].drop_duplicates()
        scores = every.merge(self._score(self._scored), "left").fillna({"n": 0}).astype({"n": int})
        return self._named(self._in_order(scores))[SCORE_COLUMNS]

    @cached_property
    def by_cutoff(self) -> pd.DataFrame:
        """The scores `before` and `after` each model's cutoff, with the benchmarks' beside them.

        A forecast is after it if its vintage is, and so is the end of its period.
        """
        rows, tables = self._scored, []
        known = np.minimum(
            month_numbers(rows["vintage"], "start"), month_numbers(rows["period"], "end")
        )
        for cutoff in sorted(set(self.cutoffs.values())):
            models = [label for label, month in self.cutoffs.items() if month == cutoff]
            own = self._who["forecaster"].isin(models) | (self._who["persona"] == "")
            split = rows.assign(
                sample=np.where(known > pd.Period(cutoff, "M").ordinal, "after", "before")
            )
            scores = self._score(split[own.to_numpy()[rows["forecaster"]]], "sample")
            tables.append(self._named(self._in_order(scores, "sample")).assign(cutoff=cutoff))
        columns = ["cutoff", "sample", *SCORE_COLUMNS]
        return (
            pd.concat(tables, ignore_index=True)[columns]
            if tables
            else pd.DataFrame(columns=columns)
        )

    @cached_property
    def regressions(self) -> pd.DataFrame:
        """The Mincer-Zarnowitz and Coibion-Gorodnichenko regressions, with HAC errors."""
        table, keys = self._table, ["forecaster", "question", "period", "step"]
        table = table.assign(step=month_numbers(table["vintage"], "start"))
        table["step"] = table.groupby("question")["step"].rank(method="dense")
        earlier = table[keys].assign(step=table["step"] + 1, before=table["value"])
        rows = table[table["scored"]].merge(earlier.drop_duplicates(keys), "left", keys)
        rows["revision"] = rows["value"] - rows["before"]
        by = [*_GROUP, "forecaster"]
        both = {
            "mincer-zarnowitz": regressions.mincer_zarnowitz(rows, by),
            "coibion-gorodnichenko": regressions.coibion_gorodnichenko(rows, by),
        }
        tables = [self._in_order(found).assign(regression=name) for name, found in both.items()]
        return self._named(pd.concat(tables, ignore_index=True))

    @cached_property
    def calibration(self) -> pd.DataFrame:
        """How often the outcome lay below a value (`observed`), by the probability `stated`."""
        groups = self._densities[1].groupby(["question", "forecaster", "step"])
        shares = groups[["stated", "observed"]].mean().assign(n=groups.size())
        return self._named(shares.reset_index().drop(columns="step"))

    @cached_property
    def panel(self) -> str:
        """`PANEL`, unless a persona has that name."""
        return f"{PANEL} of the panel" if (self.answers["persona"] == PANEL).any() else PANEL

    @cached_property
    def _who(self) -> pd.DataFrame:
        """Benchmarks, then panels, then personas. Private tables name each by its row number."""
        personas = self.answers[WHO].drop_duplicates()
        benchmarks = self.benchmarks[["forecaster"]].assign(persona="", variant="")
        everyone = [benchmarks, personas.assign(persona=self.panel), personas]
        return pd.concat(everyone).drop_duplicates(ignore_index=True)

    @cached_property
    def _table(self) -> pd.DataFrame:
        keys = [*_PLACE, "horizon"]
        personas = self.answers.groupby([*WHO, *keys], sort=False)[["value", "weight"]].mean()
        personas = personas.reset_index()
        members = personas if personas["persona"].nunique() > 1 else self.answers
        panels = quartiles(members, ["forecaster", "variant", *keys]).assign(persona=self.panel)
        asked = panels[keys].drop_duplicates()
        benchmarks = self.benchmarks[["forecaster", *_PLACE, "value", "iqr"]].merge(asked)
        parts = [benchmarks.assign(persona="", variant=""), panels, personas]
        table = self._numbered(pd.concat(parts))[["forecaster", *keys, "value", "iqr"]]
        table = with_outcomes(table.round({"value": _DECIMALS}), self.outcomes)
        table["error"] = table["error"].round(_DECIMALS - 1)
        return table.assign(scored=self._shared(table), overlap=_overlap(table))

    def _shared(self, table: pd.DataFrame) -> pd.Series:
        if not self.is_rotating:
            return shared(table, ["horizon"])
        standing = self._who.index[self._who["persona"].isin(["", self.panel])]
        is_shared = shared(table[table["forecaster"].isin(standing)], ["horizon"])
        rows = table.assign(is_shared=is_shared.reindex(table.index, fill_value=False))
        return (
            rows.groupby([*_GROUP, "vintage"])["is_shared"].transform("any") & rows["error"].notna()
        )

    @cached_property
    def _scored(self) -> pd.DataFrame:
        rows = self._table[self._table["scored"]]
        return rows.merge(self._densities[0], "left", ["forecaster", *_PLACE])

    @cached_property
    def _densities(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The scores of each scored forecast's density, and its claims."""
        keys = ["forecaster", *_PLACE]
        none = self._table[keys].iloc[:0]
        scores = [none.reindex(columns=[*keys, *DENSITY_SCORES])]
        claims = [none.reindex(columns=[*keys, "step", "stated", "observed"])]
        if len(self.densities):
            scored = self._table.loc[self._table["scored"], [*keys, "outcome"]]
            rows = self._numbered(self._with_panels(self.densities)).merge(scored, on=keys)
            for question, own in rows.groupby("question"):
                rounded = own.round({"outcome": self.decimals.get(str(question), _DECIMALS)})
                found, claimed = score_densities(rounded, keys)
                scores.append(found)
                claims.append(claimed.astype({"observed": float}))
        return pd.concat(scores), pd.concat(claims)

    def _with_panels(self, densities: pd.DataFrame) -> pd.DataFrame:
        keys = ["forecaster", "variant", *_PLACE, *_SHAPE]
        each = densities.groupby([*keys, "persona"], dropna=False)[["value", "weight"]].mean()
        each = each.reset_index()
        personas = each[each["persona"] != ""].assign(value=lambda t: t["value"] * t["weight"])
        sums = personas.groupby(keys, dropna=False)[["value", "weight"]].sum().reset_index()
        return pd.concat(
            [each, sums.assign(value=sums["value"] / sums["weight"], persona=self.panel)]
        )

    def _score(self, rows: pd.DataFrame, *split: str) -> pd.DataFrame:
        by = [*split, *_GROUP]
        rivals = self._who.index[self._who["persona"] == ""].tolist()
        scores = score(rows, by, rivals, "overlap")
        means = complete_means(rows, [*by, "forecaster"], [*DENSITY_SCORES, "iqr"])
        scores = scores.merge(means.reset_index())
        first = scores.groupby(by)["forecaster"].transform("min")
        scores["baseline"] = first.map(self._who["forecaster"].iloc[rivals])
        scores = scores.reindex(
            columns=scores.columns.union(["relative_rmse", "dm", "p_value", "wins"])
        )
        return scores.assign(wins=scores["wins"].mask(scores["forecaster"] == first))

    def _in_order(self, table: pd.DataFrame, *split: str) -> pd.DataFrame:
        place = {name: at for at, name in enumerate(self.answers["question"].unique())}
        table = table.assign(place=table["question"].map(place))
        order = [*split, "place", "horizon", "forecaster"]
        return table.sort_values(order, ignore_index=True).drop(columns="place")

    def _numbered(self, table: pd.DataFrame) -> pd.DataFrame:
        table = table.merge(self._who.reset_index(names="number"), on=WHO).drop(columns=WHO)
        return table.rename(columns={"number": "forecaster"})

    def _named(self, table: pd.DataFrame) -> pd.DataFrame:
        who = self._who.take(table["forecaster"].to_numpy(int)).reset_index(drop=True)
        rest = table.drop(columns="forecaster").reset_index(drop=True)
        return pd.concat([who[WHO[:2]], rest, who["variant"]], axis=1)


def month_numbers(periods: pd.Series, end: str) -> np.ndarray:
    """The first ("start") or last ("end") month of each period, counted from January 1970."""
    codes, texts = pd.factorize(periods)
    months = [pd.Period(text).asfreq("M", "S" if end == "start" else "E").ordinal for text in texts]
    return np.array(months, dtype=int)[codes]


def _overlap(table: pd.DataFrame) -> np.ndarray:
    """How many successive vintages pass before a forecast's period is over."""
    made = month_numbers(table["vintage"], "start")
    steps = np.diff(np.unique(made))
    wait = month_numbers(table["period"], "end") - made + 1
    spacing = float(np.median(steps)) if len(steps) else 1.0
    return np.asarray(np.ceil(wait / spacing).clip(min=1))
