"""How many tokens a model takes and gives: asked of its server, or else known by its name."""

import asyncio
import re
from contextlib import suppress
from urllib.parse import quote

import httpx2
from msgspec import Struct

from backscroll.engine.endpoint import VENDORS, Endpoint
from backscroll_scanner.reader_kit.values import Json, as_dict, as_dicts, as_int, embedded

_ASKING_SECONDS = 5
_LOADING_SECONDS = 60
_OLLAMA_SMALLEST = 4096
# As Anthropic, vLLM, OpenRouter, Groq and Mistral name it in their lists of models.
_CONTEXT_FIELDS = (
    "max_input_tokens",
    "max_model_len",
    "context_length",
    "context_window",
    "max_context_length",
)
# For lists that give no size, such as OpenAI's. Of a family, the smallest that is common.
_KNOWN = {"gpt-5": 272_000, "gpt-4o": 128_000, r"o[134]\b": 200_000, "claude-": 200_000}


class Limits(Struct, frozen=True):
    """In tokens. None is unknown."""

    context: int | None = None
    reply: int | None = None


async def limits_of(endpoint: Endpoint) -> Limits:
    """The user's setting wins. A server that does not answer costs a few seconds, and no error."""
    if endpoint.context_tokens:
        return Limits(endpoint.context_tokens)
    async with httpx2.AsyncClient(headers=_headers(endpoint)) as http:
        server = _Server(http, endpoint)
        if endpoint.provider == "anthropic":
            entry = await server.ask(f"{server.url}/v1/models/{quote(endpoint.model, safe='')}")
        else:
            entry = await server.listed_model()
        context = _context_in(entry)
        if not context and endpoint.url != VENDORS[endpoint.provider].default_url:
            context = await server.ollama_context() or await server.llama_cpp_context()
    known = (size for name, size in _KNOWN.items() if re.match(name, endpoint.model))
    return Limits(context or next(known, None), _count(entry.get("max_tokens")))


class _Server:
    def __init__(self, http: httpx2.AsyncClient, endpoint: Endpoint) -> None:
        self.url = endpoint.url.rstrip("/")
        self._root = self.url.removesuffix("/v1")
        self._http = http
        self._model = endpoint.model

    async def ask(self, url: str, body: Json | None = None) -> Json:
        with suppress(httpx2.HTTPError, httpx2.InvalidURL, TimeoutError):
            async with asyncio.timeout(_LOADING_SECONDS if body else _ASKING_SECONDS):
                method = "POST" if body else "GET"
                response = await self._http.request(method, url, json=body, timeout=None)
            return embedded(response.raise_for_status().content)
        return {}

    async def listed_model(self) -> Json:
        models = as_dicts((await self.ask(f"{self.url}/models")).get("data"))
        return next((model for model in models if model.get("id") == self._model), {})

    async def ollama_context(self) -> int | None:
        """Ollama settles the size when it loads a model, and cuts what is longer in silence."""
        loaded = await self.ask(f"{self._root}/api/ps")
        if "models" not in loaded or self._model.endswith("cloud"):
            return None
        if not self._loaded_context(loaded):
            await self.ask(f"{self._root}/api/generate", {"model": self._model})  # only loads it
            loaded = await self.ask(f"{self._root}/api/ps")
        return self._loaded_context(loaded) or _OLLAMA_SMALLEST

    async def llama_cpp_context(self) -> int | None:
        properties = await self.ask(f"{self._root}/props")
        return _count(as_dict(properties.get("default_generation_settings")).get("n_ctx"))

    def _loaded_context(self, loaded: Json) -> int | None:
        names = (self._model, f"{self._model}:latest")
        ours = (model for model in as_dicts(loaded.get("models")) if model.get("name") in names)
        return _context_in(next(ours, {}))


def _headers(endpoint: Endpoint) -> dict[str, str]:
    if endpoint.provider == "anthropic":
        return {"x-api-key": endpoint.key, "anthropic-version": "2023-06-01"}
    return {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}


def _context_in(entry: Json) -> int | None:
    return next(filter(None, (_count(entry.get(name)) for name in _CONTEXT_FIELDS)), None)


def _count(value: object) -> int | None:
    return max(as_int(value) or 0, 0) or None
