"""The methods' paragraph on the models: where each answer came from, and what failed."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from analysis.inference.gap import CELL
from harness.report.paper.design import quoted
from harness.report.paper.references import Claim
from harness.report.prose import counted, listed
from harness.results.results import Results
from harness.store.folder import RunFolder
from harness.store.log_summary import LogSummary
from harness.study.models import Model

_FAILURES = {
    "cut_off": "cut off at the output limit",
    "refused": "refused",
    "malformed": "not a valid answer",
    "errors": "lost to an error of the server or the network",
}


@dataclass
class _Origin:
    """The answers that came to a model in one way."""

    days: Counter[str] = field(default_factory=Counter)
    served: Counter[str] = field(default_factory=Counter)
    hosts: set[str] = field(default_factory=set)


Origins = dict[tuple[str, bool], _Origin]
"""By `via` and `replayed`."""


def claims(run: Results, logged: LogSummary) -> Iterator[Claim]:
    """The log is the evidence: a model's name does not say whether it was ever called."""
    study, origins = run.pooled.study, _origins(run, logged)
    for label in study.models:
        yield from map(Claim, _model(label, study.model[label], origins[label]))
    if len(study.models) > 1:
        yield Claim(f"Pooled figures give equal weight to {quoted(study.models, 50)}.")
    if others := [label for label in run.study.models if label not in study.models]:
        yield Claim(f"The run also has answers of {quoted(others, 50)}, which are not pooled.")
        for label in (label for label in others if run.study.model[label].note):
            yield Claim(f"Note on “{label}”: {run.study.model[label].note}")
    yield from map(Claim, _failures(run.pooled, logged))


def _origins(run: Results, logged: LogSummary) -> defaultdict[str, Origins]:
    standing = {
        answer.id: cell.model
        for cell in run.manifest.cells
        for answer in logged.answers(cell).values()
    }
    found: defaultdict[str, Origins] = defaultdict(lambda: defaultdict(_Origin))
    for attempt in RunFolder(run.path).attempts():
        if label := standing.pop(attempt.id, None):
            origin = found[label][attempt.via, attempt.replayed]
            origin.days[attempt.started[:10]] += 1
            origin.served.update(filter(None, [attempt.served_model]))
            origin.hosts.update(filter(None, [urlsplit(attempt.endpoint or "").hostname]))
    return found


def _model(label: str, model: Model, origins: Origins) -> Iterator[str]:
    if not origins:
        yield f"Model “{label}” gave no valid answer."
    for (via, replayed), origin in origins.items():
        first, last = min(origin.days), max(origin.days)
        when = f"on {first}" if first == last else f"between {first} and {last}"
        if via == "pasted":
            how = f"pasted in {when}, and not obtained by API calls"
        else:
            to = f" to {listed(sorted(origin.hosts))}" if origin.hosts else ""
            calls = "batched API calls" if via == "batch" else "API calls"
            how = f"obtained by {calls}{to} {when} (UTC)"
        answers = f"Model “{label}” has {counted(origin.days.total(), 'answer')}"
        if replayed:
            yield (
                f"{answers} replayed from a recording, with no new call. The recorded answers "
                f"were {how}."
            )
        else:
            yield f"{answers} {how}."
    if served := sum((origin.served for origin in origins.values()), Counter[str]()):
        names = (
            f"“{name}” ({n:,})" if len(served) > 1 else f"“{name}”" for name, n in served.items()
        )
        yield f"It was served as {listed(names, 20)}."
    if any(via != "pasted" for via, _ in origins):
        params = json.dumps(model.params, ensure_ascii=False).replace('"', "")[1:-1]
        chosen, rest = f"a limit of {model.max_tokens:,} output tokens", "sampling settings"
        if params:
            chosen += f" and the parameters “{params}”"
            rest = "other sampling settings"
        yield f"Requests set {chosen}, and left {rest} at the server’s defaults."
    if any(via == "pasted" for via, _ in origins):
        yield "The version and sampling settings behind pasted answers are not on record."
    if model.cutoff:
        yield f"Its training data are stated to end in {model.cutoff}."
    if model.note:
        yield f"Note on “{label}”: {model.note}"


def _failures(run: Results, logged: LogSummary) -> Iterator[str]:
    total = run.cells[["asked", "answered", "failed", "pending", *_FAILURES]].sum()
    yield f"Of {counted(total['asked'], 'answer')} planned, we have {total['answered']:,}."
    if total["asked"] > total["answered"]:
        yield (
            f"The run is incomplete: {total['failed']:,} failed on every attempt, and "
            f"{total['pending']:,} had not been asked or were still awaited."
        )
    if kinds := [f"{total[kind]:,} {text}" for kind, text in _FAILURES.items() if total[kind]]:
        yield (
            f"The log has {counted(total[list(_FAILURES)].sum(), 'failed attempt')} "
            f"({listed(kinds)}). None enters the results, which take the first valid answer."
        )
    else:
        yield "The log has no failed attempt."
    if odd := len(run.answers[run.answers["odd"]].drop_duplicates([*CELL, "rep"])):
        yield (
            f"We keep {counted(odd, 'answer')} flagged as odd, for lying far from the series’ "
            "history or from other repetitions, or for seeming to be in other units."
        )
    if outside := logged.outside.total():
        yield (
            f"We leave out {counted(outside, 'response')} to earlier versions of the design, such "
            "as a prompt that was later edited."
        )
