"""Imports litellm on demand, since that takes seconds and 250 MB."""

import logging
import os
import warnings
from types import ModuleType

# By default, litellm loads .env, fetches tables of its own, and downloads any image that a client
# names from inside our network.
ENVIRONMENT = {
    "LITELLM_MODE": "PRODUCTION",
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "MAX_IMAGE_URL_DOWNLOAD_SIZE_MB": "0",
}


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
