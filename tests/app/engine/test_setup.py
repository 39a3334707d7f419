import asyncio
import subprocess
import sys

import keyring
import pytest
from keyring.backend import KeyringBackend

from backscroll.engine import setup
from backscroll.engine.client import EngineOptions
from backscroll.engine.endpoint import Endpoint, choose_endpoint
from backscroll.engine.probe import try_model
from backscroll.errors import UserError
from tests.support.engine import KEY, passes_the_probe, say, text_of

HOSTED = EngineOptions("anthropic", "large")
NO_RESULTS = {"status": 400, "error": {"message": "No results"}}


class MemoryKeyring(KeyringBackend):
    priority = 0

    def __init__(self):
        self.passwords = {}

    def get_password(self, service, username):
        return self.passwords.get((service, username))

    def set_password(self, service, username, password):
        self.passwords[service, username] = password


def test_a_hosted_model_needs_a_key_and_a_local_one_does_not():
    assert not setup.is_set_up()
    assert not setup.is_set_up(HOSTED)
    assert setup.is_set_up(EngineOptions("openai-chat", "small", "http://127.0.0.1:1/v1"))


def test_a_key_goes_to_the_keyring_and_nowhere_else(home):
    before = keyring.get_keyring()
    keyring.set_keyring(MemoryKeyring())
    try:
        setup.store_key("anthropic", f" {KEY}\n")
        assert choose_endpoint(HOSTED).key == KEY
    finally:
        keyring.set_keyring(before)
    assert list(home.iterdir()) == []


def test_without_a_keyring_the_variable_is_named():
    with pytest.raises(UserError, match="Set ANTHROPIC_API_KEY"):
        setup.store_key("anthropic", KEY)


def test_an_address_set_up_for_one_vendor_does_not_get_the_others_key(bench):
    bench.settings('[engine]\nprovider = "openai"\nmodel = "m"\nbase_url = "http://127.0.0.1:1"')
    assert choose_endpoint(EngineOptions("openai-chat")).url == "http://127.0.0.1:1"
    assert choose_endpoint(HOSTED).url == "https://api.anthropic.com"


def test_the_destination_is_named_without_credentials():
    assert setup.destination("openai") == "api.openai.com"
    assert (
        setup.destination("openai", "http://me:pw@localhost:80/v1")
        == "localhost:80 (this computer)"
    )


def test_checking_a_model_gives_the_providers_own_error(bench):
    bench.script(*passes_the_probe(), {"status": 401, "error": {"message": "Bad key"}})
    setup.check_model("openai", "scripted", bench.options.base_url, KEY)
    with pytest.raises(UserError, match=r"Login refused.*Bad key"):
        setup.check_model("openai", "scripted", bench.options.base_url, KEY)


@pytest.mark.usefixtures("each_api")
def test_the_check_makes_a_call_and_sends_its_result_back(bench):
    def check(*steps):
        bench.script(*steps)
        endpoint = Endpoint(bench.provider, "scripted", bench.options.base_url, KEY)
        return asyncio.run(try_model(endpoint))

    bench.model.context_tokens = 9000
    assert check(*passes_the_probe()) == setup.Findings(context_tokens=9000)
    assert "Sunny" in text_of(bench.requests[1])
    assert "called no tool" in check(say("It is warm.")).error
    assert "No results" in check(passes_the_probe()[0], NO_RESULTS).error


def test_each_integration_says_whether_it_connects(bench, mail):
    missing = mail.settings("lost", command=str(bench.home / "no-such-program"))
    bench.settings(mail.settings() + missing)
    (bench.rollout().root / "config.toml").write_text(mail.settings("off", enabled=False))
    working, lost, off = setup.check_integrations()
    assert (working.connected, working.tools) == (True, ("send", "inbox"))
    assert not lost.connected
    assert "no-such-program" in lost.error
    assert (off.enabled, off.connected) == (False, False)


def test_the_windows_side_of_the_engine_loads_no_sdk():
    code = "import sys, backscroll.engine.client, backscroll.engine.setup; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"openai", "anthropic", "mcp", "keyring", "httpx2"} & set(loaded)
