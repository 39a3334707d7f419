"""The third promise: interrupted work is kept, summarised and asked about."""

import random
import subprocess
from contextlib import suppress

import psutil
import pytest

from backscroll.library.library import Library
from backscroll.live.choices import APPROVE
from backscroll.live.conversation import (
    ApprovalAsked,
    Retrying,
    TextDelta,
    Trouble,
    TurnStarted,
)
from backscroll.storage import folders
from backscroll_scanner.model import Cause, Kind, State, Status
from tests.support.engine import SLEEPER, call, engine_below, say, sh, sleeper, text_of
from tests.support.resuming import is_gone, wait_until

VIOLATION = "RESUME_AUTOCONTINUE_VIOLATION"
UPDATES_BEFORE_THE_END = 22  # six for each of three steps, and three for the reply


def closes_of(bench, thread_id="own"):
    replies = bench.records("assistant", thread_id)
    return [r.get("text", "") for r in replies if r.get("finish_reason") == "interrupt_close"]


@pytest.fixture
def killed(bench):
    file = bench.own_thread().prompt("Upgrade it.").command("make", "built-it")
    return file.command("systemctl restart shop", None)


@pytest.mark.usefixtures("each_api")
def test_stop_closes_every_tail_into_a_valid_history(bench):
    bench.own_thread().turn("Hello")
    two_calls = {"tool_calls": sh(SLEEPER)["tool_calls"] + sh("touch never")["tool_calls"]}
    moments = [
        (TurnStarted, say("Late.", delay=100)),
        (TextDelta, say("Half " * 2000, chunk_delay=0.05)),
        (Retrying, {"status": 429, "headers": {"retry-after": 50}}),
        (ApprovalAsked, sh("touch never")),
        (ApprovalAsked, two_calls),
    ]
    with bench.talk(approve=None) as talk:
        for kind, step in moments:
            bench.script(step)
            update = talk.say("Go.", until=kind)
            if kind is TurnStarted:
                wait_until(lambda: bench.requests)
            if step is two_calls:
                talk.conversation.approve(update.id, APPROVE)
                command = sleeper(bench)
            talk.conversation.stop()
            talk.conversation.stop()
            assert talk.until().cause is Cause.STOPPED_BY_USER
        wait_until(lambda: is_gone(command))
    assert [text[:4] for text in closes_of(bench)] == ["", "Half", "", "", ""]
    assert ["did not run" in output for output in bench.outputs()] == [True, False, True]
    assert not (bench.folder / "never").exists()
    bench.script(say("Shall I go on?"))
    assert bench.turn().reply == "Shall I go on?"


@pytest.mark.usefixtures("killed")
def test_a_model_that_ignores_the_note_can_only_look(bench, mail):
    bench.settings(mail.settings())
    (bench.folder / "notes").write_text("a clue")
    bench.script(
        sh("touch one"),
        call("read_file", path="notes"),
        call("edit_file", path="two", new_text="x"),
        call("tool_search", query="mail"),
        call("mcp__mail__send", to="ann"),
        call("remember", key="k", value="v"),
        sh("touch three"),
        say("Shall I go on?"),
    )
    assert bench.resume("own")["reply"] == "Shall I go on?"
    refused = [VIOLATION in output for output in bench.outputs()[2:]]
    assert refused == [True, False, True, False, True, True, True]
    assert (folders.log_folder() / "engine.log").read_text().count(VIOLATION) == 5
    assert [path.name for path in bench.folder.iterdir()] == ["notes"]
    assert (mail.calls, bench.records("memory")) == ([], [])
    note = bench.requests[0]["messages"][-1]["content"]
    assert all(text in note for text in ("built-it", "has already run", "ask whether to go on"))

    assert bench.turn().reply is None
    bench.script(sh("touch allowed"), say("Done."))
    bench.turn("Yes, go on.")
    assert (bench.folder / "allowed").exists()


@pytest.mark.usefixtures("killed")
@pytest.mark.parametrize("step", [{"status": 401}, {}, sh("touch x") | {"times": "always"}])
def test_without_the_models_help_the_records_give_the_summary(bench, step):
    bench.script(step)
    reply = bench.turn().reply
    order = ["Finished", "built-it", "In flight", "systemctl restart shop", "Shall I continue"]
    assert sorted(order, key=reply.index) == order
    assert list(bench.folder.iterdir()) == []


@pytest.mark.usefixtures("killed")
def test_with_a_message_the_model_is_told_and_may_act(bench):
    bench.script(sh("touch allowed"), say("Done."))
    bench.turn("Carry on.")
    assert "Do not repeat it, and do not verify it" in text_of(bench.requests[0])
    assert "ask whether" not in text_of(bench.requests[0])
    assert (bench.folder / "allowed").exists()


def test_another_agents_interrupted_thread_gets_the_same_close(bench):
    rollout = bench.rollout().prompt("Upgrade it.").command("make", "ok").command("reboot", None)
    bench.script(sh("touch again"), say("Shall I go on?"))
    answer = bench.resume(rollout.age().id)
    assert answer["reply"] == "Shall I go on?"
    assert closes_of(bench, answer["id"]) == [""]
    assert "has already run" in text_of(bench.requests[0])
    assert not (bench.folder / "again").exists()


def test_only_the_flag_counts(bench):
    bench.own_thread().turn("Say it.", "Operation interrupted.")
    assert bench.turn().reply is None


@pytest.mark.parametrize("victim", ["command line", "engine"])
def test_a_kill_leaves_no_command_running(bench, victim):
    bench.own_thread().turn("Hello")
    bench.script(sh(SLEEPER))
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen(bench.argv("own", "Go."), **quiet) as process:
        command, engine = sleeper(bench), engine_below(psutil.Process(process.pid))
        (engine if victim == "engine" else process).kill()
    wait_until(lambda: is_gone(command) and is_gone(engine))
    assert bench.reading().thread.cause == "killed"


def test_a_killed_engine_is_replaced_in_the_same_continuation_with_its_partial_text(bench):
    rollout = bench.rollout().turn("Hello")
    bench.script(say("Half " * 2000, chunk_delay=0.05), say("Shall I go on?"))
    with Library() as library:
        library.scan()
        thread = library.thread(rollout.id)
    with bench.talk(thread) as talk:
        talk.say("Go.", until=TextDelta)
        [file] = bench.threads.glob("*.jsonl")
        wait_until(lambda: '"partial"' in file.read_text())
        engine_below(psutil.Process()).kill()
        assert isinstance(talk.until(), Trouble)
        assert talk.say(None).reply == "Shall I go on?"
    assert closes_of(bench, file.stem)[0].startswith("Half")


def test_sigkill_at_any_point_keeps_every_finished_step_and_repeats_none(bench):
    chance, ran = random.Random(7), bench.folder / "ran"
    ran.touch()
    bench.own_thread().turn("Hello")
    for attempt in range(24):
        steps = [sh(f"echo {attempt}.{n} >> ran") | say("Next, this.") for n in range(3)]
        bench.script(*(step | {"chunk_delay": 0.002} for step in (*steps, say("All done."))))
        engine, updates = bench.turn_to_kill("Go.")
        with updates, suppress(EOFError):
            seen = [updates.recv() for _ in range(2 + chance.randrange(UPDATES_BEFORE_THE_END))]
            engine.kill()
            engine.join()
            while True:
                seen.append(updates.recv())

        reading = bench.reading()
        stored = [e.input.split()[1] for e in reading.live(Kind.TOOL) if e.status is Status.OK]
        announced = {u.id for u in seen if getattr(u, "status", None) is Status.OK}
        assert announced <= {record["id"] for record in bench.records("result")}
        assert set(stored) <= set(ran.read_text().split())
        assert reading.thread.skipped_lines == 0

        # A model that starts over gets nowhere.
        bench.script(steps[0], say("Shall I go on?"))
        ended = bench.turn()
        assert ended.state is State.COMPLETED
        assert bool(ended.reply) == reading.thread.unfinished
    lines = ran.read_text().split()
    assert len(lines) == len(set(lines)) > 20
