"""The built-in providers: the APIs, and the one table of services that speak them."""

from typing import Any, NoReturn

from harness._util.errors import InputError
from harness.providers.anthropic_messages import AnthropicMessages, BedrockClaude, VertexClaude
from harness.providers.base import Access, Json, Provider, Reply
from harness.providers.openai_chat import (
    AzureChat,
    ChatService,
    CompatibleChat,
    Mistral,
    OpenAIChat,
    OpenRouter,
)
from harness.providers.openai_responses import OpenAIResponses
from harness.study.models import Model


class Pasted(Provider):
    """Answers that a person carries over from a chat window."""

    def parameters(self, model: Model, schema: Json) -> Json:
        return {}

    def read(self, response: Any) -> Reply:
        return Reply("complete", response)

    def connect(self, model: Model, access: Access) -> NoReturn:
        raise InputError(f"{model.id!r} is a chat window: use `export` and `import` with it.")


APIS: dict[str, Provider] = {
    "anthropic": AnthropicMessages(),
    "openai": OpenAIChat(),
    "openai-compatible": CompatibleChat(),
    "openai-responses": OpenAIResponses(),
    "pasted": Pasted(),
}
SERVICES: dict[str, Provider] = {
    # The stem of its _API_KEY and _BASE_URL variables, its address, and its id in genai-prices.
    "openrouter": OpenRouter("OPENROUTER", "https://openrouter.ai/api/v1", "openrouter"),
    "gemini": ChatService(
        "GEMINI", "https://generativelanguage.googleapis.com/v1beta/openai", "google"
    ),
    "mistral": Mistral("MISTRAL", "https://api.mistral.ai/v1", "mistral"),
    # DeepSeek takes no schema, and only a few of Groq's models do.
    "deepseek": ChatService("DEEPSEEK", "https://api.deepseek.com", "deepseek", schema=False),
    "groq": ChatService("GROQ", "https://api.groq.com/openai/v1", "groq", schema=False),
    "ollama": ChatService("OLLAMA", "http://localhost:11434/v1", None, key=False),
    "azure": AzureChat(),
    "bedrock": BedrockClaude(),
    "vertex": VertexClaude(),
}
