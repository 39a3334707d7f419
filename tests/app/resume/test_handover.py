"""Hand-over from the command line, between the real agents."""

import shutil
import subprocess

import pytest

from backscroll.storage import folders
from tests.support.command import answer, backscroll
from tests.support.histories.codex import Rollout
from tests.support.programs import install
from tests.support.real_agents import running
from tests.support.remote import remote  # noqa: F401 (a fixture)
from tests.support.sshd import HOST, sshd  # noqa: F401 (a fixture)

SECRET = "sk-ant-api03-" + "Zq7x" * 20


def files_under(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.jsonl")}


@pytest.mark.parametrize(
    ("source", "target"), [("claude", "codex"), ("codex", "claude"), ("claude", "gemini")]
)
def test_the_next_agent_gets_the_conversation_and_its_thread_is_linked(
    source, target, home, monkeypatch
):
    with running(source, home, monkeypatch) as first, running(target, home, monkeypatch) as second:
        old = first.start_thread(f"Why is the total wrong? Use {SECRET}", "It rounds twice.")
        before = files_under(first.root)
        second.script("I will round once.")
        new = answer(
            "resume", old.id, "--in", target, "--with", "agent", "--trust", "-m", "Mend it"
        )
        request = second.last_request()
    assert (new["reply"], new["parent_id"]) == ("I will round once.", old.id)
    assert all(each in request for each in ("total wrong?", "It rounds twice.", "Mend it"))
    assert SECRET not in request
    assert files_under(first.root) == before
    changes = subprocess.check_output(["git", "status", "--porcelain"], cwd=first.folder)
    assert changes == b""
    shutil.rmtree(folders.cache_folder())
    (listed,) = answer("list", f"agent:{target}")
    assert (listed["key"], listed["parent_id"]) == (new["key"], old.id)
    assert new["id"] in backscroll("show", old.id, "--no-scan").stdout


def test_a_terminal_gets_the_new_thread_once_the_agent_has_read_the_brief(home, monkeypatch):
    with running("claude", home, monkeypatch) as claude:
        old = Rollout(home / ".codex", cwd=str(claude.folder)).turn("Fix the cart")
        real = claude.program.rename(claude.bin / "real")
        script = f'[ "$1" = --resume ] && exec echo "terminal $*"\nexec "{real}" "$@"'
        install(claude.bin, "claude", script)
        claude.script("The cart is half done.")
        printed = backscroll("resume", old.id, "--in", "claude").stdout
        assert "Fix the cart" in claude.last_request()
        (new_id,) = claude.readings()
    assert printed.endswith(f"terminal --resume {new_id}\n")


def test_on_a_host_the_new_thread_begins_there(remote, monkeypatch):  # noqa: F811
    with running("claude", remote.sshd.home, monkeypatch) as claude:
        (claude.home / ".profile").write_text(f"PATH={claude.bin}:$PATH")
        old = Rollout(claude.home / ".codex", cwd=claude.folder).turn("Fix the cart")
        backscroll("source", "add", f"{HOST}:{claude.home}")
        claude.script("Carrying on.")
        new = answer("resume", old.id, "--in", "claude", "--with", "agent")
        assert "Fix the cart" in claude.last_request()
    shown = answer("show", new["key"])
    assert (shown["host"], shown["parent_id"]) == (HOST, old.id)


def test_what_cannot_be_done_is_named_and_print_runs_nothing(home):
    old = Rollout(home / ".codex", cwd=str(home / "gone")).turn("Fix the cart")
    assert "These can: claude" in backscroll("resume", old.id, "--in", "emacs", status=1).stderr
    assert "does not exist" in backscroll("resume", old.id, "--in", "pi", status=1).stderr
    assert backscroll("resume", old.id, "--in", "pi", "--print").stdout.endswith(" --in pi\n")
