import json

import pytest

from backscroll_scanner.model import Cause, Kind, Status, Tokens
from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.values import as_time
from backscroll_scanner.readers.openhuman import READER
from tests.support.histories import openhuman
from tests.support.histories.openhuman import (
    SUMMARY,
    SYSTEM,
    add_rollout,
    append,
    call,
    calls,
    meta,
    reply,
    result,
    stem,
    user,
)
from tests.support.reading import Follower, read_all


def read(root, *records):
    add_rollout(root, stem("t"), meta("t"), SYSTEM, *records)
    return read_all(READER, root)["t"]


def outcomes(reading):
    return [(event.input, event.status) for event in reading.live(Kind.TOOL)]


def test_a_turn_that_exists_only_in_a_compaction_is_read(home):
    readings = read_all(READER, openhuman.write(home))
    clay = readings["clay"]
    assert clay.texts(Kind.USER) == ["Weigh the clay", "And the glaze?", "Fire it"]
    assert clay.events[0].time == as_time("2026-06-01T09:01Z")
    assert (clay.thread.title, clay.thread.tokens) == ("Firing day", 30)
    assert readings["17_chat__18_helper"].thread.parent_id == "clay"


def test_a_failure_has_the_tools_that_were_written_after_it(home):
    *_, error, changed = read_all(READER, openhuman.write(home))["clay"].events
    assert (error.failure.cause, error.failure.tools) == (Cause.RATE_LIMIT, ("shell", "kiln"))
    assert changed.text == "Tools changed: +kiln"


def test_a_thread_is_followed_across_its_files(tmp_path):
    turns = [[user("continue", n), call(f"do {n}"), result("ok"), reply("Done")] for n in range(4)]
    follower = Follower(READER, tmp_path)
    for name, records in [
        ("01062026/17_chat", turns[0]),
        (stem("t"), turns[0] + turns[1]),
        (stem("t", 2), [SUMMARY, *turns[1], *turns[2]]),
        (stem("t", 10), [SUMMARY, *turns[2][1:], *turns[3]]),
    ]:
        for record in (meta("t"), SYSTEM, *records):
            add_rollout(tmp_path, name, record)
            followed = follower.scan()
    assert followed == read_all(READER, tmp_path)
    assert outcomes(followed["t"]) == [(f"do {n}", Status.OK) for n in range(4)]
    assert followed["t"].thread.prompts == 4


def test_a_failure_mark_stays_with_its_own_use_of_an_id(tmp_path):
    records = [user("Go")]
    for command, failed in (("a", False), ("b", True), ("c", False)):
        asked = json.dumps({"content": None, "tool_calls": calls(command)})
        answer = json.dumps({"tool_call_id": "call_0", "content": command})
        records += [reply(asked), {"role": "tool", "content": answer, "failure": failed}]
    reading = read(tmp_path, *records, reply("Done", tool_calls=calls("a", "b", "c")))
    assert outcomes(reading) == [("a", Status.OK), ("b", Status.FAILED), ("c", Status.OK)]
    assert reading.thread.cause is None


def test_text_dialects_pair_in_order_and_may_repeat_a_call(tmp_path):
    block = '<tool_result id="call_0">\nran\n</tool_result>'
    results = {"role": "user", "content": f"[Tool results]\n{block}"}
    failed = results | {"extra_metadata": {"openhuman_tool_failures": ["call_0"]}}
    asked = reply("", tool_calls=calls("a"))
    written = reply('<tool_call>{"name":"shell","arguments":{"command":"b"}}</tool_call>')
    reading = read(tmp_path, user("Go"), asked, failed, asked, results, written, results)
    assert outcomes(reading) == [("a", Status.FAILED), ("a", Status.OK), ("b", Status.OK)]
    assert reading.texts(Kind.USER) == ["Go"]


@pytest.mark.parametrize(
    ("row", "cause", "replies"),
    [
        (reply("Half a", interrupted=True), Cause.STOPPED_BY_USER, 1),
        (reply("I stopped this turn early because"), Cause.NO_PROGRESS, 1),
        (reply("I reached the tool-call limit"), None, 1),
        (reply("The turn stopped before completion: is a phrase"), None, 1),
        (reply("[subagent run failed before completion: odd]"), Cause.UNKNOWN, 0),
    ],
)
def test_how_a_turn_ends(tmp_path, row, cause, replies):
    reading = read(tmp_path, user("Go"), row)
    assert (reading.thread.cause, len(reading.live(Kind.ASSISTANT))) == (cause, replies)


def test_bubbles_tell_where_a_note_with_blank_lines_ends(tmp_path):
    bubble = {"sender": "user", "content": "One\n\nTwo"}
    append(tmp_path, f"memory/conversations/threads/{b't'.hex()}.jsonl", [bubble])
    reading = read(tmp_path, user("[Memory context]\nClay\n\nGlaze\n\nOne\n\nTwo"))
    assert reading.texts(Kind.USER) == ["One\n\nTwo"]


def test_a_file_caught_mid_rewrite_is_refused(tmp_path):
    path = add_rollout(tmp_path, "1__2", meta("t"), user("Go"), reply("Gone"))
    follower = Follower(READER, tmp_path)
    follower.scan()
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(Unreadable, match="rewritten"):
        follower.scan()


def test_the_active_workspace_may_be_elsewhere(home, tmp_path):
    elsewhere = openhuman.write(home) / "users/local"
    (tmp_path / "active_workspace.toml").write_text(f"config_dir = '{elsewhere}'")
    assert "clay" in read_all(READER, tmp_path)


def test_tokens_by_kind_a_refusal_and_an_unknown_record(tmp_path):
    done = reply("Done", usage={"input": 100, "output": 10, "cached_input": 60})
    totals = meta("t", input_tokens=100, output_tokens=10, cached_input_tokens=60)
    refused = [call("rm -r kiln"), result("[policy-denied] No")]
    reading = read(tmp_path, user("Go"), *refused, done, totals, {"kind": "poem"})
    assert reading.thread.tokens_by_kind == Tokens(40, 10, 60)
    assert (reading.live(Kind.TOOL)[0].declined, reading.thread.unread) == (True, (("poem", 1),))
