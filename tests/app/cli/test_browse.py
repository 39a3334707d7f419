import shutil
import subprocess

import pytest

from backscroll.storage import folders
from tests.support.command import BACKSCROLL, answer, backscroll, titles
from tests.support.histories.codex import START, Rollout
from tests.support.indexing import noise
from tests.support.real_codex import git, make_repository
from tests.support.resuming import Terminal


@pytest.fixture
def cart(home):
    root = home / ".codex"
    Rollout(root, time=START - 600).turn("Old", "A needle").archive()
    Rollout(root, time=START + 600, branch="docs").turn("New", "Use --force.")
    cart = Rollout(root).prompt("Cart").command("pytest", "1 failed", exit_code=1).tokens(150)
    cart.patch("cart.py").reply("The needle was here.").complete().set_branch("fix/cart")
    cart.spawn().turn("Child", "Another needle")
    return cart


def test_a_thread_has_the_promised_fields(cart):
    (thread,) = answer("list", "branch:=fix/cart")
    assert thread.pop("key")
    assert thread.pop("updated_at").startswith("2026-10-01T09:00:")
    assert (
        thread.items()
        >= {
            "id": cart.id,
            "agent": "codex",
            "host": None,
            "file": str(cart.path),
            "title": "Cart",
            "cwd": "/home/dev/shop",
            "branch": "fix/cart",
            "inferred_branch": None,
            "branches": ["main", "fix/cart"],
            "parent_id": None,
            "spawned": False,
            "archived": False,
            "offline": False,
            "starred": False,
            "state": "completed",
            "cause": None,
            "started_at": "2026-10-01T09:00:00Z",
            "prompts": 1,
            "tool_calls": 2,
            "failed_tool_calls": 1,
            "skipped_lines": 0,
            "tokens": 150,
        }.items()
    )


def test_what_list_and_search_leave_out(cart):
    assert titles("list") == ["New", "Cart"]
    for arguments, expected in {
        "list --all": ["New", "Child", "Cart", "Old"],
        "list --limit 1": ["New"],
        f"list --limit {10**30}": ["New", "Cart"],
        "list is:archived": ["Old"],
        "list needle": ["Cart"],
        "search needle": ["Child", "Cart"],
        "search needle --all": ["Child", "Cart", "Old"],
        "search -another needle": ["Cart"],
        "search file:cart.py": ["Cart"],
        'search "--force"': ["New"],
        "search absent": [],
    }.items():
        assert titles(*arguments.split(), "--no-scan") == expected, arguments


def test_search_gives_a_snippet(cart):
    assert answer("search", '"NEEDLE was"')[0]["snippet"] == "The needle was here."
    output = backscroll("search", "needle").stdout
    assert all(text in output for text in (cart.id, "fix/cart", "The needle was here."))


def test_no_scan_answers_from_the_index_as_it_is(cart):
    assert titles("list", "--no-scan") == []
    assert answer("scan")["threads"] == 4
    cart.path.unlink()
    assert titles("list", "--no-scan") == ["New", "Cart"]
    assert titles("list") == ["New"]


def test_json_has_no_limit_but_a_terminal_has_one_and_a_progress_bar(home):
    for number in range(60):
        Rollout(home / ".codex").prompt("Go").command("cat", noise(150_000, number)).complete()
    with Terminal([BACKSCROLL, "scan"]) as terminal:
        terminal.expect("Indexing")
    assert len(answer("list")) == 60
    with Terminal([BACKSCROLL, "list"]) as terminal:
        terminal.expect("newest 50")


@pytest.mark.parametrize("arguments", ["lst", "search", "show", "list --limit x", "list --jsno"])
def test_wrong_usage_exits_with_2(arguments):
    assert backscroll(*arguments.split(), status=2).stdout == ""


def test_a_key_survives_archiving_and_a_rebuilt_index(cart):
    (before,) = answer("list", "fix/cart")
    cart.archive().compress()
    shutil.rmtree(folders.cache_folder())
    (after,) = answer("list", "fix/cart", "--all")
    assert (after["key"], after["archived"]) == (before["key"], True)


def test_the_agents_own_variable_is_honoured(tmp_path, monkeypatch):
    Rollout(tmp_path).turn("Elsewhere")
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    assert titles("list") == ["Elsewhere"]


def test_here_keeps_to_the_repository(home):
    shop, other = make_repository(home / "shop"), make_repository(home / "shop2")
    git(shop, "remote", "add", "origin", "git@git.example.com:acme/shop.git")
    git(shop, "worktree", "add", "-b", "spike", str(home / "spike"))
    (shop / "src").mkdir()
    (home / "link").symlink_to(other)
    Rollout(home / ".codex", cwd="/gone/clone").turn("clone")
    for folder in (shop / "src", home / "spike", other, home / "link", shop / "removed"):
        Rollout(home / ".codex", cwd=folder, remote=None).turn(folder.name)
    for folder in (shop / "src", home / "spike"):
        assert set(titles("list", "--here", cwd=folder)) == {"clone", "src", "spike", "removed"}
    assert set(titles("list", "--here", cwd=other)) == {"shop2", "link"}


def test_no_command_imports_qt(cart, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    for arguments in (["search", "needle"], ["show", cart.id], ["doctor"], ["--help"]):
        imports = backscroll(*arguments).stderr
        assert "backscroll.library.library" in imports
        assert "PySide6" not in imports


def test_a_closed_pipe_ends_it_quietly(cart):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([BACKSCROLL, "list"], **pipes) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
