"""The fourth promise, a snapshot of each failure; and providers and disks that misbehave."""

import asyncio
import socket

import psutil
import pytest
from msgspec.structs import replace

from backscroll.live.choices import APPROVE
from backscroll.live.conversation import ApprovalAsked, Retrying, TextFinished
from backscroll_scanner.model import Cause, State
from tests.support.engine import EngineTalk, call, engine_below, say, sh, text_of
from tests.support.histories import taskflow

AT_ONCE = {"headers": {"retry-after": 0}, "times": "always"}
NO_CREDIT = {"status": 429, "error": {"code": "insufficient_quota", "message": "Pay up"}}


def test_a_failure_stores_what_the_turn_had_found_and_resumes_from_there(bench):
    bench.git("init", "-qb", "fix/cart")
    bench.git("commit", "-qm", "First", "--allow-empty")
    (bench.folder / "already-there").touch()
    bench.script(
        call("remember", key="suspects", value={"files": ["cart.py"]}),
        call("edit_file", path="cart.py", new_text="fixed"),
        sh("echo once >> ran; echo 1 failed; exit 1"),
        NO_CREDIT,
    )
    answer = bench.resume(bench.rollout().turn("Hello").id, "Fix it.")
    assert all(text in answer["reply"] for text in ("Why I stopped", "Pay up", "1 failed"))
    failure = bench.ask("show", answer["id"])["failure"]
    assert (failure["cause"], failure["last_prompt"]) == ("usage_limit", "Fix it.")
    assert "Pay up" in failure["message"]
    assert failure["memory"] == {"suspects": {"files": ["cart.py"]}}
    assert [step["status"] for step in failure["tool_log"]] == ["ok", "ok", "failed"]
    assert failure["files_changed"] == ["cart.py", "ran"]
    assert (failure["branch"], failure["commit"]) == ("fix/cart", bench.git("rev-parse", "HEAD"))

    bench.script(call("remember", key="next", value="tax.py"), NO_CREDIT)
    bench.resume(answer["id"], "Go on.")
    assert "suspects" in bench.requests[0]["messages"][-1]["content"]
    memories = [sorted(end["memory"]) for end in bench.records("turn_end", answer["id"])]
    assert memories == [["suspects"], ["next", "suspects"]]
    assert (bench.folder / "ran").read_text() == "once\n"


def test_another_agents_failed_thread_starts_with_its_recorded_memory(bench):
    taskflow.write(bench.home)
    failures = (bench.ask("show", thread["key"]) for thread in bench.ask("list", "is:failed"))
    original = next(thread for thread in failures if thread["failure"]["memory"])
    memory = original["failure"]["memory"]
    bench.script(NO_CREDIT)
    answer = bench.resume(original["key"], "Go on.", "--cwd", str(bench.folder))
    assert all(name in bench.requests[0]["messages"][-1]["content"] for name in memory)
    assert bench.ask("show", answer["key"])["failure"]["memory"] == memory


def test_a_snapshot_that_cannot_be_taken_does_not_hide_the_error(bench):
    bench.own_thread().turn("Hello")
    bench.script(sh('rmdir "$PWD"'), NO_CREDIT)
    assert "Pay up" in bench.turn("Clean up.").reply
    assert bench.reading().thread.cause == "usage_limit"


@pytest.mark.usefixtures("each_api")
def test_each_refusal_names_its_cause_and_only_transient_ones_are_retried(bench):
    bench.own_thread().turn("Hello")
    refusals = [
        ({"status": 401}, Cause.AUTH, 1),
        (NO_CREDIT, Cause.USAGE_LIMIT, 1),
        ({"status": 404}, Cause.PROVIDER_ERROR, 1),
        ({"status": 429}, Cause.RATE_LIMIT, 5),
        ({"status": 500}, Cause.PROVIDER_ERROR, 5),
        (say("Half a reply", stream_error=NO_CREDIT["error"]), Cause.USAGE_LIMIT, 1),
    ]
    for step, cause, requests in refusals:
        bench.script(step | AT_ONCE)
        ended = bench.turn("Go.")
        assert (ended.state, ended.cause, len(bench.requests)) == (
            State.FAILED,
            cause,
            requests,
        )
    bench.script(say("Back."))
    assert bench.turn("Go.").reply == "Back."


@pytest.mark.usefixtures("each_api")
def test_half_a_reply_never_passes_as_whole(bench, monkeypatch):
    monkeypatch.setattr(asyncio, "sleep", lambda _, sleep=asyncio.sleep: sleep(0))
    bench.own_thread().turn("Hello")
    bench.model.thinks = False  # so that the cuts fall in the text
    cut = say("Half of this") | sh("touch never") | {"cut_after": 7}
    broken = say("Half of that", stream_error={"message": "Overloaded"}, cut_after=4)
    bench.script(cut, broken, say("The whole"))
    assert bench.turn("Go.").reply == "The whole"
    assert [retry.seconds for retry in bench.of(Retrying)] == [1, 2]
    assert [text.discarded for text in bench.of(TextFinished)] == [True, True, False]
    assert "Half" not in text_of(bench.records("assistant"))
    assert not (bench.folder / "never").exists()


def test_a_server_that_is_not_there_is_named(bench):
    bench.own_thread().turn("Hello")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        with EngineTalk(bench.reading().thread, replace(bench.options, base_url=url)) as talk:
            assert url in talk.say("Go.", until=Retrying).reason


def test_reasoning_goes_back_only_to_its_own_provider(bench):
    bench.own_thread().turn("Hello")
    bench.provider = "openai"
    bench.script(sh("true"), say("One."), say("Two."))
    bench.turn("Go.")
    bench.provider = "anthropic"
    bench.turn("Go.")
    assert ["sealed" in text_of(request) for request in bench.requests] == [False, True, False]


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux can limit another process's files")
def test_a_full_disk_stops_the_turn_before_anything_runs_unrecorded(bench):
    file = bench.own_thread().turn("Hello")
    bench.script(sh("touch one"), sh("touch two #" + "x" * 20_000), say("Never."))
    with bench.talk(approve=None) as talk:
        approval = talk.say("Go.", until=ApprovalAsked)
        room = file.path.stat().st_size + 2000
        engine_below(psutil.Process()).rlimit(psutil.RLIMIT_FSIZE, (room, room))
        talk.conversation.approve(approval.id, APPROVE)
        assert f"Could not save {file.path}" in talk.until().message
    assert [path.name for path in bench.folder.iterdir()] == ["one"]
    assert bench.records()[-1]["type"] == "result"
    bench.script(say("Shall I go on?"))
    assert bench.turn().reply == "Shall I go on?"
