"""Built-in studies run on the bundled data, against a simulated responder on loopback."""

import zlib
from functools import cache, lru_cache

import numpy as np

from analysis.methods import get_method
from harness import load_study, run_study
from harness.data import DataFolder
from harness.experiment.plan import make_plan
from harness.report.diagnostics import sections
from harness.report.document import Bullets, Table, walk
from harness.report.view import View

TARGET = "CUSR0000SA0"
MODEL = "openai:gpt-6.2-sol"


@cache
def _future(vintage, months):
    """The real-time benchmark, and the outcome where there is one."""
    folder = DataFolder(offline=True)
    benchmark = get_method("arma")(folder.vintage(vintage, "bls").history(TARGET), months).path
    outcomes = folder.latest("bls").history(TARGET).inflation
    return benchmark.to_numpy(), outcomes.reindex(benchmark.index).fillna(benchmark).to_numpy()


def simulated_run(server, name, responder, *, guess=None, fail=None, out=None, **changes):
    """`responder` may be a function of the cell. `fail(cell)` may give a reply instead."""
    data = {"source": "bls", "target": TARGET, "columns": []}
    study = load_study(name).changed(
        **{"data": data, "outcomes": "latest", "models": [MODEL]} | changes
    )
    plan, _ = make_plan(study, study, DataFolder(offline=True))
    cells = {plan.prompts[cell.prompt]: cell for cell in plan.manifest.cells}
    generators = {}

    def respond(call):
        cell = cells[call.prompt]
        if fail and (reply := fail(cell)):
            return reply
        if cell.form.task == "date":
            return call.answer(guess or plan.manifest.vintages[cell.vintage].table_ends)
        # One stream for each cell, so that the order of arrival changes nothing.
        key = f"{call.body['model']} {cell.persona} {cell.vintage} {cell.variant}"
        rng = generators.setdefault(key, np.random.default_rng(zlib.crc32(key.encode())))
        own = responder(cell) if callable(responder) else responder
        future = _future(cell.vintage, len(cell.form.items[0].periods))
        if cell.form.task == "recall":
            path = own.recall(rng, *future)
        else:
            persona = "experienced" if cell.persona.startswith("cohort") else cell.persona
            path = own.path(
                rng, persona, *future, dated=not study.variants[cell.variant].hide_dates
            )
        return call.answer(lambda index: round(path[0, index], 2))

    server.respond = respond
    return run_study(study, out=out, report=False, max_cost=1000)


@lru_cache(maxsize=1)
def _sections(run):
    """A test often reads them several times."""
    return sections(View(run))


def prose(run):
    """Each section's sentences, by its title."""

    def sentences(section):
        for block in walk(section.blocks):
            items = block.items if isinstance(block, Bullets) else [block] * isinstance(block, str)
            yield from (item if isinstance(item, str) else " ".join(item) for item in items)

    return {section.title: " ".join(sentences(section)) for section in _sections(run)}


def tables(run):
    return {block.name: block for block in walk(_sections(run)) if isinstance(block, Table)}


def verdicts(run):
    """What each section adds to the report's opening."""
    return {section.title: section.finding for section in _sections(run)}
