"""WSL, through a stand-in for wsl.exe that notes each time the distro would have been booted."""

import os
import subprocess

import pytest

from backscroll.library.library import Library
from backscroll.system import shell
from backscroll.system.machine import Machine, NoAnswer
from backscroll_scanner.model import Command, Origin
from backscroll_scanner.scan.survey import Roots, Surveyor
from backscroll_scanner.sources import mount, wsl
from backscroll_scanner.sources.connect import connect
from backscroll_scanner.sources.files import Unreachable
from backscroll_scanner.sources.mount_table import network_mount
from backscroll_scanner.sources.source import Access, Source
from tests.support.histories.codex import Rollout
from tests.support.programs import install

STAND_IN = """
[ "$*" = "--list --running --quiet" ] && exec cat "$HOME/running"
[ "$1 $2 $3 $4 $5" = "--distribution Ubuntu --cd ~ --exec" ] || exit 9
[ -s "$HOME/running" ] || touch "$HOME/booted"
shift 5; HOME=/home/dev exec "$@"
"""


@pytest.fixture
def set_running(home, monkeypatch):
    install(home / "bin", "wsl.exe", STAND_IN)
    monkeypatch.setenv("PATH", f"{home / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setattr(wsl, "_installed", lambda: ["Ubuntu", "docker-desktop"])
    monkeypatch.setattr(wsl, "_SECONDS", 60)
    monkeypatch.setattr(mount, "_STILL_RUNNING_SECONDS", 0)

    def set_running(*names, encoding="utf-16-le"):
        (home / "running").write_bytes("".join(f"{name}\r\n" for name in names).encode(encoding))

    yield set_running
    assert not (home / "booted").exists()


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16", "utf-8"])
def test_only_a_listed_distro_counts_as_running(set_running, encoding):
    set_running("Ubuntu-24.04", "Debian", encoding=encoding)
    wsl.require_running("ubuntu-24.04")
    with pytest.raises(Unreachable, match="stopped"):
        wsl.require_running("Ubuntu")


def test_a_running_distro_is_read_and_left_alone_once_it_stops(set_running, tmp_path, monkeypatch):
    rollout = Rollout(tmp_path / "home/dev/.codex").turn("Hello")
    source = Source(str(tmp_path), Access.MOUNT, "wsl:Ubuntu", "/")
    monkeypatch.setattr(mount, "split_wsl_path", lambda path: ("Ubuntu", "/"))
    set_running("Ubuntu")
    surveyor = Surveyor(Roots(source, connect(source, print)), [])
    (found,) = surveyor.survey().findings
    assert found.location.origin == Origin("wsl:Ubuntu", "codex", "/home/dev/.codex")
    assert [entry.name for entry, _ in found.changed] == [rollout.id]
    set_running()
    with pytest.raises(Unreachable, match="stopped"):
        surveyor.tree.refresh(str(rollout.path))


def test_a_stopped_distro_without_threads_is_no_trouble(set_running):
    set_running()
    assert [source.path for source in wsl.sources()] == ["//wsl.localhost/Ubuntu"]
    with Library() as library:
        assert library.scan() == []
        assert [state.source.own for state in library.sources()] == [True]
    with pytest.raises(NoAnswer, match="stopped"):
        Machine("wsl:Ubuntu").lacks_folder("/")


def test_a_thread_resumes_through_wsl_exe(set_running, tmp_path):
    set_running("Ubuntu")
    command = Command(("sh", "-c", 'echo "$PWD $V $0"', "it's $x"), str(tmp_path), {"V": "a b"})
    argv = shell.over_ssh("wsl:Ubuntu", command, tty=True)
    assert subprocess.check_output(argv, text=True) == f"{tmp_path} a b it's $x\n"
    assert Machine("wsl:Ubuntu").lacks_program("no-such-agent")


def test_a_unc_path_is_a_mount_and_one_into_a_distro_has_a_host():
    assert network_mount("//nas/work/dev").address_of("//nas/work/dev") is None
    path = "//wsl$/Ubuntu/home/dev"
    assert network_mount(path).address_of(path) == ("wsl:Ubuntu", "/home/dev")
