from backscroll.ui import background, theme
from backscroll.ui.transcript.commands import Commands
from tests.support.reader import LEFT, Reader


def test_a_drag_across_blocks_copies_what_it_covers(reader, rollout):
    reader.open(rollout.turn("😀 first question", "A **bold** answer").turn("second question"))
    reader.drag(reader.place_of("second", end=True), reader.place_of("first"))
    reader.press("Ctrl+C")
    assert reader.clipboard == "first question\nCodex\nA bold answer\nYou\nsecond"


def test_a_double_click_takes_a_word(reader, rollout):
    reader.open(rollout.turn("alpha beta gamma"))
    reader.qtbot.mouseDClick(reader.view.viewport(), LEFT, pos=reader.place_of("eta"))
    reader.press("Ctrl+C")
    assert reader.clipboard == "beta"


def test_select_all_copies_what_was_never_laid_out(reader, long_rollout):
    reader.open(long_rollout)
    reader.press("Ctrl+A", "Ctrl+C")
    reader.wait(lambda: reader.clipboard)
    for turn in range(300):
        assert reader.clipboard.count(f"Question {turn}.") == 1
        assert reader.clipboard.count(f"Answer {turn}.") == 1


def test_a_block_is_copied_as_it_was_written_and_its_code_alone(reader, rollout):
    reply = "Run **this**:\n\n```sh\nmake \\\n  test\n```"
    reader.open(rollout.turn("How?", reply))
    reader.choose("Run this", "Copy")
    assert reader.clipboard == reply
    reader.choose("Run this", "Copy code")
    assert reader.clipboard == "make \\\n  test"


def test_the_keyboard_moves_folds_and_selects(reader, rollout):
    rollout.prompt("Go").command("one", "uno").command("two", "dos").reply("Done").complete()
    reader.open(rollout)
    reader.press("Home", "J")
    assert reader.view.accessibleDescription().endswith("collapsed")
    reader.press("Right", "J", "Return")
    assert "uno" in reader.view.accessibleDescription()
    reader.press("Shift+Down", "Shift+Down", "Ctrl+C")
    assert reader.clipboard == "Run  one\nuno\nRun  two"
    reader.press("Esc", "Left", "Left")
    assert reader.view.selection is None
    reader.sees("Ran one, two")
    assert "uno" not in reader.text


def test_text_size_changes_and_is_remembered(reader, rollout):
    reader.open(rollout.turn("Hello", "Reply"))
    before = reader.place_of("Reply", end=True).x() - reader.place_of("Reply").x()
    reader.press("Ctrl+=", "Ctrl+=", "Ctrl+=", "Ctrl+=", "Ctrl+-")
    assert reader.place_of("Reply", end=True).x() - reader.place_of("Reply").x() > before
    background.finish(10)
    later = Reader(reader.qtbot, reader.state)
    later.wait(lambda: later.view.text_size == theme.TEXT + 3)


def test_a_menu_and_a_drag_outlive_a_history_that_shrinks(reader, rollout):
    head = rollout.turn("Kept").path.read_bytes()
    reader.open(rollout.turn("Dropped", "Gone too"))
    viewport, last = reader.view.viewport(), reader.view.plan.last()
    menu = Commands(reader.state, reader.view).menu(last)
    reader.qtbot.mousePress(viewport, LEFT, pos=reader.place_of("Gone too"))
    rollout.path.write_bytes(head)
    reader.wait(lambda: "Dropped" not in reader.text and "Kept" in reader.text)
    reader.qtbot.mouseMove(viewport, reader.place_of("Kept"))
    reader.qtbot.mouseRelease(viewport, LEFT, pos=reader.place_of("Kept"))
    next(action for action in menu.actions() if action.text() == "Copy").trigger()
    assert reader.view.selection is None
