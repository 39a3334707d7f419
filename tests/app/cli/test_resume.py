import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.histories.codex import Rollout
from tests.support.programs import install
from tests.support.real_agents import running
from tests.support.real_codex import escalated, git, make_repository, real_codex  # noqa: F401
from tests.support.resuming import Terminal, wait_until
from tests.support.scripted_model import ScriptedModel

BACKSCROLL = str(Path(sys.executable).with_name("backscroll"))


def backscroll(*arguments):
    argv = [BACKSCROLL, *map(str, arguments)]
    result = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert "Traceback" not in result.stderr
    return result


@pytest.fixture
def codex(real_codex):  # noqa: F811
    return real_codex


@pytest.fixture
def rollout(home, monkeypatch):
    """A thread whose agent only says how it was started."""
    install(home / "bin", "codex", 'touch "$HOME/started"; echo "$PWD|$CODEX_HOME|$*"; exit 7')
    (home / ".profile").write_text(f"PATH={os.defpath}")
    monkeypatch.setenv("PATH", f"{home / 'bin'}{os.pathsep}{os.defpath}")
    return Rollout(home / ".codex", cwd=make_repository(home / "it's $(a) shop")).turn("Fix it.")


def test_it_becomes_the_agent_in_the_threads_folder(rollout):
    git(rollout.cwd, "checkout", "-b", "spike")
    result = backscroll("resume", rollout.id, "--fork")
    assert result.stdout == f"{rollout.cwd}|{rollout.root}|fork {rollout.id}\n"
    assert result.returncode == 7
    assert "spike" in result.stderr


def test_print_gives_a_line_that_works_from_any_folder_and_runs_nothing(home, rollout):
    (line,) = backscroll("resume", rollout.id, "--print").stdout.splitlines()
    assert not (home / "started").exists()
    output = subprocess.run(["sh", "-c", line], cwd="/", capture_output=True, text=True).stdout
    assert output == f"{rollout.cwd}|{rollout.root}|resume {rollout.id}\n"


@pytest.mark.parametrize("flags", [[], ["--print"], ["--with", "agent"]])
def test_a_missing_folder_is_named(home, rollout, flags):
    gone = Rollout(rollout.root, cwd=home / "gone").turn("Hello.")
    result = backscroll("resume", gone.id, *flags)
    assert (result.returncode, result.stdout) == (1, "")
    assert str(home / "gone") in result.stderr
    assert "--cwd" in result.stderr


def test_a_missing_program_is_named_unless_only_printing(home, rollout):
    (home / "bin/codex").unlink()
    result = backscroll("resume", rollout.id)
    assert (result.returncode, "codex was not found" in result.stderr) == (1, True)
    assert backscroll("resume", rollout.id, "--print").returncode == 0


@pytest.mark.parametrize(
    "flags",
    [
        ["--message", "hi"],
        ["--with", "agent", "--print"],
        ["--with", "agent", "--message", " "],
        ["--with", "engine", "--fork"],
        ["--with", "pigeon"],
    ],
)
def test_wrong_usage_exits_with_2(rollout, flags):
    assert backscroll("resume", rollout.id, *flags).returncode == 2


def test_an_interrupted_thread_is_told_from_its_records_and_codex_is_not_started(home, rollout):
    rollout.prompt("Deploy it.").command("make build", "built 3 files")
    for number in range(250):
        rollout.reasoning(f"Thought {number}")
    rollout.command("make deploy", None).abort()
    report = json.loads(backscroll("resume", rollout.id, "--with", "agent", "--json").stdout)
    finished, _, in_flight = report["reply"].partition("In flight")
    assert report["state"] == "interrupted"
    assert "Deploy it." in finished
    assert "built 3 files" in finished
    assert "make deploy" in in_flight
    assert not (home / "started").exists()


def test_without_a_message_or_a_terminal_a_finished_thread_is_left_alone(home, rollout):
    report = json.loads(backscroll("resume", rollout.id, "--with", "agent", "--json").stdout)
    assert (report["id"], report["state"], report["reply"]) == (rollout.id, "completed", None)
    assert not (home / "started").exists()


def test_the_engine_goes_on_in_a_linked_thread(home, rollout):
    call = {"name": "shell", "arguments": {"command": "touch made"}}
    with ScriptedModel([{"tool_calls": [call]}, {"text": "Made it."}]) as model:
        result = backscroll(
            *("resume", rollout.id, "--with", "engine", "--message", "Make it.", "--json"),
            *("--provider", "openai", "--model", "m", "--base-url", f"{model.url}/v1"),
            *("--approve", "all", "--cwd", home),
        )
    report = json.loads(result.stdout)
    assert (result.returncode, report["state"], report["reply"]) == (0, "completed", "Made it.")
    assert (home / "made").exists()
    assert json.loads(backscroll("show", report["key"], "--json").stdout)["parent_id"] == rollout.id


def test_a_real_thread_is_found_by_branch_and_resumed_by_the_printed_command(codex):
    codex.start_thread("Why is the total wrong?", "It rounds twice.")
    (found,) = json.loads(backscroll("list", "branch:fix/cart", "--json").stdout)
    line = backscroll("resume", found["key"], "--print").stdout
    with Terminal(["sh", "-c", line], cwd="/") as terminal:
        terminal.expect("It rounds twice.")


@pytest.mark.parametrize(("flags", "made"), [([], False), (["--approve", "all"], True)])
def test_with_no_terminal_only_approve_all_approves(codex, flags, made):
    thread_id = codex.start_thread()
    codex.model.load([escalated("touch made"), {"text": "Do\x1b]0;title\x07ne\x1b[2J."}])
    result = backscroll("resume", thread_id, "--with", "agent", "--message", "Go.", *flags)
    assert (result.returncode, (codex.folder / "made").exists()) == (0, made)
    assert result.stdout.startswith("Do")
    assert "\x1b" not in result.stdout + result.stderr


def test_a_failed_turn_is_printed_and_exits_with_1(codex):
    thread_id = codex.start_thread()
    codex.model.load([{"status": 400, "error": {"message": "no such model"}}])
    result = backscroll("resume", thread_id, "--with", "agent", "--message", "Go.", "--json")
    report = json.loads(result.stdout)
    assert (result.returncode, report["id"], report["state"]) == (1, thread_id, "failed")
    assert "no such model" in report["reply"]


def test_a_terminal_gets_a_prompt_with_approvals_and_stop(codex):
    thread_id = codex.start_thread()
    codex.model.load([escalated("touch made; sleep 300"), {"text": "Still here."}])
    with Terminal([BACKSCROLL, "resume", thread_id, "--with", "agent"]) as terminal:
        terminal.expect("Ctrl+D leaves. >")
        terminal.type("Make it.\n")
        terminal.expect("Approve? [y/N]")
        terminal.type("y\n")
        wait_until((codex.folder / "made").exists)
        terminal.process.send_signal(signal.SIGINT)
        terminal.expect("may still be running")
        terminal.type("Are you there?\n")
        terminal.expect("Still here. >")
        terminal.type("\x04")
        assert terminal.process.wait() == 0


def test_claude_needs_trust_and_then_asks_with_its_own_choices(home, monkeypatch):
    with running("claude", home, monkeypatch) as claude:
        resume = ("resume", claude.start_thread().id, "--with", "agent")
        (home / ".claude.json").unlink()
        refused = backscroll(*resume, "--message", "Go.")
        assert (refused.returncode, "--trust" in refused.stderr) == (1, True)
        claude.script(claude.asks(), claude.writes(claude.folder / "made", "1"), "Made it.")
        with Terminal([BACKSCROLL, *resume, "--trust", "--model", "sonnet"]) as terminal:
            terminal.expect("Ctrl+D leaves. >")
            terminal.type("Ask me.\n")
            terminal.expect("1. Red 2. Teal Your answer:")
            terminal.type("2\n")
            terminal.expect("“Accept edits” in this conversation Approve? [y/N]")
            terminal.type("1\n")
            terminal.expect("Made it.")
        assert (claude.folder / "made").exists()
        assert '=\\"Teal\\"' in claude.last_request()
        assert '"model": "claude-sonnet' in claude.last_request()
