"""Imports litellm on demand, since that takes seconds and 250 MB."""

import logging
import os
import re
import warnings
from contextlib import suppress
from types import ModuleType

from driftmap_core.providers.apis import Api

# By default, litellm loads .env, fetches tables of its own, and downloads any image that a client
# names from inside our network.
ENVIRONMENT = {
    "LITELLM_MODE": "PRODUCTION",
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_RUST": "0",  # its native code would not use our HTTP client
    "MAX_IMAGE_URL_DOWNLOAD_SIZE_MB": "0",
}
# From each provider's `transform_response` in litellm.
_NAMED_AS_REQUESTED = {"azure_ai", "clarifai", "compactifai", "ollama", "ollama_chat", "replicate"}
_PREFIXED = {"databricks", "fireworks_ai", "snowflake"}
_LITELLM_ADVICE = re.compile(r"\nTraceback|To drop (?:these|it|unsupported)")


def load_litellm() -> ModuleType:
    """Imports and configures litellm. It blocks, so call it off the event loop."""
    for name, value in ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    import litellm

    litellm.suppress_debug_info = True
    litellm.disable_hf_tokenizer_download = True
    # Its logs and pydantic's warnings about its replies both quote message text.
    for name in ("LiteLLM", "LiteLLM Router", "LiteLLM Proxy"):
        logging.getLogger(name).disabled = True
    warnings.filterwarnings("ignore", module="pydantic|litellm")
    return litellm


def native_apis(litellm: ModuleType, model: str) -> frozenset[Api]:
    """Chat, and the other APIs in which litellm can call this model without translating."""
    configs = litellm.utils.ProviderConfigManager
    lookups = {
        Api.RESPONSES: configs.get_provider_responses_api_config,
        Api.MESSAGES: configs.get_provider_anthropic_messages_config,
    }
    with suppress(litellm.BadRequestError, ValueError):  # each request will name the fault
        name, prefix, *_ = litellm.get_llm_provider(model)
        provider = litellm.LlmProviders(prefix)
        native = [api for api, find in lookups.items() if find(model=name, provider=provider)]
        return frozenset([Api.CHAT, *native])
    return frozenset([Api.CHAT])


def rejection_message(error: Exception) -> str:
    """The message of a litellm error, without its stack and its advice on litellm's settings."""
    return _LITELLM_ADVICE.split(str(getattr(error, "message", error)))[0].strip()


def plain_reply_model(requested: str, served: str) -> str:
    """The name that litellm gives a model in a plain reply, so that a stream can give the same."""
    provider, _, name = requested.partition("/")
    if provider in _NAMED_AS_REQUESTED:
        return requested
    if requested.startswith("vertex_ai/claude"):
        return name
    return f"{provider}/{served.removeprefix(f'{provider}/')}" if provider in _PREFIXED else served
