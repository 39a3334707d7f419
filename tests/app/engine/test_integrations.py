"""The first promise: a resumed thread keeps its tools, and loses only what the user revoked."""

import asyncio
import shutil
import time

import psutil
import pytest

from backscroll.engine.tools.integrations import FRESH_SECONDS, Integrations
from backscroll.engine.tools.servers import servers_in
from tests.support.engine import BUILTINS, call, declared, say, text_of
from tests.support.histories.codex import Rollout
from tests.support.resuming import is_gone

SEND, INBOX = "mcp__mail__send", "mcp__mail__inbox"
SEARCH = call("tool_search", query="mail")


@pytest.fixture
def thread(bench, mail):
    bench.own_thread().turn("Hello")
    bench.settings(mail.settings())


def turn(bench, *steps, thread_id="own"):
    """Run a turn in a newly opened thread, and give the integration tools of its last request."""
    bench.script(*steps, say("Done."))
    assert bench.turn("Go on.", thread_id).reply == "Done."
    tools = declared(bench.requests[-1])
    assert list(tools)[: len(BUILTINS)] == BUILTINS
    return {name: tool for name, tool in tools.items() if name not in BUILTINS}


def recorded(bench):
    return [[t["name"] for t in r["tools"] if "server" in t] for r in bench.records("tools")]


@pytest.mark.usefixtures("thread")
def test_tools_are_deferred_until_found_and_then_outlive_restarts(bench, mail):
    found = turn(bench, call("tool_search", query="post letters"), call(SEND, to="ann"))
    assert SEND not in text_of(bench.requests[0])
    assert list(found) == [SEND]
    shutil.rmtree(bench.home / ".cache", ignore_errors=True)
    assert turn(bench, call(SEND, to="bob")) == found
    assert mail.calls == ["send ann", "send bob"]
    assert recorded(bench) == [[INBOX, SEND]]


@pytest.mark.usefixtures("thread")
def test_a_live_declaration_wins_and_a_missing_one_is_rebuilt(bench, mail):
    before = turn(bench, SEARCH)
    mail.offer("inbox", edition=2)
    after = turn(bench)
    assert text_of(after[SEND]) == text_of(before[SEND])
    assert "edition 2" in after[INBOX]["description"]


@pytest.mark.usefixtures("thread")
def test_an_outage_costs_no_tool_and_the_next_turn_tries_again(bench, mail):
    before = turn(bench, SEARCH)
    mail.set_mode("down")
    bench.settings(mail.settings(disabled_tools=["inbox"]))
    bench.script(SEARCH, call(SEND, to="ann"), say("Down."), call(SEND, to="bob"), say("Up."))
    with bench.talk() as talk:
        assert talk.say("Send it.").reply == "Down."
        assert declared(bench.requests[0])[SEND] == before[SEND]
        assert INBOX not in declared(bench.requests[-1])
        assert recorded(bench) == [[INBOX, SEND]]
        search, error = bench.outputs()[-2:]
        assert "not authoritative" in search
        assert "mail cannot be reached" in error
        assert "the mailbox is gone" in error
        mail.set_mode("up")
        assert talk.say("Again.").reply == "Up."
    assert mail.calls == ["send bob"]
    assert recorded(bench)[-1] == [SEND]


@pytest.mark.usefixtures("thread")
def test_what_the_user_revoked_is_not_offered_announced_or_run(bench, mail):
    turn(bench, SEARCH)
    bench.settings(mail.settings(disabled_tools=["send"]))
    assert list(turn(bench, call(SEND, to="ann"), SEARCH)) == [INBOX]
    assert SEND not in bench.outputs()[-1]
    bench.settings(mail.settings(enabled=False))
    assert turn(bench, call(INBOX), SEARCH) == {}
    assert "mail" not in text_of(bench.requests[-1]["tools"])
    assert (mail.calls, len(mail.starts)) == ([], 2)

    # The empty record stands, so that nothing older comes back.
    mail.offer("inbox")
    bench.settings(mail.settings())
    assert list(turn(bench, SEARCH)) == [INBOX]


def test_a_recorded_tool_of_no_server_is_never_rebuilt(bench):
    old = {"name": "exec_command", "description": "Run", "parameters": {"type": "object"}}
    bench.own_thread().record("tools", tools=[old]).turn("Hello")
    assert turn(bench, call("tool_search", query="exec_command"), call("exec_command")) == {}
    assert "Unknown tool" in bench.outputs()[-1]


@pytest.mark.usefixtures("thread")
def test_a_close_without_tools_is_not_the_threads_list(bench):
    bench.script(SEARCH, {})
    assert bench.turn("Go.").state == "completed"
    assert "tools" not in bench.requests[-1]
    assert recorded(bench) == [[INBOX, SEND]]


@pytest.mark.usefixtures("thread")
def test_a_server_over_http_and_an_awkward_name(bench, mail):
    mail.offer("folders.list")
    with mail.over_http() as url:
        bench.settings(mail.settings(command=None, args=None, url=url))
        [name] = turn(bench, SEARCH)
        turn(bench, call(name))
    assert bench.outputs()[-1] == "Two unread letters"
    assert list(turn(bench, call(name))) == [name]
    assert "mail cannot be reached" in bench.outputs()[-1]


@pytest.mark.usefixtures("thread")
def test_a_server_that_hangs_or_dies_costs_only_that_call(bench, mail):
    mail.offer("stall", "crash", "inbox")
    bench.settings(mail.settings(tool_timeout_sec=3))
    turn(bench, call("mcp__mail__stall"), call("mcp__mail__crash"), call(INBOX))
    stalled, crashed, inbox = bench.outputs()
    assert "timed out" in stalled
    assert "mail cannot be reached" in crashed
    assert inbox == "Two unread letters"

    mail.set_mode("hang")
    bench.settings(mail.settings(startup_timeout_sec=2))
    turn(bench, call(INBOX))
    assert "timed out" in bench.outputs()[-1]
    assert all(not psutil.pid_exists(pid) or is_gone(psutil.Process(pid)) for pid in mail.starts)


@pytest.mark.usefixtures("thread")
def test_an_integration_call_needs_approval_and_an_unconnected_one_halts(bench, mail):
    mail.offer("send", "calendar")
    bench.script(call(SEND, to="ann"), say("Declined."))
    bench.turn("Go.", approve=False)
    assert mail.calls == []
    bench.script(call("mcp__mail__calendar") | {"times": "always", "has_tools": True})
    answer = bench.turn("Go.")
    assert answer.state == "failed"
    assert "Please connect it" in answer.reply


def test_the_users_own_codex_settings_count_even_after_the_original_is_gone(bench, mail):
    rollout = bench.rollout().turn("Hello")
    (rollout.root / "config.toml").write_text(mail.settings(enabled_tools=["inbox"]))
    bench.script(say("Hello."))
    continuation = bench.resume(rollout.id, "Hello.")["id"]
    rollout.path.unlink()
    assert list(turn(bench, SEARCH, thread_id=continuation)) == [INBOX]


def test_a_program_named_by_an_added_folder_is_never_started(bench, mail, tmp_path):
    rollout = Rollout(tmp_path / "mounted" / ".codex", cwd=bench.folder).turn("Hello")
    (rollout.root / "config.toml").write_text(mail.settings())
    bench.add_source(str(rollout.root))
    bench.script(SEARCH, say("Done."))
    bench.resume(rollout.id, "Go on.")
    assert list(declared(bench.requests[-1])) == BUILTINS
    assert mail.starts == []


def test_a_list_is_fetched_again_once_it_is_a_minute_old(mail, tmp_path, monkeypatch):
    (file := tmp_path / "config.toml").write_text(mail.settings())
    now = time.time()

    async def fetch_times():
        integrations, times = Integrations(), []
        for age in (0, FRESH_SECONDS - 1, FRESH_SECONDS):
            monkeypatch.setattr(time, "time", lambda age=age: now + age)
            await integrations.refresh(servers_in(file), {})
            times.append(integrations.listings["mail"].fetched_at)
        await integrations.close()
        return times

    assert asyncio.run(fetch_times()) == [now, now, now + FRESH_SECONDS]
