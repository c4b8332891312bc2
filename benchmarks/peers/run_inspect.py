"""Inspect (`pip install inspect-ai openai`), with an epoch and a cache for each repetition.

It has no telemetry unless a hook is installed, and fetches a tokenizer only to count tokens.
"""

import json

from design import (
    BASE_URL,
    CONCURRENCY,
    FOLDER,
    MODEL,
    PERSONAS,
    PROMPTS,
    REPS,
    SCHEMA,
    finish,
    isolate,
)


def main() -> None:
    from inspect_ai import Task, eval, model
    from inspect_ai.dataset import Sample
    from inspect_ai.solver import generate
    from inspect_ai.util import JSONSchema

    samples = [
        Sample(
            id=f"{persona}/{vintage}",
            input=[model.ChatMessageSystem(content=system), model.ChatMessageUser(content=user)],
        )
        for persona, system in PERSONAS.items()
        for vintage, user in PROMPTS.items()
    ]
    schema = model.ResponseSchema(name="f", json_schema=JSONSchema(**SCHEMA), strict=True)
    task = Task(
        dataset=samples,
        solver=generate(cache=model.CachePolicy(expiry=None)),
        epochs=REPS,
        config=model.GenerateConfig(temperature=1.0, response_schema=schema),
    )
    [log] = eval(
        task,
        model=f"openai/{MODEL}",
        model_base_url=BASE_URL,
        model_args={"responses_api": False},
        max_connections=CONCURRENCY,
        log_dir=str(FOLDER / "logs"),
        display="none",
        ctl_server=False,
    )
    finish([json.loads(sample.output.completion) for sample in log.samples])


if __name__ == "__main__":
    isolate()
    main()
