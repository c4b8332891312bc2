"""The bare openai SDK with its aiohttp client. It neither validates, prices nor resumes."""

import asyncio

from design import BASE_URL, MODEL, SCHEMA, bare_loop, isolate


async def main() -> None:
    import openai

    form = {"type": "json_schema", "json_schema": {"name": "f", "strict": True, "schema": SCHEMA}}

    async def ask(system: str, user: str) -> str:
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        response = await client.chat.completions.create(
            model=MODEL, temperature=1.0, response_format=form, messages=messages
        )
        return response.choices[0].message.content

    http = openai.DefaultAioHttpClient()
    async with openai.AsyncOpenAI(base_url=BASE_URL, http_client=http) as client:
        await bare_loop(ask)


if __name__ == "__main__":
    isolate()
    asyncio.run(main())
