"""What a format leaves out is unknown, and neither a failure nor zero."""

import pytest

from backscroll.library.prices import Prices
from backscroll.sharing.contract import event_json, thread_json
from backscroll_scanner.model import Kind, Origin, Status, Tokens
from backscroll_scanner.reader_kit.reader import Entry
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.summary import summarise
from backscroll_scanner.sources.files import LocalFiles
from backscroll_scanner.sources.tree import Tree


def shown(write):
    delivered = []
    out = Recorder(None, lambda *batch: delivered.append(batch))
    out.facts.may_lack_tokens = True
    out.begin_turn()
    out.prompt("Go")
    write(out)
    out.flush(final=True)
    ((delta, cursor),) = delivered
    root = Root(Tree(LocalFiles()), "/chats", Origin(None, "pi", "/chats"), {})
    return thread_json(summarise(root, Entry("one"), cursor), Prices()), delta.events


@pytest.mark.parametrize(
    ("steps", "ending"),
    [
        (["end_unrecorded"], ("completed", True)),
        (["complete", "end_unrecorded"], ("completed", False)),
        (["end_unrecorded", "continue_turn", "complete"], ("completed", False)),
        (["end_unrecorded", "begin_turn"], ("interrupted", False)),
    ],
)
def test_a_turn_whose_end_is_not_recorded_was_not_killed(steps, ending):
    thread, events = shown(lambda out: [getattr(out, step)() for step in steps])
    assert (thread["state"], thread["ending_unknown"]) == ending
    assert [event.kind for event in events] == [Kind.USER]


def test_tokens_are_unknown_until_some_are_counted():
    assert shown(lambda out: out.spend(Tokens()))[0]["tokens"] is None
    assert shown(lambda out: out.spend(Tokens(input=5)))[0]["tokens"] == 5


def test_an_unknown_outcome_is_marked():
    _, events = shown(lambda out: out.result("c", "", Status.OK, outcome_unknown=True))
    assert event_json(events[-1])["outcome_unknown"] is True
