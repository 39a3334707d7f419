import itertools
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import PureWindowsPath

import pytest

from backscroll_scanner.model import Origin
from backscroll_scanner.reader_kit import database
from backscroll_scanner.reader_kit.database import Databases, file_uri
from backscroll_scanner.reader_kit.errors import Busy, Unreadable
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.sources.files import LocalFiles
from backscroll_scanner.sources.tree import Tree

# Another process, since SQLite shares locks and mappings within one.
WRITER = """
import sqlite3, sys
connection = sqlite3.connect(sys.argv[1], isolation_level=None)
connection.executescript(sys.argv[2])
print(flush=True)
sys.stdin.read()
connection.close()
"""
ROWS = "CREATE TABLE t (n); INSERT INTO t VALUES (1), (2);"
WAL = f"PRAGMA journal_mode = WAL; {ROWS}"
SPILLED = "PRAGMA cache_size = 1; BEGIN; INSERT INTO t VALUES (zeroblob(999999));"


@contextmanager
def writer(path, script):
    command = [sys.executable, "-c", WRITER, str(path), script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        yield process


def count(path):
    databases = Databases(LocalFiles())
    try:
        with databases.open(str(path)) as connection:
            return connection.execute("SELECT count(*) FROM t").fetchone()[0]
    finally:
        databases.release()


def contents(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}


@pytest.mark.parametrize("is_local", [True, False])
@pytest.mark.parametrize("script", [WAL, WAL + SPILLED, ROWS, ROWS + SPILLED])
@pytest.mark.parametrize("fate", ["live", "closed", "crashed", "crashed, without its -shm"])
def test_committed_rows_are_read_and_nothing_changes(
    tmp_path, home, monkeypatch, is_local, script, fate
):
    monkeypatch.setattr(LocalFiles, "is_local", is_local)
    monkeypatch.setattr(tempfile, "tempdir", str(home))
    path = tmp_path / "a #1?.db"
    with writer(path, script) as process:
        if fate != "live":
            (process.stdin.close if fate == "closed" else process.kill)()
            process.wait()
        if fate.endswith("-shm"):
            path.with_name(f"{path.name}-shm").unlink(missing_ok=True)
        before = contents(tmp_path)
        assert count(path) == 2
        assert contents(tmp_path) == before
    assert list(home.iterdir()) == []


def test_a_locked_database_is_busy_until_it_is_free(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "_BUSY_SECONDS", 0.01)
    path = tmp_path / "a.db"
    with writer(path, f"{WAL} PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE;"):
        before = contents(tmp_path)
        with pytest.raises(Busy, match="locked"):
            count(path)
        assert contents(tmp_path) == before
    assert count(path) == 2


def test_a_write_during_an_unlocked_read_makes_it_busy(tmp_path):
    path = tmp_path / "a.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(ROWS)
        with pytest.raises(Busy), Databases(LocalFiles()).open(str(path)):
            connection.executescript("INSERT INTO t VALUES (zeroblob(99999))")


def test_a_file_that_is_no_database_is_explained(tmp_path):
    (path := tmp_path / "a.db").write_text("words " * 99)
    with pytest.raises(Unreadable, match="not a database"):
        count(path)


@pytest.mark.parametrize(("age", "looks"), [(0, 2), (60, 1)])
def test_a_database_that_was_just_written_is_looked_at_again(tmp_path, monkeypatch, age, looks):
    path = tmp_path / "a.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(ROWS)
    monkeypatch.setattr(time, "time", lambda: path.stat().st_mtime + age)
    root = Root(Tree(LocalFiles()), str(tmp_path), Origin(None, "", str(tmp_path)), {})
    counter = itertools.count(1)
    values = [root.database_memo("a.db", int, lambda _: next(counter)) for _ in range(2)]
    assert (values[-1], root.is_behind) == (looks, looks > 1)


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (r"\\wsl.localhost\Ubuntu\home\a b.db", "file:////wsl.localhost/Ubuntu/home/a%20b.db"),
        (r"C:\Users\Zoë\100%?#.db", "file:///C:/Users/Zo%C3%AB/100%25%3F%23.db"),
    ],
)
def test_a_windows_path_gives_a_uri_without_a_host(path, uri):
    assert file_uri(PureWindowsPath(path)) == uri


def test_a_database_on_a_share_is_read_from_a_copy(tmp_path):
    """POSIX takes two leading slashes for one, so this path stands in for a UNC path."""
    with closing(sqlite3.connect(tmp_path / "shared.db", isolation_level=None)) as writer:
        writer.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t AS SELECT 7 AS n")
        databases = Databases(LocalFiles())
        with databases.open(f"/{tmp_path}/shared.db") as connection:
            assert connection.execute("SELECT n FROM t").fetchone()[0] == 7
            assert "backscroll-copy-" in connection.execute("PRAGMA database_list").fetchone()[2]
        databases.release()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
def test_a_pipe_beside_a_database_blocks_nothing(tmp_path):
    with closing(sqlite3.connect(tmp_path / "live.db", isolation_level=None)) as writer:
        writer.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t AS SELECT 7 AS n")
        os.mkfifo(tmp_path / "live.db-journal")
        databases = Databases(LocalFiles())
        with databases.open(str(tmp_path / "live.db")) as connection:
            assert connection.execute("SELECT n FROM t").fetchone()[0] == 7
        databases.release()


def test_a_schema_that_is_no_text_is_named_as_damage(tmp_path):
    path = tmp_path / "db"
    with closing(sqlite3.connect(path)) as writer:
        writer.executescript(ROWS)
    path.write_bytes(path.read_bytes().replace(b"CREATE TABLE", b"CREATE T\x9fBLE"))
    with pytest.raises(Unreadable, match="damaged"), Databases(LocalFiles()).open(str(path)) as db:
        db.execute("SELECT n FROM t")
