"""What a reader of a run's numbers has to be told."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from harness.store.log_summary import LogSummary
from harness.store.manifest import Cell, Manifest, Trial

_MOST_NAMED = 3


def caveats(manifest: Manifest, logged: LogSummary, odd: int) -> Iterator[str]:
    study = manifest.study
    for label in study.models:
        model = study.model[label]
        if model.note:
            yield f"{label}: {model.note}"
        elif model.provider == "pasted":
            yield f"{label}: answers pasted from a chat window, whose settings are not on record."
        if len(served := logged.models[label].served_models) > 1:
            listed = ", ".join(f"{name} ({count} answers)" for name, count in served.items())
            yield (
                f"{label} covers more than one served model: {listed}. A comparison uses only "
                "answers from the same one."
            )
    yield from _coders(manifest, logged)
    if len(study.models) > 1:
        others = [label for label in study.models if label not in manifest.pool]
        text = f"Results that name no model, or the model `all`, cover {', '.join(manifest.pool)}."
        if others:
            text += (
                f" The study does not list {', '.join(others)}, which is left out of them and of "
                "the report. To pool a model, list it in the study, or name it beside the others."
            )
        yield text
    if study.data.months and not all(record.real_time for record in manifest.vintages.values()):
        yield (
            "The data are not real-time: they are revised figures, cut off at what had been "
            "published by each vintage."
        )
    if months := sorted({m for record in manifest.vintages.values() for m in record.interpolated}):
        yield f"No figure was published for {', '.join(months)}, so it is interpolated."
    if outside := logged.outside.total():
        yield (
            f"{outside} responses in the log are left out of the results: their prompt, data or "
            "model settings were edited since, the answer before them no longer stands, or their "
            "persona has left the study."
        )
    if study.population and study.population.caveat:
        yield study.population.caveat
    if study.documents and study.documents.ahead:
        yield (
            f"The prompts show documents dated up to {study.documents.ahead} months after their "
            "vintage, so the answers are not forecasts from what was known."
        )
    if odd:
        yield (
            f"{odd:,} of the answers {'is' if odd == 1 else 'are'} odd: far from the series' "
            "history or from the other answers, or so small as to look like other units. Odd "
            f"answers are kept, and flagged in {'responses' if study.turn else 'answers'}.csv."
        )
    verdicts = sum((logged.models[label].verdicts for label in study.models), Counter[str]())
    kinds = [kind for kind in ("cut_off", "refused", "malformed") if verdicts[kind]]
    if kinds:
        invalid = (key for (key, _), own in logged.failures.items() if own.keys() - {"errors"})
        is_in_forecasts = any(logged.cells[key].form.task == "forecast" for key in invalid)
        listed = ", ".join(f"{verdicts[kind]} {kind.replace('_', ' ')}" for kind in kinds)
        text = f"Some attempts gave no valid answer ({listed})."
        if is_in_forecasts:
            text += (
                " If they fall unevenly on the personas or variants, they can bias the "
                "comparisons: see cells.csv."
            )
        yield text


def _coders(manifest: Manifest, logged: LogSummary) -> Iterator[str]:
    for label, model in manifest.coder_models.items():
        if model.note:
            yield f"{label}: {model.note}"
        if len(served := logged.models[label].served_models) > 1:
            listed = ", ".join(f"{name} ({count} texts)" for name, count in served.items())
            yield f"{label} covers more than one served model: {listed}. They may code differently."


def problems(
    manifest: Manifest, logged: LogSummary, asked: Sequence[Cell], stopped: Mapping[str, str]
) -> Iterator[str]:
    """Why answers are missing, and how to get them."""
    missing = logged.missing(asked)
    for label, model in manifest.every_model.items():
        trials = [trial for trial in missing if trial.cell.model == label]
        if not trials:
            continue
        is_coder = label in manifest.coder_models
        what = "texts are not coded" if is_coder else "answers are missing"
        lacks = f"{label}: {len(trials):,} {what}"
        failures = sum((logged.failures.get(t.key, Counter()) for t in trials), Counter[str]())
        problem = logged.models[label].last_problem if set(failures) - {"errors"} else ""
        if label in stopped:
            yield f"{lacks}. Stopped: {stopped[label]}"
        elif all(logged.is_settled(trial) for trial in trials):
            reason = next(filter(None, (logged.declined.get(t.key) for t in trials)), "")
            reason = reason or "the answers that they wait for were declined"
            yield f"{lacks}, and are not asked again: {reason}."
        elif model.provider == "pasted":
            yield f"{lacks}. `export` writes their prompts, and `import` takes the answers."
        else:
            cause = f" (the last invalid one: {problem})" if problem else ""
            drop = "" if all(map(logged.is_attempted, trials)) else ", or `drop` those never asked"
            yield f"{lacks}{cause}. Run again to ask for them{drop}."
        yield from _waiting(label, missing, logged)
        if failures["cut_off"]:
            yield (
                f"{label}: some answers hit the output limit. A higher max_tokens in the study "
                "helps, and asks all of this model's trials anew."
            )
    for batch in logged.ledger.open_batches():
        yield (
            f"{batch.cells[0].model}: a batch of {len(batch.calls):,} is still out. "
            "Run this model again to collect it."
        )


def _waiting(label: str, missing: list[Trial], logged: LogSummary) -> Iterator[str]:
    """Which failed trials hold up others, where prompts quote more than their own conversation."""
    own = [trial for trial in missing if trial.cell.model == label]
    if not any(trial.cell.waits for trial in own):
        return
    failed, held = logged.held_up()
    failed = [t for t in failed if any(c.model == label for c in logged.waits.behind([t.cell.key]))]
    failed.sort(key=str)
    if waiting := [trial for trial in own if trial.key in held]:
        yield (
            f"{label}: {len(waiting):,} of those wait for an answer that failed. The failed: "
            f"{_named(failed, label)}. The waiting: {_named(waiting, label)}."
        )


def _named(trials: list[Trial], label: str) -> str:
    names = [str(trial).removeprefix(f"model {label}, ") for trial in trials[:_MOST_NAMED]]
    more = len(trials) - len(names)
    where = "" if trials[0].cell.coding else " (see cells.csv)"
    return "; ".join([*names, *([f"and {more:,} more{where}"] if more else [])])
