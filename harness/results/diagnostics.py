"""Is the gap real? A run's tests and diagnostics, as tidy tables."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import product
from typing import NamedTuple
from weakref import WeakKeyDictionary

import pandas as pd

from analysis.inference import cohorts, gap_tests, leakage, narrowing, recall, wording
from analysis.inference.contrasts import COLUMNS, Pair, contrast
from analysis.inference.gap import CELL, POOLED, model_gaps, with_pooled
from analysis.inference.periods import month_numbers
from analysis.inference.power import repetitions_needed
from analysis.methods import get_method
from analysis.methods.base import CannotForecastError
from harness.results.benchmark import learned_headline
from harness.results.results import Results
from harness.results.words import Words
from harness.study.contrasts import is_of_personas
from harness.study.design import Variant
from harness.study.priors import is_reordered

GAP = "gap"
"""The name of the study's own pair among the contrasts."""
MEAN = "mean"
"""The name of the change in a lone persona's answer, in a study without a pair."""
BENCHMARK = "arma"
ONE_EPISODE = 24
"""Months. A trend over a longer span compares eras, and says nothing about learning."""

# They take a fit at each vintage, and serve the terminal, the page and the check on odd answers.
_SURPRISES = WeakKeyDictionary[Results, pd.DataFrame]()


class Planned(NamedTuple):
    """A contrast between two personas, between two variants for one persona, or between both."""

    name: str
    personas: Sequence[str]
    variants: Pair | None

    @property
    def is_whole(self) -> bool:
        return len(self.personas) == 2 or bool(self.personas and self.variants)


def planned_contrasts(run: Results, variants: Mapping[str, Variant]) -> list[Planned]:
    """Δ in each variant, the declared contrasts of personas, and each variant's Δ less the first's.

    A contrast against the gap's low persona, such as a placebo, also gets "gap − NAME".
    Without a gap, the variants' means of the one persona or of the sample are compared.
    """
    study, (high, low), subject = run.study, run.study.pair, _subject(run)
    planned = [Planned(GAP, study.gap or (), None)]
    for name, named in study.contrasts.items():
        if not is_of_personas(study, named):
            continue
        pair = _personas_of(run, name)
        planned.append(Planned(name, pair, named.variants))
        if not named.variants and tuple(pair[1:]) == (low,) and pair[0] != high:
            planned.append(Planned(f"{GAP} − {name}", (high, pair[0]), None))
    names = list(variants)
    against_first = [(name, names[0]) for name in names[1:]]
    # The effects compare a sample's arms, and allow for its priors. Reordered turns are not alike.
    if (study.control and run.respondents.sampled) or is_reordered(study):
        against_first = []
    for levels in [*_blind_pairs(variants), *against_first]:
        known = (each for each in planned if tuple(each.personas) == tuple(subject))
        if not any(set(each.variants or ()) == set(levels) for each in known):
            planned.append(Planned(GAP if study.gap else MEAN, subject, levels))
    return [each for each in planned if each.is_whole]


def _blind_pairs(variants: Mapping[str, Variant]) -> list[Pair]:
    return [
        (blind, dated)
        for blind, hidden in variants.items()
        for dated, shown in variants.items()
        if hidden.hide_dates
        and shown == hidden.model_copy(update={"hide_dates": False, "arm": shown.arm})
    ]


def _subject(run: Results) -> Sequence[str]:
    """Whose answers variants are compared by: the gap's two personas, or the only one."""
    subjects = run.respondents.subjects
    return run.study.gap or (subjects if len(subjects) == 1 else ())


def _personas_of(run: Results, name: str) -> Sequence[str]:
    """Whom a named contrast compares: its own personas, the study's only one, or the gap's."""
    subjects = run.respondents.subjects
    only = subjects if len(subjects) == 1 else None
    return run.study.contrasts[name].personas or only or _subject(run)


class Diagnostics:
    """Each table is computed when first asked for, and is empty where the design lacks it."""

    def __init__(self, run: Results, *, keep_odd: bool = True) -> None:
        # With several questions, `run.name` tells the user to choose one.
        self.run = run = run.question(run.name)
        self._pair = run.study.pair
        answers = run.by_persona.dropna(subset="headline")
        self.answers = answers if keep_odd else answers[~answers["odd"]]

    def _forecast_parts(self) -> Iterator[pd.DataFrame]:
        """The periods that each of `answers` forecast, with the model that was served."""
        trial = ["model", "respondent", "vintage", "variant", "rep"]
        for part in self.run.forecasts_in_parts():
            ahead = part[~part["observed"]].rename(columns={"persona": "respondent"})
            whose = self.answers[[*trial, "persona", "served", "weight"]]
            yield ahead[[*trial, "month", "value"]].merge(whose, on=trial)

    @cached_property
    def mean_forecasts(self) -> pd.DataFrame:
        """Each period's forecast, averaged over a persona's answers from one served model."""
        keys = [*CELL, "served", "month"]
        parts = (
            part.assign(value=part["value"] * part["weight"], merged_rows=1)
            .groupby(keys)[["value", "weight", "merged_rows"]]
            .sum()
            for part in self._forecast_parts()
        )
        totals = pd.concat(parts).groupby(keys).sum()
        means = {"value": totals["value"] / totals["weight"], "merged_rows": totals["merged_rows"]}
        return pd.DataFrame(means).reset_index()

    @cached_property
    def variants(self) -> list[str]:
        """The forecast variants that have answers, in the study's order."""
        answered = set(self.run.headlines["variant"].unique())
        return [name for name in self.run.study.variants if name in answered]

    @cached_property
    def tests(self) -> pd.DataFrame:
        """Welch's and the permutation test of Δ at each vintage, with Holm's correction."""
        return gap_tests.gap_tests(self.answers, *self._pair)

    @cached_property
    def trends_by_year(self) -> bool:
        """Whether each year has a trend of its own. Only a short fixed-horizon run has one."""
        times = month_numbers(self.run.headlines["vintage"])
        return bool(self.run.asked.is_calendar_year or times.max() - times.min() > ONE_EPISODE)

    @cached_property
    def looks_equally_far(self) -> bool:
        """False where vintages draw nearer to the periods asked, as in a quarterly run on years.

        A question that follows the data is exempt, since its months can be matched by horizon.
        """
        if self.run.asked.follows_data or not self.run.asked.series:
            return True
        vintages = pd.Series(list(self.run.manifest.vintages))
        firsts = vintages.map(lambda vintage: self.run.periods(vintage).asked[0])
        return (month_numbers(firsts) - month_numbers(vintages)).nunique() == 1

    @cached_property
    def narrowing(self) -> pd.DataFrame:
        """The trend of the gap across vintages, judged on the horizons that they share."""
        by_year = self.trends_by_year
        trends = narrowing.narrowing(
            self.answers, self._forecast_parts(), *self._pair, by_year=by_year
        )
        return trends if self.looks_equally_far else trends.iloc[:0]

    @cached_property
    def shared_gaps(self) -> pd.DataFrame:
        """`model, vintage, variant, estimate`: the gaps whose trend `narrowing` judges."""
        pair, by_year = self._pair, self.trends_by_year
        answers = narrowing.shared_horizons(
            self.answers, self._forecast_parts(), *pair, by_year=by_year
        )
        return with_pooled(model_gaps(answers, *pair, "shared"), ["vintage"])

    def repetitions(self, gaps: Sequence[float] | None = None, power: float = 0.8) -> pd.DataFrame:
        """The `reps` that detect each gap, and the `more_calls` and `cost` (USD) to get there.

        The cost is at what this run paid for an answer, and is missing where that is unknown.
        The default gaps are 0.1, 0.25 and 0.5. In other units than percent, they are multiplied
        by the power of ten that is nearest to the spread of the answers.
        """
        if gaps is None:
            spread = 1.0 if Words(self.run).is_percent else self.answers["headline"].std()
            scale = 10.0 ** round(math.log10(spread)) if spread > 0 else 1.0
            gaps = [scale * gap for gap in (0.1, 0.25, 0.5)]
        plan = repetitions_needed(self.answers, *self._pair, gaps, power)
        cells = self.run.cells
        answered = cells.groupby("model")["answered"].sum()
        price = self.run.usage.set_index("model")["cost"].astype(float) / answered[answered > 0]
        calls, costs = [], []
        for model, reps in zip(plan["model"], plan["reps"], strict=True):
            own = cells if model == POOLED else cells[cells["model"] == model]
            more = (reps - own["answered"]).clip(lower=0)
            calls.append(int(more.sum()))
            costs.append((more * own["model"].map(price))[more > 0].sum(skipna=False))
        return plan.assign(more_calls=calls, cost=costs)

    @cached_property
    def blind_pairs(self) -> list[Pair]:
        """Each variant with hidden dates, and the dated one that is otherwise the same."""
        return _blind_pairs({name: self.run.study.variants[name] for name in self.variants})

    @cached_property
    def planned(self) -> list[Planned]:
        """The `planned_contrasts` that `answers` can give, whose variants name any levels."""
        study = self.run.study
        if study.factor:
            return [each for each in planned_contrasts(self.run, {}) if not each.variants]
        return planned_contrasts(self.run, {name: study.variants[name] for name in self.variants})

    @cached_property
    def contrasts(self) -> pd.DataFrame:
        """Those that are `planned`, for each model and vintage and pooled."""
        order = {name: position for position, name in enumerate(self.variants)}
        tables = [
            contrast(self.answers, pair, levels)
            .sort_values("variant", key=lambda names: names.map(order), kind="stable")
            .assign(
                contrast=name, high=pair[0], low="".join(pair[1:]), between_variants=bool(levels)
            )
            for name, pair, levels in self.planned
        ]
        columns = ["contrast", "high", "low", *COLUMNS, "between_variants"]
        filled = [table[columns] for table in tables if len(table)]
        return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame(columns=columns)

    @property
    def subject(self) -> Sequence[str]:
        return _subject(self.run)

    def personas_of(self, name: str) -> Sequence[str]:
        return _personas_of(self.run, name)

    @cached_property
    def surprises(self) -> pd.DataFrame:
        """Outcomes less each vintage's `arma` forecast. A vintage too short to fit is left out."""
        if self.run not in _SURPRISES:
            _SURPRISES[self.run] = self._surprises()
        return _SURPRISES[self.run]

    def _surprises(self) -> pd.DataFrame:
        benchmarks = {}
        vintages = self.run.cells["vintage"].unique() if len(self.run.outcomes) else []
        for vintage in vintages:
            history, last = self.run.history(vintage), self.run.periods(vintage).asked[-1]
            steps = pd.Period(last, history.origin.freqstr).ordinal - history.origin.ordinal
            if steps > 0:
                with suppress(CannotForecastError):
                    benchmarks[vintage] = get_method(BENCHMARK)(history, steps)
        table = leakage.surprises(benchmarks, self.run.outcomes)
        asked = [(v, period) for v in benchmarks for period in self.run.periods(v).asked]
        return table[table.set_index(["vintage", "month"]).index.isin(asked)].reset_index(drop=True)

    @cached_property
    def leakage(self) -> pd.DataFrame:
        """The slopes of the forecasts on the surprises."""
        return leakage.following(self.mean_forecasts, self.surprises, self.run.study.gap)

    @cached_property
    def recalls(self) -> pd.DataFrame:
        """The recalled outcomes, with a sample as one persona."""
        respondents = self.run.respondents
        return respondents.as_personas(respondents.weighted(self.run.recalls))

    @cached_property
    def recall(self) -> pd.DataFrame:
        """How close the outcomes that were asked for outright came."""
        return recall.recall_scores(self.recalls, self.surprises)

    @cached_property
    def recall_slopes(self) -> pd.DataFrame:
        """As `leakage`, for the recalled outcomes."""
        return leakage.following(self.recalls, self.surprises, self.run.study.gap)

    @cached_property
    def dates(self) -> pd.DataFrame:
        """How often the date of an undated table was guessed."""
        return recall.date_scores(self.run.date_guesses)

    @cached_property
    def wordings(self) -> dict[str, list[str]]:
        """Sets of variants that differ only in their wording, each under the name of its first."""
        groups: dict[str, dict[int, str]] = defaultdict(dict)
        for name in self.variants:
            variant = self.run.study.variants[name]
            groups[variant.model_dump_json(exclude={"wording"})].setdefault(variant.wording, name)
        sets = [list(group.values()) for group in groups.values()]
        return {names[0]: names for names in sets if len(names) > 1}

    @cached_property
    def wording_gaps(self) -> pd.DataFrame:
        """Δ with the wording as the unit of inference."""
        return self._by_wording(wording.wording_gaps)

    @cached_property
    def wording_variance(self) -> pd.DataFrame:
        """The variance of Δ, split into repetition, wording and model."""
        return self._by_wording(wording.variance_split)

    @cached_property
    def cohort_curves(self) -> pd.DataFrame:
        """Each cohort's mean forecast beside its Malmendier-Nagel forecast."""
        run, rows = self.run, []
        names = run.personas.keys() & (run.study.cohorts.names if run.study.cohorts else ())
        for name, vintage in product(names, self.answers["vintage"].unique()):
            past = run.history(vintage).inflation if run.asked.series else pd.Series()
            learned = learned_headline(run.manifest, run.name, past, vintage, name)
            rows.append((name, vintage, run.personas[name].career_start, learned))
        table = pd.DataFrame(rows, columns=["persona", "vintage", "career_start", "mn"])
        return cohorts.cohort_curves(self.answers, table.astype({"mn": float}))

    @cached_property
    def cohort_slopes(self) -> pd.DataFrame:
        """The slope of the forecast on the career's start, and on the benchmark (φ)."""
        return cohorts.cohort_slopes(self.cohort_curves)

    def _by_wording(
        self, measure: Callable[[pd.DataFrame, str, str], pd.DataFrame]
    ) -> pd.DataFrame:
        answers = self.answers
        tables = [
            measure(answers[answers["variant"].isin(names)], *self._pair).assign(variant=first)
            for first, names in (self.wordings or {"": []}).items()
        ]
        return pd.concat(tables, ignore_index=True)
