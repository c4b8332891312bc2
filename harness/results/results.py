"""A run folder, opened: its answers and results as tidy tables."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import pandas as pd

from analysis.inference import gap
from analysis.methods.base import History
from analysis.scoring.errors import outcome_errors
from harness._util.errors import INTERRUPTED, unknown
from harness._util.periods import month_text
from harness.results import caveats, frames
from harness.store.folder import RunFolder
from harness.store.log_summary import LogSummary
from harness.store.manifest import Cell, Manifest


class Results:
    """The tables that are derived from a run folder. Each is computed when first asked for."""

    def __init__(
        self,
        folder: RunFolder,
        manifest: Manifest,
        logged: LogSummary,
        asked: Sequence[Cell],
        stopped: Mapping[str, str],
    ) -> None:
        # Files are read on demand, when a notebook may have changed its working folder.
        self.path, self.manifest = folder.path.absolute(), manifest
        self.study, self.personas = manifest.study, manifest.study.persona
        self.complete = not logged.missing(asked)
        """Whether every trial that was asked for has a valid answer."""
        self.interrupted = INTERRUPTED in stopped.values()
        self.problems = list(caveats.problems(manifest, logged, asked, stopped))
        """Why answers are missing, and how to get them."""
        self.spent = logged.spent
        """Dollars spent in this folder. Calls lost or still out count at their worst case."""
        self.unconfirmed = logged.unconfirmed
        """The part of `spent` that is such a worst case."""
        self.unpriced_calls = logged.unpriced_calls
        self._folder, self._logged = RunFolder(self.path), logged
        self._histories: dict[str, History] = {}

    def __repr__(self) -> str:
        return f"<Run {self.path}: {self.cells['answered'].sum()} answers>"

    def prompt(self, digest: str) -> str:
        """The text behind a hash in `answers["prompt"]`."""
        return self._folder.prompt(digest)

    def history(self, vintage: str) -> History:
        """The target's inflation and the state variable, as that vintage showed them."""
        vintage = month_text(vintage, "vintage")
        if vintage not in self.manifest.vintages:
            raise unknown("vintage", vintage, self.manifest.vintages)
        if vintage not in self._histories:
            table = self._folder.series(vintage)
            self._histories[vintage] = History(table["inflation"].dropna(), table.get("state"))
        return self._histories[vintage]

    @cached_property
    def outcomes(self) -> pd.Series:
        """Inflation as it turned out, by month. It may be empty or end early."""
        if self.manifest.outcomes is None:
            return pd.Series(index=pd.PeriodIndex([], freq="M"), dtype=float)
        return self._folder.series("outcomes")["inflation"]

    @cached_property
    def answers(self) -> pd.DataFrame:
        """A row for each valid forecast, with its headline and reasoning."""
        return frames.answers_frame(self.manifest, self._logged, self._inflation)

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """A row for each month of each forecast. `observed` months come from the vintage."""
        return frames.monthly_frame(self.manifest, self._logged, "forecast")

    @cached_property
    def recalls(self) -> pd.DataFrame:
        """Outcomes as the model remembers them."""
        return frames.monthly_frame(self.manifest, self._logged, "recall").drop(columns="observed")

    @cached_property
    def date_guesses(self) -> pd.DataFrame:
        return frames.guesses_frame(self.manifest, self._logged)

    @cached_property
    def cells(self) -> pd.DataFrame:
        """Trials answered, failed and pending in each cell, and failed attempts by kind."""
        return frames.cells_frame(self.manifest, self._logged)

    @cached_property
    def usage(self) -> pd.DataFrame:
        """Served models, calls, tokens and dollars behind each model's results."""
        return frames.usage_frame(self.manifest, self._logged)

    @cached_property
    def means(self) -> pd.DataFrame:
        return self._with_pool(gap.persona_means, self.answers)

    @cached_property
    def paths(self) -> pd.DataFrame:
        return self._with_pool(gap.monthly_paths, self.forecasts)

    @cached_property
    def gaps(self) -> pd.DataFrame:
        """Δ with its intervals, for each model and pooled under "all"."""
        return self._with_pool(lambda rows: gap.persona_gaps(rows, *self.study.pair), self.answers)

    @cached_property
    def ordering(self) -> pd.DataFrame:
        """Whether the persona named `neutral` lies between the two that Δ compares."""
        high, low = self.study.pair
        between = "" if "neutral" in (high, low) else "neutral"
        return gap.neutral_ordering(self.means, high, between, low)

    @cached_property
    def errors(self) -> pd.DataFrame:
        """Each persona's mean forecast less the outcome."""
        return outcome_errors(self.paths, self.outcomes, self.study.horizon)

    @cached_property
    def benchmark(self) -> pd.DataFrame:
        """The Malmendier-Nagel gap for each way of counting experience, and φ."""
        from harness.results.benchmark import benchmark_frame

        return benchmark_frame(self.manifest, self._inflation, self.gaps)

    @cached_property
    def caveats(self) -> list[str]:
        """Sentences that belong beside the numbers."""
        return list(caveats.caveats(self.manifest, self._logged, self.answers))

    @cached_property
    def pooled(self) -> "Results":
        """The results of the models in `all`, without those that only an earlier command named."""
        pool = self.manifest.pool
        if len(pool) == len(self.study.models):
            return self
        cells = [cell for cell in self.manifest.cells if cell.model in pool]
        view = Results(self._folder, self.manifest.narrowed(cells), self._logged, cells, {})
        view.caveats = self.caveats
        return view

    def _with_pool(
        self, table: Callable[[pd.DataFrame], pd.DataFrame], rows: pd.DataFrame
    ) -> pd.DataFrame:
        """`table(rows)`, whose rows of `all` hold the pooled models alone."""
        inside = rows["model"].isin(self.manifest.pool)
        if inside.all():
            return table(rows)
        others = table(rows[~inside])
        return pd.concat(
            [others[others["model"] != gap.POOLED], table(rows[inside])], ignore_index=True
        )

    @property
    def _inflation(self) -> dict[str, pd.Series]:
        return {vintage: self.history(vintage).inflation for vintage in self.manifest.vintages}
