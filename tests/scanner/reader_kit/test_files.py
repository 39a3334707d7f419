"""Following, unpacking and opening databases."""

import json
import os
import sqlite3
from contextlib import closing

import pytest
import zstandard

from backscroll_scanner import limits
from backscroll_scanner.model import Origin
from backscroll_scanner.reader_kit.cursor import Cursor
from backscroll_scanner.reader_kit.errors import Rewritten, Unreadable
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.tail import Tail, follow, records
from backscroll_scanner.sources.files import LocalFiles
from backscroll_scanner.sources.tree import Tree


@pytest.fixture
def root(home):
    return Root(Tree(LocalFiles()), str(home), Origin(None, "any", str(home)), {})


@pytest.fixture
def read(root, home):
    """Write a file and give its new records, and the count of skipped lines."""
    tail, cursor = Tail(), Cursor()

    def read(data, name="log.jsonl"):
        (home / name).write_bytes(data)
        taken, out = [], Recorder(cursor, lambda *batch: None)
        follow(root, LocalFiles().stat(str(home / name)), tail, out, taken.append)
        return taken, cursor.skipped_lines

    return read


def test_a_half_written_line_waits(read):
    assert read(b'{"a":1}\n{"b"') == ([{"a": 1}], 0)
    assert read(b'{"a":1}\n{"b":2}\n') == ([{"b": 2}], 0)


@pytest.mark.parametrize("data", [b"{}\n", b'{"a":9}\n{"b":2}\n{}\n', b'{"a":1}\n{"b":9}\n{}\n'])
def test_a_rewrite_is_no_append(read, data):
    read(b'{"a":1}\n{"b":2}\n')
    with pytest.raises(Rewritten):
        read(data)


def test_an_overlong_line_costs_only_itself(read, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", limits.MIB)
    assert read(b'{"a":"%s"}\n{"b":2}\n' % (b"x" * 2 * limits.MIB)) == ([{"b": 2}], 1)


def test_reading_goes_on_in_a_compressed_file(read):
    read(b'{"a":1}\n')
    assert read(zstandard.compress(b'{"a":1}\n{"b":2}\n'), "log.jsonl.zst") == ([{"b": 2}], 0)


def test_damaged_compression_is_named(read):
    with pytest.raises(Unreadable, match="zstd"):
        read(b"not compressed at all", "log.jsonl.zst")


def test_a_database_is_read_live_or_closed_and_gets_no_new_neighbours(root, home):
    def rows():
        with root.database("db") as connection:
            return [row["n"] for row in connection.execute("SELECT n FROM t")]

    with closing(sqlite3.connect(home / "db")) as writer:
        writer.executescript("PRAGMA journal_mode=WAL; CREATE TABLE t(n); INSERT INTO t VALUES(7)")
        assert rows() == [7]
    assert rows() == [7]
    assert [path.name for path in home.iterdir()] == ["db"]


@pytest.mark.parametrize("grows", [False, True])
def test_an_edit_of_the_same_size_in_the_middle_is_no_append(read, home, grows):
    lines = b'{"a":1}\n{"key":"%s"}\n{"c":3}\n'
    read(lines % b"secret")
    os.utime(home / "log.jsonl", (1, 1))
    read(lines % b"secret")  # touched, and no more
    with pytest.raises(Rewritten):
        read(lines % b"XXXXXX" + b'{"d":4}\n' * grows)


@pytest.mark.parametrize(
    ("line", "values", "skipped"),
    [
        (b'{"n":1}{"n":2}\n', [1, 2], 0),
        ('{"n":"é}{"} \r{"n":2}{"n":3}'.encode(), ["é}{", 2, 3], 0),
        (b'{"n":"torn{"n":2}\n', [2], 1),
        (b'{"n":"torn\0\0\0{"n":2}\n', [2], 1),
        (b'{"n":1}{"n":"torn\n', [1], 1),
        (b'{"n":[{"n":"a part of the torn one"}\n', [], 1),
    ],
)
def test_records_that_share_a_line_are_all_read(root, home, line, values, skipped):
    (home / "log").write_bytes(line)
    cursor, taken = Cursor(), []
    out = Recorder(cursor, lambda *batch: None)

    def take(record):
        taken.append(record["n"])
        assert json.loads(line[out.place.offset :][: out.place.length]) == record

    follow(root, LocalFiles().stat(str(home / "log")), Tail(), out, take)
    assert (taken, cursor.skipped_lines) == (values, skipped)
    assert [record["n"] for record in records(root, "log")] == values
