"""Paints a scope: its fold arrow, icon, name and count."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QPainter

from backscroll.ui import icons, theme
from backscroll.ui.scopes.tree import Scope
from backscroll.ui.widgets.line import Line
from backscroll.ui.widgets.monograms import monogram
from backscroll.ui.widgets.row_delegate import RowDelegate

_HEIGHT = 28
_INDENT = 14


class ScopeDelegate(RowDelegate[Scope]):
    def row_height(self) -> int:
        return theme.scaled(_HEIGHT)

    def depth_of(self, row: Scope) -> int:
        return row.depth

    def fold_area(self, box: QRect, row: Scope) -> QRect:
        return box if row.is_heading else QRect(0, box.y(), _left_of(row) + 2, box.height())

    def paint_row(self, painter: QPainter, box: QRect, row: Scope) -> None:
        colours, left = theme.colours(), _left_of(row)
        if row.unfolded is not None:
            arrow = "chevron-down" if row.unfolded else "chevron-right"
            icons.paint(painter, arrow, QRect(left - 14, box.y(), 11, box.height()), colours.muted)
        box = box.adjusted(left, 0, -12, 0)
        if row.query is None:
            line = Line(painter, box, theme.DETAIL, bold=row.is_heading)
            if row.icon:
                line.icon(row.icon, colours.muted, 14, gap=7)
            line.text(row.label, colours.muted)
            return
        line = Line(painter, box, theme.CONTROL)
        if row.agent:
            line.badge(monogram(row.agent), colours.muted)
        elif row.icon:
            alarm = {"failed": colours.failure, "waiting": colours.warning}.get(row.icon)
            line.icon(row.icon, alarm if alarm and row.count else colours.muted, 14, gap=7)
        else:
            line = Line(painter, box.adjusted(21 - _INDENT, 0, 0, 0), theme.CONTROL)
        line.last_text("" if row.count is None else f"{row.count:,}", colours.muted)
        modes = Qt.TextElideMode
        elide = modes.ElideMiddle if row.icon == "branch" else modes.ElideRight
        line.text(row.label, colours.text, elide=elide)


def _left_of(scope: Scope) -> int:
    return 27 + scope.depth * _INDENT
