import json
import os

import pytest
from msgspec.structs import replace

from backscroll_scanner.model import Cause, Command, Divider, FileChange, Kind, Origin, Status
from backscroll_scanner.reader_kit.reader import CannotResume
from backscroll_scanner.readers.claude import READER
from tests.benchmarks.claude_corpus import generate
from tests.support.histories.claude import PROJECT, Rollout, write
from tests.support.histories.linked import START
from tests.support.reading import Follower, read_all


@pytest.fixture
def root(home):
    return home / ".claude"


@pytest.fixture
def threads(home):
    return read_all(READER, write(home))


@pytest.fixture
def rollout(root):
    return Rollout(root, "one")


def test_a_rewind_undoes_a_prompt_and_parallel_calls_undo_nothing(threads):
    cart = threads["cart"]
    assert [event.text for event in cart.events if event.undone] == ["Delete the module.", "Done."]
    typed = ["Why is the total wrong?", "Round half up.", "Add a test.", "Ship it."]
    assert cart.texts(Kind.USER) == typed
    run, edit = cart.live(Kind.TOOL)
    assert (run.input, run.status, run.exit_code) == ("pytest", Status.FAILED, 1)
    assert edit.changes == (FileChange("cart.py", "@@ -7,1 +7,1 @@\n-a\n+b\n"),)


def test_a_thread_has_its_title_branches_image_summary_and_failure(threads):
    cart = threads["cart"]
    assert (cart.thread.title, cart.thread.branches) == ("Cart total", ("main", "fix/cart"))
    assert len(cart.events[0].images) == 1
    summaries = [event.text for event in cart.events if event.divider is Divider.COMPACTION]
    assert summaries == ["The total was fixed."]
    failure = cart.events[-1].failure
    assert (failure.cause, failure.tools) == (Cause.PROVIDER_ERROR, ("Bash", "Edit"))


@pytest.mark.parametrize("name", ["branched", "copied"])
def test_a_fork_counts_only_its_own_tokens(threads, name):
    own = [event.text for event in threads[name].events if not event.inherited]
    assert own[1:] == ["Try it another way.", "Done."]
    assert threads[name].thread.tokens == 100
    assert threads[name].thread.parent_id == "cart"


def test_a_subagent_is_a_spawned_thread_that_resumes_through_its_parent(threads):
    thread = threads["a1"].thread
    assert (thread.parent_id, thread.title, thread.prompts) == ("cart", "Survey callers", 0)
    with pytest.raises(CannotResume, match="parent, cart"):
        READER.resume_command(thread)


def test_only_typed_text_is_a_prompt(rollout):
    rollout.user("<command-name>/clear</command-name>")
    rollout.user("<bash-input>ls</bash-input>")
    rollout.user("Inline sub-agent of 1.0", isSidechain=True)
    tags = "<command-name>/triage</command-name><command-args>4812</command-args>"
    rollout.user(f"<command-message>triage</command-message>{tags}")
    rollout.user("The expansion", isMeta=True)
    reading = rollout.read()
    assert reading.texts(Kind.USER) == ["/triage 4812"]
    assert reading.texts(Kind.CONTEXT) == ["/clear", "! ls", "The expansion"]


def test_the_last_usage_of_a_reply_counts(rollout):
    for output in (1, 30):
        usage = {"input_tokens": 5, "cache_read_input_tokens": 100, "output_tokens": output}
        rollout.say("Part", reply="same", usage=usage)
    assert rollout.read().thread.tokens == 135


def test_a_killed_turn_stays_killed_when_resuming_patches_it_up(rollout):
    rollout.user("Build it.")
    rollout.call("a", "Bash", command="make")
    rollout.result("a", "Interrupted", is_error=True, toolDenialKind="interrupted")
    rollout.say("No response requested.", model="<synthetic>")
    reading = rollout.read()
    assert (reading.thread.cause, reading.events[-1].status) == (Cause.KILLED, Status.UNFINISHED)


@pytest.mark.parametrize(
    ("message", "resets_at"),
    [
        ("Claude AI usage limit reached|1790003600", 1_790_003_600),
        ("You've hit your limit · resets 2pm (UTC)", START - 800 + 86_400),
        ("5-hour limit reached ∙ resets 3pm", None),
    ],
)
def test_a_usage_limit_says_when_it_resets(rollout, message, resets_at):
    rollout.user("Go on.")
    rollout.api_error(message, error="rate_limit")
    failure = rollout.read().events[-1].failure
    assert (failure.cause, failure.resets_at) == (Cause.USAGE_LIMIT, resets_at)


def test_a_far_rewind_needs_no_large_cursor(rollout):
    kept = rollout.turn("First")
    for number in range(3000):
        rollout.turn(f"Turn {number}")
    rollout.tip = kept
    rollout.link("system", subtype="local_command", content="/model")
    rollout.turn("Again")
    reading = rollout.read()
    assert reading.texts(Kind.USER) == ["First", "Again"]
    assert len(reading.cursor) < 10_000


def test_a_summary_in_another_file_titles_only_the_thread_that_holds_its_leaf(root):
    old, other = Rollout(root, "old", version="1.0.100"), Rollout(root, "other")
    leaf = old.turn("First")
    old.turn("Second", "long " * 10_000)
    other.turn("Unrelated")
    old.save()
    other.save()
    follower = Follower(READER, root)
    follower.scan()
    later = Rollout(root, "later")
    later.note("summary", summary="Old work", leafUuid=leaf)
    later.save()
    titles = {name: reading.thread.title for name, reading in follower.scan().items()}
    assert titles == {"old": "Old work", "other": "Unrelated"}
    assert sorted(follower.reread) == ["later", "old"]


def test_a_persisted_output_replaces_its_preview_even_if_it_arrives_later(root, rollout):
    rollout.call("a", "Bash", command="seq 99999")
    rollout.result("a", "<persisted-output>\nSaved to: /far/away/one/tool-results/b1.txt\n\n1")
    rollout.save()
    follower = Follower(READER, root)
    assert "Saved to" in follower.scan()["one"].events[0].output
    (root / PROJECT / "one/tool-results").mkdir(parents=True)
    (root / PROJECT / "one/tool-results/b1.txt").write_text("all of it")
    assert follower.scan()["one"].events[0].output == "all of it"


def test_the_retention_setting_is_passed_on(home):
    (write(home) / "settings.json").write_text('{"cleanupPeriodDays": 365}')
    assert read_all(READER, home / ".claude")["cart"].thread.retention_days == 365


def test_resuming_names_the_root_only_if_it_is_not_the_default(threads):
    thread = threads["cart"].thread
    argv = ("claude", "--resume", "cart", "--fork-session")
    assert READER.resume_command(thread, fork=True) == Command(argv, "/home/dev/shop")
    moved = replace(thread, origin=Origin("box", "claude", "/srv/claude"))
    assert READER.resume_command(moved).env == {"CLAUDE_CONFIG_DIR": "/srv/claude"}
    with pytest.raises(CannotResume, match="option"):
        READER.resume_command(replace(thread, id="--help"))


def test_a_thread_is_held_while_the_process_that_claimed_it_lives(root, threads):
    cart = threads["cart"].thread
    assert READER.is_held(cart) is None
    claim = root / "sessions" / f"{os.getpid()}.json"
    claim.parent.mkdir()
    claim.write_text(json.dumps({"sessionId": "cart"}))
    held = {name for name, reading in threads.items() if READER.is_held(reading.thread)}
    assert held == {"cart", "a1"}
    os.utime(claim, (1, 1))  # written before this process got the number
    assert READER.is_held(cart) is False


def test_the_benchmark_corpus_reads_cleanly(home, root):
    generate(home, threads=3, megabytes=1, seed=1)
    readings = read_all(READER, root).values()
    assert [(each.thread.tool_calls > 0, each.problems) for each in readings] == [(True, [])] * 3
