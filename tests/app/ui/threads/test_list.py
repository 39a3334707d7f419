import time

import pytest
from msgspec.structs import replace
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QApplication

from backscroll.ui.threads.rows import ThreadRow, age
from backscroll.ui.threads.view import ThreadList
from backscroll.ui.widgets.line import Line
from backscroll_scanner.index.matching import Hit
from tests.support import screen
from tests.support.screen import titles, wait, wait_for_titles, wait_until_open


def spoken(window, number=0):
    model = window.threads.list.model()
    return model.index(number).data(Qt.ItemDataRole.AccessibleTextRole) or ""


def test_an_append_sets_keeps_and_clears_the_branch_of_a_row(qtbot, window, write):
    rollout = write("Fix the total", branch="main")
    wait(qtbot, lambda: ", main," in spoken(window))

    rollout.set_branch("fix/cart")
    wait(qtbot, lambda: ", fix/cart," in spoken(window))
    assert screen.scope(qtbot, window, "fix/cart").count == 1

    rollout.meta().turn("And the tax?")
    wait(qtbot, lambda: "2 prompts" in spoken(window))
    assert ", fix/cart," in spoken(window)

    rollout.set_branch(None)
    wait(qtbot, lambda: "fix/cart" not in spoken(window))
    assert window.threads.list.rows[0].thread.branch is None
    assert window.open_thread.branch is None


def test_a_row_marks_an_inferred_branch_and_names_the_cause_of_a_failure(qtbot, window, write):
    write("Fix the total").prompt("Go on").command("git checkout -b fix/cart").fail()
    wait(qtbot, lambda: "Usage limit" in spoken(window))
    assert "Codex, shop, fix/cart (inferred)" in spoken(window)


def test_an_offline_row_is_dimmed_and_says_so(qtbot, state, write):
    thread = screen.thread_with_id(qtbot, state, write("Fix the total").id)
    qtbot.addWidget(view := ThreadList())

    def darkest(thread):
        view.set_rows([ThreadRow(thread.key, Hit(thread))])
        image = view.grab().toImage()
        return min(image.pixelColor(x, y).lightness() for x in range(120) for y in range(30))

    assert darkest(thread) + 50 < darkest(replace(thread, offline=True))
    assert "offline" in view.rows[0].text


def test_a_title_stays_text_in_the_tooltip(qtbot, window, write):
    write("Why <img src=x> here?")
    wait_for_titles(qtbot, window, ["Why <img src=x> here?"])
    tip = window.threads.list.model().index(0).data(Qt.ItemDataRole.ToolTipRole)
    assert "&lt;img src=x&gt;" in tip


def test_sub_agents_fold_under_their_parent(qtbot, window, write):
    write("Parent").spawn().turn("Child").spawn().turn("Grandchild")
    wait(qtbot, lambda: len(window.state.threads) == 3 and "1 sub-agent" in spoken(window))
    wait_for_titles(qtbot, window, ["Parent"])
    view = window.threads.list

    fold = view.delegate.fold_area(screen.box_of(view, view.rows[0]), view.rows[0])
    qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=fold.center())
    wait(qtbot, lambda: view.rows[1].children)
    qtbot.keyClick(view, Qt.Key.Key_Down)
    qtbot.keyClick(view, Qt.Key.Key_Right)
    assert titles(window) == ["Parent", "Child", "Grandchild"]
    assert [row.depth for row in view.rows] == [0, 1, 2]

    qtbot.keyClick(view, "k")
    qtbot.keyClick(view, Qt.Key.Key_Left)
    assert titles(window) == ["Parent"]


def test_scripted_runs_fold_but_a_failed_one_stays_and_all_are_found(qtbot, window, write):
    for hour, title in enumerate(["Nightly lint", "Nightly audit", "Nightly docs"]):
        write(title, hour / 10, source="exec")
    write("Nightly build", 0.4, source="exec").prompt("Go on").fail()
    write("By hand", 0.5)
    view = window.threads.list

    def shown():
        return [row.title for row in view.rows]

    wait(qtbot, lambda: shown() == ["By hand", "Nightly build", "3 scripted runs"])
    assert "scripted run" in spoken(window, 1)
    screen.click_row(qtbot, view, view.rows[0])  # a run may have been found, and opened, first
    screen.click_row(qtbot, view, view.rows[2])
    assert shown()[3:] == ["Nightly docs", "Nightly audit", "Nightly lint"]
    assert view.current.title == "3 scripted runs"
    assert len(view.selected_threads()) == 3
    screen.press(qtbot, "Left")
    assert len(shown()) == 3

    audit = next(each for each in window.state.threads.values() if "audit" in each.title)
    window.state.thread_requested.emit(audit.key)
    assert view.current.title == "Nightly audit"
    screen.search(qtbot, window, "lint")
    assert shown() == ["Nightly lint"]


def test_a_long_branch_and_project_are_whole_until_the_scope_says_them(
    qtbot, window, write, monkeypatch
):
    project, branch = "warehouse-manage", "feat/nightly-usage-stats"
    place = {"branch": branch, "remote": f"git@h:acme/{project}.git", "cwd": f"/{project}"}
    rollout = write("Count", **place)
    rollout.spawn(**place).turn("Help")
    rollout.prompt("Go on").fail()
    wait(qtbot, lambda: "Usage limit" in spoken(window) and "sub-agent" in spoken(window))
    drawn, draw = [], Line._draw
    monkeypatch.setattr(Line, "_draw", lambda *given: drawn.append(given[3]) or draw(*given))
    window.threads.list.grab()
    assert {project, branch, "Usage limit"} <= set(drawn)

    screen.search(qtbot, window, f"project:={project} branch:={branch}")
    drawn.clear()
    window.threads.list.grab()
    assert "Count" in drawn
    assert not {project, branch} & set(drawn)


def test_a_new_thread_takes_neither_the_selection_nor_the_scroll_position(qtbot, window, write):
    for hour in range(30):
        write(f"Task {hour}", hour)
    view = window.threads.list
    wait(qtbot, lambda: len(view.rows) == 30)
    qtbot.keyClick(view, Qt.Key.Key_Home)  # the last row may have been found, and opened, first
    qtbot.keyClick(view, Qt.Key.Key_End)
    in_view = [row.key for row in view.visible_rows()]

    write("Newest", 99)
    wait(qtbot, lambda: titles(window)[0] == "Newest")
    assert [row.key for row in view.visible_rows()] == in_view
    assert view.current.thread.title == window.open_thread.title == "Task 0"


def test_rows_change_but_do_not_move_under_the_pointer(qtbot, window, write):
    older, _ = write("Older"), write("Newer", 1)
    wait_for_titles(qtbot, window, ["Newer", "Older"])
    view = window.threads.list
    view._hold.setInterval(screen.PATIENCE_MS)
    qtbot.mouseMove(view.viewport(), screen.box_of(view, view.rows[1]).center())
    wait(qtbot, view._hold.isActive)

    older.time += 7200
    older.turn("More")
    wait(qtbot, lambda: "2 prompts" in spoken(window, 1))
    assert titles(window) == ["Newer", "Older"]

    QApplication.sendEvent(view, QEvent(QEvent.Type.Leave))
    assert titles(window) == ["Older", "Newer"]


def test_deleting_the_open_thread_opens_another(qtbot, window, write):
    newer, _ = write("Newer", 1), write("Older")
    wait_for_titles(qtbot, window, ["Newer", "Older"])
    screen.click_row(qtbot, window.threads.list, window.threads.list.rows[0])
    newer.path.unlink()
    wait_until_open(qtbot, window, "Older")


def test_a_requested_thread_opens_once_the_index_has_it(qtbot, window, write):
    first = screen.thread_with_id(qtbot, window.state, write("First", 1).id)
    wait_until_open(qtbot, window, "First")
    later = "0199aaaa-0000-7000-8000-000000000001"
    window.state.thread_requested.emit(first.origin.key_of(later))
    write("Later", id=later)
    wait_until_open(qtbot, window, "Later")
    wait(qtbot, lambda: window.threads.list.current)
    assert window.threads.list.current.thread.id == later


def test_an_empty_home_names_the_folders_tried(qtbot, window):
    empty = window.threads.empty
    wait(qtbot, lambda: ".codex" in empty.detail.text())
    assert empty.heading.text() == "No threads found"
    assert ".openhuman" in empty.detail.toolTip()
    assert empty.add_source.isVisible()


def test_the_model_keeps_to_the_rules_of_qt(qtbot, qtmodeltester, window, write):
    write("One"), write("Two", 1)
    wait_for_titles(qtbot, window, ["Two", "One"])
    qtmodeltester.check(window.scopes.model())
    qtmodeltester.check(window.threads.list.model())
    screen.search(qtbot, window, "Two")
    assert window.threads.list.model().rowCount() == 1


def test_a_row_is_taller_only_while_it_has_a_heading(qtbot, window, write):
    write("One"), write("Two", 0.1)
    wait_for_titles(qtbot, window, ["Two", "One"])
    view = window.threads.list
    assert view.rowHeight(0) > view.rowHeight(1)
    screen.search(qtbot, window, "done")
    assert view.rowHeight(0) == view.rowHeight(1)


@pytest.mark.parametrize(
    ("seconds", "expected"),
    [(-500, "now"), (5, "now"), (90, "1m"), (7300, "2h"), (90_000, "1d"), (4e7, "1y")],
)
def test_ages_are_short(seconds, expected):
    assert age(time.time() - seconds) == expected
