"""From a study to its cells, prompts and data, before anything is written or bought."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from analysis.inference.odd import possible_range
from analysis.inflation import forecast_months, headline_months, published_months
from harness import wordlists
from harness._util.errors import HarnessError, InputError
from harness._util.files import sha256
from harness._util.output import tell
from harness.data import DEFAULT_STATE, DataFolder, Vintage
from harness.experiment.location import run_folder
from harness.experiment.resolve import resolve
from harness.providers.reading import fewest_tokens
from harness.store.folder import OUTCOMES_FILE, Plan, RunFolder
from harness.store.manifest import Cell, Manifest, OutcomeRecord, VintageRecord
from harness.study.definitions import data_mark, digest, mark, prompt_mark, series_mark
from harness.study.design import Study
from harness.study.files import as_study
from harness.study.models import Model
from harness.study.prompt import PromptMaker, data_table
from harness.study.questions import PAPER_QUESTION
from harness.study.wording import Wording

MAX_CELLS = 50_000
MAX_TRIALS = 1_000_000


def make_plan(
    study: Study, folder: DataFolder, wording: Wording, recorded: Mapping[str, Wording]
) -> Plan:
    """Models that are replayed keep the wording of their recording, which `recorded` gives."""
    study = resolve(study, wording)
    check_size(study)
    _check_careers(study)
    wordings = {label: recorded.get(label, wording) for label in study.models}
    makers = {
        (name, used): PromptMaker(study, variant, used)
        for name, variant in study.variants.items()
        for used in (wording, *wordings.values())
    }
    [question] = study.questions.values()
    cells: list[Cell] = []
    prompts, files, records, definitions = {}, {}, {}, _definitions(study)
    for month in study.vintages:
        vintage = _load(study, folder, month)
        history = vintage.history(study.data.target, study.data.state)
        table = data_table(study.data, vintage)
        records[month] = record = _record(study, vintage, history.inflation, table)
        files[f"data/{month}.csv"] = _series_csv(inflation=history.inflation, state=history.state)
        definitions[f"vintage {month}"] = mark(table.to_numpy().tolist())
        level = float(vintage.series(study.data.target).dropna().iloc[-1])
        ends = possible_range(history.inflation.to_numpy(), level)
        for (name, used), maker in makers.items():
            variant = study.variants[name]
            asked = question, record.forecast_months, record.adjustment, ends
            prefix, form = maker.prefix(month, table, *asked)
            for persona in study.personas:
                text = study.persona[persona].text_at(month, variant.wording, persona)
                prompt_hash = sha256(prompt := prefix + maker.persona(text))
                for label in (label for label in study.models if wordings[label] == used):
                    key = digest(study.model[label].identity, form.answer_schema, prompt_hash)
                    place = label, persona, month, name
                    cells.append(
                        Cell(
                            *place,
                            study.reps,
                            key,
                            prompt_hash,
                            len(prefix),
                            form,
                            fewest_tokens(prompt),
                        )
                    )
                    prompts[prompt_hash] = prompt
    _check_distinct(cells)
    for name, variant in study.variants.items():
        maker = makers[name, wording]
        definitions[f"prompt {name}"] = prompt_mark(variant, maker.names, maker.used_sources())
        if wording in wordings.values():
            files |= {f"templates/used/{n}.j2": text for n, text in maker.used_sources().items()}
    files |= {f"templates/{name}": text for name, text in wording.files().items()}
    lists = wordlists.own_texts(*study.folders)
    files |= {f"data/wordlists/{name}": text for name, text in lists.items()}
    outcomes = None
    if found := load_outcomes(study, folder, records):
        outcomes, files[OUTCOMES_FILE] = found
    manifest = Manifest(study, records, outcomes, cells, definitions, study.models, study.personas)
    return Plan(manifest, prompts, files)


def render_prompt(
    study: Study | str | Path | None = None,
    vintage: str | None = None,
    persona: str | None = None,
    variant: str | None = None,
    *,
    data_dir: str | Path | None = None,
) -> str:
    """One prompt, exactly as it would be sent. What is left out is the study's first."""
    chosen = {"vintages": vintage, "personas": persona}
    study = as_study(study, {name: value for name, value in chosen.items() if value})
    recording = study.model.get(study.models[0], Model()).recording
    kept = (
        RunFolder.find_recording(recording, study.folder) if recording else run_folder(study, None)
    )
    study = resolve(study, wording := kept.wording())
    level = study.variant(variant)
    month, name = study.vintages[0], study.personas[0]
    loaded = _load(study, DataFolder(data_dir), month)
    table = data_table(study.data, loaded)
    record = _record(study, loaded, loaded.history(study.data.target, None).inflation, table)
    maker = PromptMaker(study, level, wording)
    asked = study.questions[PAPER_QUESTION], record.forecast_months, record.adjustment, (0.0, 0.0)
    prefix, _ = maker.prefix(month, table, *asked)
    return prefix + maker.persona(study.persona[name].text_at(month, level.wording, name))


def check_size(study: Study) -> None:
    cells = len(study.models) * len(study.personas) * len(study.vintages) * len(study.variants)
    if cells > MAX_CELLS or cells * study.reps > MAX_TRIALS:
        raise InputError(
            f"The study has {cells * study.reps:,} trials in {cells:,} cells. "
            f"The limits are {MAX_TRIALS:,} and {MAX_CELLS:,}."
        )


def load_outcomes(
    study: Study, folder: DataFolder, records: Mapping[str, VintageRecord]
) -> tuple[OutcomeRecord, str] | None:
    """What inflation turned out to be. A run goes on without it."""
    data = study.data
    # The outcomes are adjusted if the vintages were, whatever the longer series would suggest.
    was_adjusted = any(record.adjustment == "stl" for record in records.values())
    adjusted = {data.target: not was_adjusted}
    try:
        if study.outcomes == "latest":
            vintage = folder.latest(data.source, study.own_series, [data.target], adjusted=adjusted)
        else:
            vintage = folder.vintage(
                study.outcomes, data.source, study.own_series, [data.target], adjusted=adjusted
            )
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
    return folder.vintage(month, data.source, study.own_series, series, adjusted=data.adjustments)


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
            "adjustment": vintage.adjustment(study.data.target),
            "table_ends": table.index[-1],
            "published": published.to_dict(),
            "forecast_months": ahead.tolist(),
            "headline_months": headline_months(*span).tolist(),
        }
    )


def _definitions(study: Study) -> dict[str, str]:
    data = study.data
    shown = {name.casefold() for name in (data.target, *(c.series for c in data.columns))}
    found = {"data": data_mark(study)}
    found |= {f"series {n}": series_mark(o) for n, o in data.own.items() if n.casefold() in shown}
    found |= {f"model {label}": mark(study.model[label].identity) for label in study.models}
    for name, persona in study.persona.items():
        for number, text in enumerate([persona.text, *persona.wordings]):
            found[f"persona {name}, wording {number}"] = mark((text, persona.text_before))
    return found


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
