"""What the set-up dialog and the settings page ask of the engine. All but `destination` block."""

import subprocess
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from backscroll.engine.endpoint import (
    KEYRING_SERVICE,
    VENDORS,
    Endpoint,
    NoModel,
    choose_endpoint,
    endpoint_for,
    url_of,
)
from backscroll.engine.protocol import EngineOptions
from backscroll.errors import UserError
from backscroll.storage.settings import Provider
from backscroll_scanner import process_tree
from backscroll_scanner.children import python_command

_PROBE_SECONDS = 180
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


class Integration(Struct, frozen=True):
    name: str
    target: str  # its command or address
    file: str  # the settings that name it
    enabled: bool
    connected: bool = False
    tools: tuple[str, ...] = ()
    error: str = ""


class Findings(Struct, frozen=True):
    error: str = ""
    integrations: tuple[Integration, ...] = ()
    context_tokens: int | None = None


def is_set_up(options: EngineOptions | None = None) -> bool:
    """Say whether there is a provider, a model and, if it needs one, a key."""
    try:
        choose_endpoint(options or EngineOptions())
    except NoModel:
        return False
    return True


def destination(provider: Provider, base_url: str | None = None) -> str:
    """Name where conversations will be sent, such as `api.openai.com`."""
    url = url_of(provider, base_url)
    try:
        parts = urlsplit(url)
    except ValueError:
        return url
    address = parts.netloc.rpartition("@")[2] or url
    return f"{address} (this computer)" if parts.hostname in _THIS_MACHINE else address


def key_variable(provider: Provider) -> str:
    return VENDORS[provider].key_variable


def check_model(
    provider: Provider, model: str, base_url: str | None = None, key: str = ""
) -> int | None:
    """Try a tool call and its result, or raise a `UserError`. Give the context's size, if known.

    Without `key`, the known one is used.
    """
    return _probe(endpoint_for(provider, model, base_url, key)).context_tokens


def store_key(provider: Provider, key: str) -> None:
    import keyring

    try:
        keyring.set_password(KEYRING_SERVICE, provider, key.strip())
        stored = keyring.get_password(KEYRING_SERVICE, provider) == key.strip()
    except Exception:  # each backend fails in its own way when it is absent or locked
        stored = False
    if not stored:
        raise UserError(
            "There is no system keyring to hold the key, so it was not saved. "
            f"Set {key_variable(provider)} and start Backscroll again."
        )


def check_integrations() -> tuple[Integration, ...]:
    """Connect to each enabled integration, of Backscroll's settings and of the user's agents."""
    return _probe(None).integrations


def _probe(endpoint: Endpoint | None) -> Findings:
    """The SDKs take seconds to load, which in this process would stall the window."""
    try:
        argv = python_command("backscroll.engine.probe")
        answer = process_tree.run(argv, _PROBE_SECONDS, stdin=msgspec.json.encode(endpoint))
        findings = msgspec.json.decode(answer.stdout, type=Findings)
    except subprocess.TimeoutExpired:
        raise UserError(f"There was no answer within {_PROBE_SECONDS} seconds.") from None
    except (OSError, msgspec.DecodeError) as error:
        raise UserError(f"The check could not be run: {error}") from error
    if findings.error:
        raise UserError(findings.error)
    return findings
