"""Run every exercise of the paper, and write the report."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from analysis.methods.base import CannotForecastError
from harness._util.errors import InputError, unknown
from harness._util.files import check_output_folder, user_path
from harness._util.output import tell
from harness._util.periods import month_text
from harness.api.run import Run, open_run
from harness.compare import series_id
from harness.data import DataFolder, OwnSeries
from harness.data.surveys import MissingDataError
from harness.replicate import personas, surveys
from harness.replicate.counterfactual import counterfactual
from harness.replicate.findings import Findings
from harness.replicate.forecasts import forecasts
from harness.replicate.indexes import other_indexes
from harness.replicate.inputs import TARGET, VINTAGE, Inputs
from harness.replicate.later_vintages import later_vintages, updating
from harness.replicate.opening import opening
from harness.replicate.scorecard import NOT_COMPUTED, RULE, in_words, scorecard
from harness.replicate.sensitivity import sensitivity, surge_of_1979
from harness.replicate.years import YEAR
from harness.report.document import Document, Section, Table, slug
from harness.report.published import CITATION
from harness.report.run_report import stamp
from harness.report.write import write_document

ML_CHOICES = ("none", "main", "all")
MAIN_RESULT = "Forecasts for 2021"

# A title is also the topic of its figures in published.csv.
EXERCISES: dict[str, Callable[[Inputs], Findings]] = {
    MAIN_RESULT: forecasts,
    "Sensitivity": sensitivity,
    "The 1979 surge": surge_of_1979,
    "Other price indexes": other_indexes,
    "Later vintages": later_vintages,
    "Updating through 2021": updating,
    "Demand counterfactual": counterfactual,
    "Professional forecasters": surveys.professionals,
    "Households by age": surveys.households,
    "Two oil shocks": surveys.oil,
    "Supply chains": surveys.supply_chains,
    "Attention": surveys.attention,
    "Institutions": surveys.institutions,
    "Learning from experience": personas.learning,
    "Personas": personas.personas,
}


@dataclass(frozen=True)
class Replication:
    """What `replicate` found, and where its report is."""

    scorecard: pd.DataFrame
    """`key, topic, figure, unit, verdict, note`, and both figures as they are read, in `paper_text`
    and `ours_text`. As numbers, they are `relation, paper, paper_upper` and `ours`. `difference`
    is how far ours lies outside the paper's value, range or bound, and `cause` says why in a few
    words. `low, high` span the choices that the paper leaves open."""
    not_run: pd.DataFrame
    """`what, reason, command`."""
    caveats: Sequence[str]
    report: Path

    @property
    def has_main_result(self) -> bool:
        """Whether the forecasts for 2021 could be made."""
        return MAIN_RESULT not in set(self.not_run["what"])


def replicate(
    out: Path | str = "runs/replication",
    *,
    run: Path | str | Run | None = None,
    ml: str = "main",
    outcomes: str = "2026-02",
    series: Sequence[str | Path | OwnSeries] = (),
    data_dir: Path | str | None = None,
    export: bool = False,
    scheduler: str | None = None,
    jobs: int = -1,
) -> Replication:
    """Write `report.html` and `results/` in `out`. What lacks data is listed as not run.

    `run` is an experiment to set beside the paper's persona gaps. `ml` is "none", "main" for the
    January 2021 forecast of the CPI, or "all". `series` adds price indexes, by id or as files.
    """
    if ml not in ML_CHOICES:
        raise unknown("choice of machine-learning fits", ml, ML_CHOICES)
    if (outcomes := month_text(outcomes, "outcomes vintage")) <= f"{YEAR}-12":
        raise InputError(f"Vintage {outcomes} does not show all of {YEAR}. Use a later one.")
    own: dict[str, OwnSeries] = {}
    more = [series_id(each, own, _label(each)) for each in series]
    inputs = Inputs(DataFolder(data_dir), outcomes, ml, _opened(run), more, own, scheduler, jobs)
    with suppress(MissingDataError):  # A bad series is found before the slow work.
        for name in more:
            inputs.history(VINTAGE, name)
    check_output_folder(folder := user_path(out), "a replication", ["results/scorecard.csv"])
    folder.mkdir(parents=True, exist_ok=True)  # One that cannot be written fails before the work.

    found = {title: _attempt(title, inputs) for title in EXERCISES}
    sections = [Section(title, each.blocks) for title, each in found.items() if each.blocks]
    scores = {key: score for each in found.values() for key, score in each.scores.items()}
    skipped = [row for each in found.values() for row in each.not_run]
    card = scorecard(scores, {what: f"Not run. {reason}" for what, reason, _ in skipped})
    not_run = pd.DataFrame(skipped, columns=["what", "reason", "command"])
    caveats = [
        "Forecasts use real-time FRED-MD vintages unless they are marked as revised. Outcomes "
        f"come from vintage {outcomes}. The surveys and the counterfactual use revised data.",
        *(f"Persona figures: {caveat}" for caveat in (inputs.run.caveats if inputs.run else ())),
    ]
    document = Document(
        "Replication of “Who Saw It Coming?”",
        [_scorecard(card, not_run, caveats[0]), *sections],
        subtitle=CITATION,
        opening=opening(card),
        caveats=caveats[1:],
        stamp=f"{caveats[0]} Persona figures: {stamp(inputs.run)}" if inputs.run else caveats[0],
    )
    return Replication(card, not_run, caveats, write_document(document, folder, export))


def _attempt(title: str, inputs: Inputs) -> Findings:
    tell(title)
    try:
        return EXERCISES[title](inputs)
    except MissingDataError as error:
        return Findings(not_run=[(title, f"{error.what} is missing.", error.command)])
    except CannotForecastError as error:
        return Findings(not_run=[(title, str(error), "")])


def _scorecard(card: pd.DataFrame, not_run: pd.DataFrame, on_data: str) -> Section:
    names = ("figure", "unit", "paper", "ours", "verdict")
    headings = {name: name.capitalize() for name in names} | {"note": "Why"}
    topics = [
        Table(f"scorecard-{slug(str(topic))}", f"{topic}.", rows[list(headings)], headings)
        for topic, rows in in_words(card).groupby("topic", sort=False)
        if (rows["verdict"] != NOT_COMPUTED).any()
    ]
    caption = "Every published figure, with those that were not computed."
    as_text = {"paper": "paper_text", "ours": "ours_text"}
    shown = {as_text.get(name, name): heading for name, heading in headings.items()}
    whole = Table("scorecard", caption, card, shown, max_rows=len(card), folded=True)
    missing = Table("not-run", "What was not run, and the command that gets it.", not_run)
    data = f"A vintage is the data as they stood in a given month. {on_data}"
    return Section("Scorecard", [RULE, data, *topics, whole, missing])


def _label(series: str | Path | OwnSeries) -> str:
    """A file goes by its path, so that it never takes the place of a series in FRED-MD."""
    if isinstance(series, OwnSeries):
        return f"{series.path} {series.column or ''}".strip()
    return str(series)


def _opened(run: Path | str | Run | None) -> Run | None:
    """The run, if it asks the paper's question."""
    if run is None:
        return None
    opened = run if isinstance(run, Run) else open_run(run)
    study = opened.study
    of_cpi = study.data.target.upper() in (TARGET, "CUSR0000SA0")
    if not of_cpi or study.horizon is not None or not study.gap:
        raise InputError(
            f"{opened.path} cannot be set beside the paper, which compares two personas' "
            f"forecasts of {TARGET} over the calendar year."
        )
    return opened
