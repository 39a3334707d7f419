import pytest

from tests.support.engine import KEY, Bench
from tests.support.scripted_model import ScriptedModel


@pytest.fixture
def bench(home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    with ScriptedModel() as model:
        yield Bench(home, model)
    assert model.refusals == []
