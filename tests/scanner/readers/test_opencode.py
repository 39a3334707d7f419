import json
import tempfile
from contextlib import closing

import pytest

from backscroll_scanner.model import Cause, Kind, Place, Status, Tokens
from backscroll_scanner.reader_kit.errors import Busy, Unreadable
from backscroll_scanner.readers.opencode import READER, database
from backscroll_scanner.sources.files import LocalFiles
from tests.support.histories import opencode
from tests.support.histories.opencode import START, TOKEN, assistant, bash, text, tool, user
from tests.support.reading import Follower, read_all

ABORTED = {"name": "MessageAbortedError"}
REFUSED = tool("bash", {}, "error", error="The user rejected permission to use this tool call.")


def read(root, *messages, **columns):
    opencode.add_session(root, "one", messages, **columns)
    return read_all(READER, root)["one"]


@pytest.mark.parametrize(
    ("message", "status", "cause"),
    [
        (assistant(bash("make", 0)), Status.OK, None),
        (assistant(bash("make", 2)), Status.FAILED, None),
        (assistant(bash("make", None)), Status.FAILED, None),
        (assistant(bash("make", None), error=ABORTED), Status.UNFINISHED, Cause.STOPPED_BY_USER),
        (assistant(tool("bash", {}, "running"), finish=None), Status.UNFINISHED, Cause.KILLED),
        (assistant(REFUSED, finish="tool-calls"), Status.FAILED, Cause.STOPPED_BY_USER),
    ],
)
def test_how_calls_and_turns_end(tmp_path, message, status, cause):
    reading = read(tmp_path, user("Go"), message)
    assert (reading.live(Kind.TOOL)[0].status, reading.thread.cause) == (status, cause)


def test_shell_lines_and_compaction_are_neither_prompts_calls_nor_replies(tmp_path):
    shell = {"role": "user"}, [text("The following tool was executed by the user", synthetic=True)]
    compaction = {"role": "user"}, [{"type": "compaction"}]
    messages = [user("Go"), assistant(text("Gone")), shell, assistant(bash("ls", 0), finish=None)]
    reading = read(tmp_path, *messages, compaction, assistant(text("So far"), summary=True))
    kinds = [event.kind for event in reading.events]
    assert kinds == [Kind.USER, Kind.ASSISTANT, Kind.CONTEXT, Kind.DIVIDER]
    assert reading.thread.cause is None


def test_a_prompt_sent_while_the_model_works_kills_nothing(tmp_path):
    slow = assistant(finish="tool-calls", time={"created": START, "completed": START + 9000})
    reading = read(tmp_path, user("Go"), slow, user("Faster"), assistant(text("Gone")))
    assert reading.live(Kind.ERROR) == []


def test_undo_and_fork(tmp_path):
    messages = [user("A"), assistant(text("a")), user("B"), assistant(text("b")), user("C")]
    revert = json.dumps({"messageID": "msg_one_04"})
    reading = read(tmp_path, *messages, revert=revert, time_created=START + 1900)
    assert [(e.text, e.inherited) for e in reading.live(Kind.USER)] == [("A", True), ("B", False)]
    assert (reading.thread.tokens, reading.thread.cause) == (10, None)


def test_a_reason_for_declining_and_a_free_answer_are_prompts(tmp_path):
    error = "The user rejected permission to use this call with the following feedback: not now"
    asked = {"questions": [{"question": "Which clay?", "options": [{"label": "Red"}]}]}
    question = tool("question", asked, metadata={"answers": [["Red", "and some white"]]})
    steps = assistant(tool("bash", {}, "error", error=error), question, finish="tool-calls")
    reading = read(tmp_path, steps, assistant(text("Done")))
    assert reading.texts(Kind.USER) == ["not now", "and some white"]
    assert [call.declined for call in reading.live(Kind.TOOL)] == [True, False]


@pytest.mark.parametrize(("total", "output"), [(45, 5), (47, 7), (None, 7)])
def test_reasoning_is_counted_once(tmp_path, total, output):
    tokens = {"input": 10, "output": 5, "reasoning": 2, "cache": {"read": 30}, "total": total}
    thread = read(tmp_path, assistant(text("Done"), tokens=tokens)).thread
    assert thread.tokens_by_kind == Tokens(10, output, 30)


def test_an_edit_gives_its_diff(tmp_path):
    edit = tool("edit", {"filePath": "x.py", "oldString": "a\n", "newString": "b\n"})
    (change,) = read(tmp_path, assistant(edit)).events[0].changes
    assert change.path == "x.py"
    assert "-a\n+b" in change.diff


def test_the_database_is_preferred_to_the_older_files(home):
    root = opencode.write(home)
    assert read_all(READER, root)["ses_old"].texts(Kind.USER) == ["Weigh the clay"]
    opencode.add_session(root, "ses_old", [user("Migrated")])
    assert read_all(READER, root)["ses_old"].texts(Kind.USER) == ["Migrated"]


def test_a_torn_older_file_is_awaited_or_else_skipped(home):
    follower = Follower(READER, root := opencode.write(home))
    follower.scan()
    next(root.glob("storage/part/*/*")).write_text("{")
    with pytest.raises(Busy):
        follower.scan()
    assert read_all(READER, root)["ses_old"].thread.skipped_lines == 1


@pytest.mark.parametrize("small_bytes", [0, database._SMALL_BYTES])
def test_one_changed_thread_costs_one_thread(home, monkeypatch, small_bytes):
    monkeypatch.setattr(database, "_SMALL_BYTES", small_bytes)
    follower = Follower(READER, root := opencode.write(home))
    follower.scan()
    with closing(opencode.connect(root)) as writer:
        writer.execute(
            "UPDATE part SET data = replace(data, 'List', 'Name'), time_updated = time_updated + 1"
            " WHERE data LIKE '%List%'"
        )
        assert follower.scan()["ses_helper"].texts(Kind.USER) == ["Name"]
    assert follower.reread == ["ses_helper"]


@pytest.mark.parametrize("is_local", [True, False])
def test_login_tokens_stay_in_the_database(home, tmp_path, monkeypatch, is_local):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(LocalFiles, "is_local", is_local)
    follower = Follower(READER, root := opencode.write(home))
    readings = follower.scan()
    kiln = readings["ses_kiln"]
    records = [READER.record(follower.root, kiln.entry, event.place) for event in kiln.events]
    with pytest.raises(Unreadable):
        READER.record(follower.root, kiln.entry, Place(row="credential/key"))
    follower.root.release()
    stored = [(each, each.cursor, each.entry) for each in readings.values()]
    assert TOKEN.encode() in (root / "opencode.db").read_bytes()
    assert TOKEN not in repr((stored, follower.root.memos, records))
    assert (kiln.entry.files, list(tmp_path.iterdir())) == ((), [])


def test_a_moved_database_is_read_and_resumed(home, tmp_path):
    moved = str(opencode.write(home) / "opencode.db")
    thread = read_all(READER, tmp_path, {"OPENCODE_DB": moved})["ses_kiln"].thread
    command = READER.resume_command(thread, fork=True)
    assert command.argv == ("opencode", "--session", "ses_kiln", "--fork")
    assert (command.cwd, command.env) == ("/work/kiln", {"OPENCODE_DB": moved})
