import os

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QLabel

from backscroll.sharing import report
from backscroll_scanner.outline import Mark
from tests.support.histories.codex import START, Rollout
from tests.support.screen import thread_with_id, wait

KEY = "sk-proj-" + "Zq7" * 14


@pytest.fixture
def rollout(home):
    return Rollout(home / ".codex", branch="fix/cart")


@pytest.fixture
def card(qtbot, rollout, card_of):
    rollout.prompt("Fix <b>it</b>").patch("cart.py").command("pytest", "1 red", exit_code=1)
    rollout.fail(f"No credit on {KEY}", resets_at=START + 3600)
    card = card_of(rollout.id)
    wait(qtbot, lambda: card.snapshot and card.snapshot.message)
    return card


def shown(card):
    return [label.text() for label in card.findChildren(QLabel) if label.isVisible()]


def test_the_card_tells_what_happened_in_plain_text(card):
    texts = {"Usage limit", "Fix <b>it</b>", "pytest", "1 red", "cart.py", "fix/cart at c0ffeec0"}
    assert texts <= set(shown(card))
    assert "The limit" in card.explanation.text()
    assert card.error.toPlainText() == f"No credit on {KEY}"
    assert {each.textFormat() for each in card.findChildren(QLabel)} == {Qt.TextFormat.PlainText}


def test_jump_and_resume_are_passed_on(qtbot, state, rollout, card):
    with qtbot.waitSignal(card.jump_requested) as jump:
        card.jump_button.click()
    with state.library.transcript(thread_with_id(qtbot, state, rollout.id)) as transcript:
        assert transcript.outline().mark(*jump.args) is Mark.FAILURE
    with qtbot.waitSignal(card.resume_requested):
        card.resume_button.click()


def test_a_brief_card_keeps_its_cause_and_can_still_be_inspected(card):
    card.set_brief(True)
    assert "Usage limit" in shown(card)
    assert "pytest" not in shown(card)
    card.inspect_button.click()
    assert card.error.isVisible()


def test_the_copied_report_is_masked(qtbot, card):
    clipboard = QGuiApplication.clipboard()
    clipboard.clear()
    card.copy_button.click()
    wait(qtbot, clipboard.text)
    assert "No credit on [masked]" in clipboard.text()
    clipboard.clear()


def test_a_dismissal_can_be_undone(qtbot, card):
    card.dismiss_button.click()
    wait(qtbot, lambda: "Dismissed." in shown(card))
    assert "pytest" not in shown(card)
    card.dismiss_button.click()
    wait(qtbot, lambda: "pytest" in shown(card))


def test_a_dismissal_does_not_hide_the_next_failure(qtbot, rollout, card):
    card.dismiss_button.click()
    wait(qtbot, lambda: "Dismissed." in shown(card))
    rollout.prompt("Again").abort()
    wait(qtbot, lambda: {"Stopped by you", "Again"} <= set(shown(card)))


def test_a_good_turn_hides_the_card_and_the_failure_reads_as_recovered(qtbot, rollout, card):
    position = card.snapshot.position
    rollout.turn("Go on")
    wait(qtbot, lambda: not card.isVisible())

    card.inspect(position)
    wait(qtbot, lambda: "Usage limit (recovered)" in shown(card))
    assert card.inspector.isVisible()
    assert not card.resume_button.isVisible()

    card.dismiss_button.click()
    assert not card.isVisible()


def test_a_turn_without_a_reply_says_just_that(qtbot, rollout, card_of):
    card = card_of(rollout.prompt("Hello").complete().id)
    wait(qtbot, lambda: shown(card) == [report.NO_REPLY])
    assert not card.inspect_button.isVisible()


def test_a_killed_turn_names_the_call_in_flight(qtbot, rollout, card_of):
    rollout.prompt("Build").command("make all", None)
    os.utime(rollout.path, (START, START))
    card = card_of(rollout.id)
    wait(qtbot, lambda: {"Ended mid-turn", "In flight", "make all"} <= set(shown(card)))


def test_a_long_line_neither_widens_the_card_nor_makes_it_tall(qtbot, rollout, card_of):
    line = "x" * 300_000
    card = card_of(rollout.prompt(line).command(line, line).fail(line).id)
    wait(qtbot, lambda: card.snapshot)
    assert card.minimumSizeHint().width() < 600
    assert card.heightForWidth(440) < 320


def test_no_thread_shows_no_card(card):
    card.set_thread(None)
    assert not card.isVisible()
