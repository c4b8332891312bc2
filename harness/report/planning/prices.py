"""What it costs to grow a run, from its folder alone."""

from collections import Counter, defaultdict
from functools import cached_property

import pandas as pd

from harness.experiment.costs import cost_table
from harness.report.planning.units import Unit
from harness.results.results import Results
from harness.store.folder import Plan
from harness.store.log_summary import LogSummary


class Prices:
    """New respondents and vintages have no prompts yet, so they are priced as those in the run."""

    def __init__(self, run: Results, logged: LogSummary) -> None:
        self._run, self._logged = run, logged
        # A turn that several arms share is bought once, and the user's own labelled texts stay few.
        distinct = {cell.key: cell for cell in run.manifest.every_cell if not cell.own_text}
        self._cells = list(distinct.values())

    def of_growing(self, unit: Unit, need: int) -> dict[str, object]:
        """`calls`, `cost`, `batch_cost` and `cost_basis`. An unknown price gives NaN."""
        calls = self._calls(unit, need)
        calls = calls[calls > 0]
        live, batch = (table.loc[calls.index] for table in self._tables)
        return {
            "calls": int(calls.sum()),
            "cost": (calls * live["cost_expected"] / live["calls"]).sum(skipna=False),
            "batch_cost": (calls * batch["cost_expected"] / batch["calls"]).sum(skipna=False),
            "cost_basis": ", ".join(live["basis"].unique()),
        }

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
            base = unit.have if unit.name == "vintage" else unit.planned
            growth = 0.0 if is_fixed else (need - base) / unit.planned
            wanted[cell.model] += missing[cell.key] + asked * growth
        return pd.Series(wanted, dtype=float).round()

    @cached_property
    def _tables(self) -> list[pd.DataFrame]:
        """The cost of all the run's calls, live and in a batch."""
        manifest = self._run.manifest
        texts = {digest for cell in manifest.cells for digest in cell.texts}
        prompts = {digest: self._run.prompt(digest) for digest in texts} | manifest.coder_texts
        plan = Plan(manifest, prompts, {})
        trials = [trial for cell in self._cells for trial in cell.trials()]
        return [
            cost_table(plan, trials, batch, self._logged).set_index("model")
            for batch in (False, True)
        ]
