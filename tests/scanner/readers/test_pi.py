import tempfile
from pathlib import Path
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from backscroll_scanner.model import Cause, FileChange, Kind, Tokens
from backscroll_scanner.reader_kit.reader import Home
from backscroll_scanner.readers.pi import READER
from tests.support.histories.pi import Rollout, write
from tests.support.reading import Follower, read_all


def test_a_thread_has_its_prompts_tools_and_failure(home):
    cart = read_all(READER, write(home))["cart"]
    assert cart.texts(Kind.USER) == ["Why is the total wrong?", "Round half up.", "Ship it."]
    _, run, edit = cart.live(Kind.TOOL)
    assert run.exit_code == 1
    assert edit.changes == (FileChange("cart.py", "@@ -1,1 +1,1 @@\n-a\n+b\n"),)
    assert (cart.thread.title, cart.thread.inferred_branch) == ("Cart total", "fix/cart")
    (error,) = cart.live(Kind.ERROR)
    assert (error.failure.cause, error.failure.tools) == (Cause.AUTH, ("bash", "edit"))


def test_a_fork_names_the_id_in_its_parents_header(home):
    fork = read_all(READER, write(home))["fork"].thread
    assert (fork.parent_id, fork.tokens) == ("cart", 100)


def test_version_one_is_read_in_file_order(home):
    rollout = Rollout(home, "one")
    rollout.turn("First")
    rollout.turn("Second")
    for record in rollout.records[1:]:
        del record["id"], record["parentId"]
    rollout.save()
    assert read_all(READER, home)["one"].texts(Kind.USER) == ["First", "Second"]


@given(st.lists(st.integers(0, 30), min_size=1, max_size=20))
def test_the_live_prompts_are_the_path_from_the_last_entry(steps_back):
    short_memory = patch("backscroll_scanner.reader_kit.lineage._GENERATION", 4)
    with tempfile.TemporaryDirectory() as folder, short_memory:
        rollout, follower = Rollout(Path(folder), "one"), Follower(READER, folder)
        paths = {None: []}
        for number, back in enumerate(steps_back):
            rollout.tip = list(paths)[-1 - back % len(paths)]
            path = [*paths[rollout.tip], str(number)]
            paths[rollout.turn(str(number))] = path
            rollout.save()
            assert follower.scan()["one"].texts(Kind.USER) == path
        assert follower.scan() == read_all(READER, folder)


def test_a_moved_folder_of_sessions_is_a_root(home):
    moved = (write(home) / "sessions/--home-dev-shop--").rename(home / "moved")
    assert str(moved) in READER.roots(Home(str(home), {"PI_CODING_AGENT_SESSION_DIR": "~/moved"}))
    thread = read_all(READER, moved)["cart"].thread
    assert READER.resume_command(thread).argv == ("pi", "--session", thread.file)
    assert READER.resume_command(thread, fork=True).argv == ("pi", "--fork", thread.file)


def test_a_skill_queued_messages_a_refusal_and_tokens_by_kind(home):
    rollout = Rollout(home, "one")
    rollout.message("user", '<skill name="tidy" location="/s">\nBe neat.\n</skill>\n\nthe cart')
    rollout.clock -= 1
    rollout.message("user", "And the till.")
    rollout.tool("bash", "Blocked by user", failed=True, command="rm -r cart")
    usage = {"input": 1, "output": 2, "cacheRead": 3, "cacheWrite": 4, "totalTokens": 10}
    rollout.message("assistant", [], stopReason="stop", usage=usage)
    rollout.link("label")
    rollout.link("poem")
    rollout.save()
    reading = read_all(READER, home)["one"]
    assert reading.texts(Kind.USER) == ["/skill:tidy the cart", "And the till."]
    assert (reading.live(Kind.ERROR), reading.live(Kind.TOOL)[0].declined) == ([], True)
    assert reading.thread.tokens_by_kind == Tokens(1, 2, 3, 4, unsorted=100)
    assert reading.thread.unread == (("poem", 1),)
