"""One question's accuracy and revisions, with memory and without."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.inference import memory
from analysis.inference.differences import POOLED, Estimates, differences, means
from analysis.inference.numbering import group_numbers
from analysis.inference.served import one_served
from analysis.population.lines import Lines
from harness.data.names import vintage_month
from harness.results.estimates import EstimatedResults, level_table, stacked
from harness.results.verdicts import judged
from harness.study.design import Study, Variant

ERROR, REVISION, RESPONSE, GAP = "error", "revision", "response", "gap"
_WITHIN = ["model", "vintage"]


def estimate_name(measure: str) -> str:
    return f"memory {measure}"


def memory_pairs(study: Study) -> list[tuple[str, str]]:
    """Each variant with memory, and the one without that is otherwise the same."""

    def rest(variant: Variant) -> Variant:
        return variant.model_copy(update={"hide": sorted(set(variant.hide) - {"memory"})})

    return [
        (name, other)
        for name, variant in study.arms.items()
        for other, twin in study.arms.items()
        if variant.remembers and not twin.remembers and rest(variant) == rest(twin)
    ]


def responses(answers: pd.DataFrame) -> Estimates:
    """For each model and variant, the slope of `change` on `last_error` over all its vintages."""
    pairs = answers.assign(value=answers["change"], prior=answers["last_error"], vintage=POOLED)
    pairs = one_served(pairs.dropna(subset=["value", "prior"]), ["model"], ["variant"])
    return Lines(pairs, _WITHIN).slopes()


class QuestionWithMemory:
    """For a question whose answers are numbers, in the last turn that asks it."""

    def __init__(self, run: EstimatedResults, name: str, *, keep_odd: bool = True) -> None:
        self._run, self.name, self._pool = run, name, run.manifest.pool
        self.pairs = memory_pairs(run.study)
        rows = run.answer_table[run.answer_table["question"] == name].dropna(subset="value")
        rows = rows[rows["turn"] == run.turns_of[name][-1]]
        self._rows = rows if keep_odd else rows[~rows["odd"]]

    @cached_property
    def _forecasts(self) -> pd.DataFrame:
        respondents = self._run.respondents
        rows = respondents.as_survey(respondents.without_outsiders(self._rows))
        tasks = {name: variant.task for name, variant in self._run.study.arms.items()}
        rows = rows[(rows["weight"] > 0) & (rows["variant"].map(tasks) == "forecast")]
        rows = rows.assign(chain=group_numbers(rows, ["model", "persona", "condition", "rep"]))
        # By the design, so that an answer that is missing leaves a gap.
        asked = {(cell.persona, cell.vintage) for cell in self._run.manifest.cells}
        in_order = sorted(asked, key=lambda place: vintage_month(place[1]))
        places = pd.DataFrame(in_order, columns=["persona", "vintage"])
        steps = places.groupby("persona").cumcount().set_axis(pd.MultiIndex.from_frame(places))
        return rows.join(steps.rename("step"), on=["persona", "vintage"])

    @cached_property
    def same_period(self) -> bool:
        """Whether a revision compares two forecasts of one period, and not of one horizon."""
        return memory.asks_twice(self._forecasts)

    @cached_property
    def answers(self) -> pd.DataFrame:
        """A row for each answer after a respondent's first, at which there is nothing to recall."""
        forecasts, view = self._forecasts, self._run.question(self.name)
        later = forecasts[forecasts["step"] > 0].drop_duplicates("answer")
        revised = memory.revisions(forecasts).rename(columns={"size": REVISION})
        later = later.join(revised, on=memory.ANSWER).assign(error=np.nan, last_error=np.nan)
        if later.empty or not view.asked.series or view.asked.choices:
            return later
        reach = view.study.memory if isinstance(view.study.memory, int) else None
        errors = memory.absolute_errors(forecasts, view.outcomes.rename(index=str))
        shown = memory.last_errors(forecasts, self._published, reach)
        places = pd.MultiIndex.from_frame(later[memory.ANSWER])
        return later.assign(
            error=errors.reindex(places).to_numpy(), last_error=shown.reindex(places).to_numpy()
        )

    @property
    def _published(self) -> pd.DataFrame:
        view, periods = self._run.question(self.name), self._forecasts["period"].unique()
        parts = []
        for vintage in self._run.manifest.vintages:
            known = view.history(vintage).inflation.rename(index=str)
            known = known[known.index.isin(periods)].dropna()
            parts.append(known.rename_axis("period").reset_index(name="outcome"))
            parts[-1]["vintage"] = vintage
        return pd.concat(parts)

    @cached_property
    def levels(self) -> pd.DataFrame:
        """Each measure in each variant, in the columns of `estimates`."""
        tables = []
        for measure in ERROR, REVISION:
            if len(rows := self._measured(measure)):
                found = means(rows, [*_WITHIN, "variant"])
                table = level_table(found, self._pool)
                tables.append(table.assign(estimate=measure, ci_low=table["ci_low"].clip(0)))
        if self._responses is not None:
            table = level_table(self._responses, self._pool).dropna(subset="value")
            tables.append(table.assign(estimate=RESPONSE))
        if pair := self._run.study.gap:
            found = differences(self._by_persona, {"persona": pair}, [*_WITHIN, "variant"])
            tables.append(level_table(found, self._pool).assign(estimate=GAP, persona=POOLED))
        return stacked(tables).assign(question=self.name)

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """Each measure with memory, less the same without."""
        tables = []
        for high, low in self.pairs:
            labels = {"high": high, "low": low, "variant": POOLED, "persona": POOLED}
            for measure, found in self._differences([high, low]).items():
                if len(found.values):
                    name = estimate_name(measure)
                    tables.append(judged(found, self._pool, estimate=name, **labels))
        return stacked(tables).dropna(subset="value").assign(question=self.name)

    def _differences(self, variants: Sequence[str]) -> dict[str, Estimates]:
        own = self.answers[self.answers["variant"].isin(variants)]
        if own["variant"].nunique() < 2:
            # The first vintage's answers are shared, and would show no effect on the gap.
            return {}
        found = {
            measure: differences(self._measured(measure), {"variant": variants}, _WITHIN)
            for measure in (ERROR, REVISION)
        }
        if own[["change", "last_error"]].notna().all(axis=1).any():
            found[RESPONSE] = responses(own).less("variant", variants[1])
        if pair := self._run.study.gap:
            between = {"persona": pair, "variant": variants}
            found[GAP] = differences(self._by_persona, between, _WITHIN)
        return found

    @cached_property
    def _responses(self) -> Estimates | None:
        has_both = self.answers[["change", "last_error"]].notna().all(axis=1)
        return responses(self.answers) if has_both.any() else None

    @cached_property
    def _by_persona(self) -> pd.DataFrame:
        rows = self._rows.drop_duplicates("answer")
        return self._run.respondents.as_personas(rows.assign(value=rows["headline"]))

    def _measured(self, measure: str) -> pd.DataFrame:
        return self.answers.assign(value=self.answers[measure]).dropna(subset="value")
