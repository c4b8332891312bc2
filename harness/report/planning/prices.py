"""What it costs to grow a run, from its folder alone."""

from collections import Counter, defaultdict
from functools import cached_property

import pandas as pd

from harness.experiment.costs import cost_table
from harness.providers import get_provider
from harness.report.planning.units import Unit
from harness.results.results import Results
from harness.store.folder import Plan
from harness.store.log_summary import LogSummary
from harness.store.manifest import Trial


class Prices:
    """New respondents and vintages have no prompts yet, so they are priced as those in the run."""

    def __init__(self, run: Results, logged: LogSummary) -> None:
        self._run, self._logged = run, logged
        # A turn that several arms share is bought once, and the user's own labelled texts stay few.
        distinct = {cell.key: cell for cell in run.manifest.every_cell if not cell.own_text}
        self._cells = list(distinct.values())
        self._trials = [trial for cell in self._cells for trial in cell.trials()]
        self._tables: dict[str, list[pd.DataFrame]] = {}

    def of_growing(self, unit: Unit, need: int) -> dict[str, object]:
        """`calls`, `cost`, `batch_cost` and `cost_basis`. An unknown price gives NaN."""
        calls = self._calls(unit, need)
        calls = calls[calls > 0]
        if unit.name not in self._tables:
            self._tables[unit.name] = [self._priced(trials) for trials in self._two_sizes(unit)]
        small, large = (table.loc[calls.index] for table in self._tables[unit.name])
        found: dict[str, object] = {"calls": int(calls.sum())}
        for column in "cost", "batch_cost":
            found[column] = _cost_of(calls, small, large, column).sum(skipna=False)
        return found | {"cost_basis": ", ".join(large["basis"].unique())}

    def _calls(self, unit: Unit, need: int) -> pd.Series:
        """Those still to buy, by model."""
        wanted, outsiders = defaultdict[str, float](float), set(self._run.respondents.outsiders)
        missing = Counter(trial.cell.key for trial in self._logged.missing(self._cells))
        for cell in self._cells:
            asked = cell.reps - len(cell.dropped)
            if unit.planned is None:
                wanted[cell.model] += max(need - asked + missing[cell.key], 0)
                continue
            is_fixed = cell.persona in outsiders and unit.name != "vintage"
            growth = 0.0 if is_fixed else (need - unit.planned) / (unit.planned + unit.idle)
            wanted[cell.model] += missing[cell.key] + asked * growth
        return pd.Series(wanted, dtype=float).round()

    def _two_sizes(self, unit: Unit) -> tuple[list[Trial], list[Trial]]:
        """The calls of a study, and of one that has more of the unit.

        Shared text is written to the cache once, so a further call can cost far less than the
        mean of a small run. The difference between the two shows how much.
        """
        if unit.planned is None:
            further = [Trial(cell, cell.reps + rep) for cell, rep in self._trials]
            return self._trials, self._trials + further
        if unit.name == "vintage":
            return [], self._trials
        personas = list(dict.fromkeys(cell.persona for cell in self._cells))
        half = set(personas[: len(personas) // 2])
        return [trial for trial in self._trials if trial.cell.persona in half], self._trials

    def _priced(self, trials: list[Trial]) -> pd.DataFrame:
        """By model. One that has no batch API is asked live either way."""
        live, batch = (
            cost_table(self._plan, trials, is_batch, self._logged).set_index("model")
            for is_batch in (False, True)
        )
        models = self._plan.manifest.every_model
        only_live = [n for n in models if not get_provider(models[n].provider).batch_limits]
        batch.loc[only_live] = live.loc[only_live]
        return live.assign(cost=live["cost_expected"], batch_cost=batch["cost_expected"])

    @cached_property
    def _plan(self) -> Plan:
        manifest = self._run.manifest
        texts = {digest for cell in manifest.cells for digest in cell.texts}
        prompts = {digest: self._run.prompt(digest) for digest in texts} | manifest.coder_texts
        return Plan(manifest, prompts, {})


def _cost_of(calls: pd.Series, small: pd.DataFrame, large: pd.DataFrame, column: str) -> pd.Series:
    """By model. The first calls cost what the smaller study's do, and the rest what it grew by."""
    first = calls.clip(upper=small["calls"])
    mean = small[column] / small["calls"].clip(lower=1)
    further = (large[column] - small[column]) / (large["calls"] - small["calls"])
    # A model may have no calls among those that were added.
    return first * mean + (calls - first) * further.where(large["calls"] > small["calls"], mean)
