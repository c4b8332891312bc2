"""What a reader of a run's numbers has to be told."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from harness.store.manifest import Cell, Manifest
from harness.store.tally import Tally


def caveats(manifest: Manifest, tally: Tally, answers: pd.DataFrame) -> Iterator[str]:
    study = manifest.study
    for label in study.models:
        model = study.model[label]
        if model.note:
            yield f"{label}: {model.note}"
        elif model.provider == "pasted":
            yield f"{label}: answers pasted from a chat window, whose settings are not on record."
        own = [tally.by_key[cell.key] for cell in manifest.cells if cell.model == label]
        if len(served := sum((t.served_models for t in own), Counter[str]())) > 1:
            listed = ", ".join(f"{name} ({count} answers)" for name, count in served.items())
            yield (
                f"{label} covers more than one served model: {listed}. A gap compares only "
                "answers from the same one."
            )
    if len(study.models) > 1:
        others = [label for label in study.models if label not in manifest.pool]
        yield f"The rows of `all` pool {', '.join(manifest.pool)}." + bool(others) * (
            f" Neither the study nor the last command names {', '.join(others)}, which is only in "
            "the CSV tables. To pool and report a model, name it with the others."
        )
    if not all(record.real_time for record in manifest.vintages.values()):
        yield (
            "The data are not real-time: they are revised figures, cut off at what had been "
            "published by each vintage."
        )
    if months := sorted({m for record in manifest.vintages.values() for m in record.interpolated}):
        yield f"The price level was never published for {', '.join(months)}, and is interpolated."
    if outside := tally.outside.total():
        yield (
            f"{outside} responses in the log are left out of the results: their prompt, data or "
            "model settings were edited since, or their persona has left the study."
        )
    if odd := int(answers["odd"].sum()):
        yield (
            f"{odd} forecasts are odd (far from the series' history or from the other "
            "repetitions, or so small that they look like other units). They are kept, and "
            "flagged in answers.csv."
        )
    verdicts = sum((tally.by_key[cell.key].verdicts for cell in manifest.cells), Counter[str]())
    kinds = [kind for kind in ("cut_off", "refused", "malformed") if verdicts[kind]]
    if kinds:
        listed = ", ".join(f"{verdicts[kind]} {kind.replace('_', ' ')}" for kind in kinds)
        yield (
            f"Some responses were not valid answers ({listed}). If they fall unevenly on the "
            "personas, they can bias the gap: see cells.csv."
        )


def problems(
    manifest: Manifest, tally: Tally, asked: Sequence[Cell], stopped: Mapping[str, str]
) -> Iterator[str]:
    """Why answers are missing, and how to get them."""
    missing = tally.missing(asked)
    for label in manifest.study.models:
        trials = [trial for trial in missing if trial.cell.model == label]
        if not trials:
            continue
        lacks = f"{label}: {len(trials):,} answers are missing"
        tallies = [tally.by_key[key] for key in dict.fromkeys(t.cell.key for t in trials)]
        problem = next((own.last_problem for own in tallies if own.last_problem), None)
        declined = [own.declined for own in tallies if own.declined]
        if label in stopped:
            yield f"{lacks}. Stopped: {stopped[label]}"
        elif all(tally.is_settled(trial) for trial in trials):
            yield f"{lacks}, and are not asked again: {next(iter(declined[0].values()))}."
        elif manifest.study.model[label].provider == "pasted":
            yield f"{lacks}. `export` writes their prompts, and `import` takes the answers."
        else:
            cause = f" (one was invalid: {problem})" if problem else ""
            yield f"{lacks}{cause}. Run again to ask for them, or `drop` those never asked."
        if any(own.verdicts["cut_off"] for own in tallies):
            yield (
                f"{label}: some answers hit the output limit. A higher max_tokens in the study "
                "helps, and asks all of this model's trials anew."
            )
    for batch in tally.ledger.open_batches():
        yield (
            f"{batch.cells[0].model}: a batch of {len(batch.calls):,} is still out. "
            "Run this model again to collect it."
        )
