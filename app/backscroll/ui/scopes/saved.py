"""Saves the present search as a scope, and removes it again."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from backscroll.storage import searches
from backscroll.storage.searches import Searches
from backscroll.ui import background
from backscroll.ui.widgets import controls
from backscroll.ui.window_state import WindowState


class SavedSearches(QObject):
    changed = Signal()

    def __init__(self, state: WindowState, parent: QWidget) -> None:
        super().__init__(parent)
        self.searches: Searches = {}
        self._state, self._widget = state, parent
        self._query = ""
        self.save = controls.action(self, "Save this search as a scope…", self._ask, ["Ctrl+S"])
        self.remove = controls.action(self, "Remove this saved search", self._remove)
        self.follow("")
        self._run(searches.load)

    def follow(self, query: str) -> None:
        self._query = query.strip()
        self.save.setEnabled(bool(self._query))
        self.remove.setEnabled(self._query in self.searches.values())

    def _ask(self) -> None:
        from backscroll.ui.organise.prompts import LinePrompt

        query = self._query
        name = next((name for name, each in self.searches.items() if each == query), query)
        hint = "The name for this search among the scopes. It replaces a search of that name."
        prompt = LinePrompt(self._widget.window(), "Save the search", name, hint)
        prompt.field.selectAll()
        prompt.accepted.connect(
            lambda: self._run(partial(searches.save, prompt.field.text().strip() or query, query))
        )
        prompt.open()

    def _remove(self) -> None:
        self._run(partial(searches.remove, self._query))

    def _run(self, work: Callable[[], Searches]) -> None:
        background.run(self, work, self._take, self._state.complain)

    def _take(self, saved: Searches) -> None:
        self.searches = saved
        self.follow(self._query)
        self.changed.emit()
