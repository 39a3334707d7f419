"""The driver, with the real Codex behind it."""

import json
import shutil

import psutil
import pytest

from backscroll.live.choices import APPROVE, DECLINE
from backscroll.live.conversation import (
    ApprovalAsked,
    Notice,
    Opened,
    TextDelta,
    ToolFinished,
    Trouble,
    TurnEnded,
    TurnStarted,
)
from backscroll.resume.checks import check
from backscroll.resume.findings import Obstacle
from backscroll.resume.options import ResumeOptions
from backscroll_scanner.model import Cause, State, Status
from backscroll_scanner.readers.codex import READER
from tests.support.real_codex import escalated, git, real_codex  # noqa: F401
from tests.support.resuming import Talk, is_gone, read_thread, wait_until, written_thread


@pytest.fixture
def codex(real_codex):  # noqa: F811
    return real_codex


@pytest.fixture
def thread(codex):
    return read_thread(codex.root, codex.start_thread())


def settings_of_turns(codex, thread_id):
    records = map(json.loads, codex.rollout(thread_id).read_text().splitlines())
    contexts = [record["payload"] for record in records if record["type"] == "turn_context"]
    return [(context["approval_policy"], context["sandbox_policy"]) for context in contexts]


def set_goal(codex, thread):
    with codex.server() as server:
        server.call("thread/goal/set", threadId=thread.id, objective="Ship it", status="active")


def goal_status(codex, thread):
    with codex.server() as server:
        return server.call("thread/goal/get", threadId=thread.id)["goal"]["status"]


def test_an_approval_and_a_stop_land_in_the_real_rollout(codex, thread):
    codex.model.load(
        [escalated("touch made"), {"text": "Made it now."}, escalated("echo $$ >pid; sleep 300")]
    )
    with Talk(thread) as talk:
        asked = talk.say("Make a file.", until=ApprovalAsked)
        assert "touch made" in asked.detail
        assert not (codex.folder / "made").exists()
        talk.conversation.approve(asked.id, APPROVE)
        assert talk.until() == TurnEnded(State.COMPLETED, "Made it now.")
        assert (codex.folder / "made").exists()
        assert talk.of(Opened | TurnStarted) == [Opened(thread.key, thread.id), TurnStarted()]
        assert [delta.text for delta in talk.of(TextDelta)] == ["Made ", "it ", "now."]

        talk.conversation.approve(talk.say("Now wait.", until=ApprovalAsked).id, APPROVE)
        pid = codex.folder / "pid"
        command = psutil.Process(int(wait_until(lambda: pid.exists() and pid.read_text())))
        talk.conversation.stop()
        assert talk.until().cause is Cause.STOPPED_BY_USER
        assert "may still be running" in talk.of(Notice)[-1].text
        assert READER.is_held(thread)
    assert not READER.is_held(thread)
    wait_until(lambda: is_gone(command))
    history = codex.seen_by_exec_resume(thread.id)
    assert all(text in history for text in ("Make a file.", "Made it now.", "Now wait."))


def test_a_declined_edit_is_shown_as_a_diff_and_not_made(codex, thread):
    patch = "*** Begin Patch\n*** Add File: note.txt\n+hello\n*** End Patch\n"
    codex.model.load([{"tool_calls": [{"name": "apply_patch", "input": patch}]}, {"text": "Fine."}])
    with Talk(thread) as talk:
        asked = talk.say("Write a note.", until=ApprovalAsked)
        assert asked.is_diff
        assert asked.detail.endswith("note.txt\n+hello\n")
        talk.conversation.approve(asked.id, DECLINE)
        assert talk.until().reply == "Fine."
        assert talk.of(ToolFinished)[0].status is Status.FAILED
    assert not (codex.folder / "note.txt").exists()


def test_closing_while_an_approval_waits_runs_nothing(codex, thread):
    codex.model.load([escalated("touch made")])
    with Talk(thread) as talk:
        talk.say("Make a file.", until=ApprovalAsked)
    assert talk.until().state is State.INTERRUPTED
    assert not talk.of(Notice)
    assert not (codex.folder / "made").exists()


def test_a_held_thread_can_be_forked_or_tried_again(codex, thread):
    codex.model.load([{"text": "In the fork."}, {"text": "In the original."}])
    with Talk(thread) as talk:
        with codex.server() as holder:
            holder.call("thread/resume", threadId=thread.id)
            (finding,) = check(thread, "agent", ResumeOptions())
            assert (finding.obstacle, finding.blocking) == (Obstacle.OPEN_ELSEWHERE, True)
            assert talk.say("Hello?").remedies == ("retry", "fork")
            assert not talk.of(TurnStarted)
            with Talk(thread, fork=True) as fork:
                assert fork.say("Hello?").reply == "In the fork."
        assert talk.say("Hello?").reply == "In the original."
    (opened,) = fork.of(Opened)
    forked = read_thread(codex.root, opened.id)
    assert (forked.key, forked.parent_id) == (opened.key, thread.id)


def test_an_active_goal_is_paused_before_it_can_start_work(codex, thread):
    set_goal(codex, thread)
    codex.model.load([{"text": "Answered.", "times": "always"}])
    before = len(codex.requests())
    with Talk(thread) as talk:
        assert talk.say("Just a question.").reply == "Answered."
    assert "Ship it" in talk.of(Notice)[0].text
    (request,) = codex.requests()[before:]
    assert "Just a question." in json.dumps(request)
    assert goal_status(codex, thread) == "paused"


def test_a_fork_neither_pursues_nor_pauses_its_parents_goal(codex, thread):
    set_goal(codex, thread)
    codex.model.load([{"text": "Answered.", "times": "always"}])
    before = len(codex.requests())
    with Talk(thread, fork=True) as talk:
        assert talk.say("Just a question.").reply == "Answered."
    assert len(codex.requests()) == before + 1
    assert goal_status(codex, thread) == "active"


def test_an_archived_thread_is_unarchived_only_when_asked(codex, thread):
    with codex.server() as server:
        server.call("thread/archive", threadId=thread.id)
    codex.model.load([{"text": "Back."}])
    with Talk(thread) as talk:
        assert talk.say("Hello?").remedies == ("unarchive",)
    assert read_thread(codex.root, thread.id).archived
    with Talk(thread, unarchive=True) as talk:
        assert talk.say("Hello?").reply == "Back."
    assert not read_thread(codex.root, thread.id).archived


@pytest.mark.parametrize(
    ("default", "own"), [("danger-full-access", "read-only"), ("read-only", "workspace-write")]
)
def test_sandbox_and_approvals_stay_as_the_user_had_them(codex, default, own):
    config = codex.root / "config.toml"
    config.write_text(config.read_text().replace("read-only", default))
    thread_id = codex.start_thread(sandbox=own, approvalPolicy="untrusted")
    for _ in range(2):
        codex.model.load([{"text": "Yes."}])
        with Talk(read_thread(codex.root, thread_id)) as talk:
            assert talk.say("Still the same?").reply == "Yes."
    first, *later = settings_of_turns(codex, thread_id)
    assert (first[0], first[1]["type"]) == ("untrusted", own)
    assert later == [first, first]


def test_codex_is_told_of_the_branch_that_a_turn_ends_on(codex, thread):
    codex.model.load([{"text": "Noted."}])
    git(codex.folder, "checkout", "-b", "spike/decimal")
    with Talk(thread) as talk:
        talk.say("I changed branch.")
    assert read_thread(codex.root, thread.id).branch == "spike/decimal"


def test_a_turn_without_text_gets_a_summary_of_its_tools(codex, thread):
    codex.model.load([escalated("echo forty-$((1 + 1))"), {}])
    with Talk(thread) as talk:
        talk.conversation.approve(talk.say("Count.", until=ApprovalAsked).id, APPROVE)
        ended = talk.until()
    assert (ended.state, ended.reply_is_ours) == (State.COMPLETED, True)
    assert "forty-2" in ended.reply


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ({"status": 401}, Cause.AUTH),
        ({"stream_error": {"code": "context_length_exceeded"}}, Cause.CONTEXT_OVERFLOW),
    ],
)
def test_a_failed_turn_names_its_cause(codex, thread, step, cause):
    codex.model.load([step | {"times": "always"}])
    with Talk(thread) as talk:
        ended = talk.say("Go on.")
    assert (ended.state, ended.cause) == (State.FAILED, cause)


def test_another_folder_replaces_a_missing_one(codex, thread, home):
    moved = shutil.move(codex.folder, home / "moved")
    codex.model.load([escalated("touch made"), {"text": "Made."}])
    with Talk(thread, folder=str(moved)) as talk:
        talk.conversation.approve(talk.say("Make it.", until=ApprovalAsked).id, APPROVE)
        talk.until()
    assert (home / "moved/made").exists()


def test_a_logged_out_codex_takes_no_message(codex, home):
    thread = written_thread(home, cwd=codex.folder, model_provider="openai")
    config = codex.root / "config.toml"
    config.write_text(
        config.read_text().replace("wire_api", "requires_openai_auth = true\nwire_api")
    )
    before = codex.rollout(thread.id).read_bytes()
    with Talk(thread) as talk:
        trouble = talk.say("Hello?")
    assert isinstance(trouble, Trouble)
    assert "codex login" in trouble.message
    assert codex.rollout(thread.id).read_bytes() == before


def test_a_codex_that_crashed_is_started_again(codex, thread):
    codex.model.load([escalated("true"), {"text": "Back again."}])
    with Talk(thread) as talk:
        talk.say("Go.", until=ApprovalAsked)
        (server,) = (c for c in psutil.Process().children() if "app-server" in c.cmdline())
        server.kill()
        trouble = talk.until()
        assert "signal 9" in trouble.message
        assert "terminal" in trouble.remedies
        assert talk.say("Again.").reply == "Back again."
