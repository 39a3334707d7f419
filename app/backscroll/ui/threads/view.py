"""The list of threads."""

from msgspec.structs import replace
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from backscroll.ui.threads.delegate import ThreadDelegate
from backscroll.ui.threads.rows import ThreadRow
from backscroll.ui.widgets.row_list import RowList
from backscroll_scanner.model import Thread

_AGE_MS = 60_000
_NO_HANDLE = "QScrollBar::handle { background: transparent; }"


class ThreadList(RowList[ThreadRow]):
    def __init__(self, parent: QWidget | None = None) -> None:
        delegate = ThreadDelegate()
        super().__init__(delegate, "Threads", parent)
        self.delegate = delegate
        self.is_partial = False
        self.setObjectName("threads")
        self.setSelectionMode(RowList.SelectionMode.ExtendedSelection)
        ageing = QTimer(self, interval=_AGE_MS)
        ageing.timeout.connect(self.viewport().update)
        ageing.start()

    def set_partial(self, partial: bool) -> None:
        """While rows are missing, the scroll bar's handle would mislead, and then jump."""
        if partial != self.is_partial:
            self.is_partial = partial
            self.verticalScrollBar().setStyleSheet(_NO_HANDLE if partial else "")

    def selected_threads(self) -> list[Thread]:
        by_key = {each.key: each for row in self.selected_rows() for each in row.threads}
        return list(by_key.values())

    def row_showing(self, key: str | None) -> ThreadRow | None:
        """Give a thread's row, or the fold that hides it."""
        folds = (row for row in self.rows if row.runs)
        hiding = (row for row in folds if any(run.thread.key == key for run in row.runs))
        return self.row_with(key) or next(hiding, None)

    def mark_thread(self, key: str | None) -> None:
        """A fold stays current while its newest run is open."""
        if not (self.current and self.current.thread.key == key):
            row = self.row_showing(key)
            self.mark(row.key if row else None)

    def held(self, old: ThreadRow, new: ThreadRow) -> ThreadRow:
        return new if new.heading == old.heading else replace(new, heading=old.heading)
