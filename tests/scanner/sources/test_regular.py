import os
import socket
import stat
import sys
from contextlib import chdir

import pytest

from backscroll_scanner.scan.survey import Roots, Surveyor
from backscroll_scanner.sources.files import LocalFiles
from backscroll_scanner.sources.regular import NotRegular, open_regular, read_regular
from backscroll_scanner.sources.source import Source
from tests.support.histories.codex import Rollout

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="folders there hold no pipes")


def make_socket(path):
    with chdir(path.parent), socket.socket(socket.AF_UNIX) as listener:  # its name must be short
        listener.bind("short")
        os.rename("short", path)


MAKERS = {
    "pipe": lambda path: os.mkfifo(path),
    "socket": make_socket,
    "device": lambda path: path.symlink_to("/dev/zero"),
}


@posix_only
@pytest.mark.parametrize("kind", MAKERS)
@pytest.mark.parametrize(
    "name",
    ["session_index.jsonl", "state_5.sqlite", "config.toml", "sessions/rollout-other.jsonl"],
)
def test_a_survey_passes_over_it_and_names_it_until_it_is_gone(home, kind, name):
    rollout = Rollout(home / ".codex").turn("Hello")
    MAKERS[kind](path := rollout.root / name)
    make_socket(rollout.root / "control.sock")
    surveyor = Surveyor(Roots(Source(str(home)), LocalFiles()), [])
    (found,) = surveyor.survey().findings
    assert [entry.name for entry, _ in found.changed] == [rollout.id]
    cause = f"a {kind}, not a regular file"
    assert [(each.file, each.cause) for each in found.problems] == [(str(path), cause)]
    path.unlink()
    surveyor.tree.refresh(str(path))
    assert surveyor.survey().findings[0].problems == []


@posix_only
def test_a_file_that_is_swapped_for_a_pipe_after_the_check_is_refused(tmp_path, monkeypatch):
    os.mkfifo(tmp_path / "pipe")
    with monkeypatch.context() as patch:
        patch.setattr(os, "stat", lambda path: os.stat_result((stat.S_IFREG, *[0] * 9)))
        with pytest.raises(NotRegular, match="pipe is a pipe"):
            open_regular(tmp_path / "pipe")


def test_its_owner_can_rename_and_delete_a_file_that_we_read(tmp_path):
    (tmp_path / "log").write_bytes(b"one\r\n\x1a")
    with open_regular(tmp_path / "log") as file:
        (tmp_path / "log").rename(tmp_path / "old").unlink()
        assert file.read() == b"one\r\n\x1a"


def test_a_whole_read_has_a_limit(tmp_path):
    (tmp_path / "file").write_bytes(b"12345")
    assert read_regular(tmp_path / "file", 5) == b"12345"
    with pytest.raises(OSError, match="limit of 4 bytes"):
        read_regular(tmp_path / "file", 4)
