"""Run folders of any design, filled with simulated answers on the bundled BLS data."""

import json
import random

from harness import Study, open_run
from harness.experiment.prepare import prepare
from harness.experiment.runner.recorder import trial_fields
from harness.store.log import Attempt

VINTAGES = ["2021-01", "2021-04", "2021-07", "2021-10"]
LEVELS = {"experienced": 4.0, "neutral": 3.5, "young": 3.0}
REASONING = "Simulated. The surge is not transitory, and recalls the 1970s."


def by_persona(cell):
    return LEVELS.get(cell.persona, 2 + sum(map(ord, cell.persona)) % 30 / 10)


def simulate(path, level=by_persona, noise=0.1, reasoning=lambda trial: REASONING, **design):
    """Every month of an answer is `level(cell)`, plus noise that sums to zero over a cell.

    A level of None leaves the cell unanswered, and a string is the response itself.
    """
    design = {"name": "simulated", "vintages": VINTAGES, "models": ["one"], "reps": 3} | design
    design.setdefault("model", {name: {"provider": "pasted"} for name in design["models"]})
    study = Study.model_validate({"data": {"source": "bls"}} | design)
    path.mkdir(parents=True, exist_ok=True)
    prepared = prepare("run", study, {}, path, None)
    prepared.store(prepared.merge())
    draws = random.Random(0)
    with prepared.folder.calls.open("w", encoding="utf-8") as log:
        for cell in prepared.plan.manifest.cells:
            if (mean := level(cell)) is None:
                continue
            sd = noise(cell) if callable(noise) else noise
            errors = [draws.gauss(0, sd) for _ in range(cell.reps)]
            for trial, error in zip(cell.trials(), errors, strict=True):
                response = mean
                if not isinstance(mean, str):
                    periods = cell.form.items[0].periods
                    values = dict.fromkeys(periods, mean + error - sum(errors) / cell.reps)
                    response = json.dumps({"reasoning": reasoning(trial), "forecast": values})
                attempt = Attempt(
                    id=f"{cell.key}-{trial.rep}",
                    **trial_fields(trial),
                    provider="pasted",
                    request={},
                    via="pasted",
                    started="2000-01-01T00:00:00Z",
                    status=200,
                    response=response,
                )
                log.write(attempt.model_dump_json() + "\n")
    return open_run(path)
