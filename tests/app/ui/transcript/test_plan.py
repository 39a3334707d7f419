from hypothesis import given
from hypothesis import strategies as st

from backscroll.ui.transcript.plan import Block, Plan
from backscroll.ui.transcript.scrollbar import rows_of
from backscroll.ui.transcript.scroller import END_MARGIN, Scroller
from backscroll_scanner.outline import UNDONE, Mark, Outline

_MARKS = [*Mark, *[Mark.TOOL_OK, Mark.TOOL_OK, Mark.CONTEXT] * 4]
_MARKS += [mark | UNDONE for mark in (Mark.TOOL_OK, Mark.CONTEXT, Mark.USER)]


@st.composite
def plans(draw):
    marks = bytes(draw(st.lists(st.sampled_from(_MARKS), min_size=1, max_size=60)))
    plan = Plan(Outline(marks), answers_only=draw(st.booleans()))
    for position in draw(st.lists(st.integers(0, len(plan) - 1), max_size=4)):
        plan.unfold(position)
    return plan


def height_of(block):
    return 10 + block.position * 37 % 90


@given(plans())
def test_blocks_cover_each_event_once_in_either_direction(plan):
    blocks = list(plan.walk(plan.first()))
    assert [position for block in blocks for position in plan.span(block)] == [*range(len(plan))]
    assert blocks == sorted(blocks)
    assert [plan.before(block) for block in blocks] == [None, *blocks[:-1]]
    assert [plan.nearest(block) for block in blocks] == blocks
    assert plan.last() == blocks[-1]


@given(plans(), st.lists(st.integers(-900, 900), max_size=8))
def test_scrolling_equals_that_of_a_whole_layout(plan, steps):
    scroller = Scroller(plan, height_of)
    scroller.height = 200
    tops, total = {}, 0
    for block in plan.walk(plan.first()):
        tops[block], total = total, total + height_of(block)
    offset = furthest = max(0, total + END_MARGIN - 200)
    for step in steps:
        scroller.scroll(step)
        offset = max(0, min(offset + step, furthest))
        expected = [(block, top - offset) for block, top in tops.items()]
        assert list(scroller.visible()) == [(b, y) for b, y in expected if -height_of(b) < y < 200]
        assert scroller.at_end == (offset == furthest)


def test_a_reply_that_no_prompt_asked_for_names_its_speaker_and_is_final():
    marks = [Mark.USER, Mark.ASSISTANT, Mark.TOOL_OK, Mark.ASSISTANT, Mark.CONTEXT, Mark.ASSISTANT]
    plan = Plan(Outline(bytes(marks)))
    assert [at for at in range(6) if plan.begins_answer(Block(at))] == [1, 5]
    brief = Plan(plan.outline, answers_only=True)
    assert [block.position for block in brief.walk(brief.first()) if block.is_event] == [0, 3, 5]


def test_a_huge_thread_is_opened_and_sought_by_a_few_heights():
    turn = bytes([Mark.USER, Mark.TOOL_OK, Mark.TOOL_OK, Mark.TOOL_OK, Mark.ASSISTANT])
    measured = set()
    scroller = Scroller(Plan(Outline(turn * 100_000)), lambda block: measured.add(block) or 50)
    scroller.height = 500
    assert list(scroller.visible())[-1][0] == Block(499_999)
    scroller.seek(0.5)
    assert next(scroller.visible()) == (Block(250_000), 0)
    assert len(measured) < 30


@given(st.binary(min_size=1, max_size=300), st.integers(1, 50))
def test_marks_fall_on_the_rows_of_their_events(data, rows):
    marks = bytes(byte % 4 for byte in data)
    expected = {at * rows // len(marks) for at, mark in enumerate(marks) if mark == 1}
    assert list(rows_of(lambda at: marks.find(1, at), len(marks), rows)) == sorted(expected)
