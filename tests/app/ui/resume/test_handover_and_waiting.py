import json
import os
import time

import pytest
from PySide6.QtWidgets import QApplication

from backscroll.storage import reminders
from backscroll.ui.resume.attention import Attention
from tests.support.histories import claude
from tests.support.histories.codex import Rollout
from tests.support.real_agents import running
from tests.support.screen import scope

SECRET = "sk-ant-api03-" + "Zq7x" * 20


def hit_limit(home, folder):
    rollout = Rollout(home / ".codex", cwd=folder, branch="fix/cart")
    return rollout.begin().prompt(f"Fix the cart with {SECRET}").fail(resets_at=time.time() + 3600)


def preview(desk):
    dialog = desk.dialog()
    dialog.agent.setCurrentText("Claude Code")
    desk.wait(dialog.preview.toPlainText)
    return dialog.preview.toPlainText()


@pytest.fixture
def notified(desk, monkeypatch):
    """What the desktop is told while the user is in another app."""
    desk.wait(lambda: desk.window.findChild(Attention))
    told = []
    notifier = desk.window.findChild(Attention).notifier
    monkeypatch.setattr(notifier, "notify", lambda _, *words: told.append(words))
    desk.window.hide()
    desk.wait(lambda: not QApplication.activeWindow())
    return told


def test_the_limit_card_shows_what_goes_and_moves_on_to_the_new_thread(desk, home, monkeypatch):
    with running("claude", home, monkeypatch) as agent:
        agent.script("Carrying on.")
        old = desk.select(hit_limit(home, agent.folder).id)
        desk.click(desk.window.thread_pane.failure.handover_button)
        assert "Fix the cart with [masked]" in preview(desk)
        desk.dialog().masked.click()
        assert SECRET in preview(desk)
        desk.dialog().masked.click()
        preview(desk)
        assert agent.model.requests == []
        desk.answer("Continue here")
        desk.wait_for_reply("Carrying on.")
        assert "Fix the cart with [masked]" in agent.last_request()
    assert (desk.shown.agent, desk.shown.parent_key) == ("claude", old.key)


def test_a_terminal_opens_on_the_new_thread(desk, home, monkeypatch):
    with running("claude", home, monkeypatch) as agent:
        agent.script("The cart is half done.")
        opened = desk.use_noting_terminal(home / "terminals")
        desk.select(hit_limit(home, agent.folder).id)
        desk.choose("Continue in another agent…")
        preview(desk)
        desk.answer("In a terminal")
        script = opened().read_text()
        (new_id,) = agent.readings()
    assert f"claude --resume {new_id}" in script


def test_a_waiting_thread_is_counted_and_told_once_and_clears(desk, home, notified, qtbot):
    rollout = claude.Rollout(home / ".claude", "one")
    rollout.user("Clean up")
    rollout.call("t1", "Bash", command="rm -r build")
    rollout.save()
    claim = home / f".claude/sessions/{os.getpid()}.json"
    claim.parent.mkdir()
    asking = {"sessionId": "one", "status": "waiting", "waitingFor": "permission prompt"}
    claim.write_text(json.dumps(asking))
    desk.state.nudge()
    needs_you = scope(qtbot, desk.window, "Needs you")
    assert (needs_you.count, needs_you.tip) == (1, "Bash rm -r build")
    Rollout(home / ".codex").turn("Something else")
    desk.state.nudge()
    desk.wait(lambda: len(desk.state.threads) == 2)
    claim.write_text(json.dumps(asking | {"status": "busy"}))
    desk.wait(lambda: desk.window.scopes.rows[0].label == "All threads")
    assert notified == [("Needs your approval", "Clean up")]


def test_a_reminder_is_kept_and_given_once(desk, home, request):
    thread = desk.select(hit_limit(home, home).id)
    card = desk.window.thread_pane.failure
    desk.wait(lambda: card.reminder_button)
    desk.click(card.reminder_button)
    desk.wait(lambda: card.reminder_button.text() == "Cancel reminder")
    assert reminders.load() == {thread.key: card.snapshot.resets_at}
    notified = request.getfixturevalue("notified")
    reminders.add(thread.key, time.time() + 0.1)
    desk.state.reminders_changed.emit()
    desk.wait(lambda: not reminders.load())
    assert [news for news, _ in notified] == ["The limit has reset"]
