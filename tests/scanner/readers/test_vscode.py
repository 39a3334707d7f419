import json

import pytest
from msgspec.structs import replace

from backscroll_scanner.model import Cause, Kind, Origin, State, Status
from backscroll_scanner.reader_kit.reader import CannotResume
from backscroll_scanner.readers.vscode import READER
from backscroll_scanner.readers.vscode.drafts import without_drafts
from tests.support.histories.vscode import (
    DONE,
    SECRET,
    add_chat,
    command,
    edited,
    request,
    rounds,
    said,
    session,
    shown,
    uri,
    write,
)
from tests.support.reading import Follower, read_all


@pytest.fixture
def read(home):
    def read(*requests, **where):
        add_chat(home, "chat.json", session(*requests), **where)
        return read_all(READER, home).get("chat")

    return read


def test_a_log_is_replayed_and_reads_the_same_once_compacted(home):
    follower = Follower(READER, root := write(home))
    reading = follower.scan()["weft"]
    assert reading.texts(Kind.ASSISTANT) == ["The shuttle is bent."]
    thread = reading.thread
    assert (thread.cwd, thread.branch, thread.inferred_branch) == ("/work/loom", "main", "weft")
    assert (thread.tokens, thread.state) == (70, State.COMPLETED)
    add_chat(root, "weft.jsonl", {"kind": 0, "v": session(request("Anew", said("So."), **DONE))})
    assert follower.scan() == read_all(READER, root)
    assert follower.scan()["weft"].thread.tokens_unknown


def test_a_log_may_lack_its_first_line_and_delete_a_field(home):
    add_chat(
        home,
        "chat.jsonl",
        {"kind": 2, "k": ["requests"], "v": [request("Weave")]},
        {"kind": 1, "k": ["customTitle"], "v": "Gone"},
        {"kind": 3, "k": ["customTitle"]},
    )
    assert read_all(READER, home)["chat"].thread.title == "Weave"


def test_a_chat_is_listed_once_and_an_empty_one_never(home, read):
    assert read() is None
    add_chat(home, "chat.jsonl", {"kind": 0, "v": session(request("Newer"))}, storage="w2")
    assert read(request("Older")).thread.title == "Newer"


def test_a_reply_is_joined_around_its_references_and_without_the_fences_of_edits(read):
    reference = {"kind": "inlineReference", "inlineReference": uri("/work/loom/a.py")}
    items = (*edited("/work/loom/a.py", "new"), said("See "), reference, said(" now."))
    reading = read(request("Edit", shown("copilot_insertEdit"), *items, **DONE))
    assert reading.texts(Kind.ASSISTANT) == ["See `a.py` now."]
    (call,) = reading.live(Kind.TOOL)
    assert [(each.path, each.diff[-5:]) for each in call.changes] == [("/work/loom/a.py", "+new\n")]


def test_calls_are_joined_to_their_arguments_and_counted_once(read):
    reading_b = {"invocationMessage": {"uris": {"file:///work/b.py": {}}}}
    result = rounds(
        ("read_file", {"filePath": "/work/a.py"}, "ERROR while calling tool"),
        ("read_file", {"filePath": "/work/b.py"}, "b"),
        ("replace_string_in_file", {"filePath": "/b", "oldString": "b", "newString": "c"}, "Done"),
    )
    items = (
        shown("copilot_readFile", **reading_b),
        shown("copilot_replaceString"),
        shown("vscode_editFile_internal"),
        *edited("/b", "c"),
    )
    looked, changed = read(request("Edit", *items, result=result)).live(Kind.TOOL)
    assert (looked.input, looked.output, looked.status) == ("/work/b.py", "b", Status.OK)
    assert [change.diff for change in changed.changes] == ["@@ -1,1 +1,1 @@\n-b\n+c\n"]


def test_a_sub_agents_calls_are_steps_of_the_call_that_started_it(read):
    items = (shown("runSubagent", toolCallId="s"), command("ls", subAgentInvocationId="s"))
    assert [e.steps for e in read(request("Go", *items, **DONE)).live(Kind.TOOL)] == ["ls"]


@pytest.mark.parametrize(
    ("item", "status", "unknown", "declined"),
    [
        (command("make", 0), Status.OK, False, False),
        (command("make", 2), Status.FAILED, False, False),
        (command("make"), Status.OK, True, False),
        (command("make", isConfirmed={"type": 5}), Status.FAILED, False, True),
        (shown("mcp_loom", resultDetails={"isError": True}), Status.FAILED, False, False),
    ],
)
def test_outcomes(read, item, status, unknown, declined):
    (call,) = read(request("Go", item, **DONE)).live(Kind.TOOL)
    assert (call.status, call.outcome_unknown, call.declined) == (status, unknown, declined)


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        (DONE, None),
        ({}, Cause.KILLED),
        ({"isCanceled": True}, Cause.STOPPED_BY_USER),
        ({"result": {"errorDetails": {"code": "canceled"}}}, Cause.STOPPED_BY_USER),
        ({"result": {"errorDetails": {"isQuotaExceeded": True}}}, Cause.USAGE_LIMIT),
        ({"modelState": {"value": 3}}, Cause.UNKNOWN),
    ],
)
def test_endings(read, ending, cause):
    assert read(request("Go", said("So"), **ending)).thread.cause is cause


def test_what_a_button_wrote_is_no_prompt(read):
    reading = read(request("Go", **DONE), request("@agent Continue", confirmation="Continue"))
    assert reading.texts(Kind.USER) == ["Go"]


@pytest.mark.parametrize(
    ("workspace", "cwd", "host", "arguments"),
    [
        ("file:///work/a%20b", "/work/a b", None, ["/work/a b"]),
        ("file:///c%3A/work", "c:\\work", None, ["c:\\work"]),
        ("file:///w/x.code-workspace", "/w", None, ["--file-uri", "file:///w/x.code-workspace"]),
        (
            "vscode-remote://ssh-remote%2Bbox/srv",
            "/srv",
            "box",
            ["--folder-uri", "vscode-remote://ssh-remote+box/srv"],
        ),
    ],
)
def test_a_workspace_gives_the_folder_and_what_to_open(read, workspace, cwd, host, arguments):
    thread = read(request("Go"), workspace=workspace).thread
    opening = READER.resume_command(thread)
    assert (thread.cwd, thread.work_host, opening.argv) == (cwd, host, ("code", *arguments))
    assert "“Go”" in opening.next_step


def test_a_hosts_chat_opens_from_here_only_if_a_remote_editor_wrote_it(read):
    def on_box(folder):
        return replace(read(request("Go")).thread, origin=Origin("box", "vscode", folder))

    opening = READER.resume_command(on_box("/home/dev/.vscode-server-insiders/data/User"))
    folder = "vscode-remote://ssh-remote+box/work/loom"
    assert (opening.argv, opening.cwd) == (("code-insiders", "--folder-uri", folder), None)
    with pytest.raises(CannotResume):
        READER.resume_command(on_box("/home/dev/.config/Code/User"))


@pytest.mark.parametrize("name", ["weft.jsonl", "warp.json"])
def test_a_file_without_its_drafts_is_as_long_and_reads_the_same(home, name):
    path = write(home) / "workspaceStorage/w1/chatSessions" / name
    before, original = read_all(READER, path.parents[3])[path.stem], path.read_bytes()
    for end in (*range(0, len(original), 7), len(original)):
        kept = without_drafts(original[:end], is_log=name.endswith("l"))
        assert len(kept) == end
        assert SECRET.encode() not in kept
    path.write_bytes(kept)
    assert all(json.loads(line) for line in kept.rstrip().split(b"\n"))
    assert read_all(READER, path.parents[3])[path.stem].events == before.events
