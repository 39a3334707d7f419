"""A thread's file is only ever added to, whatever state it is in."""

import os

import pytest

from backscroll.engine.journal import Journal
from backscroll.engine.tools.servers import servers_in
from backscroll.errors import UserError
from backscroll_scanner.readers.backscroll import turn_lock
from backscroll_scanner.readers.backscroll.records import User
from tests.support.histories.backscroll import ThreadFile


@pytest.fixture
def path(home):
    return ThreadFile(home, "own").turn("Hello").path


@pytest.mark.parametrize("tail", [b'{"type": "user", "te', b"\0" * 40, b'{"type": "user"}\n'])
def test_the_record_after_a_torn_line_is_read(path, tail):
    path.write_bytes(damaged := path.read_bytes() + tail)
    Journal.load(path).append(User("Go on."))
    journal = Journal.load(path)
    assert (journal.request, journal.damaged_lines) == ("Go on.", 1)
    assert path.read_bytes().startswith(damaged)


def test_no_flipped_bit_gets_a_thread_written_over(path):
    whole = path.read_bytes()
    for at in range(len(whole)):
        path.write_bytes(damaged := whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        try:
            Journal.load(path).append(User("Go on."), sync=False)
        except UserError:
            assert path.read_bytes() == damaged
        assert path.read_bytes().startswith(damaged)


@pytest.mark.parametrize("make", [os.mkfifo, lambda path: path.symlink_to("/dev/zero")])
def test_a_pipe_or_device_in_a_files_place_is_named(home, make):
    for name, read in (("own.jsonl", Journal.load), ("config.toml", servers_in)):
        make(home / name)
        with pytest.raises(UserError, match=f"{name}.*not a regular file"):
            read(home / name)
    make(home / "other.lock")
    assert not turn_lock.is_held(home / "other.jsonl")
