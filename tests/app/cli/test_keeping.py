from tests.support.command import answer, backscroll
from tests.support.histories import opencode
from tests.support.histories.codex import Rollout
from tests.support.keeping import SECRET


def said(*arguments, status=0):
    result = backscroll(*arguments, status=status)
    return result.stdout + result.stderr


def test_a_starred_thread_outlives_its_file_and_is_restored(home):
    rollout = Rollout(home / ".codex").turn("Fix the cart")
    assert answer("star", rollout.id)["starred"]
    assert said("rename", rollout.id, "Zebra", "--no-scan") == "Renamed: Zebra\n"
    assert said("tag", rollout.id, "a", "b", "--no-scan") == "a b\n"
    whole = rollout.path.read_bytes()
    rollout.path.unlink()
    (thread,) = answer("search", "zebra tag:b is:starred")
    assert thread["kept"]
    assert "Zebra  (original gone)" in said("keep", "--no-scan")
    assert said("restore", rollout.id) == f"Restored {rollout.path}\n"
    assert rollout.path.read_bytes() == whole
    assert "still exists" in said("restore", rollout.id, "--no-scan", status=1)


def test_a_whole_agent_is_kept_and_a_copy_is_forgotten(home):
    rollout = Rollout(home / ".codex").turn("Fix the cart")
    (copy,) = answer("keep", "--agent", "codex")
    rollout.path.unlink()
    said("keep", "--forget", copy["key"])
    assert answer("list", "--no-scan") == []
    assert "codex" in said("keep", "--agent", "nonesuch", status=2)


def test_a_thread_in_a_shared_database_is_starred_without_a_copy(home):
    opencode.write(home)
    assert "shared database" in said("star", "ses_kiln")
    assert "never copied" in said("keep", "ses_kiln", "--no-scan", status=1)


def test_a_failure_is_dismissed_and_exported(home):
    rollout = Rollout(home / ".codex").begin().prompt(f"Use {SECRET}").fail()
    said("dismiss", rollout.id)
    assert len(answer("list", "is:dismissed", "--no-scan")) == 1
    assert "Use [masked]" in said("export", rollout.id, "--format", "html", "--no-scan")
    said("export", rollout.id, "--failure", "--no-mask", "--no-scan", "-o", home / "a.md")
    assert SECRET in (home / "a.md").read_text()
    assert "pdf" in said("export", rollout.id, "--format", "pdf", status=2)
