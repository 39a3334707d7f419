import json
import time

import pytest
from markdown_it import MarkdownIt

from backscroll.sharing import report
from backscroll_scanner.model import Cause, Status
from backscroll_scanner.snapshot import Snapshot
from tests.support.snapshots import a_thread, call

KEY = "sk-proj-" + "Zq7" * 14


def written(thread=None, *, masked=True, **fields):
    snapshot = Snapshot(cause=Cause.NETWORK, **fields)
    return report.failure_report(thread or a_thread(Cause.NETWORK), snapshot, masked=masked)


def test_a_report_holds_every_part_of_the_snapshot():
    text = written(
        message="Connection reset",
        last_prompt="Ship it",
        tool_log=(call("shell", "pytest", "1 red", status=Status.FAILED, exit_code=2),),
        files_changed=("cart.py",),
        memory=b'{"found":"rounding"}',
        memory_is_present_state=True,
        tools=("grep",),
        branch="fix/cart",
        commit="abc123",
    )
    parts = ["Network error", "Connection reset", "Ship it", "pytest", "1 red", "exit 2", "cart.py"]
    parts += ['"found": "rounding"', report.PRESENT_MEMORY, "grep", "fix/cart", "abc123"]
    assert [part for part in parts if part not in text] == []


def test_secrets_and_the_home_are_masked_unless_asked_otherwise():
    fields = {"message": f"Bad key {KEY}", "files_changed": ("/srv/people/dev/shop/cart.py",)}
    assert KEY not in written(**fields)
    assert "`~/shop/cart.py`" in written(**fields)
    assert KEY in written(**fields, masked=False)


@pytest.mark.parametrize("before", range(560, 620, 7))
def test_a_secret_is_masked_where_the_output_is_cut(before):
    output = f"{'.' * before} {KEY} {'.' * 5000} {KEY} {'.' * before}"
    assert "Zq7" not in written(tool_log=(call(output=output),))


@pytest.mark.parametrize("ticks", ["", "`", "```", "`````"])
def test_history_text_cannot_become_markup(ticks):
    hostile = f"{ticks}\n{ticks}\n\n# Title <img src=x> ![a](https://example.com/a.png) {ticks}"
    text = written(
        a_thread(Cause.NETWORK, title=hostile),
        message=hostile,
        tool_log=(call(hostile, hostile, hostile),),
        files_changed=(hostile,),
        memory=json.dumps({hostile: 1}).encode(),
        branch=hostile,
    )
    page = MarkdownIt().render(text)
    assert "<img" not in page
    assert page.count("<h1>") == 1


def test_a_huge_snapshot_gives_a_short_report_that_says_what_it_left_out():
    memory = json.dumps({"notes": "word " * 1_000_000}).encode()
    text = written(tool_log=(call(output="line\n" * 2000),) * 400, memory=memory)
    assert len(text) < 100_000
    assert "400 tool calls, all finished. The last 30 follow." in text
    assert f"the start of {len(memory):,} bytes" in text


@pytest.mark.parametrize(("offset", "verb"), [(3600, "resets on"), (-3600, "was reset on")])
def test_a_limit_says_when_it_resets(offset, verb):
    snapshot = Snapshot(cause=Cause.USAGE_LIMIT, resets_at=time.time() + offset)
    assert verb in report.explanation(snapshot)


def test_every_cause_has_an_explanation_of_its_own():
    assert len({report.explanation(Snapshot(cause=cause)) for cause in Cause}) == len(Cause)


def test_progress_tells_what_finished_and_what_was_in_flight():
    log = (call(), call(), call(status=Status.UNFINISHED))
    snapshot = Snapshot(cause=Cause.KILLED, tool_log=log, calls_left_out=7)
    assert report.progress(snapshot) == "The last 3 of 10 tool calls: 2 finished, 1 in flight"
