"""What Claude Code's records mean: how a turn ended, who said what, and what a call did."""

from datetime import UTC, datetime

import pytest

from backscroll_scanner.model import Cause, FileChange, Kind, State, Status, Tokens
from tests.support.histories.claude import REFUSAL, Rollout


@pytest.fixture
def rollout(home):
    rollout = Rollout(home / ".claude", "one")
    rollout.user("Mend the gate.")
    return rollout


def later_prompts(rollout):
    return rollout.read().texts(Kind.USER)[1:]


def report(**fields):
    tags = "".join(f"<{tag}>{text}</{tag}>\n" for tag, text in fields.items()).replace("_", "-")
    return f"<task-notification>\n{tags}</task-notification>"


@pytest.mark.parametrize(
    "end",
    [
        lambda r: r.result("a", "Noted", toolEndsTurn=True),
        lambda r: r.link("system", subtype="turn_duration"),
        lambda r: r.link("system", subtype="stop_hook_summary"),
        lambda r: r.link("progress", data={"type": "hook_progress", "hookEvent": "Stop"}),
        lambda r: r.attach("hook_stopped_continuation", message="Enough"),
    ],
)
def test_a_turn_can_end_without_closing_text(rollout, end):
    rollout.call("a", "StructuredOutput", sound=True)
    end(rollout)
    assert rollout.read().thread.state is State.COMPLETED


def test_an_end_marker_leaves_an_interruption_as_it_is(rollout):
    rollout.user("[Request interrupted by user]")
    rollout.link("system", subtype="turn_duration")
    assert rollout.read().thread.cause is Cause.STOPPED_BY_USER


def test_a_prompt_that_a_hook_refuses_was_not_killed(rollout):
    rollout.user("Operation stopped by hook: not on Sundays")
    rollout.turn("Please.")
    assert (later_prompts(rollout), rollout.read().live(Kind.ERROR)) == (["Please."], [])


@pytest.mark.parametrize(
    ("message", "cause", "day"),
    [
        ("Server is temporarily limiting requests (not your usage limit)", Cause.RATE_LIMIT, None),
        (
            "You've hit your weekly limit · resets Oct 2, 9am (UTC)",
            Cause.USAGE_LIMIT,
            (2026, 10, 2),
        ),
        ("You're out of extra usage · resets Jan 3 at 9am (UTC)", Cause.USAGE_LIMIT, (2027, 1, 3)),
        ("Weekly limit reached · resets Thu 9am (UTC)", Cause.USAGE_LIMIT, (2026, 9, 24)),
    ],
)
def test_a_limit_has_its_kind_and_day(rollout, message, cause, day):
    rollout.api_error(message, apiErrorStatus=429)
    failure = rollout.read().events[-1].failure
    resets_at = day and datetime(*day, 9, tzinfo=UTC).timestamp()
    assert (failure.cause, failure.resets_at) == (cause, resets_at)


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("<ide_selection>Line 4</ide_selection>\nOil it.", ["Oil it."]),
        ("Oil it.\n<system-reminder>Be brief.</system-reminder>", ["Oil it."]),
        ("<div>Why is this red?</div>", ["<div>Why is this red?</div>"]),
        ("Implement the following plan: oil it", ["Implement the following plan: oil it"]),
        (
            "<command-name>/goal</command-name><command-args>No squeak</command-args>",
            ["/goal No squeak"],
        ),
        ("<command-name>/goal</command-name><command-args>clear</command-args>", []),
        ('<teammate-message teammate_id="ann">Done here.</teammate-message>', []),
        ("Stop hook feedback:\nKeep going.", []),
    ],
)
def test_only_the_typed_part_of_a_text_is_a_prompt(rollout, text, typed):
    rollout.user(text)
    assert later_prompts(rollout) == typed


def test_a_goal_gives_its_words_as_the_title(home):
    rollout = Rollout(home / ".claude", "one")
    rollout.turn("<command-name>/goal</command-name><command-args>No squeak</command-args>")
    assert rollout.read().thread.title == "No squeak"


@pytest.mark.parametrize("attached", ["never", "at once", "late"])
def test_a_message_handed_to_a_running_turn_is_a_prompt_once(rollout, attached):
    rollout.call("a", "Bash", command="make")
    rollout.queue("enqueue", "Taken back.")
    rollout.queue("popAll", "Taken back.")
    rollout.queue("enqueue", "/model")
    rollout.queue("enqueue", "Use brass.")
    rollout.queue("remove")
    rollout.result("a", "built")
    if attached == "late":
        rollout.say("Nearly there.")
    if attached != "never":
        rollout.attach("queued_command", commandMode="prompt", prompt="Use brass.")
    rollout.say("Brass it is.")
    rollout.queue("enqueue", "Now paint.")
    rollout.queue("dequeue")
    rollout.turn("Now paint.")
    assert later_prompts(rollout) == ["Use brass.", "Now paint."]


@pytest.mark.parametrize(
    ("output", "declined", "typed"),
    [
        (f"{REFUSAL} To tell you how to proceed, the user said:\nnot yet", True, ["not yet"]),
        (f"{REFUSAL} The user provided the following reason for the rejection: no", True, ["no"]),
        (f"{REFUSAL} So the user said:\nThe user wants to clarify these questions.", True, []),
        ("Permission to use Bash with command rm has been denied.", True, []),
        ("Exit code 1\nthe user said:\nhello", False, []),
    ],
)
def test_a_refused_call_failed_and_its_reason_was_typed(rollout, output, declined, typed):
    rollout.call("a", "Bash", command="rm hinge")
    rollout.result("a", output, is_error=True)
    (call,) = rollout.read().live(Kind.TOOL)
    assert (call.status, call.declined, later_prompts(rollout)) == (Status.FAILED, declined, typed)


@pytest.mark.parametrize(
    ("answer", "typed"), [("Oak", []), ("Oak, Ash, dry", []), ("Oak, or larch", ["or larch"])]
)
def test_an_answer_is_a_prompt_as_far_as_it_was_typed(rollout, answer, typed):
    options = [{"label": "Oak"}, {"label": "Ash, dry"}]
    asked = [{"question": "Wood?", "multiSelect": True, "options": options}]
    rollout.call("a", "AskUserQuestion", questions=asked)
    rollout.result("a", "Got it", toolUseResult={"questions": asked, "answers": {"Wood?": answer}})
    (call,) = rollout.read().live(Kind.TOOL)
    assert (call.input, call.output) == ("Wood?\n- Oak\n- Ash, dry", f"Wood?\n→ {answer}")
    assert later_prompts(rollout) == typed


@pytest.mark.parametrize(
    ("name", "arguments", "shown"),
    [
        ("TodoWrite", {"todos": [{"content": "Sand", "status": "completed"}]}, "[x] Sand"),
        (
            "TaskCreate",
            {"subject": "Sand", "description": "Twice", "activeForm": "S"},
            "[ ] Sand\nTwice",
        ),
        ("TaskUpdate", {"taskId": "2", "status": "in_progress"}, "[>] Task #2"),
        ("ExitPlanMode", {"plan": "# Gate\nSand it."}, "# Gate\nSand it."),
        (
            "ReportFindings",
            {"findings": [{"file": "a.py", "line": 3, "summary": "Off"}]},
            "a.py:3\nOff",
        ),
        (
            "StructuredOutput",
            {"verdict": "keep", "why": ["sound"]},
            "verdict: keep\nwhy:\n  - sound",
        ),
    ],
)
def test_lists_plans_and_findings_read_as_text(rollout, name, arguments, shown):
    rollout.call("a", name, **arguments)
    assert rollout.read().events[-1].input == shown


def test_a_result_may_come_before_its_call(rollout):
    rollout.result("a", [{"type": "tool_reference", "tool_name": "Monitor"}])
    rollout.call("a", "ToolSearch", query="watch")
    (call,) = rollout.read().live(Kind.TOOL)
    assert (call.name, call.status, call.output) == ("ToolSearch", Status.OK, "Monitor")


def test_a_background_report_joins_its_call_by_either_id(rollout):
    rollout.call("a", "Agent", description="Look")
    rollout.result("a", "Started", toolUseResult={"agentId": "a7"})
    rollout.call("b", "Bash", command="make")
    rollout.result("b", "Running", toolUseResult={"backgroundTaskId": "b9"})
    rollout.user(report(tool_use_id="a", status="completed", result="Rust on the latch."))
    rollout.queue("enqueue", report(task_id="b9", status="failed", summary="exit code 3"))
    rollout.queue("remove")
    rollout.say("Both are back.")
    look, make = rollout.read().live(Kind.TOOL)
    assert (look.output, look.child_id) == ("Started\n\nRust on the latch.", "a7")
    assert (make.status, make.exit_code, later_prompts(rollout)) == (Status.FAILED, 3, [])


@pytest.mark.parametrize("original", ["if x {\n" * 900 + "\tdo(1)\n}\n", None])
def test_a_diff_gets_its_tabs_back(rollout, original):
    hunk = {"oldStart": 901, "oldLines": 1, "newStart": 901, "newLines": 1}
    details = {
        "filePath": "a.go",
        "originalFile": original,
        "oldString": "\tdo(1)",
        "newString": "\tdo(2)",
        "structuredPatch": [hunk | {"lines": ["-  do(1)", "+  do(2)"]}],
    }
    rollout.call("a", "Edit", file_path="a.go")
    rollout.result("a", "Updated", toolUseResult=details)
    diff = "@@ -901,1 +901,1 @@\n-\tdo(1)\n+\tdo(2)\n"
    assert rollout.read().events[-1].changes == (FileChange("a.go", diff),)


def test_an_advisors_tokens_are_its_own_models_and_count_once(rollout):
    advice = {"type": "advisor_message", "model": "sage", "input_tokens": 700}
    usage = {"output_tokens": 3, "cache_read_input_tokens": 40, "iterations": [advice]}
    for _ in range(2):
        rollout.say("Part", reply="same", usage=usage)
    spent = {each.model: each.tokens for each in rollout.read().thread.usage}
    assert spent == {"opus": Tokens(output=3, cache_read=40), "sage": Tokens(input=700)}


def test_bookkeeping_moves_links_and_titles_a_thread_or_is_told_as_unread(rollout):
    url = "https://example.com/farm/gate/pull/7"
    rollout.note("pr-link", prUrl=url)
    rollout.note("relocated", relocatedCwd="/home/dev/yard")
    rollout.note("mode", mode="normal")
    rollout.note("tide-table")
    thread = rollout.read().thread
    assert (thread.cwd, thread.folders) == ("/home/dev/yard", ("/home/dev/shop",))
    assert (thread.pull_requests, thread.unread) == ((url,), (("tide-table", 1),))


def test_a_summary_in_the_middle_of_a_file_titles_it(rollout):
    leaf = rollout.turn("And the post.", "long " * 5000)
    rollout.note("summary", summary="Gate repairs", leafUuid=leaf)
    rollout.turn("Thanks.", "long " * 5000)
    assert rollout.read().thread.title == "Gate repairs"
