"""Each protocol's driver, with a program that fails in ways the real one cannot be made to."""

import json
import os
import subprocess
import sys

import psutil
import pytest
from msgspec.structs import replace

from backscroll.live.conversation import TurnStarted
from backscroll.live.remedies import Remedy
from backscroll.resume.checks import check
from backscroll.resume.drivers.registry import DRIVERS
from backscroll.resume.options import ResumeOptions
from backscroll_scanner.model import State
from backscroll_scanner.readers.registry import READERS
from tests.support.programs import install
from tests.support.resuming import Talk, bare_thread, is_gone, wait_until
from tests.support.sshd import HOST, sshd  # noqa: F401

ONE_OF_EACH = ["claude", "codex", "gemini", "pi"]
HANGS = 'echo $$ >"$HOME/pid"; exec sleep 300'

# An ACP agent that answers each method as $ANSWERS says, after the chunks of text given there.
ANSWERS = """
import json, os, sys
def say(**message): print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)
answers = {"initialize": {"result": {"protocolVersion": 1}}} | json.loads(os.environ["ANSWERS"])
for message in map(json.loads, sys.stdin):
    answer = dict(answers.get(message["method"], {"result": {}}))
    for text in answer.pop("chunks", []):
        update = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}
        say(method="session/update", params={**message["params"], "update": update})
    say(id=message["id"], **answer)
"""


@pytest.fixture(autouse=True)
def _only_our_programs(home, monkeypatch):
    monkeypatch.setenv("PATH", f"{home / 'bin'}{os.pathsep}{os.defpath}")
    (home / ".profile").write_text(f"PATH={os.defpath}")


def talk_to(home, agent, script):
    if script:
        install(home / "bin", agent, script)
    return Talk(bare_thread(agent, home, home / f".{agent}"), trust=True)


def hanging_process(home):
    pid = home / "pid"
    return psutil.Process(int(wait_until(lambda: pid.exists() and pid.read_text())))


@pytest.mark.parametrize("agent", ONE_OF_EACH)
@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (None, "was not found"),
        ("echo unknown option >&2; exit 2", "too old does (status 2). unknown option"),
        ("echo Segmentation fault; cat >/dev/null", "not a JSON message: 'Segmentation fault'"),
    ],
    ids=["missing", "old", "nonsense"],
)
def test_a_broken_agent_is_explained_and_the_terminal_offered(home, agent, script, cause):
    with talk_to(home, agent, script) as talk:
        trouble = talk.say("Hello?")
    assert cause in trouble.message
    assert Remedy.TERMINAL in trouble.remedies
    assert not talk.of(TurnStarted)


@pytest.mark.parametrize("agent", DRIVERS)
def test_nothing_starts_before_the_first_message(home, agent):
    with talk_to(home, agent, 'touch "$HOME/started"') as talk:
        talk.conversation.stop()
    assert not (home / "started").exists()


@pytest.mark.parametrize("agent", ONE_OF_EACH)
def test_stop_does_not_wait_for_a_silent_agent(home, agent):
    with talk_to(home, agent, HANGS) as talk:
        talk.conversation.send("Hello?")
        process = hanging_process(home)
        talk.conversation.stop()
        assert talk.until().message.startswith("Stopped before")
    wait_until(lambda: is_gone(process))


@pytest.mark.parametrize("agent", ["claude", "gemini"])
def test_even_a_hanging_agent_ends_when_we_are_killed(home, agent):
    install(home / "bin", agent, HANGS)
    program = (
        "from tests.support.resuming import Talk, bare_thread;"
        f"Talk(bare_thread({agent!r}, {str(home)!r}), trust=True).say('Hello?')"
    )
    with subprocess.Popen([sys.executable, "-c", program]) as app:
        process = hanging_process(home)
        app.kill()
    wait_until(lambda: is_gone(process))


def test_an_agent_on_a_host_that_ignores_the_end_of_its_input_is_ended(home, sshd):  # noqa: F811
    install(home / "there", "pi", f"trap '' TERM; HOME={home}; {HANGS}")
    (sshd.home / ".profile").write_text(f"PATH={home / 'there'}:$PATH")
    thread = bare_thread("pi", home)
    with Talk(replace(thread, origin=replace(thread.origin, host=HOST))) as talk:
        talk.conversation.send("Hello?")
        process = hanging_process(home)
    wait_until(lambda: is_gone(process))


def ends(*chunks, reason="end_turn"):
    return {"session/prompt": {"chunks": chunks, "result": {"stopReason": reason}}}


@pytest.mark.parametrize(
    ("answers", "state", "text"),
    [
        (ends("Error: 429 slow down"), State.FAILED, "Rate limit: 429 slow down"),
        (ends("Error: none", " was found."), State.COMPLETED, "Error: none was found."),
        (ends(reason="refusal"), State.FAILED, "refused"),
        ({"session/load": {"error": {"code": -32000, "message": "No"}}}, None, "not logged in"),
        ({"session/load": {"error": {"code": -32601, "message": "No"}}}, None, "too old"),
    ],
)
def test_an_acp_agents_error_is_one_however_it_is_told(home, monkeypatch, answers, state, text):
    monkeypatch.setenv("ANSWERS", json.dumps(answers))
    (home / "answers.py").write_text(ANSWERS)
    with talk_to(home, "copilot", f'exec "{sys.executable}" "$HOME/answers.py"') as talk:
        outcome = talk.say("Hello?")
    assert text in (outcome.reply if state else outcome.message)
    assert getattr(outcome, "state", None) is state


@pytest.mark.parametrize("agent", ["gemini", "opencode"])
def test_a_thread_that_a_terminal_has_resumed_is_refused(home, agent):
    thread = bare_thread(agent, home)
    program = install(home / "bin", agent, "echo; read _")
    _, *arguments = READERS[agent].resume_command(thread).argv
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen([program, *arguments], **pipes) as terminal,
        Talk(thread, trust=True) as talk,
    ):
        terminal.stdout.readline()
        (finding,) = check(thread, "agent", ResumeOptions())
        trouble = talk.say("Hello?")
    assert finding.blocking
    assert "open elsewhere" in finding.message
    assert "open elsewhere" in trouble.message
    assert (Remedy.FORK in trouble.remedies) == DRIVERS[agent].can_fork
    assert check(thread, "agent", ResumeOptions()) == []


@pytest.mark.parametrize(("agent", "blocking"), [("pi", True), ("codex", False)])
def test_a_thread_that_seems_to_run_is_left_only_to_an_agent_that_locks(home, agent, blocking):
    install(home / "bin", agent, "")
    thread = replace(bare_thread(agent, home), state=State.RUNNING)
    assert [finding.blocking for finding in check(thread, "agent", ResumeOptions())] == [blocking]
