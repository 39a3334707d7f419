import json
import os

import pytest

from backscroll_scanner.model import Cause, FileChange, Kind, Status
from backscroll_scanner.reader_kit.reader import CannotResume
from backscroll_scanner.readers.copilot import READER
from backscroll_scanner.readers.copilot.workspace import workspace_keys
from tests.support.histories.copilot import write
from tests.support.reading import Follower, read_all


def test_a_thread_leaves_out_what_skills_and_subagents_said(home):
    cart = read_all(READER, write(home))["cart"]
    assert cart.texts(Kind.USER) == ["Why is it wrong?", "Ship it."]
    assert cart.texts(Kind.ASSISTANT) == ["It sums floats."]
    assert len(cart.events[0].images) == 1
    assert (cart.thread.branches, cart.thread.cause) == (("main", "fix/cart"), Cause.USAGE_LIMIT)


def test_a_command_that_exits_with_an_error_has_failed(home):
    run, patch = read_all(READER, write(home))["cart"].live(Kind.TOOL)
    assert (run.status, run.exit_code) == (Status.FAILED, 1)
    assert patch.changes == (FileChange("/home/dev/shop/a.py", "@@\n-a\n+b\n"),)


def test_only_the_fork_has_a_parent_and_it_counts_its_own_tokens(home):
    threads = read_all(READER, write(home)).items()
    found = {name: (each.thread.parent_id, each.thread.tokens) for name, each in threads}
    assert found == {"cart": (None, 300), "fork": ("cart", 100)}


def test_the_title_follows_the_workspace_file_and_survives_its_rewriting(home):
    follower = Follower(READER, write(home))
    titles = [follower.scan()["cart"].thread.title]
    for text in ("", "name: Renamed\n"):
        (home / ".copilot/session-state/cart/workspace.yaml").write_text(text)
        titles.append(follower.scan()["cart"].thread.title)
    assert titles == ["Cart: it's wrong", "Cart: it's wrong", "Renamed"]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (r'"a \"b\" \U0001F319"', 'a "b" 🌙'),
        ("|-\n  a\n  id: b", "a\nid: b"),
        ("a\r\n  b", "a b"),
        ("1.10", "1.10"),
        ("null", ""),
        (r'"a\ud83d"', "a\ufffd"),
    ],
)
def test_a_workspace_value_may_be_quoted_or_folded(written, meant):
    assert workspace_keys(f"name: {written}\nid: x\n") == {"name": meant, "id": "x"}


def test_older_layouts_are_read(home):
    root = write(home)
    (root / "session-state/fork/events.jsonl").rename(root / "session-state/flat.jsonl")
    (root / "history-session-state").mkdir()
    chat = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]
    document = json.dumps({"startTime": "2025-09-26T10:00:00Z", "chatMessages": chat})
    (root / "history-session-state/session_first_1758880800000.json").write_text(document)
    prompts = {name: each.thread.prompts for name, each in read_all(READER, root).items()}
    assert prompts == {"cart": 2, "flat": 2, "first": 1}


def test_a_lock_of_a_live_process_holds_a_thread(home):
    thread = read_all(READER, write(home))["cart"].thread
    assert READER.is_held(thread) is False
    (home / f".copilot/session-state/cart/inuse.{os.getpid()}.lock").touch()
    assert READER.is_held(thread) is True


def test_it_resumes_but_cannot_fork(home):
    thread = read_all(READER, write(home))["cart"].thread
    assert READER.resume_command(thread).argv == ("copilot", "--resume=cart")
    with pytest.raises(CannotResume, match="/fork"):
        READER.resume_command(thread, fork=True)
