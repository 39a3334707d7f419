"""A continuation: what it starts with, what it stores, and who may write to it."""

import json
import shutil

import pytest

from backscroll.engine.client import EngineOptions
from backscroll.live.choices import APPROVE
from backscroll.live.conversation import ApprovalAsked, Notice, TurnEnded
from backscroll_scanner.model import State
from tests.support.engine import BUILTINS, KEY, EngineTalk, declared, say, sh, text_of
from tests.support.resuming import read_thread

OVERFLOW = {"status": 400, "error": {"code": "context_length_exceeded", "message": "Too long"}}


@pytest.mark.usefixtures("each_api")
def test_a_codex_thread_goes_on_in_a_linked_thread_that_stands_alone(bench):
    (bench.folder / "AGENTS.md").write_text("Use tabs.")
    rollout = bench.rollout().prompt("Why is it wrong?").command("pytest", "1 failed", 1)
    original = rollout.reply("It rounds twice.").complete().path.read_bytes()
    bench.script(sh("echo one"), sh("echo two; exit 3"), say("All done."))
    answer = bench.resume(rollout.id, "Fix it.")
    assert (answer["state"], answer["reply"]) == ("completed", "All done.")
    assert rollout.path.read_bytes() == original
    before = bench.requests[-1]
    assert list(declared(before)) == BUILTINS
    assert all(text in text_of(before) for text in ("Use tabs.", "1 failed", "It rounds twice."))

    rollout.path.unlink()
    (bench.folder / "AGENTS.md").write_text("Use spaces.")
    bench.script(say("Still here."))
    assert bench.resume(answer["id"], "And now?") == answer | {"reply": "Still here."}
    after = bench.requests[0]
    history = "input" if "input" in after else "messages"
    assert after | {history: after[history][: len(before[history])]} == before

    shown = bench.ask("show", answer["key"])
    assert (shown["agent"], shown["parent_id"], shown["tokens"]) == ("backscroll", rollout.id, 60)
    statuses = [event["status"] for event in shown["events"] if event["kind"] == "tool"]
    assert statuses == ["failed", "ok", "failed"]


def test_only_the_live_history_is_imported(bench):
    rollout = bench.rollout().turn("Ancient request").compact("A readable summary")
    rollout.begin().context("Foreign instructions", "developer")
    rollout.turn("Before the encrypted summary").compact()
    rollout.turn("Regretted request").roll_back().turn("Recent request")
    bench.script(say("Yes."))
    bench.resume(rollout.id, "Go on.")
    sent = text_of(bench.requests[0]["messages"])
    kept = ["A readable summary", "Before the encrypted", "Recent request", "exist now", "Go on."]
    assert sorted(kept, key=sent.index) == kept
    assert not any(word in sent for word in ("Ancient", "Foreign", "Regretted"))


def test_without_a_message_a_finished_thread_is_left_as_it_is(bench):
    rollout = bench.rollout().turn("Hello", "Operation interrupted.")
    answer = bench.resume(rollout.id)
    assert (answer["id"], answer["state"], answer["reply"]) == (rollout.id, "completed", None)
    assert bench.requests == []
    assert not bench.threads.exists()


def test_without_a_model_the_message_is_not_taken(bench):
    rollout = bench.rollout().turn("Hello")
    with EngineTalk(read_thread(rollout.root, rollout.id), EngineOptions()) as talk:
        assert talk.say("Go on.").remedies == ("set_up_model",)
    assert not bench.threads.exists()


def test_a_missing_folder_is_named_and_can_be_replaced(bench):
    bench.own_thread(cwd=bench.home / "gone").turn("Hello")
    assert f"{bench.home}/gone" in bench.turn("Go on.").message
    bench.script(sh("pwd"), say("Here."), sh("pwd"), say("Still here."))
    bench.resume("own", "Go on.", "--cwd", str(bench.folder))
    bench.turn("Again.")
    assert bench.outputs() == [f"{bench.folder.resolve()}\n"] * 2


def test_a_thread_that_records_no_folder_gets_an_empty_one(bench):
    bench.script(sh("pwd; ls -A"), say("Nothing here."))
    answer = bench.resume(bench.rollout(cwd="").turn("Hello").id, "Look around.")
    assert bench.outputs(answer["id"]) == [f"{bench.threads.parent}/folders/{answer['id']}\n"]


def test_a_turn_that_ends_on_another_branch_says_so(bench):
    bench.git("init", "-qb", "main")
    bench.git("commit", "-qm", "First", "--allow-empty")
    bench.script(sh("git switch -c fix/cart"), say("Switched."))
    answer = bench.resume(bench.rollout(branch="old").turn("Hello").id, "Branch off.")
    identities = [(r["id"], r["branch"]) for r in bench.records("thread", answer["id"])]
    assert identities == [(answer["id"], "main"), (answer["id"], "fix/cart")]
    assert [thread["id"] for thread in bench.ask("list", "branch:=fix/cart")] == [answer["id"]]


def test_the_lock_holds_across_processes_and_marks_the_thread_running(bench):
    bench.own_thread().turn("Hello")
    bench.script(sh("true"), say("First."), say("Second."), say("Third."))
    with bench.talk(approve=None) as talk:
        approval = talk.say("One.", until=ApprovalAsked)
        assert bench.ask("show", "own")["state"] == "running"
        refused = bench.run(bench.argv("own", "Too early."))
        assert refused.returncode == 1
        assert "Too early." not in text_of(bench.records())
        talk.conversation.approve(approval.id, APPROVE)
        assert talk.until().reply == "First."
        assert bench.resume("own", "From elsewhere.")["reply"] == "Second."
        assert talk.say("Three.").reply == "Third."
    assert "From elsewhere." in text_of(bench.requests[-1])


def test_a_history_that_is_too_long_is_compacted_for_good(bench):
    file = bench.own_thread()
    for number in range(12):
        file.prompt(f"Request {number}.").command("cat log", f"{number} noise " * 500)
        file.reply(f"Answer {number}.").end()
    bench.script(OVERFLOW, say("Shorter."), say("Again."))
    assert bench.turn("Go on.") == TurnEnded(State.COMPLETED, "Shorter.")
    assert "compacted" in bench.of(Notice)[0].text
    bench.turn("More.")
    long, short, later = (request["messages"] for request in bench.requests)
    assert len(text_of(short)) < len(text_of(long)) * 0.6
    assert short[-5:] == long[-5:]
    assert "Request 0." in text_of(short)
    assert later[: len(short)] == short


def test_a_context_that_stays_full_fails_the_turn_and_shortens_nothing(bench):
    bench.own_thread().turn("Hello " * 500)
    bench.script(OVERFLOW | {"times": "always"})
    assert bench.turn("Go on.").state == "failed"
    assert bench.reading().thread.cause == "context_overflow"
    assert bench.records("compaction") == []


def test_unknown_torn_and_lost_records_leave_a_valid_history(bench):
    file = (
        bench.own_thread().prompt("Go.").command("ls", "a").command("pwd", "/").reply("So.").end()
    )
    lines = file.record("novel", anything=1).path.read_bytes().splitlines(keepends=True)
    del lines[7], lines[6]  # one call's result, and the next call
    file.path.write_bytes(damaged := b"".join(lines) + b'{"type": "user", "te')
    bench.script(say("Fine."))
    assert bench.turn("Go on.").reply == "Fine."
    assert file.path.read_bytes().startswith(damaged)
    assert bench.ask("show", "own")["prompts"] == 2


def test_a_newer_format_is_left_untouched(bench):
    file = bench.own_thread().turn("Hello")
    thread = bench.reading().thread
    before = file.move(version=2).path.read_bytes()
    with bench.talk(thread) as talk:
        assert "newer Backscroll" in talk.say("Go on.").message
    assert file.path.read_bytes() == before


def test_another_homes_engine_thread_is_never_written_to(bench, tmp_path):
    file = bench.own_thread().turn("Hello")
    other = tmp_path / "other"
    shutil.move(bench.threads, other)
    bench.add_source(str(other))
    before = (other / file.path.name).read_bytes()
    bench.script(say("Here."))
    assert bench.resume("own", "Go on.")["id"] != "own"
    assert [path.read_bytes() for path in other.iterdir()] == [before]


def test_the_key_reaches_no_command_and_no_file(bench):
    bench.own_thread().turn("Hello")
    (bench.folder / ".env").write_text(f"KEY={KEY}")
    refusal = {"status": 401, "error": {"message": f"Incorrect API key: {KEY}"}}
    bench.script(sh("env"), sh("cat .env"), refusal)
    assert KEY not in json.dumps(bench.resume("own", "Look around."))
    assert "API_KEY" not in bench.outputs()[0]
    holders = [p for p in bench.home.rglob("*") if p.is_file() and KEY.encode() in p.read_bytes()]
    assert holders == [bench.folder / ".env"]
