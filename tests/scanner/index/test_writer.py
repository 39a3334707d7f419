import stat

import pytest

from backscroll_scanner.index.store import VERSION
from backscroll_scanner.index.writer import root_identity
from backscroll_scanner.model import Event, Kind, Problem, Status
from backscroll_scanner.outline import Mark
from backscroll_scanner.reader_kit.delta import Amendment, Undo
from backscroll_scanner.sources.source import Access
from tests.support.indexing import ORIGIN, Index, batch_of, noise


@pytest.fixture
def index(tmp_path):
    with Index(tmp_path / "cache") as index:
        yield index


def files_of(index):
    return list(index.store.path.parent.iterdir())


def test_only_its_owner_can_read_the_index(index):
    index.write("0", [Event(Kind.USER, "secret")])
    assert {stat.S_IMODE(path.stat().st_mode) for path in files_of(index)} == {0o600}
    assert stat.S_IMODE(index.store.path.parent.stat().st_mode) == 0o700


def test_a_batch_is_dropped_if_another_scan_moved_the_cursor(index):
    slow = index.ticket("0")
    index.write("0", [Event(Kind.USER, "once")])
    assert not index.write("0", [Event(Kind.USER, "once")], ticket=slow)
    assert index.view.events(index.threads()["0"]) == [Event(Kind.USER, "once")]


def test_batches_that_are_committed_together_build_on_each_other(index):
    late = index.ticket("other")
    index.write("other", [Event(Kind.USER, "once")])
    ticket, call = index.ticket("0"), Event(Kind.TOOL, status=Status.UNFINISHED)
    result, reply = Amendment.of(0, {"output": "done"}), Event(Kind.ASSISTANT, "Done")
    stored = index.writer.commit(
        [
            (ticket, batch_of("0", [call])),
            (late, batch_of("other", [Event(Kind.USER, "twice")])),
            (ticket, batch_of("0", [reply], [result], first=1)),
        ]
    )
    assert stored == [True, False, True]
    assert index.view.events(index.threads()["0"]) == [result.applied_to(call), reply]
    assert index.rows_in("unsealed") == index.rows_in("chunks") == 2


def test_a_batch_that_comes_after_its_root_was_dropped_leaves_nothing(index):
    late = index.ticket("0")
    index.writer.drop_roots([root_identity(ORIGIN, Access.LOCAL)])
    index.write("0", [Event(Kind.USER, "late")], ticket=late)
    index.writer.give_up(late, Problem("file", "gone"), until_changed=False)
    assert (index.threads(), index.view.problems(), index.rows_in("chunks")) == ({}, [], 0)


def test_any_range_of_events_can_be_read(index):
    events = [Event(Kind.USER, noise(5000, number)) for number in range(14)]
    index.write("0", events)
    thread = index.threads()["0"]
    for start in range(16):
        for stop in range(16):
            assert index.view.events(thread, start, stop) == events[start:stop]


def test_counts_and_the_outline_follow_results_and_undoing(index):
    turn = [Event(Kind.USER, "go"), Event(Kind.TOOL, status=Status.UNFINISHED)]
    index.write("0", turn * 3)
    index.write("0", edits=[Amendment.of(1, {"status": Status.FAILED}), Undo(2, 4)])
    thread = index.threads()["0"]
    assert (thread.prompts, thread.tool_calls, thread.failed_tool_calls) == (2, 2, 1)
    with index.view.transcript(thread) as transcript:
        outline = transcript.outline()
    assert list(outline.positions(Mark.USER)) == [0, 4]
    assert (outline.after(0, Mark.USER), outline.before(4, Mark.USER)) == (4, 0)
    assert (outline.after(4, Mark.USER), outline.before(0, Mark.USER)) == (None, None)


def test_a_thread_that_grows_by_lines_does_not_cost_a_chunk_each(index):
    for number in range(30):
        index.write("0", [Event(Kind.USER, f"line {number}")])
    assert index.rows_in("chunks") == 1


@pytest.mark.parametrize("rewritten", [False, True])
@pytest.mark.parametrize("being_read", [False, True])
def test_deleted_text_leaves_the_files(index, rewritten, being_read):
    index.write("0", [Event(Kind.USER, noise(9000))], title="a secret title")
    index.write("1", [Event(Kind.USER, "this stays")])
    with index.store.reading() as db:
        (packed,) = db.execute("SELECT data FROM chunks ORDER BY id").fetchone()

    def traces():
        stored = b"".join(path.read_bytes() for path in files_of(index))
        return [each in stored for each in (b"a secret title", packed[2000:2030])]

    assert traces() == [True, True]
    with index.store.reading() as db:
        if being_read:
            db.execute("SELECT * FROM threads").fetchall()
        if rewritten:
            index.write("0", [Event(Kind.USER, "clean")], restart=True)
        else:
            index.drop("0")
        index.writer.tidy()
    index.writer.tidy()
    assert traces() == [False, False]


def test_churn_does_not_keep_the_index_growing(index):
    filler, sizes = Event(Kind.CONTEXT, " " * 70_000), []
    for day in range(10):
        for name in ("rewritten", f"brief {day}"):
            pairs = [(Event(Kind.USER, noise(400, (day, name, n))), filler) for n in range(150)]
            index.write(name, [event for pair in pairs for event in pair], restart=True)
        index.drop(f"brief {day - 2}")
        index.writer.tidy()
        sizes.append(sum(path.stat().st_size for path in files_of(index)))
    assert max(sizes[5:]) < 1.3 * max(sizes[:5])


def test_an_older_releases_index_is_removed_and_a_newer_ones_left(tmp_path):
    older, newer = (tmp_path / f"index-{number}.sqlite" for number in (VERSION - 1, VERSION + 1))
    for file in (older, newer):
        file.write_text("text of deleted threads")
    with Index(tmp_path) as index:
        index.write("0", [Event(Kind.USER, "Hello")])
    assert (older.exists(), newer.exists()) == (False, True)
