import os
import shutil

import pytest
from msgspec.structs import replace

from backscroll.errors import UserError
from backscroll.git.worktrees import recreate_worktree
from backscroll.live.remedies import Remedy
from backscroll.resume import ways
from backscroll.resume.checks import check, check_command
from backscroll.resume.findings import Obstacle
from backscroll.resume.options import ResumeOptions
from backscroll.storage import settings
from backscroll_scanner.model import Origin, ResumeHints, State
from tests.support.programs import install
from tests.support.real_codex import git, make_repository
from tests.support.resuming import written_thread

PLAIN = ResumeOptions(provider="openai", model="m", base_url="http://127.0.0.1:9/v1")
every_way = pytest.mark.parametrize("way", ["terminal", "engine", "agent"])


@pytest.fixture(autouse=True)
def programs(home, monkeypatch):
    monkeypatch.setenv("PATH", f"{home / 'bin'}{os.pathsep}{os.defpath}")
    return install(home / "bin", "codex", "exit 0").parent


@pytest.fixture
def shop(home):
    return make_repository(home / "shop")


@pytest.fixture
def in_lost_worktree(home, shop):
    worktree = home / "cart $(x)"
    git(shop, "worktree", "add", "-b", "fix/cart", worktree)
    (worktree / "src").mkdir()
    (worktree / "src/cart.py").write_text("total = 0\n")
    (worktree / ".gitattributes").write_text("*.py filter=odd=name\n")
    git(worktree, "add", ".")
    git(worktree, "commit", "-m", "Add a cart")
    shutil.rmtree(worktree)
    thread = written_thread(home, cwd=worktree / "src", branch="fix/cart")
    return replace(thread, repository=str(shop), worktree=str(worktree))


def fixes(finding):
    return list(finding.remedies)


@every_way
def test_nothing_is_found_when_nothing_differs(home, shop, way):
    assert check(written_thread(home, cwd=shop), way, PLAIN) == []


@every_way
def test_a_missing_folder_blocks_until_another_is_given(home, shop, way):
    thread = written_thread(home, cwd=home / "gone")
    (finding,) = check(thread, way, PLAIN)
    assert (finding.obstacle, finding.then) == (Obstacle.FOLDER_GONE, str(home / "gone"))
    assert finding.blocking
    assert fixes(finding) == [Remedy.CHOOSE_FOLDER]
    assert check(thread, way, replace(PLAIN, folder=str(shop))) == []


@every_way
@pytest.mark.parametrize(("move", "now"), [("-bspike", "spike"), ("--detach", "a detached HEAD")])
def test_another_branch_is_a_warning_with_then_and_now(home, shop, way, move, now):
    git(shop, "checkout", move)
    (finding,) = check(written_thread(home, cwd=shop), way, PLAIN)
    assert (finding.obstacle, finding.then, finding.now) == (Obstacle.OTHER_BRANCH, "main", now)
    assert not finding.blocking


def test_a_folder_that_is_no_repository_has_no_other_branch(home):
    assert check(written_thread(home, cwd=home), "terminal", PLAIN) == []


def test_the_worktree_that_holds_the_branch_is_offered(home, shop, in_lost_worktree):
    git(shop, "worktree", "add", "--force", home / "moved", "fix/cart")
    (finding,) = check(in_lost_worktree, "terminal", PLAIN)
    assert fixes(finding) == [Remedy.USE_FOLDER, Remedy.CHOOSE_FOLDER]
    assert finding.target == str(home / "moved/src")
    with pytest.raises(UserError, match="already checked out"):
        recreate_worktree(in_lost_worktree)


def test_a_worktree_is_recreated_only_when_asked(shop, in_lost_worktree):
    def files():
        return {path: path.stat().st_mtime_ns for path in shop.parent.rglob("*")}

    before = files()
    (finding,) = check(in_lost_worktree, "terminal", PLAIN)
    assert fixes(finding) == [Remedy.RECREATE_WORKTREE, Remedy.CHOOSE_FOLDER]
    assert files() == before

    recreate_worktree(in_lost_worktree)
    assert check(in_lost_worktree, "terminal", PLAIN) == []
    assert git(in_lost_worktree.worktree, "status", "--short") == ""
    assert git(shop, "branch", "--show-current") == "main"


def test_a_worktree_whose_branch_is_gone_is_recreated_on_its_commit(shop, in_lost_worktree):
    thread = replace(in_lost_worktree, branch="--orphan", commit=git(shop, "rev-parse", "fix/cart"))
    recreate_worktree(thread)
    assert git(thread.worktree, "rev-parse", "HEAD") == thread.commit


def test_a_repositorys_own_settings_run_nothing(home, shop, in_lost_worktree):
    program = install(shop / ".git/hooks", "post-checkout", f"touch {home}/ran; cat")
    git(shop, "config", "core.fsmonitor", program)
    git(shop, "config", "filter.odd=name.smudge", program)
    git(shop, "config", "filter.odd=name.required", "true")
    check(in_lost_worktree, "terminal", PLAIN)
    recreate_worktree(in_lost_worktree)
    assert (home / "cart $(x)/src/cart.py").read_text() == "total = 0\n"
    assert not (home / "ran").exists()


def test_a_missing_program_blocks_all_but_the_engine_and_a_copy(home, shop, programs):
    (programs / "codex").unlink()
    (home / ".profile").write_text(f"PATH={os.defpath}")
    thread = written_thread(home, cwd=shop)
    (finding,) = check(thread, "terminal", PLAIN)
    assert (finding.obstacle, finding.then) == (Obstacle.PROGRAM_MISSING, "codex")
    assert check(thread, "engine", PLAIN) == check_command(thread, PLAIN) == []


def test_the_engine_needs_a_model(home, shop):
    (finding,) = check(written_thread(home, cwd=shop), "engine", ResumeOptions())
    assert fixes(finding) == [Remedy.SET_UP_MODEL]


def test_a_thread_without_a_folder_blocks_all_but_the_engine(home):
    thread = replace(written_thread(home), cwd=None, latest_cwd=None)
    assert [finding.blocking for finding in check(thread, "agent", PLAIN)] == [True]
    (finding,) = check(thread, "engine", PLAIN)
    assert (fixes(finding), finding.blocking) == ([Remedy.CHOOSE_FOLDER], False)


@pytest.mark.parametrize(
    ("config", "warns"),
    [
        (None, True),
        ("[model_providers.other]", True),
        ("model_providers = 3", True),
        ("[model_providers.lab]", False),
        ("not toml", False),
    ],
)
def test_a_provider_that_codex_no_longer_has_is_a_warning(home, shop, config, warns):
    thread = replace(written_thread(home, cwd=shop), resume=ResumeHints(model_provider="lab"))
    if config:
        (home / ".codex/config.toml").write_text(config)
    for way in ("terminal", "agent"):
        found = [(f.obstacle, f.then, f.blocking) for f in check(thread, way, PLAIN)]
        assert found == [(Obstacle.PROVIDER_MISSING, "lab", False)] * warns
    assert check(thread, "engine", PLAIN) == []


def test_a_kept_thread_must_be_restored_for_its_own_agent(home, shop):
    thread = replace(written_thread(home, cwd=shop), kept=True)
    for findings in (check(thread, "agent", PLAIN), check_command(thread, PLAIN)):
        assert [fixes(finding)[0] for finding in findings] == [Remedy.RESTORE]
    assert check(thread, "engine", PLAIN) == []


def test_a_running_thread_offers_a_fork(home, shop):
    thread = replace(written_thread(home, cwd=shop), state=State.RUNNING)
    (finding,) = check(thread, "terminal", PLAIN)
    assert fixes(finding) == [Remedy.RETRY, Remedy.FORK]
    assert check(thread, "terminal", ResumeOptions(fork=True)) == []


@every_way
@pytest.mark.parametrize(
    ("complaint", "advice", "only_unattended"),
    [
        ("ssh: connect to host box port 22: Connection refused", "box is offline", False),
        ("dev@box: Permission denied (publickey,password).", "ssh-add", True),
        ("Host key verification failed.", "host key of box", True),
    ],
)
def test_a_host_that_fails_is_named(home, shop, programs, way, complaint, advice, only_unattended):
    install(programs, "ssh", f"echo '{complaint}' >&2; exit 255")
    thread = replace(written_thread(home, cwd=shop), origin=Origin("box", "codex", "/c"))
    findings = check(thread, way, PLAIN)
    if way == "terminal" and only_unattended:
        assert findings == []
    else:
        assert [(f.obstacle, advice in f.message) for f in findings] == [(Obstacle.OFFLINE, True)]


def test_a_continuations_folder_is_looked_for_where_its_tools_run(home, shop, programs):
    install(programs, "ssh", "echo lacking")
    origin = Origin(None, "backscroll", "/d")
    thread = replace(written_thread(home, cwd=shop), origin=origin, work_host="box")
    (finding,) = check(thread, "engine", PLAIN)
    assert finding.message == f"The folder {shop} does not exist on box."


def test_the_way_is_remembered_for_threads_that_can_take_it(home):
    thread = written_thread(home)
    assert [offer.way for offer in ways.ways_for(thread)] == ["agent", "terminal", "engine"]
    assert ways.remembered_way(thread, settings.load()) is None
    ways.remember_way(thread, "terminal")
    assert ways.remembered_way(written_thread(home), settings.load()) == "terminal"
    early = replace(thread, resume=ResumeHints(obstacle="old_format"))
    assert ways.remembered_way(early, settings.load()) is None
    assert [offer.way for offer in ways.ways_for(early) if not offer.obstacle] == ["engine"]


def test_continuations_are_the_engines_children_newest_first(home):
    thread = written_thread(home)
    fork = replace(thread, id="fork", parent_id=thread.id)
    old = replace(fork, origin=Origin(None, "backscroll", "/d"), parent_origin=thread.origin)
    new = replace(old, updated_at=old.updated_at + 1)
    assert ways.continuations(thread, [thread, fork, old, new]) == [new, old]
