import json
from contextlib import closing

import pytest

from backscroll_scanner.model import Cause, Divider, Kind, State, Status, Tokens
from backscroll_scanner.reader_kit.images import encoded_images
from backscroll_scanner.reader_kit.reader import Home
from backscroll_scanner.readers.hermes import READER
from tests.support.histories import hermes
from tests.support.histories.hermes import START, add_session, call, reply, result, stamp, user
from tests.support.reading import Follower, read_all

RUN = [user("Go"), call("terminal", command="make")]
CLOSE = "Operation interrupted."


def read(root, *rows, **columns):
    add_session(root, "one", rows, **columns)
    return read_all(READER, root)["one"]


@pytest.mark.parametrize(
    ("rows", "cause", "replies"),
    [
        ([*RUN, result(exit_code=130), reply(CLOSE, None)], Cause.STOPPED_BY_USER, []),
        ([*RUN, result(exit_code=0), reply(CLOSE, "interrupt_close")], Cause.KILLED, []),
        ([user("Go"), reply("Half a", "interrupt_close")], Cause.KILLED, ["Half a"]),
        ([user("Say it"), reply(CLOSE, None)], None, [CLOSE]),
        ([*RUN, result(exit_code=0), reply(CLOSE)], None, [CLOSE]),
        ([user("Go"), reply("Done?", "verification_required")], Cause.KILLED, ["Done?"]),
        (RUN, Cause.KILLED, []),
    ],
)
def test_how_a_turn_ends(tmp_path, rows, cause, replies):
    reading = read(tmp_path, *rows)
    assert (reading.thread.cause, reading.texts(Kind.ASSISTANT)) == (cause, replies)


def test_a_closed_session_is_not_running(tmp_path):
    assert not read(tmp_path, *RUN, ended_at=START + 99).thread.unfinished


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ('{"output": "no error", "exit_code": 0, "error": null}', Status.OK),
        ('{"output": "", "exit_code": 1}\n\n[A note]', Status.FAILED),
        ('<untrusted_tool_result a="b">\nBeware\n{"success": false}\n', Status.FAILED),
        ("error in plain words", Status.OK),
    ],
)
def test_a_result_tells_whether_it_failed(tmp_path, text, status):
    assert read(tmp_path, *RUN, result(text)).live(Kind.TOOL)[0].status is status


def test_edits_give_diffs(tmp_path):
    diff = "--- a/x.py\n+++ b/x.py\n@@ -1 +1 @@\n-a\n+b\n"
    rows = [call("patch", path="x.py"), result(diff=diff)]
    rows += [call("write_file", path="y.py", content="c\n"), result(bytes_written=2)]
    patched, written = (event.changes[0] for event in read(tmp_path, *rows).live(Kind.TOOL))
    assert (patched.path, patched.diff) == ("x.py", "@@ -1 +1 @@\n-a\n+b\n")
    assert written.path == "y.py"
    assert "+c" in written.diff


def test_injected_text_is_no_prompt(tmp_path):
    rows = [user("[Note: model [x] changed]\n\nGo"), reply("Gone"), user("[ASYNC DELEGATION] ok")]
    assert read(tmp_path, *rows).texts(Kind.USER) == ["Go"]


def test_compaction_copies_are_dropped_but_repeated_prompts_stay(tmp_path):
    old = {"active": 0, "compacted": 1}
    rows = [user("continue", **old), reply("A", **old), user("continue", **old), reply("B", **old)]
    copies = [user("continue"), user("[CONTEXT COMPACTION] Ignore\nSo far"), reply("B")]
    rows += [row | {"timestamp": START + 35 + n / 1e6} for n, row in enumerate(copies)]
    reading = read(tmp_path, *rows, reply("A", timestamp=START + 10))
    assert reading.texts(Kind.USER) == ["continue", "continue"]
    assert reading.texts(Kind.ASSISTANT) == ["A", "B"]
    assert reading.texts(Kind.DIVIDER) == ["So far"]


def test_a_fork_inherits_rows_and_folder(tmp_path):
    add_session(tmp_path, "base", [user("Go"), reply("Gone")], cwd="/w", end_reason="branched")
    rows = [user("Go"), reply("Gone", None), user("Go"), reply("Again")]
    fork = read(tmp_path, *rows, parent_session_id="base", started_at=START + 60)
    assert [event.inherited for event in fork.events] == [True, True, False, False, False]
    assert fork.events[2].divider is Divider.FORK
    assert (fork.thread.cwd, fork.thread.spawned) == ("/w", False)


def test_undo_leaves_the_turn_before_as_it_ended(tmp_path):
    reading = read(tmp_path, *RUN, user("Oops", active=0), reply("Fine", active=0))
    assert (reading.texts(Kind.USER), reading.thread.cause) == (["Go"], Cause.KILLED)


@pytest.mark.parametrize("hours_east", [0, -8, 5.5])
def test_a_dump_explains_its_own_turn_in_any_zone(tmp_path, hours_east):
    name = f"{stamp(START - 4, hours_east)}_aa"
    add_session(tmp_path, name, [user("One"), user("Two"), reply("Done")])
    hermes.add_dump(tmp_path, name, stamp(START + 3, hours_east), "Slow down", 429)
    reading = read_all(READER, tmp_path)[name]
    failure = reading.events[1].failure
    assert (failure.cause, failure.tools) == (Cause.RATE_LIMIT, ("terminal",))
    assert reading.thread.state is State.COMPLETED


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE sessions SET title = 'New' WHERE id = 'helper'",
        "UPDATE messages SET active = 0 WHERE session_id = 'helper'",
        "UPDATE messages SET finish_reason = 'interrupt_close' WHERE content = 'Two.'",
    ],
)
def test_one_changed_thread_costs_one_thread(home, change):
    follower = Follower(READER, root := hermes.write(home))
    before = follower.scan()
    with closing(hermes.connect(root)) as writer:
        writer.execute(change)
        assert follower.scan()["helper"] != before["helper"]
    assert follower.reread == ["helper"]


def test_an_image_is_fetched_from_its_row(tmp_path):
    parts = [{"text": "Look"}, {"image_url": {"url": "data:image/png;base64,QUJD"}}]
    add_session(tmp_path, "one", [user("\0json:" + json.dumps(parts)), user("\0json:[broken")])
    follower = Follower(READER, tmp_path)
    reading = follower.scan()["one"]
    record = READER.record(follower.root, reading.entry, reading.events[0].images[0].place)
    assert list(encoded_images(json.loads(record))) == ["QUJD"]
    assert reading.thread.skipped_lines == 1


def test_missing_optional_columns_default_and_needed_ones_are_explained(home):
    follower = Follower(READER, root := hermes.write(home))
    with closing(hermes.connect(root)) as writer:
        writer.execute("ALTER TABLE messages DROP COLUMN compacted")
        before = follower.scan()
        writer.execute("ALTER TABLE messages RENAME COLUMN role TO speaker")
        assert follower.scan() == before != {}
    (memo,) = follower.root.memos.values()
    assert "newer" in memo.problem.cause


def test_a_profile_is_read_and_resumed(home):
    add_session(home / ".hermes/profiles/work", "one", [user("Go")], cwd="/w")
    moved = Home(str(home), {"HERMES_HOME": "~/.hermes/profiles/work"})
    thread = read_all(READER, next(iter(READER.roots(moved))))["one"].thread
    command = READER.resume_command(thread)
    assert command.argv == ("hermes", "-p", "work", "chat", "--resume", "one")
    assert (command.cwd, command.env) == ("/w", {"HERMES_HOME": f"{home}/.hermes"})


def test_tokens_are_counted_by_model_and_an_unknown_table_by_its_rows(tmp_path):
    add_session(tmp_path, "one", [user("Go")], input_tokens=100, output_tokens=10)
    with closing(hermes.connect(tmp_path)) as writer:
        writer.executescript("""
            CREATE TABLE session_model_usage AS SELECT 'one' AS session_id, 'm0' AS model,
                30 AS input_tokens, 4 AS output_tokens, 0 AS cache_read_tokens,
                0 AS cache_write_tokens;
            CREATE TABLE poems AS SELECT 1;""")
    follower = Follower(READER, tmp_path)
    usage = {each.model: each.tokens for each in follower.scan()["one"].thread.usage}
    assert usage == {"m0": Tokens(30, 4), "m1": Tokens(70, 6)}
    assert follower.root.unread == {"poems": 1}


def test_questions_lists_and_refusals_read_as_words(tmp_path):
    reading = read(
        tmp_path,
        call("clarify", question="Which clay?", choices=["Red"]),
        result(choices_offered=["Red"], user_response="white"),
        call("todo"),
        result(todos=[{"content": "Wedge it", "status": "completed"}]),
        call("terminal", command="rm -r kiln"),
        result(output="", error="BLOCKED: User denied.", status="blocked"),
    )
    question, todo, refused = reading.live(Kind.TOOL)
    assert (question.input, reading.texts(Kind.USER)) == ("Which clay?\n- Red", ["white"])
    assert (todo.output, refused.declined) == ("[x] Wedge it", True)
