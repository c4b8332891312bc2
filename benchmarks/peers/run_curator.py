"""Curator (`pip install bespokelabs-curator`), with a row of its data set for each trial.

The address goes in OPENAI_BASE_URL, since `backend_params["base_url"]` would add a trial call.
"""

import sysconfig
from pathlib import Path

from design import CONCURRENCY, FOLDER, MODEL, PERSONAS, PROMPTS, TRIALS, finish, isolate

# Curator downloads a tokenizer unless tiktoken is pointed at a copy, and litellm ships one.
TOKENIZERS = Path(sysconfig.get_path("purelib"), "litellm", "litellm_core_utils", "tokenizers")
assert (TOKENIZERS / "9b5ad71b2ce5302211f9c61530b329a4922fc6a4").exists()
isolate(
    TELEMETRY_ENABLED="false",
    CURATOR_VIEWER="0",
    CURATOR_DISABLE_RICH_DISPLAY="1",
    CURATOR_CACHE_DIR=str(FOLDER / "cache"),
    LITELLM_LOCAL_MODEL_COST_MAP="True",
    LITELLM_LOCAL_BLOG_POSTS="True",
    HF_HUB_OFFLINE="1",
    HF_DATASETS_OFFLINE="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    TIKTOKEN_CACHE_DIR=str(TOKENIZERS),
)

from bespokelabs import curator  # noqa: E402
from pydantic import BaseModel  # noqa: E402


class Forecast(BaseModel):
    forecast: list[float]
    reasoning: str


class Forecaster(curator.LLM):
    response_format = Forecast

    def prompt(self, row):
        return [{"role": role, "content": row[role]} for role in ("system", "user")]

    def parse(self, row, response):
        return {name: row[name] for name in ("persona", "vintage", "rep")} | response.model_dump()


forecaster = Forecaster(
    model_name=MODEL,
    backend="openai",
    generation_params={"temperature": 1.0},
    backend_params={
        "max_concurrent_requests": CONCURRENCY,
        "max_requests_per_minute": 10**7,
        "max_tokens_per_minute": 10**11,
    },
)
rows = [
    {"persona": p, "vintage": v, "rep": rep, "system": PERSONAS[p], "user": PROMPTS[v]}
    for p, v, rep in TRIALS
]
finish(list(forecaster(rows).dataset))
