"""Refusing a schema that its service would reject, before any model is called."""

import json

from harness._util.errors import InputError
from harness.providers import get_provider
from harness.providers.schema_limits import UNITS, schema_limit, schema_size
from harness.store.log_summary import LogSummary
from harness.store.manifest import Manifest
from harness.study.models import Model


def check_schemas(asked: Manifest, logged: LogSummary) -> None:
    """The limits are cautious, so a size that has worked in this folder overrides them."""
    for label, model in asked.every_model.items():
        if not model.is_called or (limit := schema_limit(model)) is None:
            continue
        forms = dict.fromkeys(cell.form for cell in asked.every_cell if cell.model == label)
        sizes = [schema_size(form.answer_schema) for form in forms]
        for measure, most in limit._asdict().items():
            size = max((getattr(each, measure) for each in sizes), default=0)
            if size > most and size > _largest_taken(label, measure, logged):
                raise InputError(_refusal(label, model, measure, size, most))


def _largest_taken(label: str, measure: str, logged: LogSummary) -> float:
    """Among the schemas with answers, and those in a batch that has yet to be collected.

    Other models' answers count once this one has been tried here. If its service rejects it again,
    that costs nothing, and they go on.
    """
    was_tried = bool(logged.models[label].verdicts)
    cells = [cell for cell in logged.cells.values() if logged.answers(cell)]
    cells += (trial.cell for trial in logged.ledger.ordered().values())
    forms = {cell.form for cell in cells if was_tried or cell.model == label}
    return max((getattr(schema_size(form.answer_schema), measure) for form in forms), default=0)


def _refusal(label: str, model: Model, measure: str, size: float, most: float) -> str:
    looser = get_provider(model.provider).response_formats
    kind = "json_object" if "json_object" in looser else "none"
    if measure == "quoted_choices":
        other = "start a new folder with --out, where such choices are sent in a form that it takes"
    else:
        other = "ask for less in each call, by dividing the questions or periods among turns"
    return (
        f"The schema of an answer has {size:,} {UNITS[measure]}, and {label} may reject more than "
        f'{most:,}. Nothing was spent. Set response_format = "{kind}" under '
        f"[model.{json.dumps(label, ensure_ascii=False)}], which sends no schema and still checks "
        f"every answer. Or {other}."
    )
