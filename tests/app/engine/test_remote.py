"""A remote thread's tools act on its host, through a real sshd."""

import psutil
import pytest

from backscroll.live.conversation import ApprovalAsked, ToolStarted
from backscroll_scanner.model import Cause
from tests.support.engine import SLEEPER, call, engine_below, say, sh, sleeper, text_of
from tests.support.resuming import is_gone, wait_until


@pytest.fixture
def thread(bench, sshd):
    bench.folder = bench.folder.rename(bench.home / "it's $(here)")
    bench.own_thread(host="box").turn("Hello")


@pytest.mark.usefixtures("thread")
def test_commands_and_file_tools_run_on_the_host(bench):
    bench.git("init", "-qb", "main")
    (bench.home / "secret").write_text("hidden")
    (bench.folder / "link").symlink_to(bench.home / "secret")
    bench.script(
        sh('test -n "$SSH_CONNECTION" && pwd; sleep 300 &'),
        call("edit_file", path="-new/a b", new_text="one\ntwo\n"),
        call("edit_file", path="-new/a b", old_text="two", new_text="2"),
        call("read_file", path="-new/a b"),
        call("read_file", path="missing"),
        call("read_file", path="link"),
        sh("git switch -qc fix/far; touch made; exit 3"),
        {"status": 401},
    )
    with bench.talk() as talk:
        assert talk.say("Go.").cause is Cause.AUTH
    where, _, _, content, missing, _, failed = bench.outputs()
    assert where == f"{bench.folder}\n"
    assert content == (bench.folder / "-new/a b").read_text() == "one\n2\n"
    assert "No such file on box" in missing
    assert failed == "Exit code 3"
    assert str(bench.home / "secret") in [ask.detail for ask in talk.of(ApprovalAsked)]
    snapshot = bench.records("turn_end")[-1]
    assert snapshot["branch"] == "fix/far"
    assert "made" in snapshot["files_changed"]


@pytest.mark.usefixtures("thread")
@pytest.mark.parametrize("end", ["stop", "time limit", "kill"])
def test_the_remote_process_group_is_ended(bench, end):
    seconds = 5 if end == "time limit" else 120
    bench.script(sh(f"trap '' TERM HUP; {SLEEPER}", timeout_seconds=seconds), say("Ended."))
    with bench.talk() as talk:
        talk.say("Go.", until=ToolStarted)
        command = sleeper(bench)
        if end == "stop":
            talk.conversation.stop()
        elif end == "kill":
            engine_below(psutil.Process()).kill()
        talk.until()
        wait_until(lambda: is_gone(command))


@pytest.mark.usefixtures("thread")
def test_a_host_that_is_down_is_named_and_the_local_folder_is_not_used(bench, sshd):
    sshd.stop()
    bench.script(sh("touch made"))
    with bench.talk() as talk:
        assert "box cannot be reached" in talk.say("Go.").message
    assert list(bench.folder.iterdir()) == []


@pytest.mark.usefixtures("sshd")
def test_a_remote_threads_continuation_stays_on_its_host(bench, mail):
    rollout = bench.rollout().turn("Hello")
    mounted = rollout.root.rename(bench.home / "mounted")
    (mounted / "config.toml").write_text(mail.settings())
    (bench.folder / "AGENTS.md").write_text("Use tabs.")
    bench.add_source(str(mounted), "--host", "box", "--remote-path", str(mounted))
    bench.script(say("Hello."), sh("echo $SSH_CONNECTION"), say("Done."))
    continuation = bench.resume(rollout.id, "Hello.")["id"]
    bench.resume(continuation, "Where are you?")
    assert "Use tabs." in text_of(bench.requests[0])
    assert bench.outputs(continuation)[0].startswith("127.0.0.1 ")
    assert mail.starts == []
