"""The engine stays in its folder. Each kind of workspace inherits the contract."""

import asyncio
import os

import pytest

from backscroll.engine import opening
from backscroll.engine.local_workspace import LocalWorkspace
from backscroll.engine.ssh_workspace import SshWorkspace


async def read_unasked(workspace, wanted):
    """Give what the model would get with no approval."""
    try:
        path = await workspace.resolve(wanted)
        return await workspace.read(path) if await workspace.in_project(path) else "asks"
    except OSError:
        return "refused"


class Contract:
    @pytest.fixture
    def clone(self, home):
        for file in (home / ".ssh/key", home / "clone/src/plain"):
            file.parent.mkdir(parents=True)
            file.write_text(file.name)
        return home / "clone"

    def test_no_link_leads_out_unasked_and_no_pipe_is_opened(self, clone, workspace_at):
        links = {"loop": "loop", "k": "../.ssh/key", "AGENTS.md": "loop/../k", "in": "src/plain"}
        for name, target in (links | {"gap": "missing/../k", "zero": "/dev/zero"}).items():
            (clone / name).symlink_to(target)
        (clone / "k\n").write_text("twin")
        os.mkfifo(clone / "pipe")
        expected = {"in": b"plain", "src/../k\n": b"twin", "k": "asks", "zero": "asks"}
        expected |= dict.fromkeys(["loop/../k", "missing/../k", "gap", "loop/x", "pipe"], "refused")
        workspace = workspace_at(clone)
        assert {path: asyncio.run(read_unasked(workspace, path)) for path in expected} == expected
        assert "AGENTS.md" not in asyncio.run(opening.prefix(workspace, None)).text

    def test_a_link_that_appears_after_the_check_is_not_followed(self, home, clone, workspace_at):
        workspace = workspace_at(clone)
        path = asyncio.run(workspace.resolve("src/key"))
        (clone / "src").rename(clone / "old")
        (clone / "src").symlink_to(home / ".ssh")
        with pytest.raises(OSError, match=r"changed meanwhile|Not a directory|symbolic links"):
            asyncio.run(workspace.read(path))

    def test_the_home_and_its_kin_are_no_projects(self, home, clone, workspace_at):
        (clone / "up").symlink_to(home)
        for folder in ("/", home.parent, clone / "up", home / ".ssh"):
            assert asyncio.run(read_unasked(workspace_at(folder), "~/.ssh/key")) == "asks"


class TestHere(Contract):
    @pytest.fixture
    def workspace_at(self):
        return lambda folder: LocalWorkspace(str(folder), os.environ)


class TestOnAHost(Contract):
    @pytest.fixture
    def home(self, home, request):
        return request.getfixturevalue("sshd").home

    @pytest.fixture
    def workspace_at(self, sshd):
        return lambda folder: SshWorkspace(sshd.host, str(folder), os.environ)
