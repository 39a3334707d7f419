import json
import subprocess
import sys

from tests.support.histories import opencode
from tests.support.histories.codex import Rollout
from tests.support.keeping import SECRET


def backscroll(*arguments, status=0):
    argv = [sys.executable, "-c", "from backscroll.cli import main; main()", *map(str, arguments)]
    result = subprocess.run(argv, capture_output=True, encoding="utf-8")
    assert (result.returncode, "Traceback" in result.stderr) == (status, False), result.stderr
    return json.loads(result.stdout) if "--json" in arguments else result.stdout + result.stderr


def test_a_starred_thread_outlives_its_file_and_is_restored(home):
    rollout = Rollout(home / ".codex").turn("Fix the cart")
    assert backscroll("star", rollout.id, "--json")["starred"]
    assert backscroll("rename", rollout.id, "Zebra", "--no-scan") == "Renamed: Zebra\n"
    assert backscroll("tag", rollout.id, "a", "b", "--no-scan") == "a b\n"
    whole = rollout.path.read_bytes()
    rollout.path.unlink()
    (thread,) = backscroll("search", "zebra tag:b is:starred", "--json")
    assert thread["kept"]
    assert "Zebra  (original gone)" in backscroll("keep", "--no-scan")
    assert backscroll("restore", rollout.id) == f"Restored {rollout.path}\n"
    assert rollout.path.read_bytes() == whole
    assert "still exists" in backscroll("restore", rollout.id, "--no-scan", status=1)


def test_a_whole_agent_is_kept_and_a_copy_is_forgotten(home):
    rollout = Rollout(home / ".codex").turn("Fix the cart")
    (copy,) = backscroll("keep", "--agent", "codex", "--json")
    rollout.path.unlink()
    backscroll("keep", "--forget", copy["key"])
    assert backscroll("list", "--no-scan", "--json") == []
    assert "codex" in backscroll("keep", "--agent", "nonesuch", status=2)


def test_a_thread_in_a_shared_database_is_starred_without_a_copy(home):
    opencode.write(home)
    assert "shared database" in backscroll("star", "ses_kiln")
    assert "never copied" in backscroll("keep", "ses_kiln", "--no-scan", status=1)


def test_a_failure_is_dismissed_and_exported(home):
    rollout = Rollout(home / ".codex").begin().prompt(f"Use {SECRET}").fail()
    backscroll("dismiss", rollout.id)
    assert len(backscroll("list", "is:dismissed", "--no-scan", "--json")) == 1
    assert "Use [masked]" in backscroll("export", rollout.id, "--format", "html", "--no-scan")
    backscroll("export", rollout.id, "--failure", "--no-mask", "--no-scan", "-o", home / "a.md")
    assert SECRET in (home / "a.md").read_text()
    assert "pdf" in backscroll("export", rollout.id, "--format", "pdf", status=2)
