"""The second promise: a turn always ends with a true summary."""

import pytest

from backscroll.engine.turn import MOST_ROUNDS
from backscroll.live.conversation import TextDelta
from backscroll_scanner.model import Kind, State
from tests.support.engine import call, closes, say, sh, text_of

ALWAYS = {"times": "always", "has_tools": True}


@pytest.fixture(autouse=True)
def thread(bench):
    bench.own_thread().turn("An earlier request")


@pytest.mark.usefixtures("each_api")
def test_an_empty_reply_after_tools_gets_a_checked_summary(bench):
    steps = [sh("echo found-$((6*7))"), sh("echo broke-$((2*4)); exit 1"), {"has_tools": True}]
    bench.script(*steps, *closes("One worked and one failed.", "I would not REJECT it. accept"))
    answer = bench.turn("Count them.")
    assert (answer.state, answer.reply) == ("completed", "One worked and one failed.")
    *_, writing, checking = bench.requests
    assert len(bench.requests) == 5
    for request in (writing, checking):
        assert "tools" not in request
        assert all(text in text_of(request) for text in ("Count them.", "found-42", "broke-8"))
    assert answer.reply in text_of(checking)
    assert "An earlier request" not in text_of(checking)
    assert bench.reading().live(Kind.ASSISTANT)[-1].text == answer.reply


def test_anything_but_accept_gives_the_fixed_reply(bench):
    claim = "I will get right to it."
    failing_check = [{"status": 500, "when": "ACCEPT or REJECT"}, say(claim)]
    verdicts = ("ACCEPT? No: REJECT", "ACCEPTABLE", "")
    for close in (
        *(closes(claim, v) for v in verdicts),
        failing_check,
        [{"status": 500}],
        [{}],
    ):
        bench.script(sh("echo found-$((6*7))"), {"has_tools": True}, *close)
        ended = bench.turn("Count them.")
        assert ended.state is State.COMPLETED
        assert "found-42" in ended.reply
        assert "fail" not in ended.reply
        assert "Why I stopped" not in ended.reply
    assert claim not in "".join(delta.text for delta in bench.of(TextDelta))
    assert claim not in text_of(bench.records())


def test_a_repeated_failure_is_nudged_and_then_halted(bench):
    bench.script(sh("echo no-$((6*7)); exit 1") | ALWAYS, *closes("It kept failing.", "ACCEPT"))
    answer = bench.turn("Build it.")
    assert (answer.state, answer.reply) == ("failed", "It kept failing.")
    _, second, third, writing, checking = map(text_of, bench.requests)
    assert ("failed twice" in second, "failed twice" in third) == (False, True)
    assert ("3 times in a row" in writing, "3 times in a row" in checking) == (True, False)
    assert bench.reading().thread.cause == "no_progress"


def test_halted_successes_are_not_called_failures(bench):
    bench.script(sh("echo fine") | ALWAYS)
    reply = bench.turn("Poll it.").reply
    assert "Why I stopped" in reply
    assert reply.count("(ok)") == 3
    assert "fail" not in reply
    assert "you must not" not in reply


def test_a_refused_call_issued_again_halts(bench):
    bench.script(sh("touch made") | ALWAYS)
    assert bench.turn("Go.", approve=False).state == "failed"
    assert len(bench.outputs()) == 2
    assert not (bench.folder / "made").exists()


def test_a_turn_at_the_cap_gets_a_checkpoint(bench):
    steps = [call("remember", key=f"fact-{n}", value="x") for n in range(MOST_ROUNDS + 1)]
    bench.script(*(step | {"has_tools": True} for step in steps))
    answer = bench.turn("Go.")
    assert answer.state == "completed"
    assert all(text in answer.reply for text in ("checkpoint", f"fact-{MOST_ROUNDS - 1}"))
    assert "earlier results are left out" in answer.reply


def test_an_empty_reply_without_tools_is_tried_once_more(bench):
    bench.script({}, say("Sorry."), {}, {}, say("Never reached."))
    assert bench.turn("Hello?").reply == "Sorry."
    assert bench.turn("Hello?").state is State.FAILED
