import threading

import pytest
from PySide6.QtCore import QBuffer, QIODevice, QPoint, QRect
from PySide6.QtGui import QDesktopServices, QImage
from PySide6.QtWidgets import QPlainTextEdit, QPushButton, QSpinBox

from backscroll.ui import theme
from backscroll.ui.transcript.viewers import ImageViewer, TextViewer
from backscroll_scanner import limits
from backscroll_scanner.index.store import IndexTrouble
from backscroll_scanner.index.transcript import Transcript
from tests.support.histories.codex import Rollout


def numbered(count):
    return "\n".join(f"line {number}." for number in range(count))


def png():
    image, buffer = QImage(300, 200, QImage.Format.Format_RGB32), QBuffer()
    image.fill("#ff00ff")
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    image.save(buffer, "PNG")
    return buffer.data().data()


def viewer_text(reader):
    editor = reader.view.findChild(TextViewer).findChild(QPlainTextEdit)
    reader.wait(editor.toPlainText)
    return editor.toPlainText()


def test_a_run_of_tools_folds_into_one_line_and_opens_at_its_failure(reader, rollout):
    rollout.prompt("Fix it").command("ls", "listing").command("pytest", numbered(99), 1)
    reader.open(rollout.patch("cart.py", "before", "after").reply("Fixed").complete())

    reader.sees("3 steps (1 search), 1 failed, ")
    reader.sees("Edited cart.py   Ran pytest")
    assert "line 98." not in reader.text
    assert reader.text.count("Codex") == 1
    reader.click("3 steps")
    reader.sees("line 98.")
    assert "Run  ls" in reader.text
    assert "listing" not in reader.text
    reader.click("cart.py")
    reader.sees("-before\n+after")


def test_long_output_shows_its_ends_and_the_rest_on_request(reader, rollout):
    reader.open(rollout.prompt("Go").command("seq", numbered(40)).complete())
    reader.click("seq")
    reader.sees("line 7.\nShow 24 more lines\nline 32.")
    reader.click("Show 24 more lines")
    reader.sees(numbered(40))


def test_output_that_the_index_clipped_is_fetched_whole(reader, rollout):
    half = "word " * (limits.TEXT_CHARACTERS // 7)
    reader.open(rollout.prompt("Go").command("dump", f"{half}MIDDLE{half}").complete())
    reader.click("dump")
    reader.click("left out of the index")

    assert viewer_text(reader).count("word") > 10_000
    viewer = reader.view.findChild(TextViewer)
    assert viewer.findChild(QSpinBox).maximum() > 1
    next(each for each in viewer.findChildren(QPushButton) if each.text() == "Copy").click()
    assert f"{half}MIDDLE{half}".strip() in reader.clipboard


def test_a_block_shows_its_raw_records(reader, rollout):
    reader.open(rollout.prompt("Go").command("uname", "Linux").complete())
    reader.choose("uname", "Show raw record")
    assert '"type": "function_call"' in viewer_text(reader)
    assert '"type": "function_call_output"' in viewer_text(reader)


def test_asides_fold_and_undone_turns_say_so(reader, rollout):
    rollout.context("<environment_context>\n" + "rules " * 90 + "FINE PRINT</environment_context>")
    rollout.turn("Kept").turn("Regretted").roll_back().compact("The **gist**").turn("Later")
    reader.open(rollout)

    reader.sees("You  · undone\nRegretted")
    assert "FINE PRINT" not in reader.text
    reader.click("Context compacted")
    reader.sees("The gist")
    reader.click("Instructions")
    reader.sees("FINE PRINT")


def test_an_image_is_a_thumbnail_that_opens(reader, rollout):
    reader.open(rollout.prompt("Look", image=png()).reply("Seen").complete())
    spot = reader.place_of("Image 1")
    colour_at = lambda x, y: reader.view.viewport().grab().toImage().pixelColor(x, y).name()  # noqa: E731
    reader.wait(lambda: colour_at(spot.x() + 30, spot.y() + 60) == "#ff00ff")
    reader.click("Image 1")
    reader.wait(lambda: reader.view.findChild(ImageViewer))
    assert reader.view.findChild(ImageViewer).windowTitle() == "Image, 300 × 200"


def test_a_broken_image_says_why(reader, rollout):
    reader.open(rollout.prompt("Look", image=b"<svg></svg>").reply("Seen").complete())
    reader.click("Image 1 cannot be shown")
    reader.wait(lambda: reader.state.complaints)
    assert "not a PNG" in reader.state.complaints[0]


@pytest.mark.parametrize(
    ("address", "opens"),
    [("https://example.com/a", True), ("file:///notes.txt", False), ("editor://open/x", False)],
)
def test_only_a_click_on_a_web_link_opens_anything(reader, rollout, monkeypatch, address, opens):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toString()))
    reader.open(rollout.turn("Where?", f"See [the page]({address}) for more."))
    reader.drag(reader.place_of("the page"), reader.place_of("the pag", end=True))
    assert opened == []
    reader.click("the page")
    assert opened == [address] * opens


def test_a_long_thread_opens_at_its_end_from_a_few_pages(reader, long_rollout, monkeypatch):
    events, reads = Transcript.events, []

    def spy(transcript, start, stop):
        reads.append((stop - start, threading.current_thread()))
        return events(transcript, start, stop)

    monkeypatch.setattr(Transcript, "events", spy)
    reader.open(long_rollout)
    assert reader.has_in_view("Answer 299.")
    assert 0 < sum(count for count, _ in reads) < 200
    assert threading.main_thread() not in {thread for _, thread in reads}


def test_scrolling_by_shifted_pixels_leaves_what_a_whole_paint_would(reader, rollout):
    for number in range(12):
        rollout.turn(f"Question {number}?", f"Answer {number}.")
    reader.open(rollout)
    viewport, bar, places = reader.view.viewport(), reader.view.bar, set()
    window = viewport.window()
    area = QRect(viewport.mapTo(window, QPoint()), viewport.size())

    def shown_as_painted():
        shown = window.screen().grabWindow(window.winId()).copy(area).toImage()
        return shown == viewport.grab().toImage().convertToFormat(shown.format())

    for pixels in [-170] * 14 + [30, -30, 170, 170]:
        reader.view.scroll_by(pixels)
        reader.wait(shown_as_painted)
        places.add(bar.value())
    assert 0 in places
    assert len(places) > 3


def test_the_scroll_bar_reaches_every_part(reader, long_rollout):
    reader.open(long_rollout)
    bar = reader.view.verticalScrollBar()
    bar.setValue((bar.maximum() + bar.pageStep()) // 2)
    reader.sees("Answer 150.")
    bar.setValue(0)
    reader.sees("Question 0.")
    before = reader.place_of("Answer 1.")
    bar.triggerAction(bar.SliderAction.SliderSingleStepAdd)
    assert 0 < before.y() - reader.place_of("Answer 1.").y() < 50
    bar.setValue(bar.maximum())
    assert reader.has_in_view("Answer 299.")


def test_appends_are_followed_only_from_the_end(reader, long_rollout):
    reader.open(long_rollout)
    latest = reader.view.findChild(QPushButton)
    long_rollout.prompt("More").command("one", "").command("make", None)
    assert reader.has_in_view("make")
    assert not latest.isVisible()

    reader.press("PgUp")
    place = reader.place_of("Question 295.")
    long_rollout.output("built").reply("Built it").complete()
    reader.wait(lambda: reader.pane.chips.replies.label.text() == "Agent 301")
    assert reader.place_of("Question 295.") == place
    latest.click()
    assert reader.has_in_view("Built it")


def test_a_result_joins_the_call_on_screen(reader, rollout):
    reader.open(rollout.prompt("Go").command("make", None))
    reader.click("make")
    reader.sees("No result recorded")
    rollout.output("all built")
    reader.sees("all built")


def test_a_rewritten_history_replaces_what_was_shown(reader, long_rollout, home):
    reader.open(long_rollout)
    reader.press("K", "Ctrl+A")
    shorter = Rollout(home / "elsewhere", long_rollout.id).turn("Afresh", "Short now")
    shorter.path.replace(long_rollout.path)
    reader.sees("Short now")
    assert "Question" not in reader.text


def test_trouble_with_the_index_is_told_and_passes(reader, rollout, monkeypatch):
    def refuse(*_):
        raise IndexTrouble("The disk is failing.")

    reader.open(rollout.turn("Hello"))
    with monkeypatch.context() as patch:
        patch.setattr(Transcript, "events", refuse)
        rollout.turn("Again")
        reader.wait(lambda: "The disk is failing." in reader.state.complaints)
    rollout.turn("Once more")
    reader.sees("Once more")


def test_it_is_drawn_again_in_a_new_theme(reader, rollout):
    reader.open(rollout.turn("Hello"))
    spot = reader.place_of("Hello")
    try:
        theme.choose("dark")
        drawn = reader.view.viewport().grab().toImage().pixelColor(spot.x() + 200, spot.y())
        assert drawn == theme.colours().accent_tint
    finally:
        theme.choose("light")


def test_a_row_of_instructions_is_one_line(reader, rollout):
    for number in range(3):
        rollout.context(f"Rule {number}", role="developer")
    reader.open(rollout.turn("Hello"))
    assert reader.text.startswith("Instructions in 3 parts\nYou")
    reader.click("3 parts")
    reader.sees("Rule 2")
