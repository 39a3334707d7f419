import pytest

from backscroll.sharing import report
from backscroll.ui.failure.card import FailureCard
from backscroll.ui.failure.inspector import Inspector
from backscroll.ui.failure.memory import MemoryPage
from backscroll.ui.failure.tables import FilesPage, ToolLogPage, ToolsPage, TurnPage
from backscroll_scanner.model import Cause
from backscroll_scanner.snapshot import Snapshot
from tests.support.histories import taskflow
from tests.support.histories.codex import Rollout
from tests.support.screen import thread_with_id, wait
from tests.support.snapshots import call


def opened(qtbot, card, kind):
    wait(qtbot, lambda: card.snapshot)
    card.inspect_button.click()
    card.inspector.setCurrentWidget(page := card.inspector.findChild(kind))
    return page


def column(page, number):
    model = page.view.model()
    return [model.index(row, number).data() for row in range(model.rowCount())]


def jumped_to(qtbot, state, card, page):
    with qtbot.waitSignal(card.jump_requested) as jump:
        page.jump.click()
    (thread,) = state.threads.values()
    return state.library.events(thread)[jump.args[0]]


@pytest.fixture
def card(home, card_of):
    rollout = Rollout(home / ".codex", cwd="/shop").prompt("Fix it").patch("cart.py", "a", "b")
    rollout.command("pytest", "dots\n" * 3000 + "KeyError\n" + "dots\n" * 3000, exit_code=1)
    rollout.patch("cart.py", "b", "c").command("git status", "clean").fail()
    return card_of(rollout.id)


@pytest.fixture
def memory_of(qtbot, home, card_of):
    def open_memory(memory, **fields):
        root = home / ".local/share/seclab-taskflow-agent"
        taskflow.add_run(root, "a" * 12, **taskflow.FAILED, memcache_snapshot=memory, **fields)
        card = card_of("a" * 12)
        page = opened(qtbot, card, MemoryPage)
        wait(qtbot, page.tree.topLevelItemCount)
        return card, page

    return open_memory


def test_the_tool_log_opens_on_its_last_call(qtbot, qtmodeltester, card):
    page = opened(qtbot, card, ToolLogPage)
    assert column(page, 2) == ["Finished", "Failed", "Finished", "Finished"]
    assert "git status\n\nclean" in page.detail.toPlainText()
    qtmodeltester.check(page.model)


def test_the_tool_log_is_filtered_by_status(qtbot, card):
    page = opened(qtbot, card, ToolLogPage)
    page.status.setCurrentText("Failed (1)")
    wait(qtbot, lambda: column(page, 1) == ["pytest"])


def test_a_word_deep_in_an_output_is_found_and_shown(qtbot, state, card):
    page = opened(qtbot, card, ToolLogPage)
    qtbot.keyClicks(page.filter, "keyerror")
    wait(qtbot, lambda: column(page, 1) == ["pytest"] and page.detail.extraSelections())
    assert page.detail.textCursor().selectedText() == "KeyError"

    assert jumped_to(qtbot, state, card, page).input == "pytest"
    assert not card.inspector.isVisible()
    card.inspect_button.click()
    assert column(page, 1) == ["pytest"]


def test_a_filter_that_matches_nothing_leaves_nothing_to_jump_to(qtbot, card):
    page = opened(qtbot, card, ToolLogPage)
    page.filter.setText("absent")
    wait(qtbot, lambda: page.note.text() == "0 of 4")
    assert not page.jump.isEnabled()


def test_a_file_shows_all_its_diffs_and_jumps_to_the_last(qtbot, state, card):
    page = opened(qtbot, card, FilesPage)
    assert (column(page, 0), column(page, 2)) == (["/shop/cart.py"], ["+2 −2"])
    assert "-a\n+b" in page.detail.toPlainText()
    assert "+c" in jumped_to(qtbot, state, card, page).changes[0].diff


def test_the_turn_jumps_to_its_prompt(qtbot, state, card):
    page = opened(qtbot, card, TurnPage)
    page.view.setCurrentIndex(page.model.index(column(page, 0).index("Last prompt"), 0))
    assert jumped_to(qtbot, state, card, page).text == "Fix it"


def test_memory_unfolds_on_request_and_jumps_to_the_call_that_named_it(qtbot, state, memory_of):
    log = [{"tool": "store", "result_preview": "Stored `kiln`"}, {"tool": "other"}]
    card, page = memory_of({"kiln": {"cone": 6}}, tool_log_snapshot=log)
    kiln = page.tree.topLevelItem(0)
    assert kiln.childCount() == 0
    kiln.setExpanded(True)
    wait(qtbot, kiln.childCount)
    assert (kiln.child(0).text(0), kiln.child(0).text(1)) == ("cone", "6")
    wait(qtbot, lambda: page.position != card.snapshot.position)
    assert jumped_to(qtbot, state, card, page).name == "store"


def test_a_large_and_deep_memory_is_searched(qtbot, memory_of):
    deep = "needle"
    for _ in range(400):
        deep = {"in": deep}
    _, page = memory_of({"rows": ["hay " * 50] * 25_000, "deep": deep})
    assert column(page, 0) == ["rows", "deep"]
    page.filter.setText("NEEDLE")
    wait(qtbot, lambda: column(page, 1) == ["needle"])
    page.filter.clear()
    wait(qtbot, lambda: column(page, 0) == ["rows", "deep"])


def test_memory_that_is_not_of_that_moment_says_so(qtbot, home, memory_of):
    taskflow.remember(home / ".local/share/seclab-taskflow-agent", ("glaze", "celadon"))
    _, page = memory_of(None)
    assert (column(page, 1), page.note.text()) == (["celadon"], report.PRESENT_MEMORY)


def test_only_what_was_recorded_gets_a_tab(qtbot):
    fields = {"tool_log": (call("grep"),), "tool_positions": (None,), "tools": ("grep", "shell")}
    inspector = Inspector(Snapshot(cause=Cause.KILLED, **fields))
    qtbot.addWidget(inspector)
    titles = [inspector.tabText(at) for at in range(inspector.count())]
    assert titles == ["Tool log (1)", "Turn", "Tools it had (2)"]
    assert column(inspector.findChild(ToolsPage), 1) == ["1", ""]
    assert not inspector.findChild(ToolLogPage).jump.isEnabled()


def test_a_failed_thread_opens_on_its_card_in_the_window(qtbot, home, state, window):
    rollout = Rollout(home / ".codex").prompt("Count")
    for number in range(60):
        rollout.command(f"echo {number}")
    state.thread_requested.emit(thread_with_id(qtbot, state, rollout.fail().id).key)
    card = window.findChild(FailureCard)
    wait(qtbot, lambda: card.isVisible() and card.snapshot.message)

    view = opened(qtbot, card, ToolLogPage).view

    wait(qtbot, lambda: card.height() > window.height() / 2)
    wait(qtbot, lambda: view.viewport().rect().intersects(view.visualRect(view.currentIndex())))
    assert view.currentIndex().siblingAtColumn(1).data() == "echo 59"
