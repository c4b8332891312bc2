"""Reading a study's data: what each vintage shows, and what came of each question."""

from collections.abc import Iterable, Mapping
from io import StringIO
from typing import Any

import pandas as pd

from analysis.inference.odd import possible_range
from analysis.transforms import GROWTH_RATES, PANDAS_FREQUENCY, PER_YEAR, frequency_of
from harness._util.errors import HarnessError, InputError
from harness._util.output import tell
from harness.data import DEFAULT_STATE, DataFolder, Vintage
from harness.data.names import FIRST_RELEASE
from harness.data.outcomes import Outcomes
from harness.data.target import Target
from harness.store.folder import series_file
from harness.store.manifest import OutcomeRecord, VintageRecord
from harness.study.design import Study
from harness.study.documents import Document
from harness.study.prompt import Scene
from harness.study.questions import Periods, Question
from harness.study.tables import data_tables, last_shown

Files = dict[str, str]


def load_scene(
    study: Study, folder: DataFolder, name: str, documents: list[Document]
) -> tuple[Scene, VintageRecord, Files]:
    """One vintage as prompts show it, its record, and the files that keep its histories."""
    shown = study.documents.shown_at(documents, name) if study.documents else []
    periods = {question: Periods() for question in study.questions}
    if not study.series:
        return Scene(name, periods, documents=shown), VintageRecord(periods=periods), {}
    vintage, state = load_vintage(study, folder, name)
    possible, files, interpolated = {}, Files(), set[str]()
    for asked, question in study.questions.items():
        if (target := question.target) is None:
            continue
        levels = vintage.series(target.series)
        if question.follows_data and frequency_of(levels) != "month":
            raise InputError(
                f"{target.series} is not monthly, as question {asked!r} needs. Ask for it in a "
                f'table [question.{asked}], with frequency = "{frequency_of(levels)}".'
            )
        history = target.shown_history(vintage, state)
        facts = {
            "adjustment": target.adjustment(vintage),
            "is_averaged": frequency_of(levels) != target.frequency,
            "is_price_index": history.price_index,
        }
        periods[asked] = question.periods(name, history.inflation).model_copy(update=facts)
        level = float(levels.dropna().iloc[-1]) if target.transform in GROWTH_RATES else None
        possible[asked] = possible_range(history.inflation.to_numpy(), level)
        files |= series_file(study, asked, name).of(history)
        interpolated.update(vintage.interpolated(target.series))
    tables = data_tables(study, vintage)
    shows_data = any(variant.shows_data for variant in study.variants.values())
    for asked, question in study.questions.items():
        if question.series:
            month, series = last_shown(tables if shows_data else [], vintage, question.series)
            periods[asked] = periods[asked].model_copy(update={"shown_to": month})
            _refuse_shown(asked, question, periods[asked], name, series)
    record = VintageRecord(
        **_source(vintage),
        interpolated=sorted(interpolated),
        table_ends=str(tables[0].cells.index[-1].asfreq("M")) if tables else None,
        periods=periods,
    )
    return (
        Scene(name, periods, tables, possible, _survey(study, folder, name), shown),
        record,
        files,
    )


def published(
    study: Study, loaded: tuple[Scene, VintageRecord, Files]
) -> dict[str, dict[str, str]]:
    """Each question's figures in a vintage's history, less any that rest on an interpolation."""
    scene, record, files = loaded
    found = {}
    for name, question in study.questions.items():
        if not question.series:
            continue
        text = files[series_file(study, name, scene.vintage).name]
        values = pd.read_csv(StringIO(text), index_col=0).iloc[:, 0].dropna().rename(str)
        lag = {"level": 0, "yearly": PER_YEAR[question.frequency]}.get(question.transform, 1)
        code = PANDAS_FREQUENCY[question.frequency]
        guessed = [pd.Period(month).asfreq(code) for month in record.interpolated]
        values = values.drop([str(p + n) for p in guessed for n in (0, lag)], errors="ignore")
        digits = ".2f" if question.is_growth else ".7g"
        found[name] = {str(period): format(value, digits) for period, value in values.items()}
    return found


def load_outcomes(
    study: Study,
    folder: DataFolder,
    records: Iterable[VintageRecord],
    earlier: Iterable[VintageRecord] = (),
) -> tuple[dict[str, OutcomeRecord], Files]:
    """What each question's target turned out to be. A run goes on without it.

    `earlier` are the folder's other vintages, whose periods need their outcomes too.
    """
    records, earlier, found, files = list(records), list(earlier), {}, Files()
    for name, question in study.questions.items():
        if (target := question.target) is None:
            continue
        own = [record.periods[name] for record in records if name in record.periods]
        kept = [r.periods[name] for r in earlier if name in r.periods]
        code = PANDAS_FREQUENCY[target.frequency]
        periods = {
            pd.Period(period, code)
            for each in own + kept
            for period in (*each.asked, *each.averaged)
        }
        wanted = periods if study.outcomes == FIRST_RELEASE else None
        try:
            outcomes = read_outcomes(study, folder, target, study.outcomes, own, wanted)
        except HarnessError as error:
            tell(f"Outcomes could not be read, so the run goes on without new ones. {error}")
            continue
        found[name] = OutcomeRecord(
            **_source(outcomes),
            interpolated=outcomes.interpolated,
            vintage=outcomes.vintage,
            ends=str(outcomes.values.index.max()) if len(outcomes.values) else "",
        )
        files |= series_file(study, name, "outcomes").of(outcomes.values)
    return found, files


def read_outcomes(
    study: Study,
    folder: DataFolder,
    target: Target,
    which: str,
    asked: Iterable[Periods],
    wanted: Iterable[pd.Period | str] | None,
) -> Outcomes:
    """A target's outcomes in the edition `which`, on the footing of the vintages that `asked`.

    They are adjusted for the seasons here if any of those was, whatever the longer series suggests.
    """
    comes_adjusted = {target.series: all(each.adjustment != "stl" for each in asked)}
    return folder.outcomes(
        target, which, study.data.source, study.own_series, comes_adjusted, wanted
    )


def _refuse_shown(
    name: str, question: Question, periods: Periods, vintage: str, series: str
) -> None:
    """A forecast that can be copied from the prompt would score as a perfect one."""
    shown = [
        (horizon, period)
        for horizon, period in zip(periods.horizons, periods.asked, strict=True)
        # A negative horizon asks for the past on purpose, unless it comes from late data.
        if (horizon >= 0 or question.follows_data)
        and str(pd.Period(period).asfreq("M")) <= (periods.shown_to or "")
    ]
    if not shown:
        return
    horizon, period = shown[-1]
    fix = f"Start its horizons at {horizon + 1}."
    if question.is_data_target:
        fix = f"Take {series} out of the prompt, or make it the target."
    raise InputError(
        f"Question {name!r} asks for {period} at horizon {horizon}, but the prompt of vintage "
        f"{vintage} already shows {series} up to {periods.shown_to}, so the answer could be "
        f"copied. {fix}"
    )


def load_vintage(study: Study, folder: DataFolder, name: str) -> tuple[Vintage, str | None]:
    """The series that a study uses, and the name of its state variable if it keeps one."""
    data = study.data
    # The default state is FRED-MD's oil price.
    takes_default = data.source == "fred-md" and any(
        q.default_state for q in study.questions.values()
    )
    state = data.state if takes_default or data.state != DEFAULT_STATE else None
    targets = [t.series for q in study.questions.values() if (t := q.target) and t.has_seasons]
    vintage = folder.vintage(
        name,
        data.source,
        study.own_series,
        study.series if state is None else [*study.series, state],
        adjusted={} if data.adjusted is None else dict.fromkeys(targets, data.adjusted),
        targets=targets,
    )
    return vintage, state


def _survey(study: Study, folder: DataFolder, vintage: str) -> dict[str, pd.Series]:
    if not study.data.survey:
        return {}
    from harness.data import spf

    targets = {name: q.target for name, q in study.questions.items() if q.target}
    covered = {name: target for name, target in targets.items() if spf.covers(target)}
    if not covered:
        raise InputError('data.survey is "spf", but the SPF forecasts none of these questions.')
    return {name: spf.previous_medians(folder, each, vintage) for name, each in covered.items()}


def _source(data: Vintage | Outcomes) -> Mapping[str, Any]:
    return {name: getattr(data, name) for name in ("source", "real_time", "provenance", "hashes")}
