import json
from hashlib import sha256

import pytest

from backscroll_scanner.model import Cause, Kind, Status, Tokens
from backscroll_scanner.reader_kit.reader import CannotResume
from backscroll_scanner.readers.gemini import READER
from tests.support.histories import gemini
from tests.support.histories.gemini import (
    add_document,
    add_log,
    header,
    message,
    model,
    shell,
    user,
)
from tests.support.reading import Follower, read_all

GO = user("u1", "Go")
CANCELLED = message("i1", "info", "Request cancelled.")


def read(root, *records):
    add_log(root, "session-one", header("one"), *records)
    return read_all(READER, root)["one"]


def test_restatements_rewinds_and_compression_copies_count_once(home):
    drift = read_all(READER, gemini.write(home))["drift"]
    assert drift.texts(Kind.USER) == ["Why does the kiln schedule drift?", "Fix it"]
    assert drift.texts(Kind.ASSISTANT) == ["Checking.", "The timer rounds down."]
    thread = drift.thread
    assert (thread.title, thread.tokens, thread.cause) == ("Kiln drift", 30, Cause.RATE_LIMIT)


def test_a_rewind_to_a_copy_undoes_its_original(home):
    add_log(root := gemini.write(home), "session-drift", {"$rewindTo": "s3"})
    assert read_all(READER, root)["drift"].texts(Kind.USER) == []


@pytest.mark.parametrize(
    ("output", "status"),
    [
        ("Output: no\nExit Code: 1\nProcess Group PGID: 7", Status.FAILED),
        ("Output: yes\nExit Code: 0\nSignal: (none)", Status.OK),
        ("Output: a log\nExit Code: 1\nits end\nProcess Group PGID: 7", Status.OK),
        ("Output: \nSignal: 9", Status.FAILED),
    ],
)
def test_a_command_has_its_true_outcome(tmp_path, output, status):
    reading = read(tmp_path, GO, model("g1", "", shell("make", "success", output)))
    assert reading.live(Kind.TOOL)[0].status is status


@pytest.mark.parametrize(
    ("records", "cause", "errors"),
    [
        ([model("g1", "", shell("make", "cancelled")), CANCELLED], Cause.STOPPED_BY_USER, 1),
        ([CANCELLED], Cause.STOPPED_BY_USER, 1),
        ([model("g1", "Hm"), model("g1", "Hm", shell("make", "scheduled"))], Cause.KILLED, 0),
        ([model("g1", "Gone"), message("e1", "error", "Unknown command: /x")], None, 0),
    ],
)
def test_how_a_turn_ends(tmp_path, records, cause, errors):
    reading = read(tmp_path, GO, *records)
    assert (reading.thread.cause, len(reading.live(Kind.ERROR))) == (cause, errors)


def test_setting_the_messages_replaces_them_all(tmp_path):
    replacement = {"$set": {"messages": [user("u2", "Stay")]}}
    reading = read(tmp_path, GO, replacement, model("g1", "Sta"), model("g1", "Staying"))
    assert [event.text for event in reading.events] == ["Stay", "Staying"]


def test_a_log_takes_over_from_the_documents_of_its_thread(tmp_path):
    add_document(tmp_path, sha256(b"/work/kiln").hexdigest(), "one", GO)
    (tmp_path / "projects.json").write_text(json.dumps({"projects": {"/work/kiln": "kiln"}}))
    follower = Follower(READER, tmp_path)
    assert follower.scan()["one"].thread.cwd == "/work/kiln"
    add_log(tmp_path, "session-one", header("one"), GO, user("u2", "On"))
    assert follower.scan()["one"].texts(Kind.USER) == ["Go", "On"]


def test_images_are_numbered_within_their_document(tmp_path):
    parts = [[{"inlineData": {"mimeType": "image/png", "data": data}}] for data in ("QQ", "Qg")]
    add_document(tmp_path, "kiln", "one", *(message(str(p), "user", p) for p in parts))
    prompts = read_all(READER, tmp_path)["one"].live(Kind.USER)
    assert [prompt.images[0].number for prompt in prompts] == [0, 1]


def test_an_import_does_not_count_the_tokens_that_it_copied(tmp_path):
    imported = message("i1", "info", "Imported session from a.jsonl", timestamp="2026-07-01")
    own = model("g2", "Again", timestamp="2026-07-02")
    assert read(tmp_path, imported, GO, model("g1", "Gone"), own).thread.tokens == 10


def test_a_session_in_which_nothing_was_said_is_no_thread(tmp_path):
    add_log(tmp_path, "session-one", header("one"), user("u0", "<session_context>"))
    assert read_all(READER, tmp_path) == {}


def test_resume_and_fork(home):
    readings = read_all(READER, root := gemini.write(home))
    command = READER.resume_command(thread := readings["drift"].thread)
    assert (command.argv, command.cwd) == (("gemini", "--resume", "drift"), "/work/kiln")
    fork = READER.resume_command(thread, fork=True)
    assert fork.argv[1:] == ("--session-file", f"{root}/tmp/kiln/chats/session-drift.jsonl")
    with pytest.raises(CannotResume, match="parent"):
        READER.resume_command(readings["helper"].thread)


def test_a_changed_retention_is_noted(tmp_path):
    settings = {"general": {"sessionRetention": {"maxAge": "2w"}}}
    (tmp_path / "settings.json").write_text(json.dumps(settings))
    assert read(tmp_path, GO).thread.retention_days == 14


def test_tokens_are_counted_by_kind_and_once(tmp_path):
    tokens = {"input": 100, "cached": 60, "output": 7, "thoughts": 3, "total": 110}
    reply = message("g1", "gemini", "Done", tokens=tokens)
    assert read(tmp_path, GO, reply, reply).thread.tokens_by_kind == Tokens(40, 10, 60)


@pytest.mark.parametrize(
    ("sent", "prompts"),
    [
        ("I ran the following shell command:\n```sh\nls\n```", []),
        ("System: Please continue.", []),
        ("<scratchpad>Hm</scratchpad>\n<state_snapshot>So far</state_snapshot>", []),
        ("Read @a.py\n--- Content from referenced files ---\nx = 1", ["Read @a.py"]),
        ("User steering update:\n<user_input>\nFaster\n</user_input>\nHeed it.", ["Faster"]),
    ],
)
def test_what_was_typed(tmp_path, sent, prompts):
    reading = read(tmp_path, GO, model("g1", "Done"), user("u2", sent))
    assert reading.texts(Kind.USER) == ["Go", *prompts]


def test_listing_the_live_messages_again_loses_no_history(tmp_path):
    kept = [GO, model("g1", "Done")]
    taken_back = [user("u2", "Stop"), model("g2", "Fine"), {"$rewindTo": "u2"}]
    before = read(tmp_path, *kept, *taken_back)
    assert read(tmp_path, {"$set": {"messages": kept}}).events == before.events


def test_an_older_shell_result_is_only_its_output(tmp_path):
    stored = "Command: ls\nDirectory: (root)\nOutput: a.py\nError: (none)\nExit Code: 0\nSignal: 0"
    (call,) = read(tmp_path, model("g1", "", shell("ls", "success", stored))).events
    assert (call.output, call.status) == ("a.py", Status.OK)


@pytest.mark.parametrize(
    ("name", "status", "output", "declined", "prompts"),
    [
        ("replace", "cancelled", "[Operation Cancelled] Reason: User denied execution.", True, []),
        ("replace", "error", "Tool execution denied by policy.", True, []),
        (
            "exit_plan_mode",
            "success",
            "Plan rejected. User feedback: smaller\n\nThe plan is stored at: /p",
            True,
            ["smaller"],
        ),
        ("ask_user", "success", '{"answers": {"0": "Red", "1": "by noon"}}', False, ["by noon"]),
    ],
)
def test_refusals_and_typed_answers(tmp_path, name, status, output, declined, prompts):
    asked = {"questions": [{"question": "Which clay?", "options": [{"label": "Red"}]}]}
    call = shell("", status, output) | {"name": name, "args": asked}
    reading = read(tmp_path, model("g1", "", call))
    assert (reading.events[0].declined, reading.texts(Kind.USER)) == (declined, prompts)


def test_a_to_do_list_reads_as_text(tmp_path):
    todos = {"todos": [{"description": "Wedge the clay", "status": "completed"}]}
    call = shell("", "success") | {"name": "write_todos", "args": todos}
    assert read(tmp_path, model("g1", "", call)).events[0].input == "[x] Wedge the clay"


def test_unknown_operations_and_messages_are_counted(tmp_path):
    reading = read(tmp_path, GO, {"$move": 1}, message("p1", "poem", "Roses"))
    assert dict(reading.thread.unread) == {"$move": 1, "poem": 1}
