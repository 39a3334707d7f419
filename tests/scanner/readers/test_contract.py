"""What every reader must do, checked on its history in tests/support/histories."""

import json
import tempfile
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from backscroll_scanner.model import Origin
from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.reader import Home
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.readers.registry import READERS
from backscroll_scanner.sources.files import LocalFiles
from backscroll_scanner.sources.tree import Tree
from tests.support.reading import Follower, read_all

HISTORIES = Path(__file__).parents[2] / "support" / "histories"
AGENTS = sorted(file.stem for file in HISTORIES.glob("*.py") if file.stem in READERS)

BAD_LINES = {
    "broken JSON": b'{"type": "message", "text": "cut o',
    "no object": b"[1, 2]",
    "binary": b"\xff\xfe\x80 rubbish",
    "deep nesting": b'{"a":' * 200_000 + b"1" + b"}" * 200_000,
}
HARMLESS = {
    "BOM": lambda data: b"\xef\xbb\xbf" + data,
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "NULs": lambda data: data.replace(b"\n", b"\n" + b"\0" * 64),
    "blank lines": lambda data: data.replace(b"\n", b"\n\n"),
    "invalid UTF-8": lambda data: data.replace(b"}\n", b',"novel":"\xff\xc3"}\n'),
    "lone surrogate": lambda data: data.replace(b"}\n", b',"novel":"\\ud83d"}\n'),
    "unknown records": lambda data: data.replace(b"\n", b'\n{"type":"novel","novel":[1]}\n'),
}


class History:
    def __init__(self, agent, home):
        self.reader = READERS[agent]
        self.root = import_module(f"tests.support.histories.{agent}").write(home)

    def read(self):
        return read_all(self.reader, self.root)

    def line_files(self):
        """The JSON Lines files that hold one thread, and that no other builds on."""
        entries = [reading.entry for reading in self.read().values()]
        shared = {file.path for entry in entries for file in entry.files[1:]}
        paths = {entry.file for entry in entries if entry.file.endswith(".jsonl")}
        return [Path(path) for path in sorted(paths - shared)]


@pytest.fixture(params=AGENTS)
def history(request, home):
    return History(request.param, home)


def needing_lines(history):
    return history.line_files() or pytest.skip("this agent writes no JSON Lines")


def content(readings):
    """All that a reading says, but for where in its files it stands."""
    return {
        name: (
            replace(reading.thread, modified_at=0, skipped_lines=0, bytes=0, unread=()),
            [
                replace(event, place=None, result_place=None, images=len(event.images))
                for event in reading.events
            ],
        )
        for name, reading in readings.items()
    }


def test_a_history_reads_without_problems(history):
    readings = history.read().values()
    assert any(reading.thread.prompts for reading in readings)
    assert [problem for reading in readings for problem in reading.problems] == []


def test_an_unchanged_history_is_not_read_again(history):
    follower = Follower(history.reader, history.root)
    assert follower.scan() == follower.scan()
    assert follower.reread == []


def test_the_source_is_left_unchanged(history, home):
    def snapshot():
        paths = home.rglob("*")
        return {p: (p.stat().st_mtime_ns, p.is_file() and p.read_bytes()) for p in paths}

    before = snapshot()
    assert history.read()
    assert snapshot() == before


@pytest.mark.parametrize("agent", AGENTS)
@settings(max_examples=15)
@given(data=st.data())
def test_appends_equal_a_whole_read(agent, data):
    with tempfile.TemporaryDirectory() as home:
        history = History(agent, Path(home))
        path = _nth(history, data.draw(st.integers(0, 20)))
        whole = path.read_bytes()
        cuts = sorted(data.draw(st.sets(st.floats(0, 1), min_size=1, max_size=5)))
        follower = Follower(history.reader, history.root)
        for cut in (*cuts, 1):
            path.write_bytes(whole[: int(cut * len(whole))])
            with suppress(Unreadable):  # the last good reading stays
                follower.scan()
        assert follower.scan() == history.read()


def _nth(history, number):
    files = needing_lines(history)
    return files[number % len(files)]


def test_a_read_may_stop_before_any_newline(history):
    for path in needing_lines(history):
        whole = path.read_bytes()
        follower = Follower(history.reader, history.root)
        for end in (at for at, byte in enumerate(whole) if byte == ord("\n")):
            path.write_bytes(whole[:end])
            follower.scan()
        path.write_bytes(whole)
        assert follower.scan() == history.read()


@pytest.mark.parametrize("damage", HARMLESS)
def test_stray_bytes_and_unknown_records_cost_nothing(history, damage):
    before = history.read()
    for path in needing_lines(history):
        path.write_bytes(HARMLESS[damage](path.read_bytes()))
    after = history.read()
    assert content(after) == content(before)
    assert sum(reading.thread.skipped_lines for reading in after.values()) == 0


@pytest.mark.parametrize("damage", BAD_LINES)
def test_a_bad_line_is_counted_and_costs_only_itself(history, damage):
    before = history.read()
    path = needing_lines(history)[0]
    first, *rest = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join([first, BAD_LINES[damage], b"\n", *rest]))
    after = history.read()
    assert content(after) == content(before)
    assert sum(reading.thread.skipped_lines for reading in after.values()) == 1
    problems = [problem for reading in after.values() for problem in reading.problems]
    assert [(problem.file, problem.line) for problem in problems] == [(str(path), 2)]


@pytest.mark.parametrize("agent", AGENTS)
@given(data=st.data())
def test_a_field_of_the_wrong_type_leaves_the_rest_readable(agent, data):
    with tempfile.TemporaryDirectory() as home:
        history = History(agent, Path(home))
        before = history.read()
        path = _nth(history, data.draw(st.integers(0, 20)))
        records = [json.loads(line) for line in path.read_bytes().splitlines()]
        fields = [field for record in records[1:] for field in _fields(record)]
        holder, key = fields[data.draw(st.integers(0, 10_000)) % len(fields)]
        values = [None, True, -1, 2**70, 1.5, "text", [[]], {"a": {}}]
        holder[key] = data.draw(st.sampled_from(values))
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        after = history.read()
        assert len(after) == len(before)
        assert all(reading.events for name, reading in after.items() if name in before)


def _fields(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _fields(value[key])


def test_a_root_is_found_and_recognised_by_its_own_reader_alone(history, home):
    def claimants(folder):
        root = Root(Tree(LocalFiles()), str(folder), Origin(None, "", str(folder)), {})
        return [agent for agent, reader in READERS.items() if reader.recognises(root)]

    assert str(history.root) in history.reader.roots(Home(str(home)))
    assert claimants(home) == []
    assert claimants(history.root.rename(home / "renamed")) == [history.reader.agent]
