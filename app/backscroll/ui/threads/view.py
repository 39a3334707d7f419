"""Paints the list of threads."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, Qt, QTimer
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QWidget

from backscroll.ui import theme
from backscroll.ui.threads.rows import ThreadRow, age, state_in_words
from backscroll.ui.widgets.line import GAP, Line
from backscroll.ui.widgets.row_list import RowList
from backscroll_scanner.index.query import Word
from backscroll_scanner.model import State, Thread
from backscroll_scanner.places import place_of
from backscroll_scanner.readers.registry import READERS

_HEIGHT = 54
_TITLE = 20
_DETAIL = 18
_INDENT = 16
_DEEPEST = 4
_FOLD_WIDTH = 52
_BRANCH_ICON = 15
_AGE_MS = 60_000


class ThreadList(RowList[ThreadRow]):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(_HEIGHT, parent)
        self.setObjectName("threads")
        self.setAccessibleName("Threads")
        self.hit_counts: dict[str, int] = {}
        self._words: list[str] = []
        ageing = QTimer(self, interval=_AGE_MS)
        ageing.timeout.connect(self.viewport().update)
        ageing.start()

    def highlight(self, words: Sequence[Word]) -> None:
        """With any words, rows grow by a line for the snippet."""
        self._words = [word.text for word in words]
        self.hit_counts = {}
        self.set_row_height(_HEIGHT + _DETAIL * bool(words))
        self.viewport().update()

    def fold_area(self, box: QRect, row: ThreadRow) -> QRect:
        return box.adjusted(box.width() - _FOLD_WIDTH, _TITLE + 4, 0, 0)

    def paint_row(self, painter: QPainter, box: QRect, row: ThreadRow) -> None:
        left = 18 + min(row.depth, _DEEPEST) * _INDENT
        top, width = box.y() + 8, box.width() - left - 12
        if row.depth:
            painter.fillRect(left - 10, top, 2, box.height() - 16, theme.colours().line)
        if row.thread.offline:
            painter.setOpacity(0.55)
        self._paint_title(Line(painter, QRect(left, top, width, _TITLE), theme.TEXT), row)
        details = QRect(left, top + _TITLE + 1, width, _DETAIL)
        self._paint_details(Line(painter, details, theme.DETAIL), row)
        if self._words:
            self._paint_snippet(Line(painter, details.translated(0, _DETAIL), theme.DETAIL), row)
        painter.setOpacity(1)

    def _paint_title(self, line: Line, row: ThreadRow) -> None:
        colours, thread = theme.colours(), row.thread
        line.last_text(age(thread.updated_at), colours.muted)
        if thread.starred:
            line.last_icon("star-filled", colours.warning, 13)
        if thread.archived:
            line.last_icon("archive", colours.muted, 13)
        if thread.state is not State.COMPLETED:
            line.icon(thread.state, _colour_of(thread), 14, gap=5)
        elif thread.parent_id and not row.depth:
            line.icon("agent" if thread.spawned else "fork", colours.muted, 14, gap=5)
        line.text(row.title, colours.text, marked=self._words)

    def _paint_details(self, line: Line, row: ThreadRow) -> None:
        colours, thread = theme.colours(), row.thread
        if row.children:
            line.last_icon("chevron-down" if row.unfolded else "chevron-right", colours.accent, 12)
            line.last_text(str(row.children), colours.accent, gap=2)
            line.last_icon("agent", colours.accent, 13)
        line.text(state_in_words(thread), _colour_of(thread))
        branch, place = thread.current_branch or "", place_of(thread)
        if thread.inferred_branch:
            branch = f"~{branch}"
        if place == thread.current_branch:
            place = ""
        where = " · ".join(filter(None, (READERS[thread.agent].label, thread.host, place)))
        # The branch is what people look for, so it may take up to half of a crowded line.
        needed = line.width_of(branch) + _BRANCH_ICON + GAP if branch else 0
        limit = max(line.room - needed, line.room // 2)
        line.text(where, colours.muted, marked=self._words, limit=limit)
        if branch:
            line.icon("branch", colours.muted, 12, gap=_BRANCH_ICON - 12)
            line.text(branch, colours.text, marked=self._words, elide=Qt.TextElideMode.ElideMiddle)
        line.text(" ".join(f"#{tag}" for tag in thread.tags), colours.accent, marked=self._words)

    def _paint_snippet(self, line: Line, row: ThreadRow) -> None:
        muted = theme.colours().muted
        if (count := self.hit_counts.get(row.key, 0)) > 1:
            line.last_text(f"{count:,} hits", muted)
        line.text(row.hit.snippet, muted, marked=self._words)


def _colour_of(thread: Thread) -> QColor:
    colours = theme.colours()
    if thread.state is State.RUNNING:
        return colours.success
    return (
        colours.failure if thread.state is State.FAILED and not thread.dismissed else colours.muted
    )
