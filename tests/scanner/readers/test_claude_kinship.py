"""Claude Code threads that repeat, continue or contain one another."""

import os

import pytest

from backscroll_scanner.model import Cause, FileChange, Kind, Status
from backscroll_scanner.readers.claude import READER
from tests.support.histories.claude import PROJECT, REFUSAL, Rollout
from tests.support.reading import Follower, read_all

PLAN = "# Dig a pond\n\nLine it with clay."


@pytest.fixture
def root(home):
    return home / ".claude"


def read(root, *rollouts):
    for rollout in rollouts:
        rollout.save()
    return read_all(READER, root)


def subagent(root, name, parent, below=""):
    file = f"{parent}/subagents/{below}agent-{name}"
    return Rollout(root, f"{parent}-{name}", file, sessionId=parent, isSidechain=True)


@pytest.mark.parametrize("path", ["/x/planner.jsonl", "elsewhere"])
def test_an_accepted_plan_completes_its_thread_and_begins_the_next(root, path):
    planner, digger = (Rollout(root, name, slug="calm-otter") for name in ("planner", "digger"))
    planner.user("Plan a pond.")
    planner.call("a", "ExitPlanMode", plan=PLAN)
    planner.result("a", f"{REFUSAL} STOP.", is_error=True)
    planner.user("[Request interrupted by user for tool use]")
    planner.save()
    follower = Follower(READER, root)
    assert follower.scan()["planner"].thread.cause is Cause.STOPPED_BY_USER

    footer = "If you need specific details from before exiting plan mode, read the full transcript"
    digger.turn(f"Implement the following plan:\n\n{PLAN}\n\n{footer} at: {path}")
    digger.save()
    before, after = map(follower.scan().get, ("planner", "digger"))
    assert (before.thread.cause, before.events[-1].status) == (None, Status.OK)
    assert (after.thread.title, after.thread.parent_id) == ("Dig a pond", "planner")
    assert (after.thread.prompts, after.texts(Kind.ASSISTANT)[0]) == (0, PLAN)


@pytest.mark.parametrize("turns", [2, 400])
def test_history_that_is_written_again_counts_once(root, turns):
    rollout = Rollout(root, "one")
    for number in range(turns):
        rollout.turn(f"Turn {number}")
    rollout.records += rollout.records[:2]
    rollout.tip = rollout.records[1]["uuid"]
    rollout.turn("Onwards")
    thread = read(root, rollout)["one"].thread
    assert (thread.prompts, thread.tokens) == (turns + 1, 100 * (turns + 1))


@pytest.mark.parametrize("how", ["unmarked", "background", "since a compaction"])
def test_a_copy_is_linked_to_its_source_and_counts_only_its_own_tokens(root, how):
    source, copy = Rollout(root, "source"), Rollout(root, "copy")
    source.turn("First")
    source.turn("Second")
    mark = {"sessionKind": "bg"} if how == "background" else {}
    copy.copy(source, lambda record: record | {"sessionId": "copy"} | mark)
    copy.turn("Third")
    if how == "background":
        source.clock += 1000
        source.link("system", subtype="local_command", content="/exit")
    elif how == "since a compaction":
        del copy.records[:2]
        source.note("continued-in", continuedInSessionId="copy")
    threads = [read(root, source, copy)[name].thread for name in ("source", "copy")]
    assert [(each.parent_id, each.tokens) for each in threads] == [(None, 200), ("source", 100)]


def test_a_side_question_counts_nothing_that_it_replays(root):
    parent, aside = Rollout(root, "one"), subagent(root, "aside_question-1", "one")
    parent.turn("Dig.")
    aside.copy(parent, lambda record: record | {"isSidechain": True})
    aside.turn("<system-reminder>A side question.</system-reminder>\n\nHow deep?")
    thread = read(root, parent, aside)["aside_question-1"].thread
    assert (thread.title, thread.prompts, thread.tokens) == ("How deep?", 1, 100)


def test_subagents_are_found_at_any_depth_and_with_equal_ids(root):
    parent = Rollout(root, "early")
    parent.call("a", "Agent", description="Dig")
    parent.result("a", "Dug", toolUseResult={"agentId": "a1"})
    helpers = subagent(root, "a1", "early", "workflows/wf_1/"), subagent(root, "a1", "late")
    for helper in helpers:
        helper.turn("Dig.")
    threads = read(root, parent, *helpers)
    assert [threads[name].thread.parent_id for name in ("a1@early", "a1")] == ["early", "late"]
    assert threads["early"].events[0].child_id == "a1@early"


def test_progress_records_are_steps_until_the_subagent_has_a_file(root):
    parent, helper = Rollout(root, "one"), subagent(root, "a1", "one")
    parent.call("a", "Task", description="Dig")
    helper.call("e", "Write", file_path="pond.txt", content="clay")
    helper.result("e", "Written")
    for step in helper.records:
        data = {"type": "agent_progress", "agentId": "a1", "message": step}
        parent.link("progress", data=data, parentToolUseID="a")
    parent.save()
    follower = Follower(READER, root)
    (call,) = follower.scan()["one"].events
    assert call.steps == "▸ Write: pond.txt\n\nWritten"
    assert call.changes == (FileChange("pond.txt", "@@ -0,0 +1,1 @@\n+clay\n"),)
    helper.save()
    (call,) = follower.scan()["one"].events
    assert (call.steps, call.changes, call.child_id) == ("", (), "a1")


def test_interleaved_sidechains_join_the_calls_that_asked_for_them(root):
    rollout = Rollout(root, "one", version="1.0.100")
    names = ("east", "west")
    for name in names:
        rollout.call(name, "Task", description=name, prompt=f"Dig {name}.")
    tips = {name: rollout.user(f"Dig {name}.", isSidechain=True, parentUuid=None) for name in names}
    for name, tip in tips.items():
        rollout.say(f"Dug {name}.", isSidechain=True, parentUuid=tip)
    assert [call.steps for call in read(root, rollout)["one"].events] == ["Dug east.", "Dug west."]


def test_a_saved_output_that_is_edited_is_read_again(root):
    rollout, saved = Rollout(root, "one"), root / PROJECT / "one/tool-results/b1.txt"
    rollout.call("a", "Bash", command="env")
    rollout.result("a", f"<persisted-output>\nSaved to: {saved}")
    rollout.save()
    saved.parent.mkdir(parents=True)
    follower = Follower(READER, root)
    for time, text in enumerate(("secret", "hidden"), 1):
        saved.write_text(text)
        os.utime(saved, (time, time))
        assert follower.scan()["one"].events[0].output == text
