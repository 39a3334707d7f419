import psutil
import pytest

from backscroll_scanner.model import State
from backscroll_scanner.readers.codex import READER
from backscroll_scanner.sources.source import Access, Source
from tests.support.real_codex import RealCodex, escalated
from tests.support.resuming import is_gone
from tests.support.scripted_model import ScriptedModel


def resumed(desk, thread_id):
    desk.configure("resume", "ways", "codex", to="agent")
    thread = desk.select(thread_id)
    desk.resume()
    return thread


def approve_then_stop(desk, codex):
    codex.model.load(
        [escalated("touch made"), {"text": "Made it now."}, escalated("touch began; sleep 300")]
    )
    desk.say("Make a file.")
    assert "touch made" in desk.approval()
    assert not (codex.folder / "made").exists()
    desk.approve()
    desk.wait_for_reply("Made it now.")
    desk.say("Now wait.")
    desk.approve()
    desk.wait((codex.folder / "began").exists)
    desk.click(desk.view.stop)
    desk.wait_for_turn()
    assert "may still be running" in desk.view.notices.toPlainText()


def test_an_approval_and_a_stop_land_where_codex_exec_resume_sees_them(real_codex, desk):
    thread = resumed(desk, real_codex.start_thread())
    approve_then_stop(desk, real_codex)
    assert desk.shown.key == thread.key
    (server,) = (p for p in psutil.Process().children() if "app-server" in " ".join(p.cmdline()))
    family = [server, *server.children(recursive=True)]
    assert desk.window.close()
    desk.wait(lambda: all(map(is_gone, family)))
    history = real_codex.seen_by_exec_resume(thread.id)
    assert all(text in history for text in ("Make a file.", "Made it now.", "Now wait."))


def test_the_same_holds_on_a_host(sshd, desk):
    with ScriptedModel() as model:
        codex = RealCodex(sshd.home, model)
        (sshd.home / ".profile").write_text(f"PATH={codex.bin}:$PATH")
        thread_id = codex.start_thread()
        desk.configure("sources", to=[Source(str(sshd.home), Access.SFTP, sshd.host)])
        assert resumed(desk, thread_id).host == sshd.host
        approve_then_stop(desk, codex)
        assert desk.window.close()
        assert "Now wait." in codex.seen_by_exec_resume(thread_id)


def test_the_thread_is_released_before_a_terminal_gets_it(real_codex, desk):
    thread = resumed(desk, real_codex.start_thread())
    opened = desk.use_noting_terminal(real_codex.bin)
    real_codex.model.load([escalated("touch made")])
    desk.say("Make a file.")
    desk.approval()
    assert READER.is_held(thread)
    desk.wait(lambda: desk.shown.state is State.RUNNING)
    desk.state.close()  # so that its row lags behind, as on a busy machine
    desk.choose("Resume in a terminal")
    desk.answer("Stop it and go on")
    assert f"resume {thread.id}" in opened().read_text()
    assert not READER.is_held(thread)
    assert not desk.panel.isVisible()
    assert not (real_codex.folder / "made").exists()


def test_a_thread_that_is_taken_meanwhile_can_be_forked_with_the_same_message(real_codex, desk):
    thread = resumed(desk, real_codex.start_thread())
    real_codex.model.load([{"text": "In the fork."}])
    desk.type("Hel")
    with real_codex.server() as holder:
        holder.call("thread/resume", threadId=thread.id)
        desk.say("lo?")
        assert "open elsewhere" in desk.trouble()
        desk.click(desk.view.trouble.buttons["fork"])
        desk.wait_for_reply("In the fork.")
    assert desk.shown.parent_id == thread.id
    assert "Hello?" in str(real_codex.requests()[-1]["input"])


def test_the_user_is_told_of_a_paused_goal(real_codex, desk):
    thread_id = real_codex.start_thread()
    with real_codex.server() as server:
        server.call("thread/goal/set", threadId=thread_id, objective="Ship it", status="active")
    real_codex.model.load([{"text": "Only this."}])
    resumed(desk, thread_id)
    desk.say("Hello?")
    desk.wait_for_reply("Only this.")
    assert "Paused the goal “Ship it”" in desk.view.notices.toPlainText()


@pytest.fixture
def broken_codex(stand_in):
    return stand_in("codex", 'touch "$HOME/started"; echo out of memory >&2; exit 3')


def test_an_interrupted_thread_opens_on_our_account_without_codex(broken_codex, desk, bench, home):
    rollout = bench.rollout().begin().prompt("Run the tests.").command("make build").abort()
    resumed(desk, rollout.id)
    desk.wait(lambda: desk.view and desk.view.byline.isVisible())
    assert "make build" in desk.view.reply.toPlainText()
    assert not (home / "started").exists()


def test_a_crash_offers_the_terminal_and_keeps_the_message(broken_codex, desk, bench):
    opened = desk.use_noting_terminal(broken_codex.parent)
    thread = resumed(desk, bench.rollout().turn("Fix the cart.").id)
    desk.say("A long thought.")
    assert "out of memory" in desk.trouble()
    desk.click(desk.view.trouble.buttons["terminal"])
    assert thread.id in opened().read_text()
    desk.resume()
    desk.wait(desk.view.isVisible)
    assert desk.view.composer.toPlainText() == "A long thought."
