"""The list that drops from a box as the user types."""

from PySide6.QtCore import QStringListModel, Qt, Signal
from PySide6.QtWidgets import QListView, QWidget

_MOST_ROWS = 7
_GAP = 2


class Suggestions(QListView):
    """It lies over the window's other widgets, as a real popup would swallow a click beside it."""

    chosen = Signal(str)

    def __init__(self, box: QWidget) -> None:
        super().__init__(box, uniformItemSizes=True)
        self.setObjectName("suggestions")
        self.setAccessibleName("Suggestions")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setFocusProxy(box)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._box = box
        self._offered = QStringListModel(self)
        self.setModel(self._offered)
        self.clicked.connect(lambda index: self.chosen.emit(index.data()))
        self.hide()

    @property
    def picked(self) -> str | None:
        return self.currentIndex().data() if self.isVisible() else None

    def offer(self, suggestions: list[str]) -> None:
        self._offered.setStringList(suggestions)
        if not suggestions:
            self.hide()
            return
        window = self._box.window()
        self.setParent(window)
        self.ensurePolished()
        height = min(len(suggestions), _MOST_ROWS) * self.sizeHintForRow(0) + 2 * self.frameWidth()
        corner = self._box.mapTo(window, self._box.rect().bottomLeft())
        self.setGeometry(corner.x(), corner.y() + _GAP, self._box.width(), height)
        self.show()
        self.raise_()

    def step(self, rows: int) -> None:
        """Past either end, nothing is picked."""
        places = self._offered.rowCount() + 1
        self.setCurrentIndex(self._offered.index((self.currentIndex().row() + rows) % places))
