import json

import pytest

from backscroll_scanner.model import Cause, Kind, Status, Tokens
from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.reader import CannotResume, Home
from backscroll_scanner.readers.cline import READER
from tests.support.histories import cline
from tests.support.histories.cline import SECRET, START, error, result, said, typed, use
from tests.support.reading import Follower, read_all

LOOM = f"{START}_loom"
RUN = use("run_commands", {"commands": ["make", {"command": "ls", "args": ["a b"]}]})
RAN = result([{"query": "make", "result": "built", "success": True}])


def read(root, *messages, **metadata):
    cline.add_thread(root, "one", messages, **metadata)
    return read_all(READER, root)["one"]


def test_a_thread_and_its_subagent(home):
    readings = read_all(READER, cline.write(home))
    loom, helper = readings[LOOM].thread, readings[f"{LOOM}__agent_7"].thread
    assert (loom.title, loom.cause, loom.branch, loom.inferred_branch) == (
        "Weft",
        None,
        "main",
        "weft",
    )
    assert loom.tokens_by_kind == Tokens(input=30, output=10, cache_read=60)
    assert (helper.title, helper.parent_id, helper.cwd) == (
        "Measure the shuttle",
        LOOM,
        "/work/loom",
    )
    assert (helper.spawned, helper.tokens_unknown, loom.tokens_unknown) == (True, True, False)


@pytest.mark.parametrize(
    ("stored", "prompts"),
    [
        (typed("Escape </user_input> first"), ["Escape </user_input> first"]),
        (typed("[SYSTEM] is a prefix"), ["[SYSTEM] is a prefix"]),
        (typed("<mode_notice>Now in act mode.</mode_notice>\nGo"), ["Go"]),
        (said('<user_input mode="act">Go</user_input>\n<file_content>x', role="user"), ["Go"]),
        (typed("[TASK RESUMPTION] Carry on."), []),
        (said("[SYSTEM] Finish.", role="user", metadata={"userRunSpan": 0}), []),
        (said("So far", role="user", metadata={"kind": "compaction_summary"}), []),
    ],
)
def test_what_was_typed(tmp_path, stored, prompts):
    assert read(tmp_path, stored).texts(Kind.USER) == prompts


@pytest.mark.parametrize(
    ("messages", "status", "cause", "unknown"),
    [
        ([RUN], "running", Cause.KILLED, False),
        ([RUN, error("The app disconnected.")], "running", Cause.STOPPED_BY_USER, False),
        ([RUN, RAN], "cancelled", Cause.STOPPED_BY_USER, False),
        ([RUN, RAN], "completed", None, True),
        ([RUN, RAN, typed("Faster"), said("Done")], "failed", None, False),
        ([error("Odd request")], "failed", Cause.PROVIDER_ERROR, False),
        ([error("Rate limit reached")], "failed", Cause.RATE_LIMIT, False),
        ([use("submit_and_exit", {"summary": "Done"}), result("Recorded")], "failed", None, False),
    ],
)
def test_how_a_turn_ends(tmp_path, messages, status, cause, unknown):
    reading = read(tmp_path, typed("Go"), *messages, status=status)
    assert (reading.thread.cause, reading.thread.ending_unknown) == (cause, unknown)
    assert len(reading.live(Kind.ERROR)) == (cause not in (None, Cause.KILLED))


def test_a_batch_is_one_call_that_fails_if_one_command_does(tmp_path):
    failed = {"query": "ls", "result": "", "error": "Command exited with code 2", "success": False}
    (call,) = read(tmp_path, RUN, result([*RAN["content"][0]["content"], failed])).events
    assert (call.input, call.status, call.exit_code) == ("make\nls 'a b'", Status.FAILED, 2)
    assert call.output == "› make\nbuilt\n\n› ls\nCommand exited with code 2"


@pytest.mark.parametrize(("success", "files"), [(True, ("a.py",)), (False, ())])
def test_an_edit_has_its_outcome_in_a_json_string(tmp_path, success, files):
    edit = use("editor", {"path": "a.py", "old_text": "a", "new_text": "b"})
    (call,) = read(tmp_path, edit, result(json.dumps({"result": "So", "success": success}))).events
    assert (call.output, call.changed_files) == ("So", files)


def test_a_reason_for_declining_and_a_free_answer_are_prompts(tmp_path):
    denial = "User denied the tool execution So:\n<feedback>\nkeep it\n</feedback>"
    question = use("ask_question", {"question": "Which yarn?", "options": ["Wool", "Silk"]})
    answered = [question, result("Silk"), question, result("flax")]
    reading = read(tmp_path, RUN, result(json.dumps({"error": denial}), is_error=True), *answered)
    assert reading.texts(Kind.USER) == ["keep it", "flax"]
    assert reading.events[0].declined
    assert reading.live(Kind.TOOL)[1].input == "Which yarn?\n- Wool\n- Silk"


def test_a_fork_is_linked_and_counts_its_own_tokens(tmp_path):
    fork = {"forkedFromSessionId": "first", "forkedAt": START + 1500}
    reading = read(tmp_path, RUN, RAN, typed("Again"), RUN, fork=fork)
    assert (reading.thread.parent_id, reading.thread.tokens) == ("first", 100)


def test_an_empty_chat_is_not_listed_and_a_bad_message_costs_itself(tmp_path):
    cline.add_thread(tmp_path, "empty", [])
    reading = read(tmp_path, typed("Go"), {"role": "assistant", "content": 7}, said("Gone"))
    assert (reading.thread.skipped_lines, reading.texts(Kind.ASSISTANT)) == (1, ["Gone"])
    assert list(read_all(READER, tmp_path)) == ["one"]


def test_files_caught_while_they_are_rewritten_lose_nothing(home):
    follower = Follower(READER, root := cline.write(home))
    follower.scan()
    (root / f"sessions/{LOOM}/{LOOM}.json").write_text('{"cwd": "/wo')
    assert follower.scan()[LOOM].thread.title == "Weft"
    (root / f"sessions/{LOOM}/{LOOM}.messages.json").write_text('{"messages": [')
    with pytest.raises(Unreadable):
        follower.scan()


def test_keys_and_the_built_in_prompt_stay_where_they_are(home):
    follower = Follower(READER, cline.write(home))
    readings = follower.scan().values()
    records = [READER.record(follower.root, r.entry, e.place) for r in readings for e in r.events]
    stored = [(each, each.cursor, each.entry) for each in readings]
    assert SECRET not in repr((stored, follower.root.memos, records))
    assert not any("settings" in file.path for each in readings for file in each.entry.files)


@pytest.mark.parametrize(
    "folder",
    [
        ".config/Code - Insiders/User",
        "Library/Application Support/Cursor/User",
        "AppData/Roaming/Code/User",
        ".vscode-server/data/User",
    ],
)
def test_the_older_store_of_any_editor_is_found_and_named(home, folder):
    root = home / folder / "globalStorage/saoudrizwan.claude-dev"
    (root / "tasks/17").mkdir(parents=True)
    follower = Follower(READER, root)
    assert str(root) in READER.roots(Home(str(home)))
    assert (follower.scan(), list(follower.root.unread.values())) == ({}, [1])


@pytest.mark.parametrize(
    ("folder", "variable", "value"),
    [
        ("moved/sessions", "CLINE_DATA_DIR", "moved"),
        ("chats", "CLINE_SESSION_DATA_DIR", "chats"),
    ],
)
def test_a_moved_folder_is_read_and_resumed(home, folder, variable, value):
    usual = read_all(READER, cline.write(home))[LOOM].thread
    assert READER.resume_command(usual).env == {}
    (home / folder).parent.mkdir(exist_ok=True)
    (home / ".cline/data/sessions").rename(home / folder)
    env = {variable: str(home / value)}
    assert env[variable] in READER.roots(Home(str(home), env))
    thread = read_all(READER, home / value)[LOOM].thread
    command = READER.resume_command(thread)
    assert (command.argv, command.cwd, command.env) == (("cline", "--id", LOOM), "/work/loom", env)
    with pytest.raises(CannotResume, match="/fork"):
        READER.resume_command(thread, fork=True)
