import json
import os
import random
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from backscroll.errors import UserError
from backscroll.keeping import copying, retention
from backscroll.library.library import Library
from backscroll.storage import folders, settings
from backscroll_scanner.sources.kept import MANIFEST, PIECE_BYTES
from backscroll_scanner.sources.source import Access, Source
from tests.support.histories import claude, opencode
from tests.support.histories.codex import Rollout
from tests.support.keeping import full_disk, scanned, transcript
from tests.support.resuming import wait_until
from tests.support.sshd import sshd  # noqa: F401

AGENTS = ["codex", "claude", "gemini", "opencode", "copilot", "pi", "qwen", "openhuman"]


@pytest.fixture
def rollout(home, library):
    """A thread of which a copy is kept."""
    rollout = Rollout(home / ".codex", paginated=True).turn("Fix the cart")
    library.keeper.keep(scanned(library, rollout.id))
    return rollout


def folder_of(library, rollout):
    return library.keeper.store.folder / library.thread(rollout.id).key


def restored_bytes(library, rollout):
    rollout.path.unlink()
    library.keeper.restore(scanned(library, rollout.id))
    return rollout.path.read_bytes()


@pytest.mark.parametrize("agent", AGENTS)
def test_an_agents_threads_read_the_same_from_copies_and_are_restored(home, library, agent):
    root = import_module(f"tests.support.histories.{agent}").write(home)
    settings.change(("keep", "agents"), [agent])
    library.reload_settings()
    assert library.scan() == []
    with_files = [thread for thread in library.threads() if library.entry(thread).files]
    before = {each.key: (each.title, each.cwd, transcript(library, each)) for each in with_files}
    paths = {Path(file.path) for each in with_files for file in library.entry(each).files}
    contents = {path: path.read_bytes() for path in paths}
    assert before

    shutil.rmtree(root)
    library.scan()
    threads = library.threads()
    assert all(thread.kept for thread in threads)
    assert {
        each.key: (each.title, each.cwd, transcript(library, each)) for each in threads
    } == before

    for key in before:
        if (thread := library.thread(key)).kept:
            library.keeper.restore(thread)
            library.scan()
    restored = {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}
    assert restored.items() >= contents.items()
    assert {path.name for path in restored.keys() - contents.keys()} <= {".project_root"}


def test_a_copy_follows_appends_archiving_and_compression(library, rollout):
    rollout.turn("And the tax").archive().compress()
    library.scan()
    latest = rollout.path.read_bytes()
    assert restored_bytes(library, rollout) == latest
    assert len(list(folder_of(library, rollout).iterdir())) == 2


def test_a_thread_starred_earlier_is_copied_by_the_next_scan_and_outlives_the_index(home, library):
    rollout = Rollout(home / ".codex").turn("Fix the cart")
    library.marks.change(scanned(library, rollout.id).key, starred=True)
    library.scan()
    library.close()
    shutil.rmtree(home / ".codex")
    shutil.rmtree(folders.cache_folder())
    with Library() as again:
        thread = scanned(again, rollout.id)
        assert (thread.kept, thread.starred) == (True, True)
        prompt = again.events(thread)[0]
        assert b"Fix the cart" in again.fetching.record(thread, prompt.place)


def test_copies_are_followed_while_watching(home, library):
    rollout = Rollout(home / ".codex").turn("Fix the cart")
    library.watch(lambda _: None)
    wait_until(library.threads)
    key = library.keeper.keep(library.thread(rollout.id)).key
    rollout.turn("And the tax")
    wait_until(lambda: library.keeper.store.copy(key).files[0].size == rollout.path.stat().st_size)
    rollout.path.unlink()
    wait_until(lambda: [(each.kept, each.prompts) for each in library.threads()] == [(True, 2)])
    library.keeper.forget(key)
    wait_until(lambda: not library.threads())


def test_a_long_file_that_grew_is_read_only_at_its_ends(library, rollout, monkeypatch):
    monkeypatch.setattr(copying, "_ALWAYS_REREAD", 2)
    rollout.raw((b" " * 1023 + b"\n") * (4 * PIECE_BYTES // 1024))
    library.scan()
    offsets, read = [], library.read_file
    monkeypatch.setattr(library, "read_file", lambda *args: offsets.append(args[2]) or read(*args))
    rollout.turn("And the tax")
    library.scan()
    assert [offset // PIECE_BYTES for offset in offsets] == [0, 3, 4]
    latest = rollout.path.read_bytes()
    rollout.path.unlink()
    assert scanned(library, rollout.id).prompts == 2
    library.keeper.restore(library.thread(rollout.id))
    assert rollout.path.read_bytes() == latest


def test_a_fork_keeps_its_base_when_the_base_goes_first(library, rollout):
    fork = rollout.fork().turn("Another way")
    library.keeper.forget(library.thread(rollout.id).key)
    library.keeper.keep(scanned(library, fork.id))
    base = rollout.path.read_bytes()
    rollout.path.unlink()
    fork.turn("Go on")
    library.scan()
    fork.path.unlink()
    thread = scanned(library, fork.id)
    assert (library.threads(), thread.prompts) == ([thread], 3)
    assert library.keeper.restore(thread).files == [str(rollout.path), str(fork.path)]
    assert rollout.path.read_bytes() == base


def test_restoring_a_fork_makes_no_twin_of_a_base_that_moved_on(library, rollout):
    fork = rollout.fork().turn("Another way")
    library.keeper.keep(scanned(library, fork.id))
    fork.path.unlink()
    rollout.turn("Later").compress()
    assert library.keeper.restore(scanned(library, fork.id)).files == [str(fork.path)]


@pytest.mark.parametrize("left", [0, 1, 4], ids=lambda lines: f"{lines} lines")
def test_a_file_that_was_cut_short_replaces_no_copy_and_is_not_written_over(library, rollout, left):
    whole = rollout.path.read_bytes()
    stump = b"".join(whole.splitlines(keepends=True)[:left])
    rollout.path.write_bytes(stump)
    library.scan()
    with pytest.raises(UserError, match="never written over"):
        library.keeper.restore(library.thread(rollout.id))
    assert rollout.path.read_bytes() == stump
    assert restored_bytes(library, rollout) == whole


def test_a_file_that_was_begun_anew_replaces_no_copy(home, library):
    first, second = (claude.Rollout(home / ".claude", "cart") for _ in range(2))
    first.turn("Months of work")
    first.save()
    library.keeper.keep(scanned(library, "cart"))
    second.clock += 1000
    for _ in range(3):
        second.turn("After the deletion")
    second.save()
    assert "has lost part of what its copy holds" in library.scan()[0]
    second.path.unlink()
    said = str(transcript(library, scanned(library, "cart")))
    assert "Months of work" in said
    assert "After the deletion" in said


def test_an_older_twin_replaces_no_copy(library, rollout):
    plain = rollout.path
    start = plain.read_bytes()
    rollout.compress()
    rollout.path = plain
    rollout.raw(start).turn("And the tax")
    library.scan()
    latest = plain.read_bytes()
    plain.unlink()
    assert library.scan()
    library.keeper.restore(library.thread(rollout.id))
    assert plain.read_bytes() == latest


def test_there_is_nothing_to_restore_while_the_original_exists(library, rollout):
    with pytest.raises(UserError, match="still exists"):
        library.keeper.restore(library.thread(rollout.id))


def test_a_shared_database_is_never_copied(home, library):
    opencode.write(home)
    with pytest.raises(UserError, match="database"):
        library.keeper.keep(scanned(library, "ses_kiln"))
    assert not library.keeper.store.folder.exists()


def test_a_forgotten_copy_stays_forgotten_until_it_is_asked_for(library, rollout):
    thread = library.thread(rollout.id)
    library.keeper.star(thread, True)
    library.keeper.forget(thread.key)
    rollout.turn("And the tax")
    library.scan()
    assert list(library.keeper.store.folder.iterdir()) == []
    library.keeper.keep(library.thread(rollout.id))
    assert library.keeper.store.has(thread.key)


def test_a_damaged_piece_is_never_restored_and_keep_mends_it(library, rollout):
    whole = rollout.path.read_bytes()
    thread = scanned(library, rollout.id)
    (piece,) = folder_of(library, rollout).glob("*.zst")
    piece.write_bytes(piece.read_bytes()[:-9])
    rollout.path.unlink()
    with pytest.raises(UserError, match="damaged"):
        library.keeper.restore(scanned(library, rollout.id))
    assert list(rollout.path.parent.iterdir()) == []
    rollout.raw(whole)
    library.keeper.keep(scanned(library, thread.key))
    assert restored_bytes(library, rollout) == whole


def test_a_newer_copy_is_refused_and_left_untouched(library, rollout):
    folder = folder_of(library, rollout)
    (folder / MANIFEST).write_text(json.dumps({"version": 3}))
    before = {path: path.read_bytes() for path in folder.iterdir()}
    rollout.turn("And the tax")
    assert "newer Backscroll" in library.scan()[0]
    with pytest.raises(UserError, match="newer Backscroll"):
        library.keeper.forget(folder.name)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_full_disk_leaves_the_copy_as_it_was(library, rollout, monkeypatch):
    before = rollout.path.read_bytes()
    rollout.turn(random.Random(1).randbytes(20_000).hex())
    with monkeypatch.context() as patch:
        patch.setattr(library.keeper, "refresh", lambda: None)
        library.scan()
    library.read_file(library.thread(rollout.id), str(rollout.path), 0, 1)  # starts its worker
    with full_disk(room=10_000):
        assert "Could not save" in library.keeper.refresh()
    assert restored_bytes(library, rollout) == before


def test_a_kill_while_saving_leaves_the_copy_as_it_was(library, rollout):
    before = rollout.path.read_bytes()
    rollout.turn("And the tax")
    script = (
        "import os; from backscroll.library.library import Library\n"
        "rename = os.replace\n"
        f"os.replace = lambda a, b: os._exit(9) if b.name == {MANIFEST!r} else rename(a, b)\n"
        "Library().scan()"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert restored_bytes(library, rollout) == before


def test_a_thread_on_a_host_is_kept_and_restored_there(library, sshd):  # noqa: F811
    rollout = Rollout(sshd.home / ".codex").turn("Fix the cart")
    settings.change(("sources",), [Source(str(sshd.home), Access.SFTP, sshd.host)])
    library.reload_settings()
    key = library.keeper.keep(scanned(library, rollout.id)).key
    whole = rollout.path.read_bytes()
    shutil.rmtree(rollout.path.parent)
    thread = scanned(library, rollout.id)
    assert (thread.key, thread.host, thread.kept) == (key, sshd.host, True)
    assert library.keeper.restore(thread).files == [str(rollout.path)]
    with pytest.raises(UserError, match="never written over"):
        library.keeper.restore(thread)
    assert [path.read_bytes() for path in rollout.path.parent.iterdir()] == [whole]


@pytest.mark.parametrize("deleted", [False, True])
def test_nothing_is_restored_into_an_empty_mount_point(library, tmp_path_factory, deleted):
    point = tmp_path_factory.mktemp("mount")
    rollout = Rollout(point / ".codex").turn("Fix the cart")
    Rollout(point / ".codex").turn("Another")
    settings.change(("sources",), [Source(str(point), Access.MOUNT)])
    library.reload_settings()
    library.keeper.keep(scanned(library, rollout.id))
    if deleted:
        rollout.path.unlink()
        assert scanned(library, rollout.id).kept
    shutil.rmtree(point / ".codex")
    assert "offline" in library.scan()[0]
    with pytest.raises(UserError, match="offline"):
        library.keeper.restore(library.thread(rollout.id))
    assert not any(point.iterdir())


def test_threads_at_risk_are_counted_by_their_agents_own_setting(home, library):
    now = 1_800_000_000
    for name, days in (("old", 9), ("kept", 9), ("new", 1)):
        rollout = claude.Rollout(home / ".claude", name)
        rollout.turn("Hello")
        rollout.save()
        os.utime(rollout.path, (now - days * 86_400,) * 2)
    Rollout(home / ".codex").turn("Never deleted")
    for days, expected in ((10, [retention.Risk("claude", 10, 2, 1)]), (9999, [])):
        (home / ".claude/settings.json").write_text(json.dumps({"cleanupPeriodDays": days}))
        kept = {scanned(library, "kept").key}
        assert retention.risks(library.threads(), kept, now) == expected
