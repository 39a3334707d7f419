from tests.support.command import answer, backscroll, write_settings
from tests.support.histories.codex import Rollout


def test_without_any_history_it_says_where_it_looked(home):
    output = backscroll("doctor").stdout
    assert all(each in output for each in ("No history", str(home / ".codex"), "Nothing was"))


def test_it_says_what_was_found_where_and_what_is_offline(home):
    rollout = Rollout(home / ".codex").turn("Go")
    write_settings(f"[[sources]]\npath = '{home / 'gone'}'")
    own, gone = answer("doctor")["sources"]
    assert own["found"] == [{"agent": "codex", "path": str(rollout.root), "threads": 1}]
    assert (own["state"], gone["state"]) == ("online", "offline")
    assert "missing" in gone["reason"]


def test_a_problem_follows_its_file_and_goes_when_it_is_mended(home):
    rollout = Rollout(home / ".codex").raw(b"{torn\n").turn("Go")
    assert f"{rollout.path}, line 2: broken JSON" in backscroll("doctor").stdout
    rollout.archive()
    assert [problem["file"] for problem in answer("doctor")["problems"]] == [str(rollout.path)]
    rollout.path.write_bytes(rollout.path.read_bytes().replace(b"{torn\n", b""))
    assert answer("doctor")["problems"] == []
