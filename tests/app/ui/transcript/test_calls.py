import pytest

from backscroll.ui import theme
from backscroll.ui.transcript.compose import Composer, Setting
from backscroll.ui.transcript.look import Look
from backscroll_scanner.model import Action, Event, Kind, Status


def sheet_of(words=(), is_open=True, **fields):
    composer = Composer(Look(theme.TEXT, 600), words, None, Setting("", is_open, False, False))
    return composer.event(Event(Kind.TOOL, **{"status": Status.OK} | fields), [])


def test_a_declined_call_reads_as_declined():
    sheet = sheet_of(action=Action.RUN, input="rm -r build", status=Status.FAILED, declined=True)
    assert sheet.parts[0].note == "declined"
    assert "No output" not in sheet.text()


def test_a_hit_deep_in_a_sub_agents_steps_is_shown():
    steps = "\n".join(f"Read file {number}" for number in range(500))
    sheet = sheet_of(["file 250"], action=Action.DELEGATE, input="Look around", steps=steps)
    assert "What the sub-agent did" in sheet.text()
    assert len(sheet.match_heights()) == 1


@pytest.mark.parametrize(
    ("given", "gist", "line"),
    [
        ("[x] Read\n[>] Write\n[ ] Test", "1 of 3 done · Write", "▸ Write"),
        ("# Round once\n\nChange **one** line.", "Round once", "Change one line."),
        ("Which unit?\n- Cents\n- Euros", "Which unit?", "Cents"),
    ],
)
def test_lists_plans_and_questions_read_as_text(given, gist, line):
    assert sheet_of(is_open=False, name="Ask", input=given).text() == f"Ask  {gist}"
    assert line in map(str.strip, sheet_of(name="Ask", input=given).text().splitlines())
