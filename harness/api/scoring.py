"""Scoring a run against surveys, statistical methods and a user's own benchmarks."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from analysis.methods import LIGHT_METHODS, expand, method_names
from analysis.methods.base import History
from harness._util.errors import HarnessError, InputError, unknown
from harness._util.files import user_path
from harness._util.output import tell, write_csv
from harness.data import DataFolder, Vintage, spf
from harness.data.forecast_file import read_forecasts
from harness.data.names import FIRST_RELEASE, LATEST, vintage_month, vintage_name
from harness.data.panel import with_peers
from harness.data.surveys import MissingDataError
from harness.experiment.scenes import load_vintage, read_outcomes
from harness.parallel import workers
from harness.results.results import NO_UNDERLYING, Results
from harness.results.rivals import (
    PLACE,
    Kind,
    Request,
    Rivals,
    at_vintages,
    history_marks,
    method_forecasts,
    series_marks,
    stacked,
)
from harness.results.scores import TABLES, Scores, edges, open_scores, targets
from harness.store.folder import RunFolder
from harness.study.answers.bins import Bins
from harness.study.design import Study

Against = Iterable[str | Path] | str | Path


def score(
    run: Results,
    against: Against = (),
    outcomes: str | None = None,
    data_dir: Path | str | None = None,
) -> Scores:
    """Keep the benchmarks in the run's folder, and write its scores. The caller holds the lock.

    None is kept unless every benchmark has a forecast of something that the run asked.
    """
    run, folder = run.pooled, DataFolder(data_dir)
    if not targets(run):
        raise InputError("No question of this run has a series, so there is no outcome to score.")
    if (asked := run.forecast_table[PLACE].drop_duplicates()).empty:
        raise InputError(f"{run.path} has no forecasts yet. Run the study first.")
    given = [against] if isinstance(against, str | Path) else list(against)
    chosen = _benchmarks(run, given or _default(run))
    if outcomes not in (None, LATEST, FIRST_RELEASE):
        outcomes = vintage_name(outcomes)
    outcomes = None if outcomes == run.study.outcomes else outcomes
    realized = dict(_outcomes(run, folder, outcomes, targets(run)))

    _complete_histories(run, DataFolder(folder.path, offline=True))
    forecasts, densities = [], []
    problems: list[str] = []
    # Methods come last, so that a wrong file is found before any time is spent.
    for name, (kind, path) in sorted(chosen.items(), key=lambda item: item[1][0] == "method"):
        if kind == "method":
            with nullcontext() if name in LIGHT_METHODS else workers(None, -1):
                table, failures = method_forecasts(
                    name, asked, partial(_history, run, folder, name, problems)
                )
            if given and table["value"].isna().all():
                raise InputError(" ".join(failures[:1]) or f"{name} has none of these periods.")
            problems += failures
        else:
            if kind == "survey":
                try:
                    table, bins = _survey(run, folder)
                except MissingDataError as error:
                    if given:
                        raise
                    problems.append(str(error))
                    continue
                densities += bins
            else:
                table = read_forecasts(path, {q: t.frequency for q, t in targets(run).items()})
            table = table.assign(forecaster=name)
            if given:
                _check_match(table, asked, "The SPF" if kind == "survey" else str(path))
        forecasts.append(table)

    request = Request(
        against={name: kind for name, (kind, _) in chosen.items()},
        targets=targets(run),
        outcomes=outcomes,
        study_outcomes=run.study.outcomes,
        editions={name: edition for name, (edition, _) in realized.items()},
        problems=problems,
        series=series_marks(run.manifest),
        histories=history_marks(RunFolder(run.path), run.manifest),
    )
    kept = [_outcome_rows(name, values) for name, (_, values) in realized.items()]
    Rivals.of(request, forecasts=forecasts, densities=densities, outcomes=kept).write(run.path)
    scores = open_scores(run)
    assert scores is not None
    tables = scores.tables()
    for name in TABLES:
        if name in tables:
            write_csv(run.path / "results" / f"{name}.csv", tables[name])
        else:
            (run.path / "results" / f"{name}.csv").unlink(missing_ok=True)
    return scores


def read_outcomes_again(run: Results, folder: DataFolder) -> None:
    """Bring a scored run's outcomes into line with its study and the user's files.

    A publisher's edition stays as `score` read it. The caller holds the lock.
    """
    run, rivals = run.pooled, Rivals.read(run.path)
    request, marks = rivals.request, series_marks(run.manifest)
    series, editions, rows = dict(request.series or {}), dict(request.editions), rivals.outcomes
    for name in marks:
        if series.get(name) == marks[name] and not run.study.is_own(name):
            continue
        found = {}
        if request.outcomes:  # Without any named, the run has just read them itself.
            try:
                found = dict(_outcomes(run, folder, request.outcomes, [name]))
            except HarnessError as error:
                tell(f"The outcomes that `score` named could not be read again. {error}")
        rows, series[name] = rows[rows["question"] != name], marks[name]
        editions.pop(name, None)
        if name in found:
            editions[name], values = found[name]
            rows = stacked([rows, _outcome_rows(name, values)], "outcomes")
    request = request.model_copy(update={"series": series, "editions": editions})
    if (now := replace(rivals, request=request, outcomes=rows)).files() != rivals.files():
        now.write(run.path)


def _outcome_rows(question: str, values: pd.Series) -> pd.DataFrame:
    return pd.DataFrame({"question": question, "period": values.index.astype(str), "value": values})


def _default(run: Results) -> list[str | Path]:
    methods: list[str | Path] = ["arma", "no-change"]
    return ["spf", *methods] if any(map(spf.covers, targets(run).values())) else methods


def _complete_histories(run: Results, folder: DataFolder) -> None:
    """Give an older format's histories their underlying series, where the same files are at hand.

    A live vintage stays as it was kept.
    """
    for vintage, record in run.manifest.vintages.items():
        kept = {name: run.question(name).history(vintage) for name in targets(run)}
        lacking = [name for name, history in kept.items() if NO_UNDERLYING in history.flags]
        if not lacking or vintage in (run.manifest.asked.live or ()):
            continue
        with suppress(HarnessError):  # The methods' flags say what is lacking.
            data, state = load_vintage(run.study, folder, vintage)
            for name in lacking if data.hashes == record.hashes else ():
                history = targets(run)[name].shown_history(data, state)
                if history.inflation.equals(kept[name].inflation):
                    run.question(name).replace_history(vintage, history)


def _benchmarks(run: Results, against: list[str | Path]) -> dict[str, tuple[Kind, Path]]:
    """Each benchmark's kind and, for a file, its path, by the name that it gets in the tables."""
    chosen: dict[str, tuple[Kind, Path]] = {}
    for given in against:
        word, path = str(given).strip().lower(), user_path(given)
        found: dict[str, tuple[Kind, Path]]
        if isinstance(given, str) and word == "spf":
            found = {word: ("survey", Path())}
        elif isinstance(given, str) and word in (*LIGHT_METHODS, "ml"):
            found = dict.fromkeys(expand([word]), ("method", Path()))
        elif path.suffix or path.is_file() or isinstance(given, Path):
            # A spreadsheet would take a name that begins with one of these for a formula.
            found = {path.stem.lstrip("=+-@ \t") or "file": ("file", path)}
        elif word in method_names():
            found = {word: ("method", Path())}
        else:
            raise unknown("benchmark", word, ["spf", *method_names()])
        for name, source in found.items():
            if chosen.setdefault(name, source) != source or name in run.study.models:
                raise InputError(f"Two forecasters would be named {name!r}. Rename one's file.")
    return chosen


def _survey(run: Results, folder: DataFolder) -> tuple[pd.DataFrame, list[pd.DataFrame]]:
    """The SPF's medians and bins. Beside bins, its point is made from them as a model's is."""
    points, densities = [], []
    for name, target in targets(run).items():
        if spf.has_bins(target, edges(run, name)):
            bins = spf.probabilities(folder, target, edges(run, name))
            point = Bins(edges=edges(run, name)).point
            means = bins.groupby(["vintage", "period"])["value"].agg(tuple).map(point)
            points.append(means.reset_index().assign(question=name))
            densities.append(bins.assign(forecaster="spf", question=name))
        elif spf.covers(target):
            points.append(spf.forecasts(folder, target).assign(question=name))
    if not points:
        forms = (f"{t.series} as {t.transform!r} by {t.frequency}" for t in targets(run).values())
        raise InputError(
            f"The SPF does not forecast {' or '.join(forms)}. It asks by quarter or year, for the "
            "series that docs/reference/scores.md lists. Try --against arma."
        )
    return pd.concat(points), densities


def _check_match(table: pd.DataFrame, asked: pd.DataFrame, where: str) -> None:
    def span(values: pd.Series) -> str:
        return " to ".join(dict.fromkeys([values.min(), values.max()])) if len(values) else "none"

    matched = at_vintages(table, asked["vintage"].unique())
    if matched.empty:
        raise InputError(
            f"{where} has no forecast from any of the run's vintages ({span(asked['vintage'])}). "
            f"Its own are {span(table['vintage'])}."
        )
    if matched.merge(asked).empty:
        raise InputError(
            f"{where} forecasts none of the periods that the run asked at the same vintage. It has "
            f"{span(matched['period'])}, and the run {span(asked['period'])}."
        )


def _history(
    run: Results, folder: DataFolder, method: str, notes: list[str], question: str, vintage: str
) -> History:
    """The target as the run keeps it, with any other series that the method needs."""
    kept = run.question(question).history(vintage)
    if method in LIGHT_METHODS and (method != "kernel" or kept.state is not None):
        return kept
    target = targets(run)[question]
    data, state = _other_series(run.study, folder, method, target.series, vintage)
    today = target.shown_history(data, state)
    fitted = kept.underlying.history if kept.underlying else kept
    if kept.underlying and today.underlying:
        today = today.underlying.history
    # The files may have grown since a live vintage was asked, so they are cut at its origin.
    states = today.state if fitted.state is None else fitted.state
    fitted = replace(
        fitted,
        inflation=fitted.inflation.rename(data.checked(target.series).name),
        state=None if states is None else states.loc[: fitted.origin],
        panel=None if today.panel is None else today.panel.loc[: fitted.origin],
        transform_codes=today.transform_codes,
    )
    fitted, said = with_peers(fitted, data, folder, [method])
    notes += [note for note in said if note not in notes]
    if kept.underlying:
        return replace(kept, underlying=replace(kept.underlying, history=fitted))
    return fitted


def _other_series(
    study: Study, folder: DataFolder, method: str, series: str, vintage: str
) -> tuple[Vintage, str | None]:
    """As much of a vintage as `method` needs, and the name of its state variable."""
    read = partial(folder.vintage, vintage, study.data.source, study.own_series)
    named = [series, state := study.data.state]
    if method != "pooled":
        return read(named if method == "kernel" else None, also=named), state
    # It can do without oil, so that is no reason to download a vintage.
    if folder.file("fred-md", vintage_month(vintage)).exists():
        with suppress(HarnessError):
            return read(named), state
    return read([series]), None


def _outcomes(
    run: Results, folder: DataFolder, named: str | None, questions: Iterable[str]
) -> Iterator[tuple[str, tuple[str, pd.Series]]]:
    """The edition and the values, for each question whose outcomes in the run may not do."""
    study, which = run.study, named or run.study.outcomes
    for name in questions:
        view, target = run.question(name), targets(run)[name]
        asked = list(map(view.periods, run.manifest.vintages))
        held, wanted = view.outcome_source, {period for each in asked for period in each.asked}
        is_whole = wanted <= set(map(str, view.outcomes.index))
        if not named and held and which != LATEST and (is_whole or which != FIRST_RELEASE):
            continue
        try:
            found = read_outcomes(study, folder, target, which, asked, wanted)
        except HarnessError as error:
            if named:
                raise
            if not is_whole:
                tell(f"No newer outcomes of {name} could be read. {error}")
            continue
        if named or not held or study.is_own(name) or found.vintage >= held.vintage:
            yield name, (found.vintage, found.values)
