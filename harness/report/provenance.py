"""The report's last section: where its numbers came from, and how to get them again."""

import json
import shlex
from collections.abc import Iterator

import pandas as pd

from harness.report.document import Block, Bullets, Code, Section, Table
from harness.report.prose import counted, sentences
from harness.report.view import HEADINGS
from harness.results.results import Results
from harness.results.scores import open_scores
from harness.results.words import Words
from harness.study.personas import NOBODY

MAX_COMMANDS = 20
_FAILURES = ("cut_off", "refused", "malformed", "errors")


def section(run: Results) -> Section:
    """The data, the models, the failures and the commands."""
    parts = {
        "Data": _data,
        "Models" if run.study.personas == [NOBODY] else "Models and personas": _models,
        "Answers and failures": _failures,
        "To reproduce": _commands,
    }
    return Section("Provenance", [Section(title, [*part(run)]) for title, part in parts.items()])


def _data(run: Results) -> Iterator[Block]:
    manifest = run.manifest
    points = [*_series(run), *_own_files(run)]
    if not points:
        yield "No data were used."
        return
    yield Bullets(points)
    sources = [*manifest.vintages.items(), *(("outcomes", s) for s in manifest.outcomes.values())]
    rows: list[tuple[object, ...]] = [
        (use, "the study’s own", None, name, digest)
        for use, hashes in manifest.own_files.items()
        for name, digest in hashes.items()
    ]
    rows += (
        (use, source.source, source.real_time, name, digest)
        for use, source in sources
        for name, digest in source.hashes.items()
    )
    if rows:
        columns = {"use": "Used for", "source": "Source", "real_time": "Real-time", "file": "File"}
        columns["sha256"] = "SHA-256"
        frame = pd.DataFrame(rows, columns=list(columns)).drop_duplicates()
        yield Table("sources", "The data files and their hashes.", frame, columns, folded=True)


def _series(run: Results) -> Iterator[tuple[str, str]]:
    if not run.study.series:
        return
    manifest, targets = run.manifest, [name for name, q in run.study.questions.items() if q.series]
    for name in targets:
        words, lead = Words(run.question(name)), f"Target “{name}”." if targets[1:] else "Target."
        seasons = words.adjustment or "No seasonal adjustment was made here."
        yield lead, f"Each figure is {words.definition}. {seasons}"
    first, *later = manifest.vintages.values()
    yield "First vintage." if later else "Vintage.", first.provenance
    outcomes = dict.fromkeys(source.provenance for source in manifest.outcomes.values())
    yield "Outcomes.", sentences(*outcomes) or "The run has none."
    if (scored := open_scores(run)) and (which := scored.two_outcomes()):
        yield "Outcomes of the scores.", f"{which} data/scoring/ keeps those scored."


def _own_files(run: Results) -> Iterator[tuple[str, str]]:
    population, documents = run.study.population, run.study.documents
    said = {}
    if population:
        said["population"] = f"The respondents are rows of “{population.file.name}”."
    if documents:
        said["documents"] = f"The prompts showed texts from “{documents.path.name}”."
    for use, text in said.items():
        if use not in run.manifest.own_files:
            text += " The run folder has no hash of it. The next `run` of the study records one."
        yield f"{use.capitalize()}.", text


def _models(run: Results) -> Iterator[Block]:
    usage = run.usage
    rows = [
        (name, model.provider, model.id, json.dumps(model.params, ensure_ascii=False))
        for name, model in run.manifest.every_model.items()
    ]
    models = pd.DataFrame(rows, columns=["model", "provider", "id", "params"])
    models = models.merge(usage[["model", "served"]], on="model")
    models = models.replace({"served": {"": "not recorded"}, "params": {"{}": "none set"}})
    models.loc[models["provider"] == "pasted", "params"] = "not recorded"
    columns = {"model": "Model", "provider": "Provider", "served": "Served as"}
    yield Table("models", "The models.", models, columns | {"params": "Parameters"})

    tokens = ("input", "cache_read", "cache_write", "output", "reasoning")
    columns = {f"{kind}_tokens": _heading(kind) for kind in tokens}
    yield Table(
        "tokens",
        "Calls, tokens and cost in US dollars, failed attempts included.",
        usage.astype(dict.fromkeys(columns, "Int64")),
        {"model": "Model", "calls": "Calls", **columns, "cost": "Cost", "cache_saving": "Saved"},
        digits=4 if usage["cost"].max() < 1 else 2,
        note="Saved is what caching took off the cost. A dash is a figure that is not known. For a "
        "replay, these are the recording’s figures.",
    )
    if run.respondents.sampled or run.study.personas == [NOBODY]:
        return
    personas = [(n, p.born, p.career_start, p.text) for n, p in run.personas.items()]
    columns = {"persona": "Persona", "born": "Born", "career_start": "Career from", "text": "Text"}
    frame = pd.DataFrame(personas, columns=list(columns))
    note = "A variant or an early vintage may use another wording. Each answer’s prompt shows it."
    yield Table("personas", "The personas.", frame, columns, note=note, folded=True)


def _failures(run: Results) -> Iterator[Block]:
    cells = run.cells
    counts = {n: _heading(n) for n in ("asked", "answered", "failed", "pending", *_FAILURES)}
    total = cells[list(counts)].sum()
    kinds = ", ".join(
        f"{counts[kind].lower()} {total[kind]:,}" for kind in _FAILURES if total[kind]
    )
    yield sentences(
        f"Valid answers: {total['answered']:,} of {total['asked']:,}, "
        f"in {counted(len(cells), 'cell')}.",
        f"Failed attempts: {kinds}. None of them became a number."
        if kinds
        else "No attempt failed.",
    )
    trouble = cells[["failed", "pending", *_FAILURES]].sum(axis=1)
    headings = HEADINGS | ({"turn": "Turn"} if "turn" in cells else {})
    labels = {key: heading for key, heading in headings.items() if cells[key].nunique() > 1}
    if run.respondents.sampled:
        trouble = trouble[trouble > 0]
        if trouble.empty:
            return
    yield Table(
        "failures",
        "Trials and failed attempts in each cell, those with most trouble first.",
        cells.loc[trouble.sort_values(ascending=False, kind="stable").index],
        labels | counts,
        note="A trial that failed and was answered on another attempt counts as answered.",
        folded=not trouble.any(),
    )


def _heading(column: str) -> str:
    return column.replace("_", " ").capitalize()


def _commands(run: Results) -> Iterator[Block]:
    commands = run.manifest.commands
    which = ""
    if len(commands) > MAX_COMMANDS:
        which = f" (the last {MAX_COMMANDS} of {len(commands)})"
    yield f"This run was made by{which}:"
    yield Code("\n".join(commands[-MAX_COMMANDS:]))
    yield "From beside the run’s folder, this rebuilds every number here, with no key or network:"
    yield Code(shlex.join(["python", "-m", "harness", "report", run.path.resolve().name]))
    versions = ", ".join(f"{name} {number}" for name, number in run.manifest.versions.items())
    yield f"Versions at the last run: {versions}."
