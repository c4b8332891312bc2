"""The one table of services that speak another maker's API."""

from harness.providers.base import Provider
from harness.providers.clouds import AzureChat, BedrockClaude, VertexClaude
from harness.providers.openai_chat import ChatService

SERVICES: dict[str, Provider] = {
    # The stem of its _API_KEY and _BASE_URL variables, its address, and its id in genai-prices.
    "openrouter": ChatService("OPENROUTER", "https://openrouter.ai/api/v1", "openrouter"),
    "gemini": ChatService(
        "GEMINI", "https://generativelanguage.googleapis.com/v1beta/openai", "google"
    ),
    "mistral": ChatService("MISTRAL", "https://api.mistral.ai/v1", "mistral"),
    # DeepSeek takes no schema, and only a few of Groq's models do.
    "deepseek": ChatService("DEEPSEEK", "https://api.deepseek.com", "deepseek", schema=False),
    "groq": ChatService("GROQ", "https://api.groq.com/openai/v1", "groq", schema=False),
    "ollama": ChatService("OLLAMA", "http://localhost:11434/v1", None, key=False),
    "azure": AzureChat(),
    "bedrock": BedrockClaude(),
    "vertex": VertexClaude(),
}
