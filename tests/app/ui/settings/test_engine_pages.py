import keyring
import pytest

from backscroll.storage import folders, settings
from backscroll.ui.settings.integrations_page import IntegrationsPage
from backscroll.ui.settings.model_page import ModelPage
from tests.support.engine import KEY, passes_the_probe
from tests.support.mcp_server import MailServer
from tests.support.screen import wait
from tests.support.scripted_model import ScriptedModel


@pytest.fixture
def model():
    with ScriptedModel(passes_the_probe(), thinks=True) as model:
        yield model


@pytest.fixture
def page(qtbot, state, model):
    page = ModelPage(state)
    qtbot.addWidget(page)
    page.model.setText("scripted")
    page.address.setText(f"{model.url}/v1")
    return page


def try_to_save(qtbot, page):
    page.save.click()
    wait(qtbot, page.save.isEnabled)
    return page.error.text()


def test_it_says_where_the_conversation_will_be_sent(page):
    assert "(this computer)" in page.destination.text()
    page.key.setText(KEY)
    page.provider.setCurrentIndex(page.provider.findData("anthropic"))
    assert "api.anthropic.com" in page.destination.text()
    assert page.key.text() == ""


def test_a_model_that_answers_is_saved_and_its_key_is_in_no_file(qtbot, page, home, monkeypatch):
    ring = {}
    monkeypatch.setattr(keyring, "set_password", lambda _, name, key: ring.update({name: key}))
    monkeypatch.setattr(keyring, "get_password", lambda _, name: ring.get(name))
    page.key.setText(KEY)
    assert try_to_save(qtbot, page) == ""
    assert settings.load().engine.model == "scripted"
    assert ring == {"openai": KEY}
    assert not any(KEY.encode() in file.read_bytes() for file in home.rglob("*") if file.is_file())


def test_a_small_context_is_pointed_out_and_the_users_figure_wins(qtbot, page, model):
    model.context_tokens = 4096
    assert try_to_save(qtbot, page) == ""
    assert "4,096 tokens. That is little" in page.outcome.text()
    model.load(passes_the_probe())
    page.context.setText("64000")
    assert try_to_save(qtbot, page) == ""
    assert settings.load().engine.context_tokens == 64_000


def test_a_model_that_refuses_is_not_saved(qtbot, page, model):
    model.load([{"status": 401, "error": {"message": "Bad key"}}])
    assert "Bad key" in try_to_save(qtbot, page)
    assert settings.load().engine.model is None


def test_without_a_keyring_the_variable_is_named(qtbot, page):
    page.key.setText(KEY)
    assert "Set OPENAI_API_KEY" in try_to_save(qtbot, page)
    assert KEY not in folders.settings_file().read_text()


def test_each_integration_says_whether_it_is_connected(qtbot, state, tmp_path):
    mail = MailServer(tmp_path / "mail")
    lost = mail.settings("lost", command=str(tmp_path / "no-such-program"))
    folders.settings_file().parent.mkdir(parents=True, exist_ok=True)
    folders.settings_file().write_text(mail.settings() + lost + mail.settings("off", enabled=False))
    page = IntegrationsPage(state)
    qtbot.addWidget(page)
    assert page.again.isEnabled(), "no server starts until the page is shown"
    page.show()
    wait(qtbot, page.tree.topLevelItemCount)
    rows = [page.tree.topLevelItem(at) for at in range(3)]
    assert [(row.text(0), row.text(1)) for row in rows] == [
        ("mail", "Connected, 2 tools"),
        ("lost", "Not connected"),
        ("off", "Turned off"),
    ]
    page.tree.setCurrentItem(rows[1])
    assert "no-such-program" in page.detail.toPlainText()
