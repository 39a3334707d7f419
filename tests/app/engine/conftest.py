import pytest

from tests.support.engine import KEY, PROVIDERS, Bench
from tests.support.mcp_server import MailServer
from tests.support.scripted_model import ScriptedModel
from tests.support.sshd import sshd  # noqa: F401 (a fixture)


@pytest.fixture
def bench(home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    with ScriptedModel() as model:
        yield Bench(home, model)
    assert model.refusals == []


@pytest.fixture(params=PROVIDERS)
def each_api(request, bench):
    bench.provider = request.param


@pytest.fixture
def mail(tmp_path):
    return MailServer(tmp_path / "mail")
