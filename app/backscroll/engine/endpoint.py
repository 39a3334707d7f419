"""Which model a conversation is sent to, and with which key."""

import os
from collections.abc import Callable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from backscroll.engine.protocol import EngineOptions
from backscroll.errors import UserError
from backscroll.storage import folders, settings
from backscroll.storage.settings import Provider
from backscroll.system.login import login_environment

KEYRING_SERVICE = "backscroll"

Login = Callable[[], Mapping[str, str]]  # gives the login shell's variables, and may be slow

_SECRET_VARIABLES = (
    "OPENAI_API_KEY",
    "OPENAI_ADMIN_KEY",
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
)
_SHORTEST_SECRET = 8  # anything shorter is a placeholder, and may be an ordinary word


class NoModel(UserError):
    pass


class Vendor(Struct, frozen=True):
    key_variable: str
    url_variable: str
    default_url: str


_OPENAI = Vendor("OPENAI_API_KEY", "OPENAI_BASE_URL", "https://api.openai.com/v1")
_ANTHROPIC = Vendor("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "https://api.anthropic.com")
VENDORS: dict[Provider, Vendor] = {
    "openai": _OPENAI,
    "openai-chat": _OPENAI,
    "anthropic": _ANTHROPIC,
}


class Endpoint(Struct, frozen=True):
    provider: Provider
    model: str
    url: str
    key: str  # empty for a server that needs none
    context_tokens: int | None = None  # as the user set it

    def __repr__(self) -> str:
        return f"<{self.model} at {self.url}>"

    def hide_keys(self, text: str) -> str:
        for secret in self._secrets():
            text = text.replace(secret, "[key hidden]")
        return text

    def without_keys(self, env: Mapping[str, str]) -> dict[str, str]:
        secrets = self._secrets()
        return {
            name: value
            for name, value in env.items()
            if name not in _SECRET_VARIABLES and value not in secrets
        }

    def _secrets(self) -> list[str]:
        keys = [self.key, *(os.environ.get(name, "") for name in _SECRET_VARIABLES)]
        return [key for key in keys if len(key) >= _SHORTEST_SECRET]


def choose_endpoint(options: EngineOptions, login: Login = login_environment) -> Endpoint:
    """Lay the options over the settings."""
    stored = settings.load().engine
    provider = options.provider or stored.provider
    model = options.model or stored.model
    if not (provider and model):
        raise NoModel(
            "No model is set up. Give --provider and --model, or set provider and model under "
            f"[engine] in {folders.settings_file()}."
        )
    # One vendor's key must not go to an address that was set up for the other.
    fits = VENDORS[stored.provider or provider] is VENDORS[provider]
    base_url = options.base_url or (stored.base_url if fits else None)
    endpoint = endpoint_for(provider, model, base_url, login=login)
    is_stored_model = stored.model in (None, model)
    return replace(endpoint, context_tokens=stored.context_tokens if is_stored_model else None)


def endpoint_for(
    provider: Provider,
    model: str,
    base_url: str | None,
    key: str = "",
    login: Login = login_environment,
) -> Endpoint:
    vendor, url = VENDORS[provider], url_of(provider, base_url)
    key = key or os.environ.get(vendor.key_variable) or _stored_key(provider)
    key = (key or _exported_key(vendor, url, login())).strip()
    if not key and url == vendor.default_url:
        raise NoModel(f"There is no key for {url}. Set {vendor.key_variable}, or set up the model.")
    if not (key.isascii() and key.isprintable()):
        raise NoModel("The key has a character that no key can hold. Copy it again.")
    return Endpoint(provider, model, url, key)


def url_of(provider: Provider, base_url: str | None) -> str:
    vendor = VENDORS[provider]
    return base_url or os.environ.get(vendor.url_variable) or vendor.default_url


def _exported_key(vendor: Vendor, url: str, variables: Mapping[str, str]) -> str:
    """A key that the user's profile exports beside an address is for that address alone."""
    meant_for = variables.get(vendor.url_variable) or url
    return (
        variables.get(vendor.key_variable, "") if meant_for.rstrip("/") == url.rstrip("/") else ""
    )


def _stored_key(provider: Provider) -> str:
    import keyring

    try:
        return keyring.get_password(KEYRING_SERVICE, provider) or ""
    except Exception:  # each backend fails in its own way when it is absent or locked
        return ""
