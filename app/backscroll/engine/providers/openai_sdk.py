"""The client that both of OpenAI's APIs are reached through."""

import openai

from backscroll.engine.endpoint import Endpoint
from backscroll.engine.providers.api import NO_KEY, TIMEOUT


def client_for(endpoint: Endpoint) -> openai.AsyncOpenAI:
    """Retries are the engine's, so that they show and can be stopped."""
    key = endpoint.key or NO_KEY
    return openai.AsyncOpenAI(api_key=key, base_url=endpoint.url, max_retries=0, timeout=TIMEOUT)
