"""What the composer and the cards add for an agent, with the real Claude Code behind them."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from backscroll.storage import settings
from tests.support.real_agents import running, write_json


@pytest.fixture
def claude(home, monkeypatch):
    with running("claude", home, monkeypatch) as agent:
        agent.thread = agent.start_thread()
        yield agent


def resume(desk, thread):
    desk.configure("resume", "ways", "claude", to="agent")
    desk.select(thread.id)
    desk.resume()
    desk.wait(lambda: desk.view and desk.view.isVisible())


def pick(picker, text):
    picker.click()
    (entry,) = (each for each in picker.choices.actions() if each.text() == text)
    picker.choices.hide()
    entry.trigger()


def test_a_mode_a_picture_a_question_an_option_and_a_model_reach_the_agent(claude, desk, qtbot):
    note = claude.folder / "note.txt"
    claude.script(claude.asks(), "Teal it is.", claude.writes(note, "teal\n"), "Written.")
    resume(desk, claude.thread)
    view = desk.view
    pick(view.mode, "Plan")
    image = QImage(3000, 30, QImage.Format.Format_RGB32)
    image.fill(Qt.GlobalColor.gray)
    QApplication.clipboard().setImage(image)
    view.composer.paste()
    desk.wait(view.pictures.isVisible)
    desk.say("Which of these?")
    desk.wait(view.questions.isVisible)
    assert desk.state.conversing == {claude.thread.key: "question"}
    assert not view.questions.submit.isEnabled()
    view.questions.fields[0].buttons[1].click()
    desk.click(view.questions.submit)
    desk.wait_for_reply("Teal it is.")
    assert '=\\"Teal\\"' in claude.last_request()
    assert '"type": "image"' in claude.last_request()
    assert (view.mode.text(), view.pictures.isVisible()) == ("Plan", False)

    pick(view.mode, "Ask first")
    pick(view.model, "Sonnet")
    desk.say("Write it down.")
    assert "+teal" in desk.approval()
    (lasting,) = view.approval.others.actions()
    lasting.trigger()
    desk.wait_for_reply("Written.")
    assert '"model": "claude-sonnet' in claude.last_request()
    assert (view.model.text(), view.mode.text()) == ("Sonnet", "Accept edits")
    desk.click(view.leave)
    assert desk.state.conversing == {}


def test_trust_is_asked_for_and_a_lapsed_login_keeps_the_message(claude, desk):
    write_json(claude.home / ".claude.json", {})
    claude.script({"status": 401, "times": "always"})
    resume(desk, claude.thread)
    desk.say("A long thought.")
    assert "not been told to trust" in desk.trouble()
    desk.click(desk.view.trouble.buttons["trust"])
    desk.wait(lambda: "Login refused" in desk.view.trouble.message.toPlainText())
    assert desk.view.trouble.buttons["terminal"].isVisible()
    assert desk.view.composer.toPlainText() == "A long thought."
    assert settings.load().resume.trusted == {"claude": (str(claude.folder),)}
    claude.script("Back.")
    desk.click(desk.view.trouble.buttons["retry"])
    desk.wait_for_reply("Back.")
