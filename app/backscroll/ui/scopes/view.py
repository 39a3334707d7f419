"""Shows the scopes. Choosing one only writes its filter into the search box."""

from PySide6.QtCore import QRect, Qt, QTimer, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from backscroll.ui import background, icons, theme
from backscroll.ui.scopes import tree
from backscroll.ui.scopes.tree import Scope
from backscroll.ui.widgets.line import Line
from backscroll.ui.widgets.row_list import Index, RowList
from backscroll.ui.window_state import WindowState

_HEIGHT = 28
_INDENT = 14
_THREADS_PER_MS_OF_DELAY = 40


class ScopeList(RowList[Scope]):
    query_chosen = Signal(str)

    def __init__(self, state: WindowState, parent: QWidget | None = None) -> None:
        super().__init__(_HEIGHT, parent)
        self.setObjectName("scopes")
        self.setAccessibleName("Scopes")
        self.setMinimumWidth(160)
        self.toggled: set[str] = set()
        self._state = state
        self._scopes = tree.build(())
        self._query = ""
        self._building = background.Latest(self)
        self.chosen.connect(self._choose)
        self.activated.connect(self._activate)
        self.clicked.connect(self._click)
        self.fold_toggled.connect(self._toggle)
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._rebuild)
        state.threads_changed.connect(self._rebuild_soon)
        self._rebuild_soon()

    def follow(self, query: str) -> None:
        """Mark the scope that a query keeps to, if there is one."""
        self._query = query
        self.mark(tree.key_of(query))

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
        if row.icon:
            alarming = row.icon == "failed" and row.count
            line.icon(row.icon, colours.failure if alarming else colours.muted, 14, gap=7)
        else:
            line = Line(painter, box.adjusted(21 - _INDENT, 0, 0, 0), theme.CONTROL)
        line.last_text(f"{row.count:,}", colours.muted)
        modes = Qt.TextElideMode
        elide = modes.ElideMiddle if row.icon == "branch" else modes.ElideRight
        line.text(row.label, colours.text, elide=elide)

    def _rebuild_soon(self) -> None:
        """Counting a large history takes a while, so the list of threads goes first."""
        if not self._soon.isActive():
            self._soon.start(len(self._state.threads) // _THREADS_PER_MS_OF_DELAY)

    def _rebuild(self) -> None:
        threads = self._state.threads
        self._building.run(lambda: tree.build(threads.values()), self._take)

    def _take(self, scopes: list[Scope]) -> None:
        self._scopes = scopes
        self.update_rows(list(tree.flatten(scopes, self.toggled)))
        if self.current is None:
            self.follow(self._query)

    def _choose(self, scope: Scope) -> None:
        if scope.query is not None:
            self.query_chosen.emit(tree.with_scope(self._query, scope.query))

    def _click(self, index: Index) -> None:
        scope = self.rows[index.row()]
        if scope.unfolded is False or (scope.query is None and not scope.is_heading):
            self._toggle(scope)

    def _activate(self, index: Index) -> None:
        if self.rows[index.row()].query is None:
            self._toggle(self.rows[index.row()])

    def _toggle(self, scope: Scope) -> None:
        self.toggled ^= {scope.key}
        self.set_rows(list(tree.flatten(self._scopes, self.toggled)))
        if self.current is None:
            self.follow(self._query)


def _left_of(scope: Scope) -> int:
    return 27 + scope.depth * _INDENT
