import json
import os

import pytest

from backscroll_scanner.model import Cause, FileChange, Kind, Status, Tokens
from backscroll_scanner.reader_kit.reader import CannotResume
from backscroll_scanner.readers.copilot import READER
from backscroll_scanner.readers.copilot.workspace import workspace_keys
from tests.support.histories.copilot import Rollout, write
from tests.support.reading import Follower, read_all


@pytest.fixture
def asked(tmp_path):
    rollout = Rollout(tmp_path, "one")
    rollout.enter("session.start", "main")
    rollout.event("user.message", content="Go")
    return rollout


def read(rollout):
    rollout.save()
    return read_all(READER, rollout.path.parents[2])["one"]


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


def totals(input, output, cached=0):
    usage = {"inputTokens": input, "outputTokens": output, "cacheReadTokens": cached}
    return "session.shutdown", {"modelMetrics": {"gpt": {"usage": usage}}}


def reply(output):
    return "assistant.message", {"content": "So", "outputTokens": output}


@pytest.mark.parametrize(
    ("events", "tokens"),
    [
        ([reply(10)], Tokens(output=10)),
        ([reply(10), totals(90, 10, 60)], Tokens(30, 10, 60)),
        ([reply(10), totals(90, 10), ("session.resume", {}), reply(5)], Tokens(90, 15)),
        ([reply(10), totals(90, 10), reply(20), totals(200, 30)], Tokens(200, 30)),
        ([reply(10), totals(90, 10), reply(20), totals(110, 20)], Tokens(200, 30)),
    ],
)
def test_older_versions_count_tokens_by_replies_and_totals(asked, events, tokens):
    for kind, data in events:
        asked.event(kind, **data)
    assert read(asked).thread.tokens_by_kind == tokens


def test_a_subagents_steps_edits_and_tokens_belong_to_its_call(asked):
    def step(kind, **data):
        asked.link(kind, data=data, agentId="helper")

    asked.call("task", {"description": "Mend it"})
    step("subagent.started", toolCallId="c")
    step("session.usage_record", usage={"model": "mini", "outputTokens": 7})
    for path, success in (("a.py", True), ("b.py", False)):
        edit = {"toolCallId": "e", "name": "create", "arguments": {"path": path, "file_text": "x"}}
        step("assistant.message", content="", toolRequests=[edit])
        step("tool.execution_complete", toolCallId="e", success=success, result={"content": "Hm"})
    asked.result("Mended")
    reading = read(asked)
    (call,) = reading.live(Kind.TOOL)
    assert call.steps == "▸ create: a.py\n\nHm\n\n▸ create: b.py\n\nHm"
    assert (call.output, call.changed_files) == ("Mended", ("a.py",))
    assert (reading.thread.models, reading.thread.tokens) == (("mini", "gpt"), 107)


@pytest.mark.parametrize(
    ("name", "output", "prompts"),
    [
        ("ask_user", "User responded: by weight", ["Go", "by weight"]),
        ("ask_user", "User selected: By price", ["Go"]),
        ("view", "User responded: a file's first line", ["Go"]),
    ],
)
def test_only_a_free_answer_is_a_prompt(asked, name, output, prompts):
    asked.call(name, {"question": "Sort how?", "choices": ["By price"]})
    asked.result(output)
    assert read(asked).texts(Kind.USER) == prompts


@pytest.mark.parametrize(
    ("feedback", "prompts", "cause"),
    [("", ["Go"], Cause.STOPPED_BY_USER), (" User feedback: not yet", ["Go", "not yet"], None)],
)
def test_a_refused_call_is_declined(asked, feedback, prompts, cause):
    asked.call("bash", {"command": "git push"})
    error = {"message": f"The user rejected this tool call.{feedback}", "code": "rejected"}
    asked.event("tool.execution_complete", toolCallId="c", success=False, error=error)
    if feedback:
        asked.say("I will wait.")
    asked.event("session.shutdown")
    reading = read(asked)
    assert (reading.texts(Kind.USER), reading.thread.cause) == (prompts, cause)
    assert reading.live(Kind.TOOL)[0].declined


def test_a_background_report_joins_its_call_and_a_tool_may_end_the_turn(asked):
    asked.call("bash", {"command": "make"})
    asked.result("<command with shellId: 3 is still running after 30 seconds.>")
    asked.event("user.message", content="Meanwhile, tidy up")
    about = {"type": "shell_completed", "shellId": "3", "exitCode": 2}
    asked.event("system.notification", content="The build broke.", kind=about)
    asked.call("task_complete", {"summary": "Tidied"})
    asked.result("Tidied")
    asked.event("session.task_complete", success=True)
    reading = read(asked)
    build = reading.live(Kind.TOOL)[0]
    assert (build.status, build.exit_code) == (Status.FAILED, 2)
    assert build.output.endswith("The build broke.")
    assert (reading.thread.cause, reading.live(Kind.ERROR)) == (None, [])


def test_each_folder_is_kept_and_an_unknown_record_is_counted(asked):
    for folder in ("/a", "/b"):
        asked.event("session.context_changed", cwd=folder)
    asked.event("hook.start")
    asked.event("weather.changed")
    thread = read(asked).thread
    assert thread.all_folders == ("/home/dev/shop", "/a", "/b")
    assert thread.unread == (("weather.changed", 1),)


def test_broken_yaml_costs_only_the_title_and_is_named(asked):
    asked.save()
    asked.path.with_name("workspace.yaml").write_text('name: "never closed')
    reading = read(asked)
    assert (reading.thread.title, reading.problems[0].cause[:11]) == ("Go", "broken YAML")
