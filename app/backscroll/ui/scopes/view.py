"""Shows the scopes. Choosing one only writes its filter into the search box."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget

from backscroll.ui import background
from backscroll.ui.scopes import tree
from backscroll.ui.scopes.delegate import ScopeDelegate
from backscroll.ui.scopes.saved import SavedSearches
from backscroll.ui.scopes.saved_counts import SavedCounts
from backscroll.ui.scopes.tree import Scope
from backscroll.ui.widgets.row_list import RowList
from backscroll.ui.widgets.row_model import Index
from backscroll.ui.window_state import WindowState

_THREADS_PER_MS_OF_DELAY = 40


class ScopeList(RowList[Scope]):
    query_chosen = Signal(str)
    branch_chosen = Signal(object)  # a project's id and a branch
    settled_on = Signal()  # a scope, by a click rather than in passing
    entered = Signal()  # a scope, by Enter or a double click

    def __init__(self, state: WindowState, parent: QWidget | None = None) -> None:
        super().__init__(ScopeDelegate(), "Scopes", parent)
        self.setObjectName("scopes")
        self.toggled: set[str] = set()
        self._state = state
        self._scopes: list[Scope] = []  # none until they can be counted
        self._query = ""
        self.saved = SavedSearches(state, self)
        self.saved.changed.connect(self._show_saved)
        self._counts = SavedCounts(state, self.saved)
        self._counts.changed.connect(lambda: self._take(self._scopes))
        self.addActions([self.saved.save, self.saved.remove])
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self._building = background.Latest(self)
        self.chosen.connect(self._choose)
        self.activated.connect(self._activate)
        self.picked.connect(self._click)
        self.fold_toggled.connect(self._toggle)
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._rebuild)
        state.threads_changed.connect(self._rebuild_soon)
        self._rebuild_soon()

    def follow(self, query: str) -> None:
        """Mark the scope that a query keeps to, if there is one."""
        self._query = query
        self.saved.follow(query)
        saved = self.row_with(tree.saved_key(query))
        self.mark(saved.key if saved else tree.key_of(query))

    def _rebuild_soon(self) -> None:
        """Counting a large history takes a while, so the list of threads goes first."""
        if not self._soon.isActive():
            self._soon.start(len(self._state.threads) // _THREADS_PER_MS_OF_DELAY)

    def _rebuild(self) -> None:
        if self._state.loaded:
            threads = self._state.threads
            self._building.run(lambda: tree.build(threads.values()), self._take)

    def _flattened(self) -> list[Scope]:
        if not self._scopes:
            return []
        scopes = tree.with_saved(self._scopes, self.saved.searches, self._counts.by_query)
        return list(tree.flatten(scopes, self.toggled))

    def _show_saved(self) -> None:
        self.set_rows(self._flattened())
        self.follow(self._query)

    def _take(self, scopes: list[Scope]) -> None:
        self._scopes = scopes
        self.update_rows(self._flattened())
        if self.current is None:
            self.follow(self._query)

    def _choose(self, scope: Scope) -> None:
        if scope.is_saved:
            self.query_chosen.emit(f"{scope.query} ")
        elif scope.query is not None:
            # The words of a saved search belong to it, and do not go on to another scope.
            was_saved = self._query.strip() in self.saved.searches.values()
            self.query_chosen.emit(tree.with_scope("" if was_saved else self._query, scope.query))
            self._announce_branch(scope)

    def _announce_branch(self, scope: Scope) -> None:
        if scope.branch:
            self.branch_chosen.emit(scope.branch)

    def _click(self, scope: Scope) -> None:
        if scope.unfolded is False or scope.query is None:
            self._toggle(scope)
        else:
            self._announce_branch(scope)
            self.settled_on.emit()

    def _activate(self, index: Index) -> None:
        if (scope := self.rows[index.row()]).query is None:
            self._toggle(scope)
        else:
            self._announce_branch(scope)
            self.entered.emit()

    def _toggle(self, scope: Scope) -> None:
        self.toggled ^= {scope.key}
        self.set_rows(self._flattened())
        if self.current is None:
            self.follow(self._query)
