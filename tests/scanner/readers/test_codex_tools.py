"""How Codex's calls read and how they ended, inside scripts too."""

import json

import pytest

from backscroll_scanner.model import Action, FileChange, Kind, Status
from backscroll_scanner.readers.codex import READER
from backscroll_scanner.readers.codex.javascript import invocations_in
from tests.support.histories.codex import Rollout
from tests.support.reading import Follower, read_all

PATCH = "*** Begin Patch\n*** Update File: oven.py\n@@\n-heat = 1\n+heat = 2\n*** End Patch"
PULL_REQUEST = "https://git.example.com/acme/shop/pull/12"


@pytest.fixture
def rollout(home):
    return Rollout(home / ".codex").prompt("Bake.")


def read(rollout):
    return read_all(READER, rollout.root)[rollout.id]


def calls(rollout):
    return read(rollout).live(Kind.TOOL)


def run(command, printing="r", **more):
    arguments = json.dumps({"cmd": command, **more})
    return f"const r = await tools.exec_command({arguments}); text({printing})"


def result(output, **ending):
    return json.dumps({"chunk_id": "7", "wall_time_seconds": 0.2, **ending, "output": output})


@pytest.mark.parametrize(
    ("script", "arguments"),
    [
        (
            "tools.t({a: 'it\\'s', \"b\": [1, true], /* c */ d: `x\ny`,})",
            [{"a": "it's", "b": [1, True], "d": "x\ny"}],
        ),
        ('const cmd = "a" + "b"; await tools.t({cmd})', [{"cmd": "ab"}]),
        (r"tools.t('\ud83c\udf5e \u{1F35E} \x41 ${kept}')", ["🍞 🍞 A ${kept}"]),
        (r"tools.t(String.raw`a\nb`)", [r"a\nb"]),
        ('const p = ["a", "b"].join("\\n"); tools.t(p)', ["a\nb"]),
        ('const m = "x y"; tools.t(`say ${JSON.stringify(m)}`)', ['say "x y"']),
        ("const ns = [1, 2]; ns.map(n => tools.t(`pr ${n}`))", ["pr 1", "pr 2"]),
        ('for (const [_, c] of [["x", "a"], ["y", "b"]]) await tools.t(c)', ["a", "b"]),
        ('const js = [{c: "a"}]; js.map(async (j) => tools.t(j.c))', ["a"]),
        ('// tools.t("no")\ntext("tools.t(1)"); tools.t()', [{}]),
        ('tools.t(load("x"))', None),
        ('const c = "a".repeat(2); tools.t(c)', None),
        ('const c = ready ? "a" : "b"; tools.t(c)', None),
        ('const a = 1; const c = a ? "a" : "b"; tools.t(c)', None),
        ('let c = "a"; c += "b"; tools.t(c)', None),
        ('tools.t({a: "cut sho', None),
        pytest.param("tools.t(" + "[" * 5000, None, id="deep"),
        pytest.param(
            'const a = "xx";' + "const a = a + a;" * 60 + "tools.t(a)", None, id="doubling"
        ),
    ],
)
def test_only_literal_arguments_are_read_from_a_script(script, arguments):
    assert invocations_in(script) == (arguments and [("t", each) for each in arguments])


@pytest.mark.parametrize(
    ("printing", "printed", "output", "exit_code"),
    [
        ("r", result("burnt\n", exit_code=2), "burnt\n", 2),
        ("r", result("fine", exit_code=0), "fine", 0),
        ("[r]", f'[{{"status":"fulfilled","value":{result("burnt", exit_code=2)}}}]', "burnt", 2),
        (
            "r",
            f"Warning: truncated\n{result('burnt', exit_code=2)}",
            "Warning: truncated\nburnt",
            2,
        ),
        ("{code: r.exit_code, output: r.output}", '{"code":2,"output":"burnt"}', "burnt", 2),
        ("`${r.output}\\nrc=${r.exit_code}`", "burnt\nrc=2", "burnt\nrc=2", 2),
        ("r.output", '{"exit_code":2,"output":"a log"}', '{"exit_code":2,"output":"a log"}', None),
        ("r.output", "exit=2", "exit=2", None),
    ],
)
def test_a_script_reads_as_its_command(rollout, printing, printed, output, exit_code):
    (call,) = calls(rollout.script(run("bake --all", printing), printed))
    assert (call.action, call.input, call.output) == (Action.RUN, "bake --all", output)
    assert (call.exit_code, call.status) == (exit_code, Status.FAILED if exit_code else Status.OK)
    assert call.outcome_unknown == (exit_code is None)


def test_a_script_with_several_steps_is_one_call(rollout):
    code = f"await tools.apply_patch({json.dumps(PATCH)});{run('bake')};{run('taste')}"
    (call,) = calls(rollout.script(code, "{}", result("raw", exit_code=3), result("", exit_code=0)))
    assert call.input == "# apply_patch: /home/dev/shop/oven.py\nbake\ntaste"
    assert (call.status, call.exit_code, call.output) == (Status.FAILED, 3, "raw")
    assert call.changes == (FileChange("/home/dev/shop/oven.py", "@@\n-heat = 1\n+heat = 2\n"),)


def test_reports_give_a_scripts_exact_changes(rollout):
    rollout.custom_call("exec", f"await tools.apply_patch({json.dumps(PATCH)});" * 2)
    exact = [FileChange("/oven.py", f"@@ -{n} +{n} @@\n-a\n+b\n") for n in (4, 9)]
    for change in exact:
        changes = {change.path: {"type": "update", "unified_diff": change.diff}}
        rollout.event("patch_apply_end", call_id="exec-1", success=True, changes=changes)
    (call,) = calls(rollout.script_output("{}"))
    assert (call.action, list(call.changes)) == (Action.EDIT, exact)


def test_a_patch_that_fails_in_a_script_changes_nothing(rollout):
    code, error = f"tools.apply_patch({json.dumps(PATCH)})", "Script error:\nno such lines"
    (call,) = calls(rollout.script(code, error, ending="failed"))
    assert (call.status, call.changes, call.declined) == (Status.FAILED, (), False)


@pytest.mark.parametrize(
    ("cwd", "command", "path"),
    [
        ("/shop", "cd kitchen && apply_patch", "/shop/kitchen/oven.py"),
        ("C:\\shop", "apply_patch", "C:\\shop\\oven.py"),
    ],
)
def test_a_patch_through_the_shell_names_whole_paths(rollout, cwd, command, path):
    (call,) = calls(rollout.begin(cwd).command(f"{command} <<'EOF'\n{PATCH}\nEOF"))
    assert call.changed_files == (path,)


@pytest.mark.parametrize(("workdir", "branch"), [("/home/dev/shop", "rye"), ("/elsewhere", None)])
def test_a_branch_is_inferred_from_a_script(rollout, workdir, branch):
    code = run("ls", workdir="/tmp") + ";" + run("git switch -c rye", workdir=workdir)
    assert read(rollout.script(code)).thread.inferred_branch == branch


def test_what_polls_bring_joins_the_call_that_began_it(rollout):
    follower = Follower(READER, rollout.root)
    poll = "text(await tools.write_stdin({session_id: 5}))"
    for step in (
        lambda: rollout.script(run("gh pr create && bake"), ending="running with cell ID 1"),
        lambda: rollout.call("wait", {"cell_id": "1"}),
        lambda: rollout.script_output(result(PULL_REQUEST, session_id=5)),
        lambda: rollout.script(poll, result("rising", session_id=5)),
        lambda: rollout.script(poll, ending="running with cell ID 2"),
        lambda: rollout.call("wait", {"cell_id": "2"}).script_output(result("burnt", exit_code=1)),
    ):
        step()
        reading = follower.scan()[rollout.id]
    first, *polls = reading.live(Kind.TOOL)
    assert (first.status, first.exit_code) == (Status.FAILED, 1)
    assert first.output.split() == [PULL_REQUEST, "rising", "burnt"]
    assert {poll.status for poll in polls} == {Status.OK}
    assert reading.thread.pull_requests == (PULL_REQUEST,)
    assert reading == read(rollout)


@pytest.mark.parametrize("command", ["bake", "bake <<EOF\n" + "flour\n" * 20 + "x" * 300])
def test_a_header_may_begin_with_the_command(rollout, command):
    header = f"Command: sh -c '{command}'\nChunk ID: 1\nProcess exited with code 7\nOutput:\n"
    (call,) = calls(rollout.call("exec_command", {"cmd": command}).output(f"{header}burnt"))
    assert (call.status, call.exit_code, call.output) == (Status.FAILED, 7, "burnt")


@pytest.mark.parametrize(
    ("tool", "output", "declined"),
    [
        ("spawn_agent", "There are too many agents", False),
        ("request_user_input", "request_user_input is unavailable in this mode", False),
        ("update_plan", "Not now", False),
        ("view_image", "unable to locate image at `/a.png`", False),
        ("write_stdin", "write_stdin failed: the process is gone", False),
        ("exec_command", "approval policy is Never; reject command", True),
        ("shell_command", "exec command rejected by user", True),
        ("apply_patch", "patch rejected: outside the project", True),
        ("order_flour", "Tool call blocked by PreToolUse hook: closed", True),
        ("order_flour", "user cancelled MCP tool call", True),
    ],
)
def test_a_refused_call_failed(rollout, tool, output, declined):
    (call,) = calls(rollout.call(tool, {}).output(output))
    assert (call.status, call.declined) == (Status.FAILED, declined)


def test_a_refusals_reason_is_unquoted(rollout):
    reason = json.dumps(f"Rejected({json.dumps('Too hot.' + chr(10) + 'Ask first.')})")
    rollout.call("exec_command", {"cmd": "bake"})
    (call,) = calls(rollout.output(f"exec_command failed: CreateProcess {{ message: {reason} }}"))
    assert (call.output, call.declined) == ("exec_command failed: Too hot.\nAsk first.", True)


def test_a_bare_enter_for_a_process_is_named(rollout):
    (call,) = calls(rollout.call("write_stdin", {"session_id": 7, "chars": "\n"}).output("ok"))
    assert call.input == "Process 7: press Enter"


def test_quoting_a_failure_is_none(rollout):
    rollout.command("cat log", "exec command rejected by user")
    rollout.call("read_log", {}).output("error: the oven failed")
    assert [call.status for call in calls(rollout)] == [Status.OK] * 2


def test_a_to_do_list_is_text_inside_a_script_too(rollout):
    plan = {"plan": [{"step": "Knead", "status": "completed"}, {"step": "Bake"}]}
    rollout.call("update_plan", plan).output("Plan updated")
    rollout.script(f"text(await tools.update_plan({json.dumps(plan)}))", "{}")
    assert [call.input for call in calls(rollout)] == ["[x] Knead\n[ ] Bake"] * 2


@pytest.mark.parametrize(
    ("answers", "typed"),
    [(["Rye"], []), (["Spelt"], ["Spelt"]), (["None of the above", "user_note: Oat"], ["Oat"])],
)
def test_only_a_typed_answer_is_a_prompt(rollout, answers, typed):
    question = {"id": "flour", "question": "Which flour?", "options": [{"label": "Rye"}]}
    rollout.call("request_user_input", {"questions": [question]})
    reading = read(rollout.output(json.dumps({"answers": {"flour": {"answers": answers}}})))
    (call,) = reading.live(Kind.TOOL)
    assert (call.input, "{" in call.output) == ("Which flour?\n- Rye", False)
    assert reading.texts(Kind.USER) == ["Bake.", *typed]


def test_a_spawn_names_its_thread_and_gets_its_report(rollout):
    rollout.call("spawn_agent", {"message": "Weigh it"}).output('{"agent_id":"one"}')
    rollout.call("spawn_agent", {"task_name": "sift", "message": "gAAAAAxyz=="})
    rollout.event("sub_agent_activity", event_id=rollout.call_id, agent_thread_id="two")
    rollout.output('{"task_name":"/root/sift"}')
    notice = json.dumps({"agent_path": "one", "status": {"completed": "A kilo."}})
    rollout.context(f"<subagent_notification>\n{notice}\n</subagent_notification>")
    answer = "Message Type: FINAL_ANSWER\nTask name: /root\nSender: /root/sift\nPayload:\nSifted."
    first, second = calls(rollout.item("agent_message", content=[{"text": answer}]))
    assert (first.child_id, first.input, second.child_id) == ("one", "Weigh it", "two")
    assert second.input == "sift: (an encrypted message)"
    assert first.output.endswith("A kilo.")
    assert second.output.endswith("Sifted.")


def test_a_connector_links_only_the_pull_request_that_it_opens(rollout):
    for tool, url in (("_fetch_pr", f"{PULL_REQUEST}3"), ("_create_pull_request", PULL_REQUEST)):
        rollout.call(tool, {}, namespace="mcp__forge").output(json.dumps({"url": url}))
    assert read(rollout).thread.pull_requests == (PULL_REQUEST,)
