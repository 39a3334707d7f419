import json

import pytest

from backscroll_scanner.index.query import parse
from backscroll_scanner.model import Commit
from backscroll_scanner.reader_kit.commits import commits_in, gives_subject, makes_commit
from tests.support.histories import claude
from tests.support.snapshots import a_thread

SUMMARY = "[fix/a 1234abc] Round once\n 1 file changed\n"
MADE = [("1234abc", "Round once", "fix/a")]


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("git add . && git commit -m 'Round once'", SUMMARY, MADE),
        ('git -C "my shop" -c user.name="A B" commit --amend', SUMMARY, MADE),
        ("bash -lc 'git commit -a'", SUMMARY.replace("a 1", "a (root-commit) 1"), MADE),
        ('exec({cmd: "git commit"})', json.dumps({"output": SUMMARY}), MADE),
        (
            "git commit -qm 'Round once'; git log --oneline",
            "1234abc Round once",
            [(*MADE[0][:2], "")],
        ),
        ("git commit -qm 'Round twice'; git log --oneline", "1234abc Round once", []),
        ("git cherry-pick 9 && git commit -qm Other", SUMMARY, []),
        ("grep -A1 'git commit' session.log", SUMMARY, []),
        ("git log --grep commit", SUMMARY, []),
    ],
)
def test_only_a_command_that_commits_makes_one(command, output, expected):
    assert (list(commits_in(output, command)) if makes_commit(command) else []) == expected


def test_a_subject_is_a_whole_line_however_it_is_quoted():
    assert gives_subject(
        "git commit -m \"$(cat <<'EOF'\nDon't `round`\n\nWhy\nEOF\n)\"", "Don't `round`"
    )
    assert not gives_subject("git commit -m 'Round once more'", "Round once")


def test_claude_names_its_commits_but_not_its_cherry_picks(tmp_path):
    rollout = claude.Rollout(tmp_path, "one")
    for sha, kind in (("1234abc", "committed"), ("5678def", "cherry-picked")):
        rollout.call(sha, "Bash", command="make ship")
        rollout.result(
            sha, "", toolUseResult={"gitOperation": {"commit": {"sha": sha, "kind": kind}}}
        )
    assert [(c.hash, c.branch) for c in rollout.read().thread.commits] == [("1234abc", "main")]


@pytest.mark.parametrize(
    ("query", "matches"),
    [
        *((f"commit:{name}", True) for name in ("1234ABC", "1234", "1234abc" + "0" * 33)),
        *((f"pr:{name}", True) for name in ("47", "#47", "acme/shop#47")),
        ("pr:https://github.com/Acme/shop/pull/47/files", True),
        *((query, False) for query in ("commit:234abc", "pr:4", "pr:7", "pr:470", "pr:shop")),
        ("pr:https://github.com/acme/other/pull/47", False),
    ],
)
def test_the_filters_take_any_spelling(query, matches):
    pulls = ("https://github.com/acme/shop/pull/47",)
    thread = a_thread(commits=(Commit("1234abc", "", "", 0, None),), pull_requests=pulls)
    assert parse(query).filters[0].test(thread) == matches
