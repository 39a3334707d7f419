import json
import sys

import pytest

from backscroll_scanner.model import Cause, Command, Divider, FileChange, Kind, State, Status
from backscroll_scanner.reader_kit.reader import CannotResume
from backscroll_scanner.readers.codex import READER
from tests.support.histories.codex import PNG, START, Rollout, new_id
from tests.support.reading import Follower, read_all


@pytest.fixture
def root(home):
    return home / ".codex"


@pytest.fixture(params=[False, True], ids=["legacy", "paginated"])
def rollout(request, root):
    return Rollout(root, paginated=request.param)


def read(rollout, env=None):
    return read_all(READER, rollout.root, env)[rollout.id]


def dividers(reading):
    return [event.divider for event in reading.live(Kind.DIVIDER)]


def test_what_is_written_twice_is_shown_once(rollout):
    rollout.begin().context("<environment_context>x</environment_context>")
    rollout.prompt("Open tabs: a.py\n## My request for Codex:\nWhy?", image=PNG).reasoning("Hm")
    rollout.command("pytest", "Exit code: 0\n1 failed", 1).patch("a.py").tokens(70)
    reading = read(rollout.reply('So.\n\n::git-create-branch{branch="b"}').complete())
    _, editor, prompt, thought, command, patch, reply = reading.events
    assert (editor.kind, prompt.text, len(prompt.images)) == (Kind.CONTEXT, "Why?", 1)
    assert (thought.text, reply.text, reading.thread.title) == ("Hm", "So.", "Why?")
    assert (command.output, command.exit_code) == ("Exit code: 0\n1 failed", 1)
    assert (command.status, command.duration) == (Status.FAILED, 0.25)
    assert patch.changes == (FileChange("/home/dev/shop/a.py", "@@ -1 +1 @@\n-old\n+new\n"),)
    assert reading.thread.tokens == 70


@pytest.mark.parametrize(
    ("meta", "branch"),
    [
        ({"git": {"branch": "next"}}, "next"),
        ({"git": {}}, None),
        ({}, "main"),
        ({"id": "another", "git": {"branch": "next"}}, "main"),
        ({"id": None, "git": {"branch": "next"}}, "main"),
    ],
)
def test_a_later_meta_changes_only_the_branch(root, meta, branch):
    rollout = Rollout(root).turn("Hi").meta(cwd="/other", source={"subagent": "review"}, **meta)
    thread = read(rollout).thread
    assert (thread.branch, thread.cwd, thread.spawned) == (branch, "/home/dev/shop", False)


def test_an_unreadable_first_meta_leaves_the_file_name_and_first_turn(rollout):
    rollout.path.write_bytes(b"{broken\n")
    thread = read(rollout.meta(id="parent", cwd="/parent").turn("Hi")).thread
    assert (thread.cwd, thread.skipped_lines) == ("/home/dev/shop", 1)


def test_the_database_and_the_names_are_followed(rollout):
    follower = Follower(READER, rollout.turn("Hi").root)
    for branch in ("fix/a", None):
        rollout.store(branch, name="Stale").rename(f"On {branch}")
        thread = follower.scan()[rollout.id].thread
        assert thread.branch == (branch if rollout.paginated else "main")
        assert thread.title == f"On {branch}"


def test_the_database_may_be_elsewhere(root, home):
    rollout = Rollout(root, paginated=True).turn("Hi")
    for name in ("variable", "setting"):
        (home / name).mkdir()
        rollout.store(name, database=f"../{name}/state_12.sqlite")
    env = {"CODEX_SQLITE_HOME": str(home / "variable")}
    assert read(rollout, env).thread.branch == "variable"
    (root / "config.toml").write_text('sqlite_home = "~/setting"')
    assert read(rollout, env).thread.branch == "setting"


def test_a_fork_shows_what_it_inherited_and_counts_only_its_own(rollout):
    rollout.prompt("One").command("git switch -c theirs").tokens(100).complete()
    fork = rollout.fork(branch="spike").prompt("Two").tokens(5).complete()
    last = fork.fork(branch="last").prompt("Three").tokens(7).complete()
    rollout.turn("Later").archive().compress()
    reading = read(last)
    prompts = [(event.text, event.inherited) for event in reading.live(Kind.USER)]
    assert prompts == [("One", True), ("Two", True), ("Three", False)]
    thread = reading.thread
    assert (thread.tokens, thread.parent_id, thread.branches) == (7, fork.id, ("last",))
    assert (thread.inferred_branch, thread.archived) == (None, False)
    assert read(rollout).thread.archived


def test_a_missing_base_is_a_gap_until_it_returns(root):
    parent = Rollout(root, paginated=True).turn("One")
    fork = parent.fork().turn("Two")
    away = parent.path.rename(root / "away")
    follower = Follower(READER, root)
    assert Divider.GAP in dividers(follower.scan()[fork.id])
    away.rename(parent.path)
    reading = follower.scan()[fork.id]
    assert (reading.texts(Kind.USER), dividers(reading)) == (["One", "Two"], [Divider.FORK])


def test_a_revert_stays_one_thread(root):
    rollout = Rollout(root, paginated=True).turn("One")
    mark = rollout.mark()
    follower = Follower(READER, rollout.turn("Dropped").root)
    follower.scan()
    rollout.revert(mark, branch="next").turn("Two")
    (reading,) = follower.scan().values()
    assert reading.texts(Kind.USER) == ["One", "Two"]
    assert (reading.thread.started_at, reading.thread.branch) == (START, "next")


def test_a_rollback_undoes_turns_and_their_failures(root):
    reading = read(Rollout(root).turn("One").turn("Two").prompt("Three").fail().roll_back(2))
    assert (reading.texts(Kind.USER), reading.thread.state) == (["One"], State.COMPLETED)


def test_a_sub_agent_has_no_prompts_and_hides_its_parents_context(root):
    parent = Rollout(root, paginated=True).turn("Delegate")
    child = parent.spawn(multi_agent_version="v2", subagent_history_start_ordinal=6)
    reading = read(child.prompt("Delegate").abort().turn("Count callers", "Three."))
    assert [event.text for event in reading.events] == ["Count callers", "Three."]
    assert (reading.thread.prompts, reading.thread.title) == (0, "Count callers")
    with pytest.raises(CannotResume, match=parent.id):
        READER.resume_command(reading.thread)


def test_each_bad_end_of_a_turn_is_kept(rollout):
    rollout.prompt("a").fail(resets_at=int(START) + 900)
    rollout.prompt("b").fail("Gave up", {"http_connection_failed": {"http_status_code": 429}})
    rollout.prompt("c").event("error", message="Odd", codex_error_info="other").complete()
    rollout.prompt("d").command("sleep 9", None).begin().prompt("e").abort()
    failures = [event.failure for event in read(rollout).live(Kind.ERROR)]
    causes = [Cause.USAGE_LIMIT, Cause.RATE_LIMIT, Cause.UNKNOWN, Cause.KILLED]
    assert [failure.cause for failure in failures] == [*causes, Cause.STOPPED_BY_USER]
    assert failures[0].resets_at == START + 900


def test_a_slow_command_fails_once(rollout):
    rollout.prompt("Go").call("exec_command", {"cmd": "deploy"})
    rollout.output("Wall time: 1 seconds\nProcess running with session ID 7\nOutput:\n")
    rollout.call("write_stdin", {"session_id": 7})
    rollout.output("Wall time: 1 seconds\nProcess exited with code 4\nOutput:\nno")
    statuses = [(call.status, call.exit_code) for call in read(rollout).live(Kind.TOOL)]
    assert statuses == [(Status.FAILED, 4), (Status.OK, None)]


def test_a_script_is_judged_by_its_commands(rollout):
    rollout.prompt("Go")
    for line, code in (("git switch -c fix/a", 0), ("false", 1)):
        rollout.custom_call("exec", "run()")
        rollout.completed("CommandExecution", id="exec-1", command=line.split(), exit_code=code)
        rollout.output([{"text": "Script completed\nWall time 0.1 seconds\nOutput:\n"}])
    thread = read(rollout).thread
    assert (thread.failed_tool_calls, thread.inferred_branch) == (1, "fix/a")


def test_only_an_event_tells_that_an_mcp_call_failed(rollout):
    rollout.prompt("Go").call("get", {}, namespace="mcp__tracker")
    rollout.output('Wall time: 0.1 seconds\nOutput:\n[{"type":"text","text":"none"}]')
    rollout.event("mcp_tool_call_end", call_id=rollout.call_id, result={"Err": "none"})
    (call,) = read(rollout).live(Kind.TOOL)
    assert (call.name, call.output, call.status) == ("mcp__tracker__get", "none", Status.FAILED)


def test_tokens_count_once(rollout):
    rollout.prompt("a").tokens(10).complete().prompt("b")
    for _ in range(2):
        rollout.record("token_usage_record", {"response_id": "r", "usage": {"input_tokens": 5}})
    assert read(rollout.tokens(5)).thread.tokens == 15


def test_a_reviews_prompts_are_not_typed(root):
    rollout = Rollout(root).event("entered_review_mode").prompt("Review").prompt("Review")
    rollout.event("exited_review_mode").complete().turn("Thanks")
    assert read(rollout).texts(Kind.USER) == ["Thanks"]


@pytest.mark.parametrize("suffix", [".json", ".jsonl"])
def test_early_generations_are_read_but_not_resumed(root, suffix):
    header = {"id": new_id(), "timestamp": "2025-05-01T10:00:00Z"}
    texts = ("<environment_context><cwd>/app</cwd></environment_context>", "Why?", "So.")
    items = [
        {"type": "message", "role": role, "content": [{"text": text}]}
        for role, text in zip(("user", "user", "assistant"), texts, strict=True)
    ]
    records = [{"session": header, "items": items}] if suffix == ".json" else [header, *items]
    (root / "sessions").mkdir(parents=True)
    path = root / "sessions" / f"rollout-2025-05-01-{header['id']}{suffix}"
    path.write_text("\n".join(map(json.dumps, records)))
    thread = read_all(READER, root)[header["id"]].thread
    assert (thread.title, thread.cwd, thread.state) == ("Why?", "/app", State.COMPLETED)
    with pytest.raises(CannotResume):
        READER.resume_command(thread)


def test_resuming_happens_in_the_latest_folder(rollout):
    thread = read(rollout.turn("a").begin(cwd="/docs").turn("b")).thread
    expected = Command(("codex", "fork", rollout.id), "/docs", {"CODEX_HOME": str(rollout.root)})
    assert READER.resume_command(thread, fork=True) == expected


@pytest.mark.skipif(sys.platform == "win32", reason="needs flock")
def test_a_thread_is_held_only_while_its_lock_is(rollout):
    import fcntl

    thread = read(rollout.prompt("a")).thread
    assert READER.is_held(thread) is (False if rollout.paginated else None)
    (rollout.root / "thread-writer-locks").mkdir()
    with (rollout.root / "thread-writer-locks" / f"{rollout.id}.lock").open("w") as lock:
        assert READER.is_held(thread) is False
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert READER.is_held(thread) is True
