import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QApplication,
    QComboBox,
    QLineEdit,
    QPushButton,
    QWidget,
)

from backscroll.ui import theme
from backscroll.ui.thread_pane.side_panel import SidePanel, SideTab
from tests.support import screen
from tests.support.screen import press, wait


@pytest.fixture(params=[1, 1.5], ids=["usual text", "large text"])
def text_scale(request):
    theme.install("light", request.param)
    yield
    theme.install("light", 1)


@pytest.fixture
def failed(qtbot, window, write):
    rollout = write("Round the total " * 9, branch="feat/nightly-usage-stats")
    for turn in range(20):
        rollout.turn(f"Question {turn}.")
    rollout.prompt("Go on").command("pytest", "1 red", exit_code=1).tokens(12_345).fail()
    screen.thread_with_id(qtbot, window.state, rollout.id)
    wait(qtbot, lambda: (card := window.thread_pane.failure).snapshot and card.snapshot.message)


def resize(qtbot, window, width):
    window.resize(width, 780)
    wait(qtbot, lambda: window.frame.panes.width() == width)


def panes_of(window):
    panes = {"scopes": window.scopes, "list": window.threads, "page": window.frame.pages}
    return [name for name, pane in panes.items() if pane.isVisible()]


def controls_of(window):
    kinds = (QAbstractButton, QAbstractScrollArea, QComboBox, QLineEdit)
    return [
        each
        for each in window.findChildren(QWidget)
        if each.isVisible() and isinstance(each, kinds)
    ]


def clipped(window):
    QApplication.processEvents()
    return [
        control.accessibleName() or control.text()
        for control in controls_of(window)
        if not control.parentWidget().rect().contains(control.geometry())
        or not window.rect().contains(control.mapTo(window, control.rect().bottomRight()))
        or (isinstance(control, QPushButton) and control.width() < control.sizeHint().width())
    ]


def test_three_panes_become_two_and_then_one_with_a_way_back(qtbot, window, failed):
    opening_width = window.threads.width()
    resize(qtbot, window, 1920)
    assert window.threads.width() > opening_width
    resize(qtbot, window, 1180)
    assert panes_of(window) == ["scopes", "list", "page"]
    resize(qtbot, window, 900)
    assert panes_of(window) == ["list", "page"]
    press(qtbot, "Ctrl+B")
    assert panes_of(window) == ["scopes", "list"]
    press(qtbot, "Return")
    assert panes_of(window) == ["list", "page"]

    resize(qtbot, window, 480)
    assert panes_of(window) == ["list"]
    screen.click_row(qtbot, window.threads.list, window.threads.list.rows[0])
    assert panes_of(window) == ["page"]
    screen.click(qtbot, window.frame.to_list)
    assert panes_of(window) == ["list"]
    press(qtbot, "Return")
    assert window.thread_pane.transcript.hasFocus()
    press(qtbot, "Esc")
    assert (panes_of(window), window.threads.list.hasFocus()) == (["list"], True)


def test_nothing_is_clipped_on_any_page_at_any_width(qtbot, text_scale, window, failed):
    for width in (480, 720, 1180):
        resize(qtbot, window, width)
        for keys in (["Ctrl+2"], ["Return", "Ctrl+F"], ["Ctrl+Shift+D"], ["Ctrl+J"], ["Ctrl+U"]):
            press(qtbot, *keys)
            assert clipped(window) == [], (width, keys)


def test_the_failure_card_folds_to_a_line_as_one_reads_on(qtbot, window, failed):
    card = window.thread_pane.failure
    assert card.error.isVisible()
    press(qtbot, "Ctrl+3", "PgUp")
    wait(qtbot, lambda: card.height() < 2 * card.fold_button.height())
    assert card.heading.isVisible()
    screen.click(qtbot, card.fold_button)
    assert card.error.isVisible()


def test_the_scopes_and_the_card_step_aside_for_the_outline(qtbot, window, failed):
    pane = window.thread_pane
    resize(qtbot, window, 1180)
    press(qtbot, "Ctrl+Shift+O")
    assert panes_of(window) == ["list", "page"]
    wait(qtbot, pane.transcript.isVisible)
    assert not pane.failure.error.isVisible()
    press(qtbot, "Ctrl+J")
    assert panes_of(window) == ["scopes", "list", "page"]


def test_a_narrow_tool_log_keeps_room_for_the_commands(qtbot, window, failed):
    resize(qtbot, window, 480)
    press(qtbot, "Ctrl+2", "I")
    view = window.focusWidget()
    wait(qtbot, lambda: view.isVisible() and view.columnWidth(1) > view.width() / 2)
    assert view.currentIndex().siblingAtColumn(1).data() == "pytest"
    assert clipped(window) == []


def test_a_narrow_header_keeps_its_details_to_one_line(qtbot, window, failed):
    details = window.thread_pane.header.details
    resize(qtbot, window, 1920)
    wait(qtbot, lambda: "12.3k tokens (12.3k in)" in details.text())
    window.thread_pane.header.setFixedWidth(300)
    wait(qtbot, lambda: "12.3k tokens" in details.text() and "12.3k in" not in details.text())


def test_tab_reaches_every_control_which_has_a_name_and_shows_its_focus(qtbot, window, failed):
    reached = []
    while window.focusWidget() not in reached:
        reached.append(control := window.focusWidget())
        assert control.accessibleName() or control.text()
        focused = control.grab().toImage()
        press(qtbot, "Tab")
        assert control.grab().toImage() != focused, control.accessibleName() or control.text()
    focusable = {
        each
        for each in controls_of(window)
        if each.isEnabled() and each.focusPolicy() & Qt.FocusPolicy.TabFocus
    }
    assert focusable <= set(reached)


def test_a_side_tab_covers_a_narrow_transcript_until_it_leads_into_it(qtbot):
    class Tab(SideTab):
        def set_thread(self, thread):
            self.shown = thread

    transcript = QWidget()
    qtbot.addWidget(panel := SidePanel(transcript))
    panel.add_tab("Notes", Tab, "Ctrl+Y")
    panel.set_thread("first")
    panel.resize(800, 400)
    panel.show()
    assert panel.tab is None
    panel.toggle.trigger()
    assert (panel.tab.shown, transcript.isVisible()) == ("first", True)
    panel.resize(480, 400)
    wait(qtbot, transcript.isHidden)
    panel.uncover_transcript()
    assert (panel.tab, transcript.isVisible()) == (None, True)
