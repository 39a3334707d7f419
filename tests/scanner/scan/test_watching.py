import shutil
import subprocess
import sys
import threading

import psutil
import pytest

from backscroll.library.library import Library
from backscroll.storage import folders
from backscroll_scanner.index.query import parse
from backscroll_scanner.index.store import IndexDamaged
from backscroll_scanner.index.writer import Writer
from backscroll_scanner.scan.source_scan import SourceScan
from tests.support.command import in_namespace, titles
from tests.support.histories.codex import START, Rollout
from tests.support.indexing import index_path, noise, run_sql
from tests.support.waiting import is_gone, wait_until

YEAR = 365 * 86_400
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it needs inotify and /proc")


class Watch:
    """Like the window, it looks only when it is told of a change."""

    def __init__(self, library):
        self.library, self.statuses, self.threads = library, [], []
        library.watch(self._changed)
        wait_until(lambda: self.statuses and not self.statuses[-1].busy)
        (self.worker,) = (
            child for child in psutil.Process().children() if "scan.worker" in str(child.cmdline())
        )

    def _changed(self, status):
        self.threads = self.library.threads()
        self.statuses.append(status)

    def sees(self, field, *values):
        wait_until(lambda: [getattr(thread, field) for thread in self.threads] == list(values))

    def bytes_read(self):
        return self.worker.io_counters().read_chars


@pytest.fixture
def library():
    with Library() as library:
        yield library


@pytest.fixture
def rollout(home):
    return Rollout(home / ".codex", time=START - YEAR).turn("First").age()


def test_it_follows_a_rollout_in_an_old_folder_through_its_life(library, rollout):
    watch = Watch(library)
    (key,) = (thread.key for thread in watch.threads)
    rollout.set_branch("fix/a")
    watch.sees("branch", "fix/a")
    rollout.meta().turn("Second")
    watch.sees("prompts", 2)
    watch.sees("branch", "fix/a")
    rollout.set_branch(None)
    watch.sees("branch", None)

    rollout.path.write_bytes(rollout.path.read_bytes().replace(b"First", b"Fresh"))
    watch.sees("title", "Fresh")
    (draft := rollout.root / "draft").write_bytes(rollout.path.read_bytes().replace(b"Fresh", b"A"))
    draft.replace(rollout.path)
    watch.sees("title", "A")

    rollout.archive()
    watch.sees("archived", True)
    rollout.turn("Third")
    watch.sees("prompts", 3)
    rollout.compress()
    watch.sees("file", str(rollout.path))
    watch.sees("key", key)
    watch.sees("prompts", 3)
    assert library.problems() == []
    rollout.path.unlink()
    watch.sees("key")


def test_it_follows_side_files(home, library):
    rollout = Rollout(home / ".codex", paginated=True).turn("First")
    watch = Watch(library)
    for name in ("one", "two"):
        rollout.rename(name).store(f"fix/{name}")
        watch.sees("title", name)
        watch.sees("branch", f"fix/{name}")


def test_an_agents_folder_may_come_late_go_and_come_again(home, library):
    watch = Watch(library)
    rollout = Rollout(home / ".codex").turn("First")
    watch.sees("title", "First")
    shutil.rmtree(rollout.root)
    watch.sees("title")
    for title in ("After a pause", "At once"):
        shutil.rmtree(rollout.root, ignore_errors=True)
        rollout = Rollout(rollout.root).turn(title)
        watch.sees("title", title)
        rollout.turn("More")
        watch.sees("prompts", 2)


def test_a_folder_that_is_moved_in_is_watched_and_one_moved_out_is_dropped(home, library, rollout):
    watch = Watch(library)
    other = Rollout(home / "backup").turn("Moved")
    inside = (other.root / "sessions/2026").rename(rollout.root / "sessions/2026")
    watch.sees("title", "Moved", "First")
    other.path = rollout.root / other.path.relative_to(other.root)
    other.turn("More")
    watch.sees("prompts", 2, 1)
    inside.rename(home / "gone")
    watch.sees("title", "First")


@linux_only
def test_an_append_costs_its_own_bytes(library, rollout):
    for number in range(30):
        rollout.prompt("Go").command("cat", noise(100_000, number)).complete()
    watch = Watch(library)
    rollout.turn("By which the worker has loaded all its code")
    watch.sees("prompts", 32)
    before = watch.bytes_read()
    rollout.turn("More")
    watch.sees("prompts", 33)
    assert watch.bytes_read() - before < rollout.path.stat().st_size / 3


def test_deleted_text_leaves_the_index_while_it_is_open(library, rollout):
    secret = Rollout(rollout.root).turn("a secret title")
    Watch(library)
    # Read elsewhere: closing the file here would drop this process's locks on it.
    grep = ["grep", "-rqa", "a secret title", folders.cache_folder()]
    assert subprocess.call(grep) == 0
    secret.path.unlink()
    wait_until(lambda: subprocess.call(grep) == 1)


def test_a_killed_worker_is_replaced_and_none_outlives_the_library(library, rollout):
    watch = Watch(library)
    watch.worker.kill()
    rollout.turn("More")
    watch.sees("prompts", 2)
    watch.sees("offline", False)
    workers = psutil.Process().children()
    library.close()
    wait_until(lambda: all(map(is_gone, workers)))


def test_a_deleted_index_is_rebuilt_each_time(library, rollout):
    watch = Watch(library)
    for _ in range(2):
        shutil.rmtree(folders.cache_folder())
        library.threads()
        wait_until(library.threads)
    rollout.turn("More")
    watch.sees("prompts", 2)
    assert not any(status.trouble for status in watch.statuses)


def test_a_command_can_rebuild_the_index_under_a_watch(library, rollout):
    watch = Watch(library)
    index_path().unlink()
    assert titles("list") == ["First"]
    rollout.turn("More")
    watch.sees("prompts", 2)


def test_damage_that_a_search_meets_is_mended(library, rollout):
    watch, query = Watch(library), parse("done")
    run_sql("UPDATE chunks SET data = x'00'")
    with pytest.raises(IndexDamaged):
        list(library.find(query).hits(watch.threads))
    wait_until(lambda: list(library.find(query).hits(library.threads())))


PRINT_CHANGES = """
import sys
from backscroll.library.library import Library

with Library() as library:
    library.watch(
        lambda _: print(sum(t.prompts for t in library.threads()), library.sources()[0].notice)
    )
    sys.stdin.read()
"""


@linux_only
@pytest.mark.parametrize(
    ("limit", "most", "new_folders"), [("watches", 2, 0), ("instances", 0, 0), ("watches", 60, 70)]
)
def test_it_polls_when_watches_run_out(home, rollout, limit, most, new_folders):
    argv = in_namespace(f"echo {most} > /proc/sys/user/max_inotify_{limit}")
    argv += [sys.executable, "-uc", PRINT_CHANGES]
    log = home / "changes"
    with log.open("w") as out, subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=out):
        wait_until(lambda: "1 " in log.read_text())
        rollout.turn("Seen only once the watches are set")
        wait_until(lambda: "2 " in log.read_text())
        for day in range(new_folders):
            rollout = Rollout(rollout.root, time=START + day * 86_400)
        rollout.turn("Third")
        wait_until(lambda: "3 Polling" in log.read_text())
        rollout.turn("Fourth")
        wait_until(lambda: "4 Polling" in log.read_text())


def test_closing_does_not_wait_for_the_batches_that_are_queued(home, monkeypatch):
    rollouts = [Rollout(home / ".codex").turn(f"Thread {number}") for number in range(20)]
    with Library() as library:
        library.scan()
    for rollout in rollouts:
        rollout.turn("More")
    commit, stop, stopped, sizes = Writer.commit, SourceScan.stop, threading.Event(), []

    def commit_once_stopped(writer, batches):
        sizes.append(len(batches))
        assert stopped.wait(60)
        return commit(writer, batches)

    run, scans = SourceScan.run, []
    monkeypatch.setattr(SourceScan, "run", lambda scan: (scans.append(scan), run(scan)))
    monkeypatch.setattr(Writer, "commit", commit_once_stopped)
    monkeypatch.setattr(SourceScan, "stop", lambda scan: (stop(scan), stopped.set()))
    with Library() as library:
        library.watch(lambda status: None)
        wait_until(lambda: sizes)
        wait_until(lambda: any(scan._inbox.qsize() > 1 for scan in scans))
    assert sizes == [1]
