"""Paints the entries of an outline, under a heading for each day."""

from collections.abc import Sequence

from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter

from backscroll.text import counted, moment
from backscroll.ui import theme
from backscroll.ui.outline.entries import Entry
from backscroll.ui.transcript.wording import file_name
from backscroll.ui.widgets.excerpt import one_line
from backscroll.ui.widgets.line import Line
from backscroll.ui.widgets.row_delegate import RowDelegate
from backscroll_scanner.index.folding import fold
from backscroll_scanner.model import Divider, State

_LINE = 18
_PADDING = 5
_HEADING = 26
_LEFT, _RIGHT = 16, 12
_SEEN_AT_ONCE = 24  # characters; a later match is brought forward
_BEFORE_MATCH = 8


class EntryDelegate(RowDelegate[Entry]):
    words: Sequence[str] = ()
    _headed: frozenset[int] = frozenset()  # positions

    def row_height(self) -> int:
        return 2 * theme.scaled(_LINE) + 2 * _PADDING

    def heading_height(self, row: Entry) -> int:
        return theme.scaled(_HEADING) if row.position in self._headed else 0

    def headed_rows(self, rows: Sequence[Entry]) -> list[int]:
        numbers, day = [], ""
        for number, row in enumerate(rows):
            if row.day not in ("", day):
                numbers.append(number)
                day = row.day
        self._headed = frozenset(rows[number].position for number in numbers)
        return numbers

    def paint_heading(self, painter: QPainter, box: QRect, row: Entry) -> None:
        line = Line(painter, box.adjusted(_LEFT, 4, -_RIGHT, 0), theme.DETAIL, bold=True)
        line.text(row.day, theme.colours().muted)

    def paint_row(self, painter: QPainter, box: QRect, row: Entry) -> None:
        colours, inner = theme.colours(), box.adjusted(_LEFT, _PADDING, -_RIGHT, -_PADDING)
        if row.divider:
            line = Line(painter, inner, theme.DETAIL)
            line.icon("branch" if row.divider is Divider.BRANCH else "archive", colours.muted, 14)
            line.text(row.words, colours.muted, marked=self.words)
            return
        half = inner.height() // 2
        line = Line(painter, inner.adjusted(0, 0, 0, -half), theme.CONTROL)
        line.text(self._from_match(row.words), colours.text, marked=self.words)
        self._paint_facts(Line(painter, inner.adjusted(0, half, 0, 0), theme.DETAIL), row)

    def _paint_facts(self, line: Line, row: Entry) -> None:
        colours = theme.colours()
        inks = {
            State.FAILED: colours.failure,
            State.INTERRUPTED: colours.warning,
            State.RUNNING: colours.accent,
        }
        if row.time:
            line.text(moment(row.time, "%H:%M"), colours.muted)
        line.last_text(row.outcome.label, inks.get(row.outcome.state, colours.muted))
        files = ", ".join(map(file_name, row.files[:_SEEN_AT_ONCE]))
        if line.width_of(files) > line.room and row.files:
            files = counted(len(row.files), "file")
        line.text(files, colours.muted, marked=self.words)

    def _from_match(self, text: str) -> str:
        if self.words and (at := fold(text).find(self.words[0])) > _SEEN_AT_ONCE:
            return "…" + one_line(text[at - _BEFORE_MATCH :])
        return one_line(text)
