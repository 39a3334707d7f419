import json
import sqlite3
from contextlib import closing

import pytest

from backscroll_scanner.model import Cause, Kind, State, Status
from backscroll_scanner.readers.cursor import READER, changes
from tests.support.histories.cursor import (
    STAMP,
    add_transcript,
    call,
    chat_rows,
    put,
    said,
    storage,
    typed,
    write,
)
from tests.support.reading import Follower

PROMPT, REPLY = {"type": 1, "text": "Weave"}, {"type": 2, "text": "Woven."}
OLDER = """user:
<user_query>
Write the pattern
</user_query>

assistant:
[Thinking] They want a pattern.

It is short.
Writing it now.
[Tool call] Write
  path: /work/old.loom/pattern.yaml
  contents: rows:
  path: twill

user: nobody

[Tool result] Write

assistant:
Written.
"""


@pytest.fixture
def root(home):
    (home / ".cursor").mkdir()
    return home / ".cursor"


@pytest.fixture
def follower(home, root):
    follower = Follower(READER, root)
    follower.root.home = str(home)
    return follower


def test_a_transcript_says_only_what_it_records(home, follower):
    write(home)
    reading = follower.scan()["weft"]
    assert reading.texts(Kind.ASSISTANT) == ["The shuttle is bent.", "Mended."]
    assert all(event.outcome_unknown for event in reading.live(Kind.TOOL))
    thread = reading.thread
    assert (thread.cwd, thread.inferred_branch) == ("/work/old_loom", "weft")
    assert (thread.tokens_unknown, thread.ending_unknown, thread.prompts) == (True, False, 2)


@pytest.mark.parametrize(
    ("last", "cause", "unknown"),
    [
        (said("Done."), None, True),
        (said("", ("Read", {})), None, True),
        ({"type": "turn_ended", "status": "aborted"}, Cause.STOPPED_BY_USER, False),
        ({"type": "turn_ended", "status": "error", "error": "Rate limit"}, Cause.RATE_LIMIT, False),
    ],
)
def test_endings(root, follower, last, cause, unknown):
    add_transcript(root, "t", typed("One"), typed("Two"), last)
    reading = follower.scan()["t"]
    assert (reading.thread.cause, reading.thread.ending_unknown) == (cause, unknown)
    assert len(reading.live(Kind.ERROR)) == (not unknown)


def test_only_what_was_typed_is_a_prompt(root, follower):
    skills = {"role": "user", "message": {"content": "<agent_skills>Knots</agent_skills>"}}
    button = typed("Loom\n\nImplement the plan as specified, it is attached for your reference.")
    add_transcript(root, "t", skills, typed("Weave", before=STAMP), typed(""), button)
    reading = follower.scan()["t"]
    assert reading.texts(Kind.USER) == ["Weave"]
    assert reading.thread.started_at == 1_780_308_000


def test_an_older_transcript_is_plain_text(root, follower):
    folder = root / "projects/work-old-loom/agent-transcripts"
    folder.mkdir(parents=True)
    (folder / "t.txt").write_text(OLDER)
    reading = follower.scan()["t"]
    assert reading.texts(Kind.ASSISTANT) == ["Writing it now.", "Written."]
    assert reading.texts(Kind.REASONING) == ["They want a pattern.\n\nIt is short."]
    (change,) = reading.live(Kind.TOOL)[0].changes
    assert change.diff.endswith("+rows:\n+  path: twill\n+\n+user: nobody\n")
    assert (reading.thread.cwd, reading.thread.prompts) == ("/work/old.loom", 1)


def test_a_sub_agent_is_linked_to_its_parent(root, follower):
    add_transcript(root, "child", typed("Measure"), folder="parent/subagents")
    thread = follower.scan()["child"].thread
    assert (thread.parent_id, thread.spawned) == ("parent", True)


def test_a_chat_in_both_stores_is_one_thread_read_from_the_database(home, root, follower):
    add_transcript(root, "t", typed("Weave"))
    assert follower.scan()["t"].texts(Kind.ASSISTANT) == []
    put(storage(home), chat_rows("t", PROMPT, REPLY, name="Twill") | chat_rows("empty"))
    (reading,) = follower.scan().values()
    assert (reading.texts(Kind.ASSISTANT), reading.thread.title) == (["Woven."], "Twill")
    editor = Follower(READER, storage(home).parent)
    assert list(editor.scan()) == ["t"]  # as a folder added by itself
    editor.root.home = str(home)
    assert editor.scan() == {}


def test_a_transcript_without_messages_is_neither_listed_nor_kept(home, root, follower):
    add_transcript(root, "t", {"type": "turn_ended", "status": "success"})
    assert follower.scan() == {}
    put(storage(home), chat_rows("t", PROMPT))
    assert follower.scan()["t"].entry.files == ()


def test_calls_have_results_and_changes(home, follower):
    chunk = {"diffString": "  a\n- b\n+ c", "oldStart": 4, "oldLines": 2, "newStart": 4}
    contents = {"beforeContentId": "composer.content.1", "afterContentId": "composer.content.2"}
    bubbles = (
        call("run_terminal_command_v2", {"command": "make"}, {"output": "No", "exitCode": 2}),
        call(
            "search_replace", {"file_path": "/a"}, {"diff": {"chunks": [chunk | {"newLines": 2}]}}
        ),
        call("edit_file_v2", {"relativeWorkspacePath": "/b"}, contents),
        call("read_file_v2", {"targetFile": "/c"}, status="error"),
        call("run_terminal_cmd", {"command": "sleep 9"}, status="loading"),
    )
    rows = chat_rows("t", PROMPT, *bubbles, status="generating")
    put(storage(home), rows | {"composer.content.1": 1, "composer.content.2": 2})
    reading = follower.scan()["t"]
    run, first, second, read, open_call = reading.live(Kind.TOOL)
    assert (run.input, run.output, run.exit_code, run.status) == ("make", "No", 2, Status.FAILED)
    assert first.changes[0].diff == "@@ -4,2 +4,2 @@\n a\n-b\n+c\n"
    assert second.changes[0].diff == "@@ -1 +1 @@\n-1\n+2\n"
    assert (read.input, read.status, open_call.status) == ("/c", Status.FAILED, Status.UNFINISHED)
    assert (reading.thread.state, reading.thread.unfinished) == (State.COMPLETED, True)


def test_the_folder_comes_from_either_list_of_chats(home, follower):
    put(storage(home), chat_rows("old", PROMPT) | chat_rows("new", PROMPT))
    head = {"composerId": "new", "workspaceIdentifier": {"uri": "file:///new"}, "isArchived": True}
    put(storage(home), {"composer.composerHeaders": {"allComposers": [head]}}, "ItemTable")
    workspace = storage(home).with_name("workspaceStorage") / "w1"
    put(
        workspace, {"composer.composerData": {"allComposers": [{"composerId": "old"}]}}, "ItemTable"
    )
    (workspace / "workspace.json").write_text(json.dumps({"folder": "file:///old"}))
    found = {name: (r.thread.cwd, r.thread.archived) for name, r in follower.scan().items()}
    assert found == {"old": ("/old", False), "new": ("/new", True)}


@pytest.mark.parametrize("small_bytes", [0, 1 << 30])
def test_a_change_costs_only_its_chat(home, follower, monkeypatch, small_bytes):
    monkeypatch.setattr(changes, "_SMALL_BYTES", small_bytes)
    for number in range(10):
        put(storage(home), chat_rows(f"t{number}", PROMPT, REPLY))
    follower.scan()
    put(storage(home), {"bubbleId:t1:b-1": REPLY | {"text": "Frayed"}})
    assert follower.scan()["t1"].texts(Kind.ASSISTANT) == ["Frayed"]
    assert follower.reread == ["t1"]
    with closing(sqlite3.connect(storage(home) / "state.vscdb")) as connection, connection:
        connection.execute(
            "UPDATE cursorDiskKV SET value = json_set(value, '$.text', 'Something longer')"
            " WHERE key IN ('bubbleId:t2:b-1', 'composerData:t3')"  # the second is a draft
        )
    follower.scan()
    assert follower.reread == ["t2"]


def test_the_cli_resumes_what_it_has_a_store_for(root, follower):
    for name in ("cli", "editor"):
        add_transcript(root, name, typed("Weave"), said("", ("Read", {"path": "/work/old-loom/a"})))
    for name in ("cli", "unread"):
        (folder := root / "chats/hash" / name).mkdir(parents=True)
        (folder / "store.db").write_text("never opened")
        (folder / "meta.json").write_text(json.dumps({"cwd": "/work/cli"}))
    commands = {name: READER.resume_command(r.thread) for name, r in follower.scan().items()}
    assert {name: (each.argv, each.cwd) for name, each in commands.items()} == {
        "cli": (("cursor-agent", "--resume", "cli"), "/work/cli"),
        "editor": (("cursor", "/work/old-loom"), "/work/old-loom"),
    }
    assert list(follower.root.unread.values()) == [1]
