import pytest

from backscroll_scanner.reader_kit.branches import BranchTrail, Move
from backscroll_scanner.reader_kit.checkout import DETACHED, PREVIOUS, branch_after


@pytest.mark.parametrize(
    ("command", "branch"),
    [
        ("git checkout -b fix/a origin/main 2>&1 && pytest", "fix/a"),
        ("bash -lc 'cd src && git switch -c b'", "b"),
        ("git switch a || git switch -c a", "a"),
        ("git switch -", PREVIOUS),
        ("git checkout 1a2b3c4", DETACHED),
        ("git checkout main -- a.py", None),
        ("git checkout a.py", None),
        ("git switch a || true", None),
        ("git switch $BRANCH", None),
        ("git -C ../other switch a", None),
        ("cd && git switch a", None),
        ("echo 'git checkout -b a'", None),
        ("cat <<EOF\ngit switch a\nEOF", None),
    ],
)
def test_only_a_certain_move_is_inferred(command, branch):
    assert branch_after(command, "/work") == branch


@pytest.mark.parametrize("folder", [r"C:\Work\shop", "c:/work/shop", r"\\?\C:\Work\shop"])
@pytest.mark.parametrize(
    ("command", "branch"),
    [
        (r"cd c:\work\shop\src; git switch a", "a"),
        (r'cd /d "C:\Work\shop" && git.exe switch a', "a"),
        ("cd /c/Work/shop && git switch a", "a"),
        (r'& "C:\Program Files\Git\cmd\git.exe" -C .\src switch a', "a"),
        (r"cd ..\other; git switch a", None),
        (r"Set-Location -Path C:\Work\shop-2; git switch a", None),
        (r"git -C D:\Work\shop switch a", None),
        (r"cd %TEMP% && git switch a", None),
    ],
)
def test_a_windows_folder_is_one_however_it_is_written(command, branch, folder):
    assert branch_after(command, folder) == branch


@pytest.mark.parametrize(
    ("succeeded", "output", "inferred"),
    [
        (True, "", "fix"),
        (False, "", None),
        (True, "fatal: a branch named 'fix' already exists", None),
        (False, "Switched to a new branch 'fix'\n1 failed", "fix"),
    ],
)
def test_gits_own_words_outweigh_the_exit_status(succeeded, output, inferred):
    trail = BranchTrail("main", moves=[Move(3, "fix")])
    trail.settle(3, succeeded, output)
    assert (trail.current, trail.inferred) == ("main", inferred)


def test_a_record_ends_what_was_inferred():
    trail = BranchTrail("main", moves=[Move(3, "fix", succeeded=True)])
    trail.record("next")
    assert (trail.inferred, trail.inferred_history) == (None, ("fix",))
