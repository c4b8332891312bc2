"""A run's scoreboard, from its folder alone, so that it follows every later answer."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from analysis.inference.differences import POOLED
from analysis.inference.welch import ALPHA, CANNOT_TELL
from analysis.scoring.densities import normal_densities
from analysis.scoring.scoreboard import Scoreboard
from harness._util.notebook import display
from harness.data import spf
from harness.data.target import Target
from harness.results import score_notes
from harness.results.estimates import COLUMNS, HIGHER, LOWER, WHERE
from harness.results.results import Results
from harness.results.rivals import (
    PLACE,
    Rivals,
    at_vintages,
    history_marks,
    method_forecasts,
    series_marks,
    stacked,
)
from harness.store.folder import RunFolder

ACCURACY = "accuracy"
TABLES = {
    "scores": "scores",
    "scores_by_cutoff": "by_cutoff",
    "scored_forecasts": "forecasts",
    "regressions": "regressions",
    "calibration": "calibration",
    "calibration_tests": "calibration_tests",
}
"""Each file's name in `results/`, and the table of the `Scoreboard` that it holds."""


@dataclass(frozen=True)
class Scores:
    """The scoreboard's tables, and what a reader must know before trusting them."""

    board: Scoreboard
    notes: list[str]
    horizon_key: str = ""
    """What the horizons count."""
    editions: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """For a question that was not scored against the study's outcomes, the edition of the scores'
    and that of the study's."""

    @property
    def outcome_key(self) -> str:
        """For a table or figure of scores, where the study's outcomes are others."""
        if not self.editions:
            return ""
        scored = {name: pair[0] for name, pair in self.editions.items()}
        return f"The outcomes of {', '.join(scored)} are {score_notes.editions_in_words(scored)}."

    def two_outcomes(self, *questions: str) -> str:
        """Which outcomes are used where, if there are two sets: for `questions`, or for all."""
        names = [name for name in questions or self.editions if name in self.editions]
        if not names:
            return ""
        scored, own = (
            score_notes.editions_in_words({name: self.editions[name][side] for name in names})
            for side in (0, 1)
        )
        return (
            f"There are two sets of outcomes for {', '.join(names)}. Those of the scores are "
            f"{scored}. All other findings, figures and tables use the study’s, which are {own}."
        )

    def _repr_html_(self) -> str:
        scores = self.board.scores
        rows = scores[scores["persona"].isin(["", self.board.panel])].dropna(axis=1, how="all")
        caption = "The benchmarks, and each model's whole panel. `board.scores` has each persona."
        return display("Scores", {caption: rows}, self.notes)

    def tables(self) -> dict[str, pd.DataFrame]:
        """Those that have rows, by the names of their files."""
        tables = {name: getattr(self.board, table) for name, table in TABLES.items()}
        # The personas' own forecasts are in the run's other files.
        shown = tables["scored_forecasts"]["persona"].isin(["", self.board.panel])
        tables["scored_forecasts"] = tables["scored_forecasts"][shown]
        return {name: table for name, table in tables.items() if len(table)}


def accuracy_estimates(board: Scoreboard) -> pd.DataFrame:
    """`board.accuracy`, row for row, in the columns of `results/estimates.csv`."""
    tests, answers = board.accuracy, board.answers
    sides = np.where(tests["value"] > 0, HIGHER, LOWER)
    table = tests.assign(**dict.fromkeys(WHERE, POOLED)).assign(
        estimate=ACCURACY,
        high=tests["forecaster"],
        low=tests["benchmark"],
        model=tests["forecaster"],
        persona=tests["persona"].replace(board.panel, POOLED),
        verdict=np.where(tests["p_adjusted"] < ALPHA, sides, CANNOT_TELL),
    )
    if answers["variant"].nunique() > 1:
        table["variant"] = tests["variant"]
    if answers["vintage"].nunique() == 1:
        table["vintage"] = answers["vintage"].iloc[0]
    return table[COLUMNS]


# The tables and the page both ask for a run's scores.
_OPENED = WeakKeyDictionary[Results, tuple[object, Scores | None]]()


def targets(run: Results) -> dict[str, Target]:
    """The target of each question that has an outcome."""
    return {name: asked.target for name, asked in run.study.questions.items() if asked.target}


def open_scores(run: Results) -> Scores | None:
    """None for a run that has not been scored, or has no forecast to score."""
    run, stamp = run.pooled, Rivals.stamp(run.path)
    if run not in _OPENED or _OPENED[run][0] != stamp:
        _OPENED[run] = stamp, _scores(run, Rivals.read(run.path)) if stamp else None
    return _OPENED[run][1]


def _scores(run: Results, rivals: Rivals) -> Scores | None:
    rivals = rivals.pinned(RunFolder(run.path), run.manifest)
    now, request = targets(run), rivals.request
    answers = _over_levels(run, run.forecast_table[run.forecast_table["question"].isin(now)])
    if answers.empty:
        return None
    kept = [name for name, target in now.items() if request.targets.get(name) == target]
    vintages, asked = answers["vintage"].unique(), answers[PLACE].drop_duplicates()
    parts, problems = [], list(request.problems)
    fitted = _fitted_on_todays_data(run, rivals)
    for name, kind in request.against.items():
        if kind != "method":
            rows = rivals.forecasts.query("forecaster == @name and question in @kept")
            parts.append(at_vintages(rows, vintages))
            continue
        rows = fitted[fitted["forecaster"] == name]
        if len(_without(asked, rows)) and request.is_refitted(name):
            rows, failures = method_forecasts(
                name, asked, lambda q, at: run.question(q).history(at)
            )
            earlier = f"{name} could not ", f"{name}'s forecast "
            problems = [said for said in problems if not said.startswith(earlier)] + failures
        elif len(_without(asked, rows)):
            problems.append(f"{name} lacks vintages that are new or edited. Run `score` again.")
        parts.append(rows)
    if new_questions := [name for name in now if name not in kept]:
        listed = ", ".join(new_questions)
        problems.append(f"Run `score` again to look for surveys and files that forecast {listed}.")
    benchmarks = stacked(parts).dropna(subset="value")
    bins = at_vintages(rivals.densities.query("question in @kept"), vintages)
    outcomes, editions = _outcomes(run, rivals)
    models = run.study.model
    planned = {(cell.persona, cell.vintage) for cell in run.manifest.cells}
    board = Scoreboard(
        answers,
        benchmarks,
        outcomes,
        _densities(run, answers, benchmarks, bins),
        {
            label: month
            for label in answers["forecaster"].unique()
            if (month := models[label].cutoff)
        },
        {name: 1 for name, target in now.items() if spf.has_bins(target, edges(run, name))},
        is_rotating=bool(run.respondents.sampled)
        or len(planned) < len(run.personas) * len(run.manifest.vintages),
    )
    questions = {name: run.study.questions[name] for name in answers["question"].unique()}
    horizon_key = score_notes.on_horizons(questions)
    notes = [
        *dict.fromkeys(filter(None, (model.note for model in models.values()))),
        *(["Forecasts are averaged over the factors' levels."] if run.study.factor else []),
        *([horizon_key] if any(asked.year_end for asked in questions.values()) else []),
        *score_notes.on_memory(board),
        *score_notes.on_served(run.usage[run.usage["model"].isin(run.study.models)]),
        *(
            score_notes.on_timing(board, run.manifest.vintages)
            if request.against.get("spf") == "survey"
            else ()
        ),
        *score_notes.on_vintages(board, list(request.against)),
        *problems,
        score_notes.on_data(editions, run.manifest.vintages.values()),
    ]
    own = {name: record.vintage for name, record in run.manifest.outcomes.items()}
    both = {name: (editions[name], own[name]) for name in editions if name in own}
    different = {name: pair for name, pair in both.items() if pair[0] != pair[1]}
    return Scores(board, notes, horizon_key, different)


def _over_levels(run: Results, forecasts: pd.DataFrame) -> pd.DataFrame:
    """Each respondent's mean over the factors' levels, so that a mix of them is no forecaster."""
    if not run.study.factor:
        return forecasts
    arms = {name: variant.arm for name, variant in run.study.variants.items()}
    keys = forecasts.columns.drop(["value", "asked_at"]).tolist()
    each = forecasts.assign(variant=forecasts["variant"].map(arms))
    means = each.groupby(keys, sort=False, dropna=False).agg({"value": "mean", "asked_at": "max"})
    return means.reset_index()[forecasts.columns]


def _fitted_on_todays_data(run: Results, rivals: Rivals) -> pd.DataFrame:
    """The kept forecasts of the methods, less those whose data have been edited since."""
    then, now = rivals.request.histories or {}, history_marks(RunFolder(run.path), run.manifest)
    same = [
        (question, vintage)
        for question, marks in now.items()
        for vintage, mark in marks.items()
        if then.get(question, {}).get(vintage) == mark
    ]
    places = pd.MultiIndex.from_frame(rivals.forecasts[["question", "vintage"]])
    return rivals.forecasts[places.isin(same)]


def edges(run: Results, question: str) -> tuple[float, ...]:
    """The edges between a question's bins. There are none if its answer is of another type."""
    return tuple(run.study.questions[question].bins)


def _without(asked: pd.DataFrame, done: pd.DataFrame) -> pd.DataFrame:
    rows = asked.merge(done[PLACE], "left", indicator=True)
    return rows.loc[rows["_merge"] == "left_only", PLACE]


def _densities(
    run: Results, answers: pd.DataFrame, benchmarks: pd.DataFrame, bins: pd.DataFrame
) -> pd.DataFrame:
    """The models' densities, with the benchmarks' in the same quantiles or bins."""
    own = run.densities[run.densities["question"].isin(answers["question"].unique())]
    own = _over_levels(run, own)
    if own.empty:
        return own
    shapes = own.reindex(columns=["question", "level", "low", "high"]).drop_duplicates()
    others = pd.concat([bins.merge(shapes), normal_densities(benchmarks, shapes)])
    return pd.concat([own, others.assign(persona="", variant="", weight=1.0)], ignore_index=True)


def _outcomes(run: Results, rivals: Rivals) -> tuple[dict[str, pd.Series], dict[str, str]]:
    """Each question's outcomes and their edition: those that `score` read, unless a later run has
    read a publisher's newer ones or the study now names others."""
    request, values, editions = rivals.request, {}, {}
    for name, series in series_marks(run.manifest).items():
        view = run.question(name)
        source = view.outcome_source
        values[name], editions[name] = view.outcomes, source.vintage if source else ""
        if name in request.editions and (request.series or {}).get(name) == series:
            read = rivals.outcomes.query("question == @name").set_index("period")["value"]
            newer = max(map(str, view.outcomes.index), default="") > max(read.index, default="")
            is_outdated = newer or run.study.outcomes != request.study_outcomes
            if request.outcomes or run.study.is_own(name) or not is_outdated:
                values[name], editions[name] = read, request.editions[name]
    return values, editions
