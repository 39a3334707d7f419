"""A failure snapshot in full, a tab for each part that was recorded."""

from collections.abc import Callable, Iterator

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTabWidget, QWidget

from backscroll.ui.failure.memory import MemoryPage
from backscroll.ui.failure.pages import Page
from backscroll.ui.failure.tables import FilesPage, ToolLogPage, ToolsPage, TurnPage
from backscroll_scanner.snapshot import Snapshot

_STYLE = """
QTabWidget::pane { border: 0; }
QTabBar::tab { background: transparent; color: palette(placeholder-text); padding: 6px 2px;
    margin-right: 16px; border-bottom: 2px solid transparent; }
QTabBar::tab:selected { color: palette(text); border-bottom-color: palette(link); }
QTabBar { outline: 0; }
QTabBar::tab:selected:focus { background: palette(highlight); }
QTreeView, QPlainTextEdit { background: palette(base); border: 1px solid palette(mid);
    border-radius: 6px; padding: 2px; outline: 0; }
QTreeView:focus, QPlainTextEdit:focus { border-color: palette(link); }
QTreeView::item { padding: 2px; }
QTreeView::item:selected { background: palette(highlight); color: palette(text); }
QHeaderView::section { background: palette(base); }
QSplitter::handle { background: transparent; }
"""


class Inspector(QTabWidget):
    jump_requested = Signal(int)

    def __init__(self, snapshot: Snapshot, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setAccessibleName("Failure inspector")
        self.tabBar().setAccessibleName("Parts of the failure")
        self.setStyleSheet(_STYLE)
        for title, make in _parts(snapshot):
            page = make(snapshot)
            page.jump_requested.connect(self.jump_requested)
            self.addTab(page, title)

    def focus_list(self) -> None:
        if isinstance(page := self.currentWidget(), Page):
            page.view.setFocus()

    def hasHeightForWidth(self) -> bool:
        """A page's wrapped note would make layouts take the size hint for a minimum."""
        return False


def _parts(snapshot: Snapshot) -> Iterator[tuple[str, Callable[[Snapshot], Page]]]:
    if snapshot.tool_log:
        yield f"Tool log ({len(snapshot.tool_log):,})", ToolLogPage
    yield "Turn", TurnPage
    if snapshot.memory:
        yield "Memory (present state)" if snapshot.memory_is_present_state else "Memory", MemoryPage
    if snapshot.files_changed:
        yield f"Files ({len(snapshot.files_changed):,})", FilesPage
    if snapshot.tools:
        yield f"Tools it had ({len(snapshot.tools):,})", ToolsPage
