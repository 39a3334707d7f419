"""The three model APIs, each through its official SDK."""

from backscroll.engine.endpoint import Endpoint
from backscroll.engine.providers.api import Api


def connect(endpoint: Endpoint) -> Api:
    """Load the SDK, which takes seconds. It sends nothing yet."""
    if endpoint.provider == "anthropic":
        from backscroll.engine.providers.messages import MessagesApi

        return MessagesApi(endpoint)
    if endpoint.provider == "openai-chat":
        from backscroll.engine.providers.chat import ChatApi

        return ChatApi(endpoint)
    from backscroll.engine.providers.responses import ResponsesApi

    return ResponsesApi(endpoint)
