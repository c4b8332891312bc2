"""What each model still has to do, and every check that comes before the first paid call."""

import math
import shlex
from dataclasses import dataclass

from harness._util.errors import InputError
from harness.experiment.order import has_readings
from harness.experiment.runner.access import environment, find_access, key_variables
from harness.experiment.runner.pricing import Tariff
from harness.experiment.runner.progress import notify
from harness.experiment.runner.schemas import check_schemas
from harness.providers import get_provider
from harness.providers.base import Access, Usage
from harness.store.ledger import BatchOpened
from harness.store.log_summary import LogSummary
from harness.store.manifest import CODER, Cell, Manifest, Trial
from harness.study.conversation import Conversation, Message
from harness.study.models import Model


@dataclass(frozen=True)
class Job:
    """What is to be asked of one model."""

    label: str
    model: Model
    access: Access
    trials: list[Trial]
    open_batches: list[BatchOpened]
    waits: bool = True
    """Whether to wait for an open batch that is still running."""
    is_coder: bool = False
    has_readings: bool = False
    """Whether each respondent is one reading of one document."""


def make_jobs(
    asked: Manifest, coding: list[Cell], logged: LogSummary, *, max_cost: float, batch: bool
) -> list[Job]:
    """`asked` is this call's design, with its coders' cells. A finished model needs no key."""
    check_schemas(asked, logged)
    study, jobs, keyless = asked.study, list[Job](), []
    variables = environment(*study.folders)
    batches = logged.ledger.open_batches()
    for label, model in asked.every_model.items():
        is_coder = label in asked.coder_models
        cells = (cell for cell in (coding if is_coder else asked.cells) if cell.model == label)
        trials = [trial for trial in logged.missing(cells) if not logged.is_settled(trial)]
        waiting = [
            found
            for found in batches
            if found.model.identity == model.identity
            and bool(found.cells[0].coding) == is_coder
            and not any(found in job.open_batches for job in jobs)
        ]
        if not model.is_called or not (trials or waiting):
            continue
        if (access := find_access(model, variables)) is None:
            keyless.append(label)
            continue
        job = Job(
            label,
            model,
            access,
            trials,
            waiting,
            is_coder=is_coder,
            has_readings=has_readings(study),
        )
        _check_endpoint(job, logged)
        jobs.append(job)
    if keyless:
        raise _missing_keys(asked, keyless)
    for job in jobs:
        # A plug-in may take single messages only.
        if (study.system or len(study.turns) > 1) and not job.is_coder:
            sample = Conversation((Message("user", "text"),), system="text")
            get_provider(job.model.provider).body(job.model, sample, {})
        if batch:
            check_batch_api(job.label, job.model)
        tariff = Tariff(job.model, variables=variables)
        if math.isfinite(max_cost) and tariff.cost(Usage(1, 1)) is None:
            name = job.label.removesuffix(CODER) if job.is_coder else job.label
            raise InputError(
                f"The price of {job.label} is unknown (is the model's id right?), so the cost cap "
                f'cannot hold. State it in the study, under [model."{name}"], as price = '
                "{ input = 2.0, output = 10.0 } in dollars a million tokens, or run with "
                "--max-cost inf."
            )
    taken = {found.token for job in jobs for found in job.open_batches}
    left = (_collection(found, asked, variables) for found in batches if found.token not in taken)
    return [*filter(None, left), *jobs]


def check_batch_api(label: str, model: Model) -> None:
    if not get_provider(model.provider).batch_limits:
        raise InputError(f"{label} has no batch API. Run it without --batch.")


def _collection(batch: BatchOpened, asked: Manifest, variables: dict[str, str]) -> Job | None:
    """The job that collects a batch whose model has since been edited or left out."""
    label, access = batch.cells[0].model, find_access(batch.model, variables)
    if access and access.endpoint == batch.endpoint:
        return Job(label, batch.model, access, [], [batch], waits=label in asked.study.models)
    url_variable = get_provider(batch.model.provider).base_url_variable
    needed = f"{url_variable} to {batch.endpoint}" if access else key_variables(batch.model)[0]
    notify(f"{label}: a batch is still out, and paid for. To collect it, set {needed}.")
    return None


def _check_endpoint(job: Job, logged: LogSummary) -> None:
    earlier = {found.endpoint for found in job.open_batches} | logged.models[job.label].endpoints
    if others := earlier - {job.access.endpoint}:
        variable = get_provider(job.model.provider).base_url_variable
        raise InputError(
            f"The earlier answers of {job.label} came from {min(others)}, but the endpoint is now "
            f"{job.access.endpoint}, and answers from two hosts are never pooled. Set {variable} "
            "as it was, or use another --out."
        )


def _missing_keys(asked: Manifest, keyless: list[str]) -> InputError:
    study = asked.study
    needs = [f"{key_variables(asked.every_model[label])[0]} for {label}" for label in keyless]
    others = [label for label in study.models if label not in keyless]
    alone = ""
    if asked.coder_models.keys() & set(keyless):
        alone = " A coding can also be added later, which buys no answer again."
    elif others:
        flags = " ".join(f"--model {shlex.quote(label)}" for label in others)
        alone = f" To run without it, add {flags}."
    elif len(keyless) > 1:
        choices = " or ".join(f"--model {shlex.quote(label)}" for label in keyless)
        alone = f" To run one model alone, add {choices}."
    return InputError(
        f"A key is missing, and nothing was spent: set {' and '.join(needs)}, in the environment "
        f"or in .env.{alone} The pilot needs no key: python -m harness run --study pilot"
    )
