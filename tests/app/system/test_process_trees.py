"""What every way to start a process promises. A new one is added to `OWNERS`."""

import subprocess
import sys
from contextlib import contextmanager, suppress

import psutil
import pytest

from backscroll_scanner import process_tree
from tests.support.waiting import is_gone, wait_until

# Three generations that heed neither their input nor SIGTERM. The last is in a session of its own.
STUBBORN = """
import os, signal, subprocess, sys, threading
signal.signal(signal.SIGTERM, signal.SIG_IGN)
if left := int(sys.argv[1]):
    subprocess.Popen([sys.executable, __file__, str(left - 1)], start_new_session=left == 1)
open(f"{os.getpid()}.pid", "w").close()
threading.Event().wait()
"""
# Each starts `argv`, ends it once a line comes, and stays alive.
OWNERS = {
    "blocking": """
from backscroll_scanner.process_tree import ProcessTree
tree = ProcessTree(argv)
input()
tree.end(tree.stdin.close, 0.1)
""",
    "asyncio": """
import asyncio
from backscroll.system.async_tree import TreeProtocol, process_tree
async def own():
    async with process_tree(argv, TreeProtocol(), cwd=None, env=os.environ):
        await asyncio.to_thread(input)
asyncio.run(own())
""",
}


def python(code):
    return [sys.executable, "-c", code]


@contextmanager
def owning(way, folder):
    (folder / "stubborn.py").write_text(STUBBORN)
    code = f"import os, sys; argv = [sys.executable, 'stubborn.py', '2']\n{OWNERS[way]}\ninput()"
    with subprocess.Popen(python(code), cwd=folder, stdin=subprocess.PIPE, bufsize=0) as owner:
        family = []
        try:
            wait_until(lambda: len(list(folder.glob("*.pid"))) == 3)
            family = psutil.Process(owner.pid).children(recursive=True)
            yield owner, [psutil.Process(int(file.stem)) for file in folder.glob("*.pid")]
            owner.kill()
            wait_until(lambda: all(map(is_gone, family)))  # the guard too
        finally:
            owner.kill()
            for member in family:
                with suppress(psutil.Error):
                    member.kill()


@pytest.mark.parametrize("way", OWNERS)
def test_ending_a_tree_ends_every_generation(way, tmp_path):
    with owning(way, tmp_path) as (owner, tree):
        owner.stdin.write(b"\n")
        wait_until(lambda: all(map(is_gone, tree)))
        assert owner.poll() is None


@pytest.mark.parametrize("way", OWNERS)
def test_no_generation_outlives_an_owner_that_is_killed(way, tmp_path):
    with owning(way, tmp_path) as (owner, tree):
        owner.kill()
        wait_until(lambda: all(map(is_gone, tree)))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no way to ask a process to end")
def test_a_program_may_tidy_up_before_it_is_killed(tmp_path, monkeypatch):
    monkeypatch.setattr(process_tree, "GRACE_SECONDS", 60)
    script = "trap 'touch tidied; exit' TERM; echo ready; read -r _"
    with process_tree.ProcessTree(["sh", "-c", script], cwd=tmp_path) as tree:
        tree.stdout.readline()
        tree.end()
    assert (tmp_path / "tidied").exists()


def test_run_gives_the_status_and_both_outputs_and_leaves_nothing():
    before = psutil.Process().children()
    code = (
        "import subprocess, sys; "
        f"print(subprocess.Popen({python('import threading; threading.Event().wait()')}).pid); "
        "sys.stderr.write(input()); sys.exit(3)"
    )
    done = process_tree.run(python(code), 60, stdin=b"given\n")
    assert (done.returncode, done.stderr) == (3, b"given")
    with suppress(psutil.NoSuchProcess):
        left = psutil.Process(int(done.stdout))
        wait_until(lambda: is_gone(left))
    assert set(psutil.Process().children()) <= set(before)


def test_run_gives_up_on_a_program_that_hangs_or_is_missing(tmp_path):
    with pytest.raises(subprocess.TimeoutExpired):
        process_tree.run(python("import threading; threading.Event().wait()"), 0.1)
    with pytest.raises(FileNotFoundError):
        process_tree.run([str(tmp_path / "missing")], 60)
