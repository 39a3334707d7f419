"""Uses Backscroll as a Windows user would, in a scratch home. `.ci/wine` runs it under Wine.

Arguments choose checks, by a part of their names.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest

sys.path.append(str(Path(__file__).resolve().parent.parent))

import try_wheel

from backscroll.library.library import Library
from backscroll_scanner.process_tree import ProcessTree
from backscroll_scanner.sources.regular import open_regular
from tests.support.histories.codex import Rollout
from tests.support.scripted_model import ScriptedModel
from tests.support.waiting import is_gone, wait_until

FOREIGN = "Почему 合計 λάθος?"
CLIENT = {"name": "check", "version": "1"}
OWNER = """
import sys
from backscroll_scanner.process_tree import ProcessTree
tree = ProcessTree([sys.executable, "-c", sys.argv[1]])
print(tree.stdout.readline().decode(), flush=True)
input()
"""
PARENT = """
import subprocess, sys
child = subprocess.Popen([sys.executable, "-c", "import threading; threading.Event().wait()"])
print(child.pid, flush=True)
child.wait()
"""


def backscroll(*arguments):
    argv = [sys.executable, "-m", "backscroll", *arguments]
    done = subprocess.run(argv, input=b"", capture_output=True, timeout=600)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout.decode()


def answer(*arguments):
    return json.loads(backscroll(*arguments, "--json"))


def scan_and_search_in_other_scripts(rollout):
    backscroll("scan")
    rollout.turn("One changed file takes another path through the worker")
    assert FOREIGN in backscroll("search", "合計")


def a_live_append_shows(rollout):
    with Library() as library, rollout.path.open("ab"):  # an agent keeps it open
        library.scan()
        library.watch(lambda status: None)
        for _ in range(2):
            prompts = library.thread(rollout.id).prompts + 1
            rollout.turn("More")
            wait_until(lambda prompts=prompts: library.thread(rollout.id).prompts == prompts)


def the_agent_can_move_a_file_that_we_read(rollout):
    path = rollout.path
    with open_regular(path):
        path.rename(path.with_suffix(".old")).rename(path)


def star_and_restore(rollout):
    assert answer("star", rollout.id)["starred"]
    whole = rollout.path.read_bytes()
    rollout.path.unlink()
    backscroll("restore", rollout.id)
    assert rollout.path.read_bytes() == whole


def resume_prints_a_line_for_powershell(rollout):
    line = backscroll("resume", rollout.id, "--print")
    assert f"-LiteralPath '{rollout.cwd}'" in line, line
    assert f"& 'codex' 'resume' '{rollout.id}'" in line, line


def the_engine_edits_a_file(rollout):
    (file := Path(rollout.cwd, "cart.py")).write_bytes(b"one\r\ntwo\r\n")
    arguments = {"path": "cart.py", "old_text": "two", "new_text": "два"}
    steps = [{"tool_calls": [{"name": "edit_file", "arguments": arguments}]}, {"text": "Edited."}]
    with ScriptedModel(steps) as model:
        done = answer(
            *("resume", rollout.id, "--with", "engine", "--approve", "all", "--message", "Go."),
            *("--provider", "openai-chat", "--model", "scripted", "--base-url", f"{model.url}/v1"),
        )
    assert done["reply"] == "Edited.", done
    assert file.read_bytes() == "one\r\nдва\r\n".encode()


def the_mcp_server_answers_while_it_waits_for_input(_):
    """Some libraries hang in loading while another thread reads standard input."""
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": CLIENT}
    search = {"name": "search_threads", "arguments": {"query": "合計"}}
    with ProcessTree([sys.executable, "-m", "backscroll", "mcp"]) as server:

        def send(method, **fields):
            server.stdin.write(json.dumps({"jsonrpc": "2.0", "method": method, **fields}).encode())
            server.stdin.write(b"\n")
            server.stdin.flush()

        send("initialize", id=1, params=hello)
        server.stdout.readline()
        send("notifications/initialized")
        send("tools/call", id=2, params=search)
        found = server.stdout.readline().decode()
        server.end()
    assert "my shop" in found, found


def no_child_outlives_a_killed_owner(_):
    argv = [sys.executable, "-c", OWNER, PARENT]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        grandchild = psutil.Process(int(owner.stdout.readline()))
        owner.kill()
    wait_until(lambda: is_gone(grandchild))


def use_home(home):
    os.environ.update(
        USERPROFILE=str(home),
        WIN_PD_OVERRIDE_LOCAL_APPDATA=str(home / "AppData/Local"),
        PYTHON_KEYRING_BACKEND="keyring.backends.fail.Keyring",
        OPENAI_API_KEY="dummy",
        QT_QPA_PLATFORM="offscreen",
    )
    home.mkdir()


def the_window_opens_a_thread(_):
    use_home(Path.home().with_name("other"))
    sys.argv[1:] = []
    try_wheel.write_history()
    with pytest.raises(SystemExit, match=r"^0$"):
        try_wheel.check_window()


CHECKS = (
    scan_and_search_in_other_scripts,
    a_live_append_shows,
    the_agent_can_move_a_file_that_we_read,
    star_and_restore,
    resume_prints_a_line_for_powershell,
    the_engine_edits_a_file,
    the_mcp_server_answers_while_it_waits_for_input,
    no_child_outlives_a_killed_owner,
    the_window_opens_a_thread,
)


def main(scratch, wanted):
    assert sys.platform == "win32"
    use_home(scratch / "dev")
    (folder := scratch / "my shop").mkdir()
    rollout = Rollout(Path.home() / ".codex", cwd=folder, branch=None).turn(FOREIGN)
    for check in CHECKS:
        if any(word in check.__name__ for word in wanted):
            began = time.monotonic()
            check(rollout)
            print(f"{check.__name__}: {time.monotonic() - began:.0f} s", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        main(Path(scratch), sys.argv[1:] or [""])
