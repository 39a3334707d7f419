"""Both ways to a host give what its own file system gives."""

import io
import os
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from backscroll_scanner.sources.files import LocalFiles, Unreachable
from backscroll_scanner.sources.mount import MountFiles
from backscroll_scanner.sources.regular import NotRegular
from backscroll_scanner.sources.sftp import SftpFiles
from backscroll_scanner.sources.source import Access, Source
from tests.support.sshd import sshd  # noqa: F401


@pytest.fixture
def host(sshd):  # noqa: F811
    return sshd


@pytest.fixture(params=["sftp", "sshfs"])
def reached(request, host, tmp_path):
    """The files, and their name for the host's home."""
    if request.param == "sftp":
        with closing(SftpFiles(host.host, str(host.home), print)) as files:
            yield files, str(host.home)
    else:
        with host.mounted(tmp_path / "mount"):
            top = str(tmp_path / "mount")
            yield MountFiles(Source(top, Access.MOUNT, mount=f"box:{host.home}"), print), top


def test_a_listing_is_that_of_the_host(host, reached):
    files, top = reached
    folder = host.home / "many"
    (folder / "sub").mkdir(parents=True)
    for name in (*map(str, range(350)), "it's $(a) 名\n", os.fsdecode(b"\xff")):
        (folder / name).write_bytes(os.fsencode(name))
    (folder / "link").symlink_to("7")
    (folder / "dangling").symlink_to("nowhere")
    os.mkfifo(folder / "pipe")

    def facts(infos):
        (other,) = (info for info in infos if isinstance(info, NotRegular))
        assert other.filename.endswith("/many/pipe")
        return sorted((i.name, i.size, int(i.mtime), i.is_folder) for i in infos if i is not other)

    assert facts(files.list(f"{top}/many")) == facts(LocalFiles().list(str(folder)))


def test_many_threads_read_any_range(host, reached):
    files, top = reached
    data = random.Random(0).randbytes(3_000_000)
    (host.home / "big").write_bytes(data)

    def read_ranges(seed):
        choice = random.Random(seed)
        with io.BufferedReader(files.open(f"{top}/big")) as stream:
            for _ in range(5):
                start, length = choice.randrange(len(data) + 9), choice.randrange(900_000)
                stream.seek(start)
                assert stream.read(length) == data[start : start + length]

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(read_ranges, range(8)))


def test_an_append_is_seen_past_the_cache(host, reached):
    files, top = reached
    (host.home / "log").write_bytes(b"one\n")
    assert [info.size for info in files.list(top)] == [4]
    (host.home / "log").write_bytes(b"one\ntwo\n")
    assert files.stat(f"{top}/log").size == 8
    (host.home / "log").write_bytes(b"one\ntwo\nthree\n")
    with files.open(f"{top}/log") as stream:
        assert stream.read() == b"one\ntwo\nthree\n"


def test_a_missing_file_costs_only_itself(host, reached):
    files, top = reached
    (host.home / "present").touch()
    for look in (files.stat, files.list, files.open):
        with pytest.raises(FileNotFoundError):
            look(f"{top}/absent")
    files.check()


def test_a_pipe_is_refused_without_blocking_the_connection(host, reached):
    files, top = reached
    os.mkfifo(host.home / "pipe")
    for look in (files.open, files.stat):
        with pytest.raises(NotRegular, match="a pipe"):
            look(f"{top}/pipe")
    files.check()


def test_an_empty_folder_proves_nothing(reached):
    with pytest.raises(Unreachable, match="empty"):
        reached[0].check()


def test_a_connection_that_drops_during_a_read_is_unreachable(host, reached):
    files, top = reached
    (host.home / "big").write_bytes(bytes(9_000_000))
    with files.open(f"{top}/big") as stream:
        assert stream.read(10) == bytes(10)
        host.drop_connections()
        with pytest.raises(Unreachable):
            stream.read()
    with pytest.raises(Unreachable):
        files.check()


def test_a_mounted_file_that_ends_early_is_not_taken_as_whole(tmp_path):
    (tmp_path / "log").write_bytes(bytes(100))
    files = MountFiles(Source(str(tmp_path), Access.MOUNT), print)
    with files.open(f"{tmp_path}/log") as stream:
        os.truncate(tmp_path / "log", 40)
        with pytest.raises(OSError, match="ended early"):
            stream.read()
