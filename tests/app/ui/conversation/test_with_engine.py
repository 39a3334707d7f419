import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

from backscroll.storage import settings
from backscroll_scanner.model import State
from tests.support.engine import (
    PROVIDERS,
    SLEEPER,
    call,
    passes_the_probe,
    say,
    sh,
    sleeper,
    text_of,
)
from tests.support.resuming import is_gone


def resumed(desk, bench, rollout=None):
    desk.use_engine(bench)
    thread = desk.select((rollout or bench.rollout().turn("Fix the cart.")).id)
    desk.resume()
    desk.wait(lambda: desk.view and desk.view.isVisible())
    return thread


def started_sleeping(desk, bench):
    bench.script(sh(SLEEPER))
    desk.say("Wait.")
    desk.approve()
    desk.wait((bench.folder / "pid").exists)
    return sleeper(bench)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_resume_type_approve_and_see_the_reply(desk, bench, provider):
    bench.provider = provider
    bench.script(sh("touch made"), say("Made it now.", chunk_delay=0.05))
    original = resumed(desk, bench)
    assert desk.view.composer.hasFocus()
    desk.say("Make a file.")
    assert desk.approval() == "touch made"
    desk.wait(lambda: desk.shown and desk.shown.parent_key == original.key)
    assert desk.view.composer.hasFocus()
    assert not (bench.folder / "made").exists()
    desk.approve()
    desk.wait(lambda: desk.view.reply.toPlainText().startswith("Made"))
    desk.wait_for_reply("Made it now.")
    assert (bench.folder / "made").exists()
    assert desk.shown.parent_key == original.key
    speakers = {"Codex", "Backscroll"}
    desk.wait(lambda: speakers <= set(desk.window.thread_pane.transcript.visible_text().split()))
    assert "Fix the cart." in text_of(bench.requests[0])
    assert desk.view.composer.toPlainText() == ""


def test_a_declined_edit_is_shown_as_a_diff_and_not_made(desk, bench):
    (bench.folder / "cart.py").write_text("total = 0\n")
    bench.script(call("edit_file", path="cart.py", old_text="0", new_text="1"), say("Left it."))
    resumed(desk, bench)
    desk.say("Change it.")
    assert "-total = 0\n+total = 1" in desk.approval()
    desk.click(desk.view.approval.decline)
    desk.wait_for_reply("Left it.")
    assert (bench.folder / "cart.py").read_text() == "total = 0\n"


def test_a_running_step_is_shown_and_escape_stops_it(desk, bench, qtbot):
    resumed(desk, bench)
    command = started_sleeping(desk, bench)
    desk.wait(lambda: "sleep 300" in desk.view.steps.toPlainText())
    desk.say("Typed meanwhile")
    qtbot.keyClick(desk.view.composer, Qt.Key.Key_Escape)
    desk.wait_for_turn()
    assert desk.view.status.text().startswith("Stopped by you")
    assert desk.view.composer.toPlainText() == "Typed meanwhile"
    desk.wait(lambda: is_gone(command))


def test_a_message_sent_mid_turn_waits_for_the_turn_to_finish(desk, bench):
    bench.script(sh("true"), say("First."), say("Second.", when="And then?"))
    resumed(desk, bench)
    desk.say("Begin.")
    desk.approval()
    desk.say("And then?")
    desk.approve()
    desk.wait_for_reply("Second.")
    assert ["And then?" in text_of(request) for request in bench.requests] == [False, False, True]


def test_a_message_sent_mid_turn_stays_unsent_if_the_turn_fails(desk, bench):
    bench.script(sh("true"), {"status": 400, "times": "always"})
    resumed(desk, bench)
    desk.say("Begin.")
    desk.approval()
    desk.say("And then?")
    live = desk.view.live
    desk.approve()
    desk.wait_for_turn()
    assert live.ending.state is State.FAILED
    assert desk.view.composer.toPlainText() == "And then?"
    assert not any("And then?" in text_of(request) for request in bench.requests)


def test_a_retry_is_shown_and_can_be_stopped(desk, bench):
    bench.script({"status": 429, "headers": {"retry-after": "30"}, "times": "always"})
    resumed(desk, bench)
    desk.say("Hello?")
    desk.wait(lambda: desk.view.status.text().startswith("Trying again in"))
    desk.click(desk.view.stop)
    desk.wait_for_turn()
    assert len(bench.requests) == 1


def test_trouble_keeps_the_message_for_a_retry(desk, bench):
    bench.script(say("Back again."))
    resumed(desk, bench)
    bench.folder.rmdir()
    desk.say("Are you there?")
    assert str(bench.folder) in desk.trouble()
    assert desk.view.composer.toPlainText() == "Are you there?"
    bench.folder.mkdir()
    desk.click(desk.view.trouble.buttons["retry"])
    desk.wait_for_reply("Back again.")
    assert "Are you there?" in text_of(bench.requests[0])


def test_an_interrupted_thread_says_where_it_stands_unasked(desk, bench):
    bench.script(say("The tests were running. Go on?"))
    resumed(desk, bench, bench.rollout().begin().prompt("Run the tests.").abort())
    desk.wait_for_reply("The tests were running. Go on?")


def test_an_earlier_continuation_is_offered(desk, bench):
    bench.script(say("First."), say("Second."))
    original = resumed(desk, bench)
    desk.say("One.")
    desk.wait_for_reply("First.")
    continuation = desk.shown
    desk.click(desk.view.leave)
    desk.select(original.id)
    assert not desk.panel.isVisible()
    desk.resume()
    desk.answer("Go on there")
    desk.say("Two.")
    desk.wait_for_reply("Second.")
    assert (desk.shown.key, len(desk.state.threads)) == (continuation.key, 2)


def test_two_threads_run_at_once_and_the_hidden_one_asks_for_attention(desk, bench):
    bench.script(
        sh("touch made") | {"when": "Slowly."}, say("Quick.", when="Quickly."), say("Slow.")
    )
    first = resumed(desk, bench)
    desk.say("Slowly.")
    desk.approval()
    desk.wait(lambda: desk.shown.parent_key == first.key)
    desk.type("A draft")
    resumed(desk, bench, bench.rollout().turn("Fix the till."))
    assert (desk.view.approval.isVisible(), desk.view.composer.toPlainText()) == (False, "")
    desk.say("Quickly.")
    desk.wait_for_reply("Quick.")
    desk.click(desk.panel.waiting)
    desk.approve()
    desk.wait_for_reply("Slow.")
    assert (desk.shown.parent_key, desk.view.composer.toPlainText()) == (first.key, "A draft")


def test_closing_mid_turn_asks_first_and_loses_nothing(desk, bench):
    resumed(desk, bench)
    command = started_sleeping(desk, bench)
    desk.wait(lambda: desk.shown.parent_key)
    continuation = desk.shown
    QTimer.singleShot(0, lambda: desk.answer("Cancel"))
    assert not desk.window.close()
    assert not is_gone(command)
    QTimer.singleShot(0, lambda: desk.answer("Stop and quit"))
    assert desk.window.close()
    desk.wait(lambda: is_gone(command))
    reading = bench.reading(continuation.id)
    assert reading.thread.state == "interrupted"
    assert any(event.input == SLEEPER for event in reading.events)


def test_with_no_model_a_dialog_sets_one_up_and_the_resume_goes_on(desk, bench, qtbot):
    bench.script(*passes_the_probe(), say("Hello."))
    desk.select(bench.rollout().turn("Fix the cart.").id)
    desk.choose("Resume here, with Backscroll's engine")
    page = desk.dialog().page
    qtbot.keyClicks(page.address, bench.options.base_url)
    qtbot.keyClicks(page.model, "scripted")
    qtbot.keyClick(page.model, Qt.Key.Key_Return)
    desk.say("Hi.")
    desk.wait_for_reply("Hello.")
    assert settings.load().engine.model == "scripted"


def test_only_a_window_in_the_background_notifies(stand_in, desk, bench, home, monkeypatch):
    stand_in("notify-send", 'echo "$3|$4" >>"$HOME/notified"')
    notified = home / "notified"
    bench.script(say("Seen."), sh("true"), say("Unseen."))
    resumed(desk, bench, bench.rollout().turn("Fix <b>it</b>"))
    desk.say("One.")
    desk.wait_for_reply("Seen.")
    desk.say("Two.")
    monkeypatch.setattr(QApplication, "activeWindow", lambda: None)
    desk.wait(notified.exists)
    desk.approve()
    desk.wait(lambda: notified.read_text().count("\n") == 2)
    assert notified.read_text().splitlines() == [
        "Waiting for your approval|Fix &lt;b&gt;it&lt;/b&gt;",
        "The turn is finished|Fix &lt;b&gt;it&lt;/b&gt;",
    ]
