import json

import pytest

from backscroll_scanner.model import Cause, Kind, State, Status, Tokens
from backscroll_scanner.reader_kit.reader import CannotResume
from backscroll_scanner.readers.antigravity import READER
from tests.support.histories.antigravity import (
    add_database,
    add_thread,
    run,
    said,
    step,
    typed,
    write,
)
from tests.support.reading import Follower, read_all


@pytest.fixture
def read(home):
    def read(*steps, **file):
        add_thread(home, "t", typed(0, "Weave"), *steps, **file)
        return read_all(READER, home)["t"]

    return read


def test_steps_are_ordered_and_a_rewind_undoes_what_it_left(home):
    reading = read_all(READER, write(home))["weft"]
    assert reading.texts(Kind.USER) == ["Why does the weft snag?", "Mend it"]
    assert reading.texts(Kind.ASSISTANT) == ["Looking.", "The shuttle is bent.", "Mended."]
    assert [event.text for event in reading.events if event.undone] == ["Burn it", "Burnt."]
    thread = reading.thread
    assert (thread.cwd, thread.inferred_branch) == ("/work/loom", "weft")
    assert (thread.models, thread.tokens_unknown) == (("Loom 2.1 (Low)",), True)


def test_results_pair_with_their_calls_even_if_one_is_missing(read):
    reading = read(
        said(1, "", ("grep_search", {"Query": "warp"}), run("make"), run("ls")),
        step(3, "RUN_COMMAND", "Created At: x\n\t\t\t\tThe command failed with exit code: 2"),
        step(4, "RUN_COMMAND", "The command exited with code 0."),
        step(5, "VIEW_FILE", "The person looked at a file", "USER_EXPLICIT"),
        said(6, "Done."),
    )
    found = [(e.input, e.status, e.exit_code, e.outcome_unknown) for e in reading.live(Kind.TOOL)]
    assert found == [
        ("warp", Status.OK, None, True),
        ("make", Status.FAILED, 2, False),
        ("ls", Status.OK, 0, False),
    ]


def test_a_background_commands_report_joins_its_call(read):
    report = 'content=Task id "t/2" finished with result:\n\nThe command exited with code 3.'
    started = step(2, "RUN_COMMAND", "a background task with task id: t/2", status="RUNNING")
    reading = read(said(1, "", run("make")), started, step(3, "SYSTEM_MESSAGE", report, "SYSTEM"))
    assert [(e.status, e.exit_code) for e in reading.live(Kind.TOOL)] == [(Status.FAILED, 3)]


def test_the_shorter_log_encodes_arguments_twice_and_cuts_them(read):
    arguments = {"TargetFile": '"/work/a"', "CodeContent": '"one\\ntw\n<truncated 9 bytes>'}
    reading = read(said(1, "", ("write_to_file", arguments)), file="transcript.jsonl")
    (change,) = reading.live(Kind.TOOL)[0].changes
    assert (change.path, change.diff.split("\n")[1:3]) == ("/work/a", ["+one", "+tw"])
    assert read(said(1, "Whole.")).texts(Kind.ASSISTANT) == ["Whole."]


def test_an_ending_is_unknown_unless_a_reply_or_an_error_gives_it(read):
    thread = read(said(1, "", run("make"))).thread
    assert (thread.state, thread.ending_unknown) == (State.COMPLETED, True)
    error = step(1, "ERROR_MESSAGE", source="SYSTEM", error="Your quota is spent. Resets in 1h2s.")
    (event,) = read(error).live(Kind.ERROR)
    assert (event.failure.cause, event.failure.resets_at) == (Cause.USAGE_LIMIT, event.time + 3602)
    thread = read(error, said(2, "Done.")).thread
    assert (thread.state, thread.ending_unknown) == (State.COMPLETED, False)


def test_the_database_gives_tokens_and_allows_a_resume(home):
    follower = Follower(READER, root := write(home))
    with pytest.raises(CannotResume, match=r"weft\.db"):
        READER.resume_command(follower.scan()["weft"].thread)
    add_database(root, "weft")
    (root / "history.jsonl").write_text(json.dumps({"conversationId": "weft", "workspace": "/w"}))
    (root / "conversations/older.pb").write_bytes(b"\x80")
    thread = follower.scan()["weft"].thread
    command = READER.resume_command(thread)
    assert (command.argv, command.cwd) == (("agy", "--conversation", "weft"), "/w")
    assert thread.tokens_by_kind == Tokens(100, 20, 7)
    assert follower.root.unread == {"conversations/*.pb (encrypted)": 1}


def test_of_two_programs_copies_the_longer_is_listed(home):
    older, newer = home / ".gemini/antigravity", home / ".gemini/antigravity-ide"
    add_thread(older, "t", typed(0, "Weave"))
    add_thread(newer, "t", typed(0, "Weave"), said(1, "Woven."))
    followers = [Follower(READER, root) for root in (older, newer)]
    for follower in followers:
        follower.root.home = str(home)
    assert [list(follower.scan()) for follower in followers] == [[], ["t"]]
