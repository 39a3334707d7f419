import pytest
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import QApplication


def copied(reader, *keys):
    reader.press(*keys, "Ctrl+C")
    return reader.clipboard


def test_the_keyboard_selects_by_character_word_and_line(reader, rollout):
    reader.open(rollout.turn("😀 alpha beta\nsecond line", "A **bold** answer"))
    reader.press("F7", "Ctrl+Home", "Down")
    assert copied(reader, "Shift+Right") == "😀"
    assert copied(reader, "Right", "Right", "Ctrl+Shift+Right", "Shift+Left") == "alpha"
    assert copied(reader, "Esc", "Down", "Home", "Shift+End") == "second line"
    assert (
        copied(reader, "Shift+Right", "Shift+Down", "Ctrl+Shift+Right") == "second line\nCodex\nA "
    )
    assert copied(reader, "Ctrl+End", "Ctrl+Shift+Left") == "answer"
    reader.press("Esc", "Esc")
    assert reader.view.caret is None


def test_selecting_calls_up_a_caret_that_is_drawn_and_follows_a_click(reader, rollout):
    reader.open(rollout.turn("alpha beta", "gamma delta"))
    assert copied(reader, "Home", "J", "Shift+Right") == "C"
    reader.click("delta")
    box = reader.view.box_of(reader.view.caret)
    drawn = reader.view.viewport().grab(box).toImage()
    assert copied(reader, "Ctrl+Shift+Right") == "delta"
    assert reader.view.viewport().grab(box).toImage() != drawn


def test_the_caret_stays_in_view_through_a_long_reply_and_opens_what_it_is_on(reader, rollout):
    reply = "\n\n".join(f"Paragraph {number}." for number in range(60))
    reader.open(rollout.prompt("Go").command("ls", "listing").reply(reply).complete())
    reader.press("F7", "Ctrl+Home", "Down", "Down", "Down", "Return")
    reader.sees("listing")
    for key in ["Down"] * 40 + ["PgDown", "PgUp", "PgUp"]:
        reader.press(key)
        assert reader.view.viewport().rect().intersects(reader.view.box_of(reader.view.caret))
    assert copied(reader, "Ctrl+End", "Up", "Shift+Home") == "Paragraph 58."


@pytest.fixture
def screen_reader(qapp):
    QAccessible.setActive(True)
    yield
    QAccessible.setActive(False)


def passages(node):
    if node.textInterface():
        return [node]
    return [each for n in range(node.childCount()) for each in passages(node.child(n))]


def text_of(node):
    return node.textInterface().text(0, node.textInterface().characterCount())


def test_a_screen_reader_gets_a_tree_of_text_with_the_caret(screen_reader, reader, rollout):
    reader.open(rollout.prompt("alpha beta").command("ls", "x").reply("A **bold** one").complete())
    root, texts = QAccessible.queryAccessibleInterface(reader.view), QAccessible.Text
    reader.wait(lambda: list(map(text_of, passages(root))) == reader.text.splitlines())
    _, prompt, _, call, reply = passages(root)
    assert [each.parent().text(texts.Name) for each in (prompt, reply)] == ["Prompt", "Reply"]
    assert call.text(texts.Description).endswith("collapsed")
    place = reader.view.viewport().mapToGlobal(reader.place_of("beta"))
    assert prompt.textInterface().characterRect(6).contains(place)

    reader.press("F7", "Ctrl+Home", "Down", "Ctrl+Right")
    reader.wait(lambda: prompt.state().focused and prompt.textInterface().cursorPosition() == 6)
    assert copied(reader, "Shift+End") == "beta"
    reader.wait(lambda: prompt.textInterface().selectionCount() == 1)
    reply.textInterface().setSelection(0, 2, 6)
    assert copied(reader) == "bold"
    reader.wait(lambda: reply.state().focused)
    reader.press("Shift+Tab")
    QApplication.processEvents()
    assert not reader.view.holds_focus()


def test_the_tree_follows_the_scroll(screen_reader, reader, long_rollout):
    reader.open(long_rollout)
    root = QAccessible.queryAccessibleInterface(reader.view)
    for keys in (["F7", "PgUp"], ["Ctrl+Home"]):
        reader.press(*keys)
        reader.wait(lambda: "\n".join(filter(None, map(text_of, passages(root)))) == reader.text)
    assert "Question 0." in reader.text
