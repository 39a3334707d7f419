import pytest

from backscroll.provenance.branch import stories_of
from backscroll.provenance.changes import changes_of, patch_of
from tests.support.command import answer, backscroll
from tests.support.shop import ROUNDING, TAX, Shop, scanned

PULL = "https://github.com/acme/shop/pull/47"
FAILURE = "apply_patch verification failed: Failed to find expected lines"


@pytest.fixture
def shop(home):
    return Shop(home)


@pytest.fixture
def crossing(shop):
    """A thread that adds tax on main, and then rounds on a branch of its own."""
    rollout = shop.write(shop.thread("Add tax"), "tax.py", TAX).tokens(100).reply("Added.")
    shop.commit("Add tax", hour=0)
    shop.git("switch", "-qc", "fix/cents")
    rollout.complete().begin().prompt("Now round").command("git switch -c fix/cents")
    shop.write(rollout, "cart.py", ROUNDING).command("git commit -qam 'Round once'")
    rollout.made = shop.commit("Round once", hour=0.01)
    return rollout.command("gh pr create", f"{PULL}\n").tokens(20).fail()


def test_a_thread_gives_each_branch_its_own_part(crossing):
    with scanned() as library:
        told = {
            name: (
                [(part.asked, part.ending) for part in story.parts],
                [file.name for file in story.files],
                [commit.hash for commit in story.commits],
                story.pull_requests,
                story.tokens,
            )
            for name in ("main", "fix/cents", "fix")
            for story in stories_of(library, name)
        }
        assert stories_of(library, "main", "another") == []
    assert told == {
        "main": ([("Add tax", "Moved to fix/cents")], ["tax.py"], [], [], 100),
        "fix/cents": ([("Now round", "Usage limit")], ["cart.py"], [crossing.made], [PULL], 20),
    }


def test_the_repository_says_how_the_branch_stands(shop, crossing):
    steps = {
        "checked_out": ("status",),
        "unmerged": ("switch", "-q", "main"),
        "merged": ("merge", "-q", "fix/cents"),
        "gone": ("branch", "-qd", "fix/cents"),
    }
    with scanned() as library:
        for standing, command in steps.items():
            shop.git(*command)
            (story,) = stories_of(library, "fix/cents")
            assert (story.standing, [c.hash for c in story.commits]) == (standing, [crossing.made])
        shop.folder.rename(shop.home / "elsewhere")
        (story,) = stories_of(library, "fix/cents")
        assert (story.standing, len(story.files)) == (None, 1)


def test_changes_leave_out_what_failed_or_was_undone_and_apply_as_a_patch(shop):
    rollout = shop.write(shop.thread("Round once"), "cart.py", ROUNDING)
    shop.write(rollout.spawn(cwd=shop.folder).begin().prompt("Add tax"), "tax.py", TAX)
    hunk = f"@@ def total\n {ROUNDING[1]}\n-{ROUNDING[2]}\n+    return gross\n"
    for outcome in ("Exit code: 0\nWall time: 0 seconds\nOutput:\nSuccess.", FAILURE):
        patch = f"*** Begin Patch\n*** Update File: cart.py\n{hunk}*** End Patch\n"
        rollout.custom_call("apply_patch", patch).output(outcome)
    rollout.complete().begin().prompt("Oops").patch("gone.py").complete().roll_back()
    with scanned() as library:
        files = changes_of(library, library.thread(rollout.id), library.threads())
    assert [(f.name, f.added, f.removed) for f in files] == [("cart.py", 4, 1), ("tax.py", 2, 0)]
    shop.git("clean", "-qf")
    shop.git("apply", "--unidiff-zero", input=patch_of(files))
    assert (shop.folder / "cart.py").read_text().splitlines() == [*ROUNDING[:2], "    return gross"]


def test_the_commands_answer_in_json_and_in_words(shop, crossing):
    (page,) = answer("branch", "fix/cents")
    assert page["files"] == [{"path": "cart.py", "added": 3, "removed": 0}]
    assert page["commits"][0]["threads"] == [crossing.id]
    (found,) = answer("blame", "HEAD", "--no-scan", cwd=shop.folder)
    assert (found["id"], found["evidence"]) == (crossing.id, "message")
    spent = answer("usage", "--by", "branch", "--no-scan")
    assert [(row["name"], row["tokens"]) for row in spent] == [("main", 100), ("fix/cents", 20)]
    assert spent[1]["cost_usd"] == page["cost_usd"] > 0
    assert "+3" in backscroll("changes", crossing.id, "--no-scan").stdout
