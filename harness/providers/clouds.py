"""OpenAI's models on Azure, and Claude on Bedrock and Vertex, through the SDKs' own clients."""

from collections.abc import Mapping
from typing import Any

from harness._util.errors import InputError
from harness.providers.anthropic_messages import AnthropicMessages
from harness.providers.base import Access, Connection, Json
from harness.providers.openai_chat import CompatibleChat
from harness.study.models import Model


class AzureChat(CompatibleChat):
    """A model's id is the name of its deployment."""

    key_variables = ("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN")
    base_url_variable = "AZURE_OPENAI_ENDPOINT"
    price_list = "azure"

    def default_endpoint(self, variables: Mapping[str, str]) -> str:
        return _required(variables, self.base_url_variable)

    def _settings(self, model: Model) -> Json:
        return {"max_completion_tokens": model.max_tokens}

    def connect(self, model: Model, access: Access) -> Connection:
        import openai

        from harness.providers.sdk import CloudConnection, client_options, sdk_environment

        root = access.endpoint.removesuffix("/v1").removesuffix("/openai") + "/openai"
        options = client_options(openai, model, access)
        with sdk_environment({}):
            # The current route has no versions, and Microsoft serves it to the plain client.
            if version := access.variables.get("OPENAI_API_VERSION"):
                is_token = access.key_variable == "AZURE_OPENAI_AD_TOKEN"
                options |= {
                    "base_url": root,
                    "azure_ad_token" if is_token else "api_key": access.key,
                }
                client: Any = openai.AsyncAzureOpenAI(api_version=version, **options)
            else:
                options["base_url"] = f"{root}/v1"
                client = openai.AsyncOpenAI(api_key=access.key, **options)
        return CloudConnection(openai, client, self.route)


class _CloudClaude(AnthropicMessages):
    """Without a key, the cloud's own library finds the user's credentials."""

    key_is_optional = True
    batch_limits = None
    extra: str

    def connect(self, model: Model, access: Access) -> Connection:
        import anthropic

        from harness.providers.sdk import CloudConnection, client_options, sdk_environment

        theirs = {k: v for k, v in access.variables.items() if k.startswith(("AWS_", "GOOGLE_"))}
        try:
            with sdk_environment(theirs):
                client = self._client(access, client_options(anthropic, model, access))
        except ImportError:
            raise InputError(
                f"{self.key_variables[0]} is not set, and signing in without it needs one more "
                f"package: pip install 'persona-harness[{self.extra}]'"
            ) from None
        return CloudConnection(anthropic, client, "/v1/messages")

    def _client(self, access: Access, options: Json) -> Any:
        raise NotImplementedError


class BedrockClaude(_CloudClaude):
    key_variables = ("AWS_BEARER_TOKEN_BEDROCK",)
    base_url_variable = "ANTHROPIC_BEDROCK_BASE_URL"
    price_list = "aws"
    extra = "bedrock"

    def default_endpoint(self, variables: Mapping[str, str]) -> str:
        region = _required(variables, "AWS_REGION", "AWS_DEFAULT_REGION")
        return f"https://bedrock-runtime.{region}.amazonaws.com"

    def _client(self, access: Access, options: Json) -> Any:
        from anthropic import AsyncAnthropicBedrock

        variables = access.variables
        options["aws_region"] = _required(variables, "AWS_REGION", "AWS_DEFAULT_REGION")
        if access.key:
            return AsyncAnthropicBedrock(api_key=access.key, **options)
        import boto3
        from botocore.exceptions import BotoCoreError, NoCredentialsError

        try:
            if not (found := boto3.Session().get_credentials()):
                raise NoCredentialsError
            found.get_frozen_credentials()
        except BotoCoreError as error:
            raise InputError(f"Cannot sign in to AWS: {error}.") from None
        # The client signs each call later, when the variables of a .env are out of its sight.
        return AsyncAnthropicBedrock(
            aws_access_key=variables.get("AWS_ACCESS_KEY_ID"),
            aws_secret_key=variables.get("AWS_SECRET_ACCESS_KEY"),
            aws_session_token=variables.get("AWS_SESSION_TOKEN"),
            aws_profile=variables.get("AWS_PROFILE"),
            **options,
        )


class VertexClaude(_CloudClaude):
    key_variables = ("CLOUDSDK_AUTH_ACCESS_TOKEN",)
    base_url_variable = "ANTHROPIC_VERTEX_BASE_URL"
    price_list = "google"
    extra = "vertex"

    def default_endpoint(self, variables: Mapping[str, str]) -> str:
        region = _required(variables, "CLOUD_ML_REGION")
        hosts = {"global": "aiplatform", "us": "aiplatform.us.rep", "eu": "aiplatform.eu.rep"}
        return f"https://{hosts.get(region, f'{region}-aiplatform')}.googleapis.com/v1"

    def _client(self, access: Access, options: Json) -> Any:
        from anthropic import AsyncAnthropicVertex

        options["region"] = _required(access.variables, "CLOUD_ML_REGION")
        options["project_id"] = _required(access.variables, "ANTHROPIC_VERTEX_PROJECT_ID")
        if access.key:
            return AsyncAnthropicVertex(access_token=access.key, **options)
        import google.auth
        from google.auth.exceptions import GoogleAuthError
        from google.auth.transport.requests import Request

        try:
            found: Any = google.auth.default(["https://www.googleapis.com/auth/cloud-platform"])[0]
            found.refresh(Request())
        except GoogleAuthError as error:
            raise InputError(f"Cannot sign in to Google Cloud: {error}") from None
        return AsyncAnthropicVertex(credentials=found, **options)


def _required(variables: Mapping[str, str], *names: str) -> str:
    for name in names:
        if name in variables:
            return variables[name]
    raise InputError(f"Set {names[0]}, in the environment or in .env. Nothing was spent.")
