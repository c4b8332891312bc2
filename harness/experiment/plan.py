"""From a study to its cells, prompts and data, before anything is written or bought."""

import json
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from analysis.inflation import forecast_months, headline_months, published_months
from harness import wordlists
from harness._util.errors import HarnessError, InputError
from harness._util.files import sha256
from harness._util.output import tell
from harness.data import DEFAULT_STATE, DataFolder, Vintage
from harness.experiment.resolve import resolve
from harness.store.manifest import Cell, Manifest, OutcomeRecord, VintageRecord
from harness.study.answers import answer_schema
from harness.study.design import Study
from harness.study.files import as_study
from harness.study.prompt import PromptMaker, data_table

MAX_CELLS = 50_000
MAX_TRIALS = 1_000_000


@dataclass(frozen=True)
class Plan:
    manifest: Manifest
    prompts: dict[str, str]
    """By hash."""
    data: dict[str, str]
    """The CSV text of each file in `data/`, by vintage and under "outcomes"."""
    wordlists: dict[str, str]
    """The text of the user's own word lists, by file name."""


def make_plan(study: Study, folder: DataFolder) -> Plan:
    study = resolve(study)
    check_size(study)
    _check_careers(study)
    makers = {name: PromptMaker(study, variant) for name, variant in study.variants.items()}
    cells: list[Cell] = []
    prompts, data, records = {}, {}, {}
    for month in study.vintages:
        vintage = _load(study, folder, month)
        history = vintage.history(study.data.target, study.data.state)
        table = data_table(study.data, vintage)
        records[month] = _record(study, vintage, history.inflation, table)
        data[month] = _series_csv(inflation=history.inflation, state=history.state)
        for name, maker in makers.items():
            for cell, text in _cells(study, name, maker, month, table, records[month]):
                cells.append(cell)
                prompts[cell.prompt] = text
    _check_distinct(cells)
    outcomes = None
    if found := load_outcomes(study, folder):
        outcomes, data["outcomes"] = found
    manifest = Manifest(study=study, vintages=records, outcomes=outcomes, cells=cells)
    return Plan(manifest, prompts, data, wordlists.own_texts(*study.folders))


def render_prompt(
    study: Study | str | Path = "paper",
    vintage: str | None = None,
    persona: str | None = None,
    variant: str | None = None,
    *,
    data_dir: str | Path | None = None,
) -> str:
    """One prompt, exactly as it would be sent. What is left out is the study's first."""
    chosen = {"vintages": vintage, "personas": persona}
    study = resolve(as_study(study, {name: value for name, value in chosen.items() if value}))
    level = study.variant(variant)
    month, name = study.vintages[0], study.personas[0]
    loaded = _load(study, DataFolder(data_dir), month)
    table = data_table(study.data, loaded)
    record = _record(study, loaded, loaded.history(study.data.target, None).inflation, table)
    maker = PromptMaker(study, level)
    prefix, _ = maker.prefix(month, table, record.forecast_months)
    return prefix + maker.persona(study.persona[name].text_at(month, level.wording, name))


def check_size(study: Study) -> None:
    cells = len(study.models) * len(study.personas) * len(study.vintages) * len(study.variants)
    if cells > MAX_CELLS or cells * study.reps > MAX_TRIALS:
        raise InputError(
            f"The study has {cells * study.reps:,} trials in {cells:,} cells. "
            f"The limits are {MAX_TRIALS:,} and {MAX_CELLS:,}."
        )


def load_outcomes(study: Study, folder: DataFolder) -> tuple[OutcomeRecord, str] | None:
    """What inflation turned out to be. A run goes on without it."""
    data = study.data
    try:
        if study.outcomes == "latest":
            vintage = folder.latest(data.source, study.own_series, [data.target])
        else:
            vintage = folder.vintage(study.outcomes, data.source, study.own_series, [data.target])
        inflation = vintage.inflation(data.target)
    except HarnessError as error:
        tell(f"Outcomes could not be read, so the run goes on without new ones. {error}")
        return None
    record = OutcomeRecord.model_validate(
        _source(vintage, data.target) | {"vintage": vintage.month}
    )
    return record, _series_csv(inflation=inflation)


def _load(study: Study, folder: DataFolder, month: str) -> Vintage:
    data = study.data
    series = [data.target, *(column.series for column in data.columns)]
    # The default state is FRED-MD's oil price, which other sources do without.
    if data.source == "fred-md" or data.state != DEFAULT_STATE:
        series.append(data.state)
    return folder.vintage(month, data.source, study.own_series, series)


def _source(vintage: Vintage, target: str) -> dict[str, object]:
    return {
        "source": vintage.source,
        "real_time": vintage.real_time,
        "provenance": vintage.provenance,
        "hashes": vintage.hashes,
        "interpolated": vintage.interpolated(target),
    }


def _record(
    study: Study, vintage: Vintage, inflation: pd.Series, table: pd.DataFrame
) -> VintageRecord:
    span = (inflation.index[-1], vintage.month, study.horizon)
    ahead, published = forecast_months(*span), inflation.reindex(published_months(*span))
    if ahead.empty:
        raise InputError(f"Vintage {vintage.month} leaves no month to forecast. Set a horizon.")
    if published.isna().any():
        raise InputError(
            f"{study.data.target} starts too late to fill the year of {vintage.month}."
        )
    return VintageRecord.model_validate(
        _source(vintage, study.data.target)
        | {
            "table_ends": table.index[-1],
            "published": published.to_dict(),
            "forecast_months": ahead.tolist(),
            "headline_months": headline_months(*span).tolist(),
        }
    )


def _cells(
    study: Study,
    name: str,
    maker: PromptMaker,
    month: str,
    table: pd.DataFrame,
    record: VintageRecord,
) -> list[tuple[Cell, str]]:
    """One vintage and variant, for every persona and model."""
    variant = study.variants[name]
    prefix, months = maker.prefix(month, table, record.forecast_months)
    schema = answer_schema(variant.task, months)
    texts = {p: study.persona[p].text_at(month, variant.wording, p) for p in study.personas}
    prompts = {persona: prefix + maker.persona(text) for persona, text in texts.items()}
    asked = study.data.model_dump(mode="json", exclude={"state", "own"})
    shown = {
        name.casefold() for name in (study.data.target, *(c.series for c in study.data.columns))
    }
    shared = {
        f"series {name}": _mark(own.path.as_posix(), own.model_dump(exclude={"path", "kind"}))
        for name, own in study.data.own.items()
        if name.casefold() in shown
    } | {
        "data": _mark(asked, study.horizon),
        f"vintage {month}": _mark(table.to_numpy().tolist()),
        f"prompt {name}": _mark(variant.model_dump(), maker.names, maker.used_sources()),
    }
    cells = []
    for persona, prompt in prompts.items():
        prompt_hash = sha256(prompt)
        told = study.persona[persona]
        wording = [told.text, *told.wordings][variant.wording], told.text_before
        for label in study.models:
            identity = study.model[label].identity
            cell = Cell(
                model=label,
                persona=persona,
                vintage=month,
                variant=name,
                task=variant.task,
                reps=study.reps,
                key=_digest(identity, schema, prompt_hash),
                prompt=prompt_hash,
                prefix_length=len(prefix),
                months=months,
                definitions=shared
                | {
                    f"model {label}": _mark(identity),
                    f"persona {persona}, wording {variant.wording}": _mark(wording),
                },
            )
            cells.append((cell, prompt))
    return cells


def _check_careers(study: Study) -> None:
    first = min(study.vintages)
    for name in study.personas:
        if (start := study.persona[name].career_start) and start > first:
            raise InputError(f"Persona {name!r} starts work in {start}, after vintage {first}.")


def _check_distinct(cells: list[Cell]) -> None:
    """Two cells with one key would share their answers, and pass for independent samples."""
    seen: dict[str, Cell] = {}
    for cell in cells:
        if (twin := seen.setdefault(cell.key, cell)) is not cell:
            kinds = zip(
                ("Models", "Personas", "Vintages", "Variants"), twin.place, cell.place, strict=True
            )
            kind, one, other = next(found for found in kinds if found[1] != found[2])
            raise InputError(f"{kind} {one!r} and {other!r} make the very same request.")


def _series_csv(**columns: pd.Series | None) -> str:
    table = pd.DataFrame({name: series for name, series in columns.items() if series is not None})
    return table.to_csv(index_label="month", lineterminator="\n")


def _digest(*values: object) -> str:
    return sha256(json.dumps(values, sort_keys=True))


def _mark(*values: object) -> str:
    """A digest long enough to tell that a definition has changed."""
    return _digest(*values)[:16]
