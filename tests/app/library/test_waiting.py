import json
import os
import subprocess
import sys
import time

import pytest

from backscroll.library.library import Library
from backscroll.storage import folders, handovers
from backscroll_scanner.model import State
from tests.support.histories import claude, codex, copilot
from tests.support.waiting import wait_until

QUESTIONS = [{"id": "colour", "question": "Which colour?", "options": [{"label": "Teal"}]}]


@pytest.fixture
def library(home):
    with Library() as library:
        yield library


def seen(library):
    library.scan()
    (thread,) = library.threads()
    return thread.state is State.RUNNING, thread.waiting, thread.asks


def announce(home, pid, status, reason=None):
    claim = home / f".claude/sessions/{pid}.json"
    claim.parent.mkdir(exist_ok=True)
    claim.write_text(json.dumps({"sessionId": "one", "status": status, "waitingFor": reason}))


@pytest.fixture
def cleaning(home):
    rollout = claude.Rollout(home / ".claude", "one")
    rollout.user("Clean up")
    rollout.call("t1", "Bash", command="rm -r build")
    rollout.save()


@pytest.mark.parametrize(
    ("status", "reason", "expected"),
    [
        ("busy", None, (True, None, "")),
        ("waiting", "permission prompt", (True, "approval", "Bash rm -r build")),
        ("waiting", "input needed", (True, "question", "")),
        ("waiting", ["something new"], (True, None, "")),
    ],
)
def test_claude_code_says_what_it_waits_for(home, library, cleaning, status, reason, expected):
    announce(home, os.getpid(), status, reason)
    assert seen(library) == expected


def test_a_dead_process_waits_for_nobody(home, library, cleaning):
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        announce(home, ended.pid, "waiting", "permission prompt")
    assert seen(library) == (False, None, "")


@pytest.mark.parametrize("another_looks_first", [False, True])
def test_a_watcher_hears_of_an_answer_that_changes_no_history(
    home, library, cleaning, another_looks_first
):
    announce(home, os.getpid(), "waiting", "permission prompt")
    heard = []
    library.watch(lambda _: heard.append([each.waiting for each in library.threads()]))
    wait_until(lambda: ["approval"] in heard)
    announce(home, os.getpid(), "busy")
    if another_looks_first:
        library.threads()
    wait_until(lambda: heard[-1] == [None])


def test_copilot_waits_between_a_request_and_its_answer(home, library):
    rollout = copilot.Rollout(home / ".copilot", "one")
    rollout.event("user.message", content="Clean up")
    rollout.call("bash", {"command": "rm -r build"})
    rollout.event("permission.requested", requestId="r1")
    rollout.save()
    (home / f".copilot/session-state/one/inuse.{os.getpid()}.lock").touch()
    assert seen(library) == (True, "approval", "bash rm -r build")
    rollout.event("permission.completed", requestId="r1")
    rollout.save()
    assert seen(library) == (True, None, "")


def test_an_open_question_is_a_sign_and_an_open_command_is_none(home, library):
    rollout = codex.Rollout(home / ".codex", time=time.time()).begin().prompt("Paint it")
    rollout.call("request_user_input", {"questions": QUESTIONS})
    assert seen(library) == (True, "question", "Which colour? - Teal")
    rollout.output('{"answers": {}}').call("exec_command", {"cmd": "paint"})
    assert seen(library) == (True, None, "")


def test_a_damaged_file_of_links_costs_only_the_links(home, library):
    for hour, title in enumerate(("Old", f"{handovers.OPENING} Pi: Old. You take over")):
        codex.Rollout(home / ".codex", time=codex.START + hour * 3600).turn(title)
    library.scan()
    new, old = library.threads()
    handovers.link(new.key, old)
    assert (library.thread(new.key).parent_key, library.thread(new.key).title) == (old.key, "Old")
    (folders.data_folder() / "handovers.json").write_text("{")
    assert library.threads() == [new, old]
    assert "handovers.json is damaged" in library.marks_trouble
