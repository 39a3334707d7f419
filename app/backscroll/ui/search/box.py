"""The search box. Values are offered as a filter is typed, and Tab completes any word."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from backscroll.ui import icons
from backscroll.ui.search import completion
from backscroll.ui.widgets.suggestions import Suggestions
from backscroll.ui.window_state import WindowState
from backscroll_scanner.index.query import Token

_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
# On Linux a text field would take these from the menus, and the focus is here most of the time.
_MENU_KEYS = ("Ctrl+D", "Ctrl+E", "Ctrl+K", "Ctrl+U")


class SearchBox(QLineEdit):
    left = Signal()  # for the list

    def __init__(self, state: WindowState, parent: QWidget | None = None) -> None:
        super().__init__(parent, placeholderText="Search a branch or any word", maxLength=2000)
        self.setAccessibleName("Search threads")
        self.addAction(icons.icon("search"), QLineEdit.ActionPosition.LeadingPosition)
        self._clear = self.addAction(icons.icon("close"), QLineEdit.ActionPosition.TrailingPosition)
        self._clear.setText("Clear the search")
        self._clear.setVisible(False)
        self._clear.triggered.connect(self.clear)
        self._state = state
        self._values: dict[str, list[str]] = {}
        self.popup = Suggestions(self)
        self.popup.chosen.connect(self._accept)
        self.textEdited.connect(self._offer_values)
        self.textChanged.connect(self._follow_text)
        state.threads_changed.connect(self._forget_values)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent):
            keys = QKeySequence(event.keyCombination()).toString()
            if event.type() is QEvent.Type.ShortcutOverride and keys in _MENU_KEYS:
                return False
            # Tab never reaches `keyPressEvent`.
            if event.type() is QEvent.Type.KeyPress and self._handle(event.key()):
                event.accept()
                return True
        return super().event(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.popup.hide()
        super().focusOutEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.popup.hide()
        super().resizeEvent(event)

    def _handle(self, key: int) -> bool:
        offering, picked = self.popup.isVisible(), self.popup.picked
        if picked and key in (Qt.Key.Key_Tab, *_ENTER):
            self._accept(picked)
        elif key == Qt.Key.Key_Tab:
            return self._complete()
        elif key == Qt.Key.Key_Escape:
            (self.popup.hide if offering else self.clear)()
        elif offering and key in (Qt.Key.Key_Down, Qt.Key.Key_Up):
            self.popup.step(1 if key == Qt.Key.Key_Down else -1)
        elif key in (Qt.Key.Key_Down, *_ENTER):
            self.popup.hide()
            self.left.emit()
        else:
            return False
        return True

    def _complete(self) -> bool:
        suggestions = self._suggestions()
        if len(suggestions) == 1 or (suggestions and self.popup.isVisible()):
            self._accept(suggestions[0])
        else:
            self.popup.offer(suggestions)
        return bool(suggestions)

    def _offer_values(self) -> None:
        token = self._token()
        suggestions = self._suggestions() if token and token.name else []
        self.popup.offer([] if suggestions == [str(token)] else suggestions)

    def _accept(self, suggestion: str) -> None:
        if token := self._token():
            head = self.text()[: token.start] + suggestion + " " * (not suggestion.endswith(":"))
            self.selectAll()
            self.insert(head + self.text()[token.stop :].lstrip())  # so that it can be undone
            self.setCursorPosition(len(_as_qt_counts(head)) // 2)
            self._offer_values()

    def _suggestions(self) -> list[str]:
        token = self._token()
        return completion.suggestions(token, self._values_of) if token else []

    def _token(self) -> Token | None:
        before = _as_qt_counts(self.text())[: 2 * self.cursorPosition()]
        return completion.token_at(self.text(), len(before.decode("utf-16-le", "ignore")))

    def _values_of(self, name: str) -> list[str]:
        if name not in self._values:
            self._values[name] = completion.values_in(self._state.threads.values(), name)
        return self._values[name]

    def _forget_values(self) -> None:
        self._values.clear()

    def _follow_text(self, text: str) -> None:
        self._clear.setVisible(bool(text))
        if not self.isModified():  # it was set, not typed
            self.popup.hide()


def _as_qt_counts(text: str) -> bytes:
    """Give two bytes for each step of the cursor."""
    return text.encode("utf-16-le", "surrogatepass")
