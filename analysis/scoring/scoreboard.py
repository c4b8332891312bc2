"""Language models, surveys and statistical methods, scored side by side."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.inference.periods import month_numbers
from analysis.inference.welch import ALPHA, CANNOT_TELL, holm
from analysis.scoring import regressions
from analysis.scoring.accuracy import accuracy_tests, relative_loss
from analysis.scoring.calibration import TOO_SURE, TOO_UNSURE, calibration_tests
from analysis.scoring.densities import DENSITY_SCORES, score_densities
from analysis.scoring.evaluation import score
from analysis.scoring.panel import quartiles
from analysis.scoring.table import complete_means, shared, with_outcomes
from analysis.scoring.timing import is_after, overlaps

WHO = ["forecaster", "persona", "variant"]
PANEL = "median"
"""The `persona` of a model's whole panel."""
SCORE_COLUMNS = [
    *("forecaster", "persona", "question", "horizon", "n", "rmse", "bias", "mae"),
    *("relative_rmse", "dm", "p_value", *DENSITY_SCORES, "wins", "iqr", "baseline", "variant"),
]
_TAILS = ["extremity", "variance"]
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
        """The scores `before` and `after` each model's cutoff, with the benchmarks' beside them."""
        rows, tables = self._scored, []
        for cutoff in sorted(set(self.cutoffs.values())):
            models = [label for label, month in self.cutoffs.items() if month == cutoff]
            own = self._who["forecaster"].isin(models) | (self._who["persona"] == "")
            split = rows.assign(sample=np.where(is_after(rows, cutoff), "after", "before"))
            scores = self._score(split[own.to_numpy()[rows["forecaster"]]], "sample")
            tables.append(self._named(self._in_order(scores, "sample")).assign(cutoff=cutoff))
        columns = ["cutoff", "sample", *SCORE_COLUMNS]
        return (
            pd.concat(tables, ignore_index=True)[columns]
            if tables
            else pd.DataFrame(columns=columns)
        )

    @cached_property
    def accuracy(self) -> pd.DataFrame:
        """One test for each question, over its horizons, of each model against each `benchmark`.

        A model is its panel, and also each persona of a panel that has several and keeps them.
        The `loss` is "crps" or "rps" where both state a density, and else the absolute "error".
        A pair uses all the forecasts that both have, so a third that is short costs it nothing.
        Holm's correction covers a model's questions and variants, against one benchmark.
        """
        own = self._judged
        # A benchmark has seen a past period's figure, which would count against any forecaster.
        is_ahead = own["horizon"] >= 0
        own = own[is_ahead | ~is_ahead.groupby(own["question"]).transform("any")]
        if self.is_rotating or self.answers["persona"].nunique() == 1:
            own = own[own["forecaster"].isin(self._numbers(self.panel))]
        losses = ["rps", "crps", "error"]
        rivals = self._known[self._known["forecaster"].isin(self._numbers(""))]
        pairs = own.merge(rivals[["forecaster", *_PLACE, *losses]], on=_PLACE, suffixes=("", "_b"))
        keys = ["forecaster", "forecaster_b", "question"]
        pairs = pairs.assign(loss="", own=np.nan, rival=np.nan)
        for loss in reversed(losses):
            is_stated = pairs[loss].notna() & pairs[f"{loss}_b"].notna()
            is_used = is_stated.groupby([pairs[key] for key in keys]).transform("any")
            pairs.loc[is_used, "loss"] = loss
            pairs.loc[is_used, ["own", "rival"]] = (
                pairs.loc[is_used, [loss, f"{loss}_b"]].abs().to_numpy(float).round(_DECIMALS)
            )
        keys += ["loss", "cutoff"]
        vintages = pairs.dropna(subset=["own", "rival"]).groupby([*keys, "vintage"])
        sums = vintages.agg({"own": "sum", "rival": "sum", "overlap": "max"}).reset_index()
        tests = accuracy_tests(sums.assign(ratio=relative_loss(sums["own"], sums["rival"])), keys)
        tests = self._sorted(tests, ["forecaster", "forecaster_b", "place"])
        tests["benchmark"] = tests.pop("forecaster_b").map(self._who["forecaster"])
        return self._corrected(tests, "benchmark")

    @cached_property
    def calibration_tests(self) -> pd.DataFrame:
        """For each panel and question, whether the densities were "too sure" or "too unsure"."""
        rows = self._judged.dropna(subset="extremity")
        rows = rows[rows["forecaster"].isin(self._numbers(self.panel))]
        tests = calibration_tests(rows, ["forecaster", "question", "cutoff"])
        tests = self._corrected(self._sorted(tests, ["forecaster", "place"]))
        sides = np.where(tests["extremity"] > 0.5, TOO_SURE, TOO_UNSURE)
        return tests.assign(verdict=np.where(tests["p_adjusted"] < ALPHA, sides, CANNOT_TELL))

    @cached_property
    def regressions(self) -> pd.DataFrame:
        """The Mincer-Zarnowitz and Coibion-Gorodnichenko regressions, with HAC errors."""
        rows, by = self._table[self._table["scored"]], [*_GROUP, "forecaster"]
        both = {
            "mincer-zarnowitz": regressions.mincer_zarnowitz(rows, by).assign(instrumented=False),
            "coibion-gorodnichenko": self._on_revisions(by),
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

    def _numbers(self, persona: str) -> pd.Index:
        return self._who.index[self._who["persona"] == persona]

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
        return table.assign(scored=self._shared(table), overlap=overlaps(table))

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
    def _known(self) -> pd.DataFrame:
        """The forecasts that have an outcome, with the scores of their densities."""
        rows = self._table.dropna(subset="error")
        return rows.merge(self._densities[0], "left", ["forecaster", *_PLACE])

    @cached_property
    def _scored(self) -> pd.DataFrame:
        return self._known[self._known["scored"]]

    @cached_property
    def _judged(self) -> pd.DataFrame:
        """The models' rows of `_known`: those after a model's `cutoff`, if it has any there."""
        rows = self._known[~self._known["forecaster"].isin(self._numbers(""))].assign(cutoff="")
        for label, cutoff in self.cutoffs.items():
            is_own = rows["forecaster"].map(self._who["forecaster"]) == label
            if (kept := is_own & is_after(rows, cutoff)).any():
                rows = rows.assign(cutoff=rows["cutoff"].mask(kept, cutoff))[kept | ~is_own]
        return rows

    def _corrected(self, tests: pd.DataFrame, *apart: str) -> pd.DataFrame:
        """Named, with Holm's correction in each model: for its panels, and for its personas."""
        tests = self._named(tests)
        families = tests.assign(is_panel=tests["persona"] == self.panel)
        return tests.assign(
            p_adjusted=holm(families, ["forecaster", "is_panel", *apart], "p_value")
        )

    def _on_revisions(self, by: list[str]) -> pd.DataFrame:
        """A model's revision is instrumented by its other repetitions'. Without any, its sampling
        noise cannot be told from overreaction, and it gets least squares and no test."""
        rows = self._with_revisions(self._table, ["forecaster"]).query("scored")
        plain = regressions.coibion_gorodnichenko(rows.assign(instrument=rows["revision"]), by)
        is_model = ~plain["forecaster"].isin(self._numbers(""))
        plain.loc[is_model, ["intercept_se", "slope_se", "p_value"]] = np.nan
        plain["instrumented"] = False
        if self.answers["rep"].nunique() == 1:
            return plain
        panels = quartiles(self.answers, ["forecaster", "variant", "rep", *_PLACE])
        each = self._numbered(pd.concat([self.answers, panels.assign(persona=self.panel)]))
        place = ["forecaster", *_PLACE]
        each = self._with_revisions(each[[*place, "rep", "value"]], ["forecaster", "rep"])
        each = each.dropna(subset="revision").merge(rows[[*place, "horizon", "outcome", "overlap"]])
        revisions = each.groupby(place)["revision"]
        others = (revisions.transform("size") - 1).replace(0, np.nan)
        each["instrument"] = (revisions.transform("sum") - each["revision"]) / others
        each["error"] = each["value"] - each["outcome"]
        found = regressions.coibion_gorodnichenko(each, by).assign(instrumented=True)
        return pd.concat([found, plain]).drop_duplicates(by)

    def _with_revisions(self, table: pd.DataFrame, who: list[str]) -> pd.DataFrame:
        """Add the change in each forecast since its question's previous vintage."""
        steps = self._table[["question", "vintage"]].drop_duplicates()
        steps["step"] = month_numbers(steps["vintage"], "start")
        steps["step"] = steps.groupby("question")["step"].rank(method="dense")
        table, keys = table.merge(steps), [*who, "question", "period", "step"]
        earlier = table[keys].assign(step=table["step"] + 1, before=table["value"])
        rows = table.merge(earlier.drop_duplicates(keys), "left", keys)
        return rows.assign(revision=(rows["value"] - rows["before"]).round(_DECIMALS))

    @cached_property
    def _densities(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The scores of each density that has an outcome, and the claims of those `scored`."""
        keys = ["forecaster", *_PLACE]
        none = self._table[keys].iloc[:0]
        scores = [none.reindex(columns=[*keys, *DENSITY_SCORES, *_TAILS])]
        claims = [none.reindex(columns=[*keys, "step", "stated", "observed"])]
        if len(self.densities):
            known = self._table.dropna(subset="error")
            scored = known.loc[known["scored"], keys]
            rows = self._numbered(self._with_panels(self.densities))
            rows = rows.merge(known[[*keys, "outcome"]], on=keys)
            for question, own in rows.groupby("question"):
                rounded = own.round({"outcome": self.decimals.get(str(question), _DECIMALS)})
                found, claimed = score_densities(rounded, keys)
                scores.append(found)
                claims.append(claimed.merge(scored).astype({"observed": float}))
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
        rivals = self._numbers("").tolist()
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
        return self._sorted(table, [*split, "place", "horizon", "forecaster"])

    def _sorted(self, table: pd.DataFrame, order: list[str]) -> pd.DataFrame:
        """In `order`, "place" stands for the study's order of the questions."""
        place = {name: at for at, name in enumerate(self.answers["question"].unique())}
        table = table.assign(place=table["question"].map(place))
        return table.sort_values(order, ignore_index=True).drop(columns="place")

    def _numbered(self, table: pd.DataFrame) -> pd.DataFrame:
        table = table.merge(self._who.reset_index(names="number"), on=WHO).drop(columns=WHO)
        return table.rename(columns={"number": "forecaster"})

    def _named(self, table: pd.DataFrame) -> pd.DataFrame:
        who = self._who.take(table["forecaster"].to_numpy(int)).reset_index(drop=True)
        rest = table.drop(columns="forecaster").reset_index(drop=True)
        return pd.concat([who[WHO[:2]], rest, who["variant"]], axis=1)
