"""What is typed in a Codex thread and what is not, and how replies and endings read."""

import json
from datetime import datetime

import pytest

from backscroll_scanner.model import Cause, Divider, Kind, Origin, State, Status
from backscroll_scanner.readers.codex import READER
from tests.support.histories.codex import START, Rollout, iso, new_id
from tests.support.reading import Follower, read_all

FINDING = "**[P1] Salty** · `/dough.py:3-5`\n\nHalve it."
REVIEW = {
    "findings": [
        {
            "title": "[P1] Salty",
            "body": "Halve it.",
            "code_location": {
                "absolute_file_path": "/dough.py",
                "line_range": {"start": 3, "end": 5},
            },
        }
    ],
    "overall_correctness": "patch is incorrect",
}


@pytest.fixture
def root(home):
    return home / ".codex"


@pytest.fixture(params=[False, True], ids=["legacy", "paginated"])
def rollout(request, root):
    return Rollout(root, paginated=request.param)


def read(rollout):
    return read_all(READER, rollout.root)[rollout.id]


@pytest.mark.parametrize(
    ("prompt", "title", "is_typed"),
    [
        (
            "# Files mentioned by the user:\n\n## a.png: /a.png\n\n## My request:\nBake",
            "Bake",
            True,
        ),
        ('# Files pasted by the user:\n\n## "Bake": /a.txt\n\n## My request:\n', "Bake", True),
        ("<realtime_delegation><input>Bake</input></realtime_delegation>", "Bake", True),
        (
            '<send_user_message_question_reply>[{"answer":"Rye"}]</send_user_message_question_reply>',
            "Rye",
            True,
        ),
        ("PLEASE IMPLEMENT THIS PLAN:\n# Rye loaf\n\nKnead.", "Rye loaf", False),
        ("A previous agent produced the plan below for you.\n\n# Rye loaf", "Rye loaf", False),
        (
            "<codex_delegation><input>Salt &amp; bake</input></codex_delegation>",
            "Salt & bake",
            False,
        ),
        ("<heartbeat><instructions>\nFeed it\n</instructions></heartbeat>", "Feed it", False),
        ("Automation: Feed it\nAutomation ID: feed\n\nDaily.", "Feed it", False),
    ],
)
def test_a_wrapper_is_neither_prompt_nor_title(rollout, prompt, title, is_typed):
    reading = read(rollout.turn(prompt))
    assert (reading.thread.title, reading.texts(Kind.USER)) == (title, [title] * is_typed)
    assert len(reading.live(Kind.CONTEXT)) <= 1


def test_a_mention_is_typed_and_titles_by_its_name(rollout):
    reading = read(rollout.turn(prompt := "[$knead](/skills/knead/SKILL.md) the rye"))
    assert (reading.thread.title, reading.texts(Kind.USER)) == ("$knead the rye", [prompt])


def test_only_the_first_delegation_makes_a_parent(root):
    task = "<source_thread_id>a</source_thread_id><input>Go</input>"
    sent = f"<codex_delegation>{task}</codex_delegation>"
    assert read(Rollout(root).turn(sent)).thread.parent_id == "a"
    assert read(Rollout(root).turn("Mine").turn(sent)).thread.parent_id is None


def test_a_hooks_text_is_context(rollout):
    rollout.prompt("Bake").context(text := '<hook_prompt hook_run_id="1">Go on</hook_prompt>')
    reading = read(rollout)
    assert (reading.texts(Kind.USER), reading.texts(Kind.CONTEXT)) == (["Bake"], [text])


@pytest.mark.parametrize(
    "steps", ["event context event", "context context", "event prompt", "prompt event"]
)
def test_a_goal_is_a_prompt_once(rollout, steps):
    goal = "Bake <all> loaves"
    wrapped = "<goal_context><objective>Bake &lt;all&gt; loaves</objective></goal_context>"
    for step in steps.split():
        if step == "event":
            rollout.event("thread_goal_updated", goal={"objective": goal})
        else:
            rollout.prompt(goal) if step == "prompt" else rollout.context(wrapped)
    reading = read(rollout)
    assert (reading.thread.title, reading.texts(Kind.USER)) == (goal, [goal])


def test_the_models_own_goal_is_no_prompt(rollout):
    rollout.prompt("Bake").call("create_goal", {"objective": "Ten loaves"})
    rollout.event("thread_goal_updated", goal={"objective": "Ten loaves"})
    assert read(rollout).texts(Kind.USER) == ["Bake"]


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        ("Rye rises.\ue200cite\ue202turn0search1\ue201 Slowly.", "Rye rises. Slowly."),
        ("See it.【F:oven.py†L3-L9】【4†source】", "See it. (`oven.py:3`)"),
        ('In :codex-file-citation{path="/a.py" line_range_start=2}.', "In `/a.py:2`."),
        ("So.\n\n<oai-mem-citation>\nnotes\n</oai-mem-citation>", "So."),
        ('So.\n\n::git-stage{cwd="/a"} ::git-commit{cwd="/a"}\n::archive{}', "So."),
        (':::writing{variant="email"}\nDear miller\n:::', "Dear miller"),
        (
            '::code-comment{title="[P1] Salty" body="Halve it." file="/dough.py" start=3 end=5}',
            FINDING,
        ),
        (r'::code-comment{body="Say \"{x}\", not `y`."}', 'Say "{x}", not `y`.'),
        ('::code-comment{body="A 9" tin."}', 'A 9" tin.'),
        (json.dumps(REVIEW), f"**Patch is incorrect.**\n\n{FINDING}"),
        (
            '{"outcome":"deny","risk_level":"high","rationale":"Hot."}',
            "**Denied.** Risk level: high.\n\nHot.",
        ),
        ('Write `::git-push{cwd="."}`, or\n```\n::archive{}\n```', None),
        ("Use std::vector{1} and 【brackets】.", None),
        ('{"loaves": 3}', None),
        ('{"risk_level": "low", "loaves": [3]}', None),
    ],
)
def test_a_reply_reads_as_words(root, reply, shown):
    assert read(Rollout(root).turn("Bake", reply)).texts(Kind.ASSISTANT) == [shown or reply]


def test_a_directive_links_its_pull_request(rollout):
    url = "https://git.example.com/acme/shop/pull/3"
    rollout.turn("Ship", f'Done.\n::git-create-pr{{url="{url}" isDraft=true}}')
    assert read(rollout).thread.pull_requests == (url,)


@pytest.mark.parametrize("planned", [' JSON:\n{"command":["sh","-c","rm crumbs"]}', ": rm crumbs"])
def test_an_approval_check_shows_its_request_without_the_parents_history(root, planned):
    prompt = f"The following is the Codex agent history.\n[1] user: Sweep\nPlanned action{planned}"
    reading = read(Rollout(root, source={"subagent": {"other": "guardian"}}).turn(prompt))
    assert reading.thread.title == "Approval check: rm crumbs"
    assert reading.texts(Kind.CONTEXT) == ["Asked to approve: rm crumbs"]


def test_a_review_is_titled_by_its_subject(root):
    prompt = "Review the code changes against the base branch 'rye'. Be thorough."
    reviewer = Rollout(root, source={"subagent": "review"}).turn(prompt)
    assert read(reviewer).thread.title == "Review changes against rye"


def test_a_reviews_findings_show_once(root):
    rollout = Rollout(root).event("entered_review_mode").prompt("Review")
    follower = Follower(READER, rollout.event("exited_review_mode", review_output=REVIEW).root)
    (findings,) = follower.scan()[rollout.id].texts(Kind.ASSISTANT)
    assert findings.endswith(FINDING)
    rollout.reply("It is too salty.").complete()
    assert follower.scan()[rollout.id].texts(Kind.ASSISTANT) == ["It is too salty."]


def test_a_final_answer_completes_a_turn_until_work_goes_on(rollout):
    assert read(rollout.prompt("Bake").reply("Soon", "commentary")).thread.cause is Cause.KILLED
    assert read(rollout.reply("Baked")).thread.state is State.COMPLETED
    assert read(rollout.prompt("And slice")).thread.cause is Cause.KILLED
    assert read(rollout.reply("Sliced").command("wrap")).thread.cause is Cause.KILLED
    assert read(rollout.reply("Wrapped").begin().turn("Thanks")).live(Kind.ERROR) == []


@pytest.mark.parametrize(
    ("words", "moment"),
    [
        ("at Oct 3rd, 2026 12:05 AM", datetime(2026, 10, 3, 0, 5).timestamp()),
        ("at 11:30 PM", datetime.fromtimestamp(START).replace(hour=23, minute=30).timestamp()),
        ("in 2 days 1 hour", START + 49 * 3600),
        ("at Oct 44th, 2026 1:00 PM", None),
        ("later", None),
    ],
)
def test_a_limits_reset_is_read_from_its_message(root, words, moment):
    rollout = Rollout(root).prompt("Bake")
    rollout.time = START
    (error,) = read(rollout.fail(f"No more for now. Try again {words}.")).live(Kind.ERROR)
    assert error.failure.resets_at == moment


def test_an_import_is_inherited_and_linked_to_its_source(root):
    rollout = Rollout(root)
    source = {"imported_thread_id": rollout.id, "source_path": "/me/.claude/projects/shop/s1.jsonl"}
    (root / "external_agent_session_imports.json").write_text(json.dumps({"records": [source]}))
    rollout.turn_id = "external-import-turn-1"
    rollout.event("task_started", turn_id=rollout.turn_id, started_at=START - 9000)
    rollout.prompt("<command-name>/clear</command-name>").prompt("Bake")
    rollout.reply(
        "On it.\n[external_agent_tool_call: Bash]\ncommand: bake\n[/external_agent_tool_call]"
    )
    rollout.reply("[external_agent_tool_result: error]\nburnt\n[/external_agent_tool_result]")
    rollout.reply("<EXTERNAL SESSION IMPORTED>").tokens(900).complete()
    reading = read(rollout.prompt("Again").tokens(4).complete())
    thread, (call,) = reading.thread, reading.live(Kind.TOOL)
    prompts = [(event.text, event.inherited) for event in reading.live(Kind.USER)]
    assert (prompts, reading.texts(Kind.ASSISTANT)) == (
        [("Bake", True), ("Again", False)],
        ["On it."],
    )
    assert (call.input, call.output, call.status) == ("bake", "burnt", Status.FAILED)
    assert (thread.title, thread.tokens, thread.started_at) == ("Bake", 4, START - 9000)
    assert thread.parent_key == Origin(None, "claude", "/me/.claude").key_of("s1")


def test_a_copy_of_only_the_last_turns_is_still_inherited(root):
    fork = Rollout(root, forked_from_id=new_id(START - 60))
    usage = {"last_token_usage": {"input_tokens": 50}}
    for payload in (
        {"type": "user_message", "message": "Old"},
        {"type": "token_count", "info": usage},
    ):
        record = {"timestamp": iso(START), "type": "event_msg", "payload": payload}
        fork.raw(json.dumps(record).encode() + b"\n")
    reading = read(fork.prompt("New").tokens(5))
    assert [event.inherited for event in reading.live(Kind.USER)] == [True, False]
    assert (reading.thread.tokens, reading.events[1].divider) == (5, Divider.FORK)


def test_tokens_are_by_kind_and_bytes_are_a_forks_own(root):
    fork = Rollout(root, paginated=True).turn("One").fork().prompt("Two")
    usage = {"input_tokens": 90, "cached_input_tokens": 60, "cache_write_input_tokens": 20}
    thread = read(fork.event("token_count", info={"last_token_usage": usage})).thread
    tokens = thread.tokens_by_kind
    assert (tokens.input, tokens.cache_read, tokens.cache_write) == (10, 60, 20)
    assert thread.bytes == fork.path.stat().st_size


def test_each_turns_folder_is_kept(rollout):
    rollout.turn("a").begin("/mill").turn("b").begin("/bakery").turn("c")
    assert read(rollout).thread.all_folders == ("/home/dev/shop", "/mill", "/bakery")


def test_only_unknown_kinds_are_reported(rollout):
    rollout.turn("Bake").record("world_state", {}).event("web_search_end").item("ghost_snapshot")
    rollout.record("smell", {}).item("taste").completed("Crunch")
    rollout.path.with_name("rollout-1.parquet").touch()
    follower = Follower(READER, rollout.root)
    unread = dict(follower.scan()[rollout.id].thread.unread)
    assert unread == {"smell": 1, "response_item/taste": 1, "event_msg/Crunch": 1}
    assert follower.root.unread == {"rollout-*.parquet": 1}
