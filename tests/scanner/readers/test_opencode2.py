import json
from contextlib import closing

import pytest

from backscroll_scanner.model import Cause, Kind, Status, Tokens
from backscroll_scanner.reader_kit.images import encoded_images
from backscroll_scanner.reader_kit.reader import CannotResume
from backscroll_scanner.readers.opencode import READER
from tests.support.histories import opencode
from tests.support.histories.opencode import START, text
from tests.support.reading import Follower, read_all

ABORTED = {"type": "aborted", "message": "Step interrupted"}
QUOTA = {"type": "provider.go-limit", "message": "Wait a week", "status": 429}


def user(words, **fields):
    return "user", {"text": words, **fields}


def assistant(*content, finish="stop", **fields):
    tokens = {"input": 5, "output": 2, "reasoning": 1, "cache": {"read": 30, "write": 4}}
    return "assistant", {
        "content": content,
        "model": {"id": "m2"},
        "tokens": tokens,
        "finish": finish,
        **fields,
    }


def idle(outcome, **fields):
    return "idle", {"outcome": outcome, **fields}


def tool(name, arguments, status="completed", **state):
    return {
        "type": "tool",
        "id": "c",
        "name": name,
        "state": {"status": status, "input": arguments, **state},
    }


def shell(status="completed", **state):
    return assistant(tool("shell", {"command": "make"}, status, **state), finish="tool-calls")


def read(root, *messages, **columns):
    opencode.add_session_2(root, "one", messages, **columns)
    return read_all(READER, root)["one"]


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ([shell(), idle("succeeded")], None),
        ([assistant(text("Done")), ("system", {"text": "The tools changed."})], None),
        ([assistant(error={"type": "provider.error", "message": "No"})], Cause.PROVIDER_ERROR),
        ([assistant(error=QUOTA), idle("failed", error=QUOTA)], Cause.USAGE_LIMIT),
        ([idle("failed", error={"type": "provider.auth"})], Cause.AUTH),
        ([assistant(error=ABORTED), idle("interrupted")], Cause.STOPPED_BY_USER),
        ([shell(), idle("interrupted")], Cause.STOPPED_BY_USER),
        ([assistant(error=QUOTA), assistant(text("Done")), idle("succeeded")], None),
        ([shell(), user("Faster"), assistant(text("Done"))], None),
    ],
)
def test_a_turn_ends_once(tmp_path, messages, cause):
    reading = read(tmp_path, user("Go"), *messages)
    assert reading.thread.cause == cause
    assert sum(event.failure is not None for event in reading.events) == (cause is not None)


@pytest.mark.parametrize(
    ("message", "status", "declined", "prompts"),
    [
        (shell(metadata={"exit": 3}), Status.FAILED, False, []),
        (shell("running"), Status.UNFINISHED, False, []),
        (shell("error", error=ABORTED), Status.UNFINISHED, False, []),
        (
            shell("error", error=ABORTED | {"message": "The user declined this tool call"}),
            Status.FAILED,
            True,
            [],
        ),
        (
            shell(
                "error",
                error={"type": "permission.rejected", "message": "Permission denied: shell"},
            ),
            Status.FAILED,
            True,
            [],
        ),
        (
            shell("error", error={"type": "permission.rejected", "message": "use ninja"}),
            Status.FAILED,
            True,
            ["use ninja"],
        ),
    ],
)
def test_how_a_call_ends(tmp_path, message, status, declined, prompts):
    reading = read(tmp_path, message)
    call = reading.events[0]
    assert (call.status, call.declined, reading.texts(Kind.USER)) == (status, declined, prompts)


def test_a_fork_is_linked_and_counts_its_own_tokens(tmp_path):
    messages = [user("A"), assistant(text("a")), user("B"), assistant(text("b"))]
    thread = read(tmp_path, *messages, fork_session_id="first", time_created=START + 1900).thread
    assert (thread.parent_id, thread.spawned) == ("first", False)
    assert thread.tokens_by_kind == Tokens(5, 3, 30, 4)
    with pytest.raises(CannotResume, match="/fork"):
        READER.resume_command(thread, fork=True)


def test_a_subagent_has_no_preamble_and_its_report_no_wrapper(tmp_path):
    report = text('<subagent sessionID="ses_b" state="completed">\nTwo.\n</subagent>')
    call = tool("subagent", {"prompt": "Count"}, content=[report], metadata={"sessionID": "ses_b"})
    task = user("You are a subagent spawned by another session.\nList")
    prompt, delegated = read(tmp_path, task, assistant(call), parent_id="first").events
    assert (prompt.text, delegated.output, delegated.child_id) == ("List", "Two.", "ses_b")


def test_a_moved_thread_is_found_in_both_folders_and_resumes_in_the_new(tmp_path):
    move = {
        "location": {"directory": "/work/kiln"},
        "previous": {"location": {"directory": "/old"}},
    }
    thread = read(tmp_path, user("Go"), ("location-switched", move)).thread
    assert (thread.all_folders, READER.resume_command(thread).cwd) == (
        ("/work/kiln", "/old"),
        "/work/kiln",
    )


def test_rows_of_parts_replace_the_content_and_keep_their_images(tmp_path):
    opencode.add_session_2(tmp_path, "one", [assistant(text("Stale"))])
    shot = tool(
        "read", {"path": "a.png"}, content=[{"type": "file", "mime": "image/png", "data": "AAAA"}]
    )
    with closing(opencode.connect(tmp_path)) as writer:
        for ordinal, part in ((10, shot), (9, text("Fresh"))):
            row = (ordinal, json.dumps(part))
            writer.execute("INSERT INTO session_part VALUES ('msg_one_0', 'one', ?, 1, ?)", row)
    follower = Follower(READER, tmp_path)
    reading = follower.scan()["one"]
    reply, call = reading.events
    record = READER.record(follower.root, reading.entry, call.images[0].place)
    assert (reply.text, list(encoded_images(json.loads(record)))) == ("Fresh", ["AAAA"])


@pytest.mark.parametrize(
    ("upgrade", "listed"),
    [
        (("completed", START + 9000), {"copied"}),
        (("completed", START - 9000), {"copied", "only old"}),
        (("sessions", START + 9000), {"copied", "only old"}),
        (None, {"copied"}),
    ],
)
def test_an_upgrade_leaves_no_stale_copy_and_hides_nothing_new(tmp_path, upgrade, listed):
    for name in ("copied", "only old"):
        opencode.add_session(tmp_path, name, [opencode.user("Stale")])
    opencode.add_session_2(tmp_path, "copied", [user("Fresh")])
    if upgrade:
        with closing(opencode.connect(tmp_path)) as writer:
            row = (json.dumps({"phase": upgrade[0]}), upgrade[1])
            writer.execute("INSERT INTO kv VALUES ('migration.v1-v2', ?, ?)", row)
    readings = read_all(READER, tmp_path)
    assert (set(readings), readings["copied"].texts(Kind.USER)) == (listed, ["Fresh"])


def test_unknown_messages_and_tables_are_counted(tmp_path):
    assert read(tmp_path, user("Go"), ("poem", {})).thread.unread == (("session_message/poem", 1),)
    with closing(opencode.connect(tmp_path, "opencode-next.db", "")) as writer:
        writer.executescript("""CREATE TABLE "a""b" AS SELECT 1; CREATE TABLE empty (id)""")
    follower = Follower(READER, tmp_path)
    assert (list(follower.scan()), follower.root.unread) == (["one"], {'a"b': 1})
