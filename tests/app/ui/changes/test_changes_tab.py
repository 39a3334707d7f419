import sys

import pytest
from PySide6.QtGui import QDesktopServices, QGuiApplication

from backscroll.ui.changes.tab import ChangesTab
from tests.support.screen import click_row, thread_with_id, wait
from tests.support.shop import ROUNDING, TAX, Shop


@pytest.fixture
def shop(home):
    return Shop(home)


@pytest.fixture
def tab(qtbot, state, shop):
    rollout = shop.write(shop.thread("Round once"), "cart.py", ROUNDING).complete()
    shop.write(rollout.begin().prompt("Add tax"), "tax.py", TAX).complete()
    tab = ChangesTab(state)
    qtbot.addWidget(tab)
    tab.resize(200, 600)
    tab.show()
    tab.set_thread(thread_with_id(qtbot, state, rollout.id))
    wait(qtbot, lambda: tab.list.current)
    return tab


def test_an_edit_leads_to_its_step_and_its_prompt(qtbot, state, tab):
    assert tab.summary.text() == "2 files, +5 −0"
    jumps = []
    tab.jump_requested.connect(jumps.append)
    click_row(qtbot, tab.list, tab.list.rows[1])
    click_row(qtbot, tab.list, tab.list.rows[2])
    assert TAX[0] in tab.diff.toPlainText()
    tab.to_prompt.trigger()
    events = state.library.events(tab.files[0].edits[0].thread)
    assert events[jumps[0]].changed_files[0].endswith("tax.py")
    assert events[jumps[1]].text == "Add tax"
    tab.copy_all.trigger()
    assert QGuiApplication.clipboard().text().count("+++ b/") == 2


@pytest.mark.skipif(sys.platform == "win32", reason="every file counts as executable there")
@pytest.mark.parametrize(("mode", "expected"), [(0o644, "cart.py"), (0o755, "shop")])
def test_a_file_that_could_run_is_shown_in_its_folder(
    qtbot, tab, shop, monkeypatch, mode, expected
):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    (shop.folder / "cart.py").chmod(mode)
    tab.open_file.trigger()
    wait(qtbot, lambda: opened)
    assert opened[0].fileName() == expected
