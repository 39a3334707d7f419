import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from backscroll_scanner.model import Cause, Event, Failure, Kind, State, Status
from backscroll_scanner.outline import Mark, Outline, marks_of
from backscroll_scanner.readers.registry import READERS
from backscroll_scanner.snapshot import TURN_EVENTS, build
from tests.support.histories import taskflow
from tests.support.histories.codex import START, Rollout
from tests.support.reading import read_all
from tests.support.snapshots import a_thread, call


@pytest.fixture
def rollout(tmp_path):
    return Rollout(tmp_path, cwd="/work/shop", branch="fix/cart")


def read(rollout):
    reading = read_all(READERS["codex"], rollout.root)[rollout.id]
    return reading.thread, reading.events


def snapshot_of(thread, events, position=None):
    return build(thread, Outline(marks_of(events)), lambda a, b: events[a:b], position)


def failures(events):
    return [at for at, event in enumerate(events) if event.failure]


def ending(cause=Cause.NETWORK, **fields):
    return Event(Kind.ERROR, failure=Failure(cause, **fields))


def test_a_failed_turn_tells_its_own_story(rollout):
    rollout.prompt("Look").command("ls").patch("old.py").reply("Seen").complete()
    rollout.prompt("Fix it").patch("cart.py").command("pytest", "1 failed", exit_code=1)
    rollout.reply("Nearly", phase="commentary").fail("Out of credit", resets_at=START + 3600)
    thread, events = read(rollout)

    snapshot = snapshot_of(thread, events)

    assert (snapshot.cause, snapshot.message) == (Cause.USAGE_LIMIT, "Out of credit")
    assert snapshot.resets_at == START + 3600
    assert (snapshot.last_prompt, snapshot.last_reply) == ("Fix it", "Nearly")
    assert [each.status for each in snapshot.tool_log] == [Status.OK, Status.FAILED]
    assert tuple(events[at] for at in snapshot.tool_positions) == snapshot.tool_log
    assert snapshot.files_changed == ("/work/shop/cart.py",)
    assert "+new" in snapshot.edits[0].diff
    assert (snapshot.branch, snapshot.commit) == ("fix/cart", thread.commit)
    assert not snapshot.earlier


def test_a_turn_that_breaks_off_is_not_blamed_on_an_earlier_error(rollout):
    rollout.prompt("First").fail("Out of credit")
    rollout.prompt("Second").command("make", None)
    thread, events = read(rollout)

    snapshot = snapshot_of(thread, events)

    assert (snapshot.cause, snapshot.message) == (Cause.KILLED, "")
    assert [each.input for each in snapshot.calls(Status.UNFINISHED)] == ["make"]
    assert snapshot.branch == "fix/cart"


def test_a_running_turn_has_no_snapshot_but_an_earlier_one_does(rollout):
    rollout.prompt("First").fail()
    rollout.prompt("Second").command("make", None)
    thread, events = read(rollout)
    running = replace(thread, state=State.RUNNING, cause=None)

    assert snapshot_of(running, events) is None
    earlier = snapshot_of(running, events, failures(events)[0])
    assert (earlier.last_prompt, earlier.earlier, earlier.recovered) == ("First", True, False)


def test_a_turn_without_a_reply_is_no_failure(rollout):
    thread, events = read(rollout.prompt("Hello").complete())
    assert thread.silent
    assert snapshot_of(thread, events) is None


def test_only_a_failure_that_a_good_turn_follows_is_recovered(rollout):
    rollout.prompt("One").fail().turn("Two").prompt("Three").abort().prompt("Four").fail()
    thread, events = read(rollout)

    snapshots = [snapshot_of(thread, events, at) for at in failures(events)]

    assert [(each.last_prompt, each.recovered) for each in snapshots] == [
        ("One", True),
        ("Three", False),
        ("Four", False),
    ]
    assert snapshots[-1] == snapshot_of(thread, events)


def test_a_rolled_back_failure_can_still_be_inspected(rollout):
    rollout.turn("One").prompt("Two").command("make").fail().roll_back()
    thread, events = read(rollout)

    assert snapshot_of(thread, events) is None
    undone = snapshot_of(thread, events, failures(events)[0])
    assert (undone.last_prompt, undone.tool_log[0].input) == ("Two", "make")


def test_a_prompt_that_steers_a_turn_keeps_the_work_before_it(rollout):
    rollout.prompt("Build").command("make").prompt("Use clang").command("clang a.c").fail()
    snapshot = snapshot_of(*read(rollout))
    assert snapshot.last_prompt == "Use clang"
    assert [each.input for each in snapshot.tool_log] == ["make", "clang a.c"]


def test_a_killed_run_offers_the_present_memory_until_it_is_seen_running(tmp_path):
    taskflow.add_run(tmp_path, "aaaaaaaaaaaa", finished=False)
    taskflow.remember(tmp_path, ("cone", 6))
    (reading,) = read_all(READERS["taskflow"], tmp_path).values()

    snapshot = snapshot_of(reading.thread, reading.events)

    assert (snapshot.memory, snapshot.memory_is_present_state) == (b'{"cone":6}', True)
    assert "weigh: done" in snapshot.closing_notes[0][1]
    running = replace(reading.thread, state=State.RUNNING, cause=None)
    assert snapshot_of(running, reading.events, snapshot.position) is None


def test_a_record_adds_what_the_events_lack_and_repeats_nothing():
    edit = call("edit", changed="/work/shop/cart.py")
    recorded = (call("shell", "older"), call("shell", "make", "clipped"), call("edit"))
    end = ending(tool_log=recorded, files_changed=("cart.py", "build.log"))
    events = [Event(Kind.USER, "Go"), call("shell", "make", "whole"), edit, end]

    snapshot = snapshot_of(a_thread(Cause.NETWORK), events)

    assert snapshot.tool_log == (recorded[0], *events[1:3])
    assert snapshot.tool_positions == (None, 1, 2)
    assert snapshot.files_changed == ("/work/shop/cart.py", "build.log")


def test_an_edit_that_failed_changed_no_file():
    events = [call("edit", changed="a.py", status=Status.FAILED), ending()]
    assert snapshot_of(a_thread(Cause.NETWORK), events).files_changed == ()


def test_an_open_turn_names_the_latest_tools_and_its_last_error():
    events = [Event(Kind.USER, "Go"), Event(Kind.ERROR, "Reconnecting 1/5")]
    snapshot = snapshot_of(a_thread(Cause.KILLED, unfinished=True, tools=("shell",)), events)
    assert (snapshot.tools, snapshot.last_error) == (("shell",), "Reconnecting 1/5")


def test_only_the_end_of_a_huge_turn_is_loaded():
    events = [Event(Kind.USER, "Go"), *[call()] * 50_000, ending()]
    loaded = []

    def load(start, stop):
        loaded.append(stop - start)
        return events[start:stop]

    snapshot = build(a_thread(Cause.NETWORK), Outline(marks_of(events)), load)

    assert sum(loaded) < TURN_EVENTS + 10
    assert snapshot.last_prompt == "Go"
    assert len(snapshot.tool_log) + snapshot.calls_left_out == 50_000


EVENTS = [Event(Kind.USER, "Go"), Event(Kind.ASSISTANT, "Done"), call(), ending()]


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(EVENTS + [replace(each, undone=True) for each in EVENTS])),
    st.integers(-2, 12),
)
def test_any_position_gives_a_snapshot_only_where_a_turn_failed(events, position):
    outline = Outline(marks_of(events))
    snapshot = snapshot_of(a_thread(None), events, position)
    is_failure = 0 <= position < len(events) and outline.mark(position) is Mark.FAILURE
    assert (snapshot is not None) == is_failure
    if snapshot:
        assert all(at < position for at in snapshot.tool_positions)
        assert all(each.undone == events[position].undone for each in snapshot.tool_log)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(EVENTS)), st.sampled_from(Cause), st.booleans())
def test_a_row_that_is_older_than_its_events_still_gives_a_snapshot(events, cause, unfinished):
    assert snapshot_of(a_thread(cause, unfinished=unfinished), events).cause is cause
