import json
import subprocess
import sys
from pathlib import Path

import pytest

from backscroll_scanner.model import Cause, Divider, Kind, Origin, State, Status
from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.reader import Home
from backscroll_scanner.readers.backscroll import READER, turn_lock
from tests.support.histories.backscroll import ThreadFile, write
from tests.support.reading import read_all

HOLD_LOCK = """
import pathlib, sys
from backscroll_scanner.readers.backscroll import turn_lock
file = pathlib.Path(sys.argv[1])
for _ in range(int(sys.argv[2])):
    assert turn_lock.try_acquire(file)
    turn_lock.release(file)
print(turn_lock.try_acquire(file), turn_lock.is_held(file), flush=True)
sys.stdin.read()
"""


@pytest.fixture
def threads(home):
    return read_all(READER, write(home))


def holder(thread, tries=0):
    argv = [sys.executable, "-c", HOLD_LOCK, thread.file, str(tries)]
    return subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def test_a_continuation_is_linked_to_its_original_and_counts_only_its_own_tokens(threads):
    cart = threads["cart"]
    assert cart.thread.parent_key == Origin(None, "codex", "/home/dev/.codex").key_of("first")
    assert (cart.thread.title, cart.thread.tokens) == ("Cart total", 25)
    inherited = [event.text for event in cart.events if event.inherited]
    assert inherited == ["Why is the total wrong?", "It rounds twice."]
    dividers = [event.divider for event in cart.live(Kind.DIVIDER)]
    assert dividers == [Divider.FORK, Divider.BRANCH, Divider.COMPACTION]


def test_a_later_same_id_record_moves_the_branch_and_another_id_does_not(tmp_path):
    file = ThreadFile(tmp_path, "a").turn("Go.").move(branch="fix/a", cwd="/elsewhere")
    file.move(id="b", branch="stranger")
    thread = read_all(READER, tmp_path)["a"].thread
    assert (thread.branch, thread.branches) == ("fix/a", ("main", "fix/a"))
    assert (thread.cwd, thread.latest_cwd) == ("/home/dev/shop", "/elsewhere")


def test_a_failure_carries_its_snapshot(threads):
    failure = threads["cart"].events[-1].failure
    assert (failure.cause, failure.message) == (Cause.USAGE_LIMIT, "Out of credit")
    assert json.loads(failure.memory) == {"suspect": "round()"}
    assert [(call.input, call.status) for call in failure.tool_log] == [("pytest", Status.FAILED)]
    assert (failure.files_changed, failure.branch) == (("cart.py",), "fix/cart")


def test_a_failure_without_a_snapshot_still_loads(tmp_path):
    ThreadFile(tmp_path, "a").prompt("Go.").end(cause="auth")
    thread = read_all(READER, tmp_path)["a"].thread
    assert (thread.state, thread.cause, thread.skipped_lines) == (State.FAILED, Cause.AUTH, 0)


def test_a_turn_without_an_end_was_killed(threads):
    deploy = threads["deploy"]
    assert (deploy.thread.cause, deploy.thread.unfinished) == (Cause.KILLED, True)
    assert deploy.events[-1].status is Status.UNFINISHED


def test_a_newer_format_is_refused(tmp_path):
    ThreadFile(tmp_path, "a", version=2).turn("Go.")
    with pytest.raises(Unreadable, match="newer Backscroll"):
        read_all(READER, tmp_path)


def test_the_own_data_folder_is_a_root_only_of_the_own_home(home, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(home / "data"))
    moved = f"{home}/data/backscroll/threads"
    if sys.platform == "linux":
        assert moved in READER.roots(Home(str(home), {"HOME": str(home)}))
    assert moved not in READER.roots(Home("/mnt/other"))


def test_a_thread_is_held_until_its_holder_dies(threads):
    thread = threads["deploy"].thread
    assert READER.is_held(thread) is False
    with holder(thread) as process:
        assert process.stdout.readline().split() == [b"True", b"True"]
        assert READER.is_held(thread) is True
        assert not turn_lock.try_acquire(Path(thread.file))
        process.kill()
    assert READER.is_held(thread) is False


def test_looking_at_the_lock_never_keeps_a_turn_out(threads):
    thread = threads["deploy"].thread
    with holder(thread, tries=3000) as process:
        process.stdin.close()
        while process.poll() is None:
            READER.is_held(thread)
    assert process.returncode == 0
