"""What holds for any history: it is sent validly, compacted safely and summed up in bounds."""

import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from backscroll.engine import providers
from backscroll.engine.compaction import compact, size_of
from backscroll.engine.endpoint import Endpoint
from backscroll.engine.history import fresh_id, valid_history
from backscroll.engine.journal import Step
from backscroll.engine.providers.api import Request
from backscroll.engine.summaries import FOR_A_PERSON, records_of
from backscroll_scanner.model import Status
from backscroll_scanner.readers.backscroll.records import Assistant, Call, Note, Result, User

texts = st.sampled_from(["", " \n", "word", "{}", '{"a": 1', "```\n![x](http://a)", "long " * 900])


@st.composite
def rounds(draw):
    names = draw(st.lists(st.sampled_from(["shell", "a.b/c", ""]), max_size=3))
    calls = tuple(Call(fresh_id(), name, draw(texts)) for name in names)
    results = [Result(c.id, c.name, draw(st.sampled_from(Status)), draw(texts)) for c in calls]
    return [Assistant(draw(texts), calls), *results]


messages = st.builds(User, texts) | st.builds(Note, texts)
parts = st.lists(rounds() | messages.map(lambda message: [message]), max_size=10)
histories = parts.map(lambda parts: [item for part in parts for item in part])


@pytest.fixture
def ask(bench, each_api):
    """One client serves every example, since each new one loads the system's certificates."""
    api = providers.connect(Endpoint(bench.provider, "scripted", bench.options.base_url, ""))
    with asyncio.Runner() as runner:
        yield lambda request: runner.run(api.ask(request))


@given(history=histories, lost=st.sets(st.integers(0, 20)))
def test_a_history_that_has_lost_any_records_is_still_accepted(bench, ask, history, lost):
    left = [item for at, item in enumerate(history) if at not in lost]
    request = Request("Be brief.", valid_history([*left, User("Go on.")]))
    bench.script({"text": "Accepted."})
    assert ask(request).text == "Accepted."


@given(before=histories, since=st.lists(rounds(), max_size=8), target=st.integers(1000, 40_000))
def test_compaction_keeps_the_request_and_whole_pairs(before, since, target):
    request = User("The request")
    history = [*before, request, *(item for part in since for item in part)]
    kept = compact(history, {}, target).kept
    assert request in kept
    calls = [call.id for item in kept if isinstance(item, Assistant) for call in item.calls]
    assert calls == [item.id for item in kept if isinstance(item, Result)]
    assert size_of(kept) <= max(target, size_of([request, *(since[-1] if since else ())]) + 200)


@given(st.lists(texts, min_size=1, max_size=40))
def test_records_fit_their_budget_keep_the_newest_and_stay_text(outputs):
    steps = [
        Step(Call("id", f"tool{n}", "", output), result=Result("id", "", Status.OK, output))
        for n, output in enumerate(outputs)
    ]
    text = records_of(steps, FOR_A_PERSON)
    assert len(text) <= FOR_A_PERSON
    assert f"`tool{len(steps) - 1}`" in text
    left_out = len(steps) - text.count("(ok)")
    assert text.startswith(f"({left_out} earlier" if left_out else "`tool0`")
    assert "<img" not in MarkdownIt().render(text)
