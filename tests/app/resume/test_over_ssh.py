"""Resuming on a host: a real sshd on loopback, with the real Codex behind it."""

import os

import psutil
import pytest
from msgspec.structs import replace

from backscroll.live.choices import APPROVE
from backscroll.live.conversation import ApprovalAsked, Notice
from backscroll.resume import handoff
from backscroll.resume.checks import check
from backscroll.resume.findings import Obstacle
from backscroll.resume.options import ResumeOptions
from backscroll.storage.settings import Settings
from backscroll.system import shell
from backscroll.system.machine import SSH_FAILED
from backscroll_scanner.model import Cause, Command
from backscroll_scanner.readers.codex import READER
from backscroll_scanner.sources.ssh import sftp_command
from tests.support.real_codex import escalated, git, real_codex  # noqa: F401
from tests.support.resuming import Talk, Terminal, read_thread, wait_until
from tests.support.sshd import HOST, sshd  # noqa: F401


@pytest.fixture
def host(sshd):  # noqa: F811
    return sshd


@pytest.fixture
def codex(real_codex, host, monkeypatch):  # noqa: F811
    """Only the host's login shell knows where Codex is, and only the thread where its home is."""
    (host.home / ".profile").write_text(f"echo Welcome; PATH={real_codex.bin}:$PATH")
    monkeypatch.setenv("PATH", f"{host.bin}{os.pathsep}{os.defpath}")
    monkeypatch.delenv("CODEX_HOME")
    return real_codex


@pytest.fixture
def local(codex):
    return read_thread(codex.root, codex.start_thread(sandbox="workspace-write"))


@pytest.fixture
def thread(local):
    return replace(local, origin=replace(local.origin, host=HOST))


def test_a_terminal_reaches_codex_in_the_threads_folder(codex, thread, local):
    assert check(thread, "terminal", ResumeOptions()) == []
    line = handoff.command_line(thread, ResumeOptions(), Settings())
    with Terminal(["sh", "-c", line], cwd="/") as terminal:
        terminal.expect("It rounds twice.")
        wait_until(lambda: READER.is_held(local))
        family = [p.as_dict(["cmdline", "cwd"]) for p in psutil.Process().children(recursive=True)]
        folders = {p["cwd"] for p in family if (p["cmdline"] or [])[1:] == ["resume", thread.id]}
        assert folders == {str(codex.folder)}
    wait_until(lambda: not READER.is_held(local))


def test_an_approval_and_a_stop_land_in_the_hosts_rollout(codex, thread, local):
    switch = "git checkout -b spike; echo $SSH_CONNECTION >made"
    codex.model.load([escalated(switch), {"text": "Made it."}, escalated("touch began; sleep 300")])
    with Talk(thread) as talk:
        talk.conversation.approve(talk.say("Make it.", until=ApprovalAsked).id, APPROVE)
        assert talk.until().reply == "Made it."
        talk.conversation.approve(talk.say("Now wait.", until=ApprovalAsked).id, APPROVE)
        wait_until((codex.folder / "began").exists)
        talk.conversation.stop()
        assert talk.until().cause is Cause.STOPPED_BY_USER
    assert not READER.is_held(local)
    assert "127.0.0.1" in (codex.folder / "made").read_text()
    assert read_thread(codex.root, thread.id).branch == "spike"
    assert '"sandbox_policy":{"type":"read-only"' not in codex.rollout(thread.id).read_text()
    assert "Now wait." in codex.seen_by_exec_resume(thread.id)


def test_a_thread_held_on_the_host_keeps_its_goal(codex, thread):
    with codex.server() as holder, codex.server() as other, Talk(thread) as talk:
        holder.call("thread/resume", threadId=thread.id)
        other.call("thread/goal/set", threadId=thread.id, objective="Ship it", status="active")
        assert talk.say("Hello?").remedies == ("retry", "fork")
        assert other.call("thread/goal/get", threadId=thread.id)["goal"]["status"] == "active"
        assert not talk.of(Notice)


def test_the_checks_look_on_the_host(codex, thread, host):
    git(codex.folder, "checkout", "--detach")
    (finding,) = check(thread, "agent", ResumeOptions())
    assert (finding.then, finding.now) == ("fix/cart", "a detached HEAD")
    (codex.root / "config.toml").unlink()
    assert check(thread, "agent", ResumeOptions())[0].obstacle is Obstacle.PROVIDER_MISSING
    (host.home / ".profile").unlink()
    findings = check(thread, "agent", ResumeOptions(folder="/no/such '$(place)'"))
    assert [finding.obstacle for finding in findings] == [
        Obstacle.PROGRAM_MISSING,
        Obstacle.FOLDER_GONE,
    ]
    host.stop()
    assert [finding.obstacle for finding in check(thread, "terminal", ResumeOptions())] == [
        Obstacle.OFFLINE
    ]


@pytest.mark.parametrize("setting", ["ask", "accept-new", "no"])
def test_an_unknown_host_key_is_not_accepted(codex, thread, host, setting):
    host.known_hosts.write_text("")
    with open(host.folder / "client", "a") as config:
        config.write(f"StrictHostKeyChecking {setting}\n")
    assert shell.capture(Command(tuple(sftp_command(HOST))), 60).returncode == SSH_FAILED
    with Talk(thread) as talk:
        assert "host key of box" in talk.say("Hello?").message
    assert host.known_hosts.read_text() == ""
