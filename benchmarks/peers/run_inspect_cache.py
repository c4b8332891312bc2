"""Inspect (`pip install inspect-ai openai anthropic`) on a design of benchmarks/input_cost.py.

After the usual arguments it takes DESIGN MODEL SETTING. By default, prompts are plain text. Tuned,
its user splits them, places the breakpoints, and sends one respondent ahead of the others.
"""

import sys

import cache_designs as made_up
from design import BASE_URL, FOLDER, ROOT_URL, isolate

DESIGN, MODEL, TUNED = sys.argv[5], sys.argv[6].replace(":", "/"), sys.argv[7] == "tuned"
SERVICE = MODEL.partition("/")[0]
CONCURRENCY = 8  # The harness's default.


def main() -> None:
    from inspect_ai import Task, eval, model
    from inspect_ai.dataset import Sample
    from inspect_ai.solver import solver
    from inspect_ai.util import JSONSchema

    def user(*texts: str, marked: int | None = None) -> model.ChatMessageUser:
        if not TUNED:
            return model.ChatMessageUser(content="\n\n".join(texts))
        parts = [
            model.ContentText(text=text, cache_breakpoint=place == marked or None)
            for place, text in enumerate(texts)
        ]
        return model.ChatMessageUser(content=parts)

    async def shuffled(ask, person: int) -> None:
        listed = ", ".join(made_up.shuffled_choices(person))
        own = f"{made_up.persona(person)}\n\n{made_up.CHOICE} Give one of these: {listed}."
        await ask([user(made_up.DOCUMENT, own, marked=0)])

    async def prior(ask, person: int) -> list:
        system = model.ChatMessageSystem(content=made_up.persona(person))
        messages = [system, user(made_up.DOCUMENT, made_up.NUMBER, marked=1)]
        return [*messages, await ask(messages)]

    async def turns(ask, person: int) -> None:
        messages, marked = await prior(ask, person), []
        for news in made_up.NEWS:
            # Two breakpoints read the last turn and write this one, within Claude's four.
            for old in marked[:-1]:
                old.content[-1].cache_breakpoint = None
            mark = None if news == made_up.NEWS[-1] else 0
            messages.append(user(f"{news} {made_up.NUMBER}", marked=mark))
            marked += messages[-1:] if TUNED else []
            messages.append(await ask(messages))

    async def arms(ask, person: int) -> None:
        messages = await prior(ask, person)
        for news in made_up.ARMS:
            await ask([*messages, user(f"{news} {made_up.NUMBER}")])

    async def ask(messages: list) -> model.ChatMessageAssistant:
        return (await model.get_model().generate(messages)).message

    @solver
    def interview():
        async def solve(state, generate):
            conduct = {"shuffled": shuffled, "turns": turns, "arms": arms}[DESIGN]
            await conduct(ask, int(state.input_text))
            return state

        return solve

    answer = {"type": "number"}
    if DESIGN == "shuffled":
        answer = {"type": "string", "enum": made_up.CHOICES}
    fields = {"explanation": {"type": "string"}, "expected": answer}
    schema = JSONSchema(
        type="object", properties=fields, required=list(fields), additionalProperties=False
    )
    form = model.ResponseSchema(name="answer", json_schema=schema, strict=True)
    arguments = {
        "anthropic": {"streaming": False},
        # Inspect sends breakpoints to OpenAI's own address only, unless it is told to.
        "openai": {"responses_api": False, "explicit_prompt_cache": True},
        "openrouter": {},
    }
    people = range(made_up.TALKERS if DESIGN == "turns" else made_up.RESPONDENTS)
    for group in (people[:1], people[1:]) if TUNED and DESIGN == "shuffled" else (people,):
        task = Task(
            dataset=[Sample(input=str(person)) for person in group],
            solver=interview(),
            config=model.GenerateConfig(response_schema=form, max_tokens=4000),
        )
        [log] = eval(
            task,
            model=MODEL,
            model_base_url=ROOT_URL if SERVICE == "anthropic" else BASE_URL,
            model_args=arguments[SERVICE],
            max_connections=CONCURRENCY,
            log_dir=str(FOLDER / "logs"),
            display="none",
            ctl_server=False,
        )
        if log.status != "success":
            sys.exit(log.error.message)


if __name__ == "__main__":
    isolate(OPENROUTER_API_KEY="mock", OPENROUTER_BASE_URL=BASE_URL)
    main()
