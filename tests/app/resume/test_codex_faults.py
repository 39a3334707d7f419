"""The driver, with a Codex that misbehaves in ways the real one cannot be made to."""

import json
import os
import sys

import psutil
import pytest

from backscroll.live.conversation import ApprovalAsked, Notice
from backscroll.resume.drivers import process as processes
from tests.support.programs import install
from tests.support.resuming import Talk, written_thread

HANGS = 'echo $$ >"$HOME/pid"; exec sleep 300'
TOO_OLD = json.dumps({"id": 1, "error": {"code": -32600, "message": "unknown variant `x`"}})

# Makes the request in $REQUEST during a turn, and replies with the answer that it got.
ASKS = """
import json, os, sys, time
def say(**message): print(json.dumps(message), flush=True)
for message in map(json.loads, sys.stdin):
    if "method" not in message:
        item = {"type": "agentMessage", "text": json.dumps(message)}
        say(method="item/completed", params={"item": item})
        say(method="turn/completed", params={"turn": {"status": "completed"}})
    elif "id" in message:
        say(id=message["id"], result={})
    if message.get("method") == "turn/start":
        if "REQUEST" not in os.environ:
            time.sleep(300)
        say(id=1, **json.loads(os.environ["REQUEST"]))
"""


@pytest.fixture
def thread(home, monkeypatch):
    monkeypatch.setenv("PATH", f"{home / 'bin'}{os.pathsep}{os.defpath}")
    monkeypatch.setattr(processes, "_CLOSING_SECONDS", 1)
    (home / ".profile").write_text(f"PATH={os.defpath}")
    (home / "asks.py").write_text(ASKS)
    return written_thread(home, cwd=home)


def pretend(home, script=f'exec "{sys.executable}" "$HOME/asks.py"'):
    install(home / "bin", "codex", script)


def test_a_codex_that_lacks_a_method_is_too_old(home, thread):
    pretend(home, f"read _; echo '{TOO_OLD}'; cat >/dev/null")
    with Talk(thread) as talk:
        assert "too old" in talk.say("Hello?").message


@pytest.mark.parametrize("mid_turn", [False, True])
def test_a_silent_codex_is_given_up_and_ended(home, thread, monkeypatch, mid_turn):
    monkeypatch.setattr(processes, "ANSWER_SECONDS", 1)
    pretend(home) if mid_turn else pretend(home, HANGS)
    before = psutil.Process().children()
    with Talk(thread) as talk:
        assert "not answer" in talk.say("Hello?").message
        assert psutil.Process().children() == before


@pytest.mark.parametrize("approved", [True, False])
@pytest.mark.parametrize(
    ("method", "params", "shown", "yes", "no"),
    [
        ("item/commandExecution/requestApproval", {"command": "rm x"}, "rm x", "accept", "decline"),
        (
            "item/commandExecution/requestApproval",
            {"kind": "writeStdin", "command": "yes"},
            "already running?yes",
            "accept",
            "decline",
        ),
        (
            "execCommandApproval",
            {"command": ["rm", "a b"]},
            "rm 'a b'",
            "approved",
            '"denied": {"rej',
        ),
        (
            "applyPatchApproval",
            {"fileChanges": {"a.py": {}}},
            "a.py",
            "approved",
            '"denied": {"rej',
        ),
        ("item/permissions/requestApproval", {"permissions": {"net": 1}}, "net", "net", "{}"),
        (
            "mcpServer/elicitation/request",
            {"_meta": {"tool_params": [7]}},
            "7",
            "accept",
            "decline",
        ),
    ],
)
def test_each_approval_goes_to_the_user(
    home, thread, monkeypatch, method, params, shown, yes, no, approved
):
    pretend(home)
    monkeypatch.setenv("REQUEST", json.dumps({"method": method, "params": params}))
    with Talk(thread) as talk:
        asked = talk.say("Go.", until=ApprovalAsked)
        assert shown in asked.question + asked.detail
        talk.conversation.approve(asked.id, asked.once(allow=approved))
        answer = talk.until().reply
    assert (yes in answer, no in answer) == (approved, not approved)


@pytest.mark.parametrize(
    ("method", "params", "answer"),
    [
        ("mcpServer/elicitation/request", {"url": "https://example.invalid"}, "decline"),
        ("account/chatgptAuthTokens/refresh", {}, "error"),
        ("something/new", None, "error"),
    ],
)
def test_any_other_request_is_declined_aloud(home, thread, monkeypatch, method, params, answer):
    pretend(home)
    monkeypatch.setenv("REQUEST", json.dumps({"method": method, "params": params}))
    with Talk(thread) as talk:
        assert answer in talk.say("Go.").reply
    assert len(talk.of(Notice)) == 1
    assert not talk.of(ApprovalAsked)
