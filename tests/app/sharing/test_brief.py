import random

import pytest

from backscroll.library.library import Library
from backscroll.sharing.brief import MOST_CHARACTERS, brief_of
from tests.support.histories.codex import Rollout

SECRET = "sk-ant-api03-" + "Zq7x" * 20


@pytest.fixture
def rollout(home):
    return Rollout(home / ".codex")


def brief(**options):
    with Library() as library:
        library.scan()
        (thread,) = library.threads()
        return brief_of(library, thread, **options)


def test_a_short_conversation_goes_whole_without_what_nobody_said(rollout):
    rollout.begin().context("<environment_context>INJECTED</environment_context>")
    rollout.prompt("Fix the cart").reasoning("THOUGHT").command("make test", "3 passed")
    rollout.patch("cart.py").reply("It rounded twice.").complete()
    rollout.turn("UNDONE").roll_back()
    text = brief()
    places = [text.rindex(each) for each in ("Fix the cart", "make test", "3 passed", "twice.")]
    assert places == sorted(places)
    assert "## The conversation" in text
    assert "## Files changed\n\n- ~/shop/cart.py" in text
    assert not [word for word in ("INJECTED", "THOUGHT", "UNDONE") if word in text]


def test_secrets_are_masked_unless_asked_and_no_mention_pulls_a_file_in(rollout):
    rollout.begin().prompt(f"Use {SECRET}").command("cat a", "read @~/.netrc, ask a@b.org")
    rollout.reply("Done.").complete()
    assert SECRET not in brief()
    assert SECRET in brief(masked=False)
    assert r"read \@~/.netrc, ask a@b.org" in brief()


def test_a_long_one_keeps_the_goal_the_rules_the_decisions_and_the_call_in_flight(rollout):
    rollout.turn("Move the ledger to Postgres")
    filler = "Look at the next table. " * 40
    for number in range(150):
        rule = {20: "Never drop AUDIT. ", 30: f"{filler}Always use UTC. {filler}"}.get(number, "")
        rollout.turn(f"Step {number}. {rule}{filler}", f"Finished {number}. {filler}")
    rollout.compact("We chose BIGINT keys.")
    for number in range(40):
        rollout.turn(f"Late {number}. {filler}", filler)
    rollout.begin().prompt("Now the index").call("exec_command", {"cmd": "make index"}).abort()
    text = brief()
    earlier, _, last = text.partition("## The last turns")
    for kept in ("## The goal\n\n```\nMove the ledger", "drop AUDIT", "use UTC", "BIGINT keys"):
        assert kept in earlier
    assert last.startswith("\n\nUser:")
    assert "Late 39" in last
    assert "make index" in last.partition("in flight")[2]


def test_of_one_endless_turn_the_prompt_and_the_end_go(rollout):
    rollout.begin().prompt("Port every module")
    for number in range(100):
        rollout.command(f"port {number}", "noise " * 500)
    last = brief().partition("## The last turns")[2]
    assert "Port every module" in last
    assert "port 99" in last
    assert "port 0\n" not in last


def test_no_thread_gives_more_than_the_limit(rollout):
    choose = random.Random(7).choice

    def text(number):
        return f"Never {number}. " + choose(["word ", "`", "@a ", "must x. "]) * choose([60, 900])

    rollout.turn("goal " * 9000).compact("summary " * 9000)
    for number in range(60):
        rollout.begin().prompt(text(number)).patch(f"/{'deep/' * 60}{number}")
        rollout.reply(text(number)).complete()
    rollout.begin().prompt("last " * 9000)
    for number in range(40):
        rollout.call("exec_command", {"cmd": text(number) + "x " * 2000})
    rollout.abort()
    assert MOST_CHARACTERS / 2 < len(brief()) <= MOST_CHARACTERS
