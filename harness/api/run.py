"""A run folder, opened."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from harness._util.errors import InputError
from harness._util.output import write_csv
from harness.data import DataFolder
from harness.results.codes import Coded
from harness.results.estimates import FOR_PLANNING, EstimatedResults
from harness.results.files import write_results
from harness.results.opened import Opened
from harness.results.rivals import Rivals
from harness.results.scores import Scores, open_scores
from harness.store.folder import Plan, RunFolder

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from harness.api.scoring import Against
    from harness.report.finding import Finding
    from harness.results.diagnostics import Diagnostics


class Run(EstimatedResults):
    """A run's answers and results as tidy tables, with its diagnostics and its report."""

    def _repr_html_(self) -> str:
        from harness.report.notebook import run_html

        return run_html(self)

    @cached_property
    def diagnostics(self) -> "Diagnostics":
        """Tests of the gap, its narrowing, leakage, wording and cohorts, for the pooled models."""
        from harness.results.diagnostics import Diagnostics

        return Diagnostics(self.pooled)

    @property
    def estimates(self) -> pd.DataFrame:
        """Every difference that the run reports, as in `results/estimates.csv`.

        Those in the text indicators are among them once the run has a report, and those in
        accuracy once it is scored.
        """
        table = self.whole._estimates
        if self.whole is self:
            return table
        return table[table["question"] == self.name].reset_index(drop=True)

    @cached_property
    def _estimates(self) -> pd.DataFrame:
        from harness.report.analyses import Analyses

        analyses = Analyses(self, in_full=(self.path / "report.html").exists())
        return analyses.estimates.drop(columns=FOR_PLANNING, errors="ignore")

    @cached_property
    def codes(self) -> pd.DataFrame:
        """Each text's model-labelled codes, as in `results/codes.csv`."""
        return Coded(self.whole).codes

    @cached_property
    def agreement(self) -> pd.DataFrame:
        """For each code, Cohen's κ between the model's labels and the user's own."""
        return Coded(self.whole).agreement

    @property
    def findings(self) -> list["Finding"]:
        """What the page opens with. One that rests on a test has its `estimate` and `verdict`."""
        from harness.report.analyses import Analyses
        from harness.report.finding import ranked

        return ranked(Analyses(self.pooled.whole, in_full=False).findings)

    def plan(self, detect: float) -> pd.DataFrame:
        """How large the study must be to detect a difference of this size, and what that costs.

        There is a row for each estimate that the page leads with. `need` is the number of
        repetitions, respondents or other units for 80% power at 5%, `cost` and `batch_cost` are
        the dollars still to pay, and `advice` says what to change. docs/cost.md has the rest.
        """
        from harness.report.planning.table import plan_table

        return plan_table(self.pooled, self._logged, detect)

    def score(
        self,
        against: "Against" = (),
        outcomes: str | None = None,
        data_dir: Path | str | None = None,
    ) -> pd.DataFrame:
        """Score the forecasts beside benchmarks, and return the table of `results/scores.csv`.

        A benchmark is "spf", a method's name or a file, and the first is the baseline. `outcomes`
        is a vintage, "latest" or "first-release". The report is brought up to date, if there is
        one. For example, `run.score(["spf", "arma"], outcomes="first-release")`.
        """
        from harness.api.scoring import score

        with self._folder.locked():
            current = self if self._folder.stamp() == self._opened.stamp else open_run(self.path)
            scores = score(current, against, outcomes, data_dir)
            vars(self.whole).pop("_estimates", None)  # They lack the new rows of accuracy.
            if (self.path / "report.html").exists():
                current.write(report=True)
            else:
                write_csv(self.path / "results" / "estimates.csv", current.whole.estimates)
        return scores.board.scores

    def read_outcomes_again(self, data: DataFolder) -> None:
        """If it is scored, follow any edit to its series. The caller holds the folder's lock."""
        if Rivals.stamp(self.path):
            from harness.api.scoring import read_outcomes_again

            read_outcomes_again(self, data)

    @property
    def scoreboard(self) -> Scores | None:
        """The tables and notes of the last `score`, with any answers since. None before it."""
        return open_scores(self)

    def figures(self) -> dict[str, "Figure"]:
        """The report's figures by name."""
        from harness.report.run_report import figures

        return figures(self.pooled)

    def report(self, export: bool = False) -> Path:
        """Write `results/` and `report.html`; with `export`, also PDF, PNG and LaTeX files.

        They show the folder as it is now, with any answers that came after this was opened.
        """
        with self._folder.locked():
            current = self if self._folder.stamp() == self._opened.stamp else open_run(self.path)
            current.write(report=True, export=export)
        return self.path / "report.html"

    def write(self, *, report: bool, export: bool = False) -> None:
        """Replace the derived files. The caller holds the folder's lock."""
        from harness.report.analyses import Analyses

        analyses = Analyses(self.whole, in_full=report)
        pooled = analyses.run.pooled

        def write_page(export: bool) -> None:
            from harness.report.run_report import write_report

            shown = analyses if pooled is self.whole else Analyses(pooled)
            write_report(shown, export)
            if export:
                from harness.report.paper.export import write_paper_files

                claims = [claim for analysis in shown.each for claim in analysis.methods()]
                write_paper_files(analyses.run, self._logged, claims)

        tables = {table.name: table.frame for each in analyses.each for table in each.tables()}
        estimates = analyses.estimates.drop(columns=FOR_PLANNING, errors="ignore")
        self.whole._estimates = tables["estimates"] = estimates
        write_results(self.whole, tables, write_page if report else None, export)


def open_run(path: str | Path) -> Run:
    """Read a run from its folder alone."""
    folder = RunFolder.find(path)
    manifest = folder.read_manifest()
    cells = manifest.every_cell
    return Run(Opened(folder, manifest, folder.read_log(cells), cells, {}))


def drop_pending(path: str | Path) -> int:
    """Drop the trials that were planned and never asked, and say how many they were.

    Whatever was asked stays, with or without an answer, and so do batches that are still out.
    """
    folder = RunFolder.find(path)
    with folder.locked():
        manifest = folder.read_manifest()
        logged = folder.read_log(manifest.every_cell)
        ordered, cells = logged.ledger.ordered(), []
        for cell in manifest.cells:
            asked = {t.rep for t in cell.trials() if logged.is_attempted(t) or t.key in ordered}
            if asked:
                cells.append(cell.with_only(asked))
        if not cells:
            raise InputError(f"Nothing was ever asked in {folder.path}, so it can be deleted.")
        lists = {n: text for n, text in folder.kept_files().items() if not n.endswith(".csv")}
        kept = manifest.narrowed(cells)
        uncoded = [
            trial.key
            for cell in kept.coding
            for trial in cell.trials()
            if not any(
                logged.is_attempted(t) or t.key in ordered for t in (trial, *logged.twins(cell))
            )
        ]
        kept = replace(kept, uncoded=[*kept.uncoded, *uncoded])
        folder.store(Plan(kept, {}, lists))
        open_run(folder.path).write(report=(folder.path / "report.html").exists())
    before, after = (
        sum(c.reps - len(c.dropped) for c in {c.key: c for c in own}.values())
        for own in (manifest.every_cell, kept.every_cell)
    )
    return before - after
