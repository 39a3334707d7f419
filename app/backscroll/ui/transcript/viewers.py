"""Windows for what is too large for the transcript."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QLabel,
    QPlainTextEdit,
    QScrollArea,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from backscroll.ui import background, theme
from backscroll.ui.widgets import controls
from backscroll.ui.widgets.excerpt import printable

_PAGE_CHARACTERS = 200_000


class _Viewer(QDialog):
    def __init__(self, title: str, content: QWidget, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        content.setAccessibleName(title)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        self._copy = buttons.addButton("Copy", QDialogButtonBox.ButtonRole.ActionRole)
        self._footer = QHBoxLayout()
        self._footer.addWidget(buttons, 1)
        layout = QVBoxLayout(self)
        layout.addWidget(content)
        layout.addLayout(self._footer)


class TextViewer(_Viewer):
    """Opens at once, reads in the background, and turns pages through a text of any size."""

    def __init__(self, title: str, read: Callable[[], str], parent: QWidget) -> None:
        editor = QPlainTextEdit(readOnly=True, placeholderText="Reading…")
        super().__init__(title, editor, parent)
        self.resize(860, 620)
        self._editor = editor
        self._text = ""
        editor.setFont(theme.font(theme.DETAIL, mono=True))
        editor.setTextInteractionFlags(
            editor.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        self._size = controls.label(role="muted")
        self._page = QSpinBox(prefix="Page ", minimum=1)
        self._page.setAccessibleName("Page")
        self._page.hide()
        self._page.valueChanged.connect(self._turn_to)
        self._footer.insertWidget(0, self._size)
        self._footer.insertWidget(1, self._page)
        self._copy.setEnabled(False)
        self._copy.clicked.connect(self._copy_all)
        background.run(self, read, self._take, lambda error: editor.setPlaceholderText(str(error)))

    def _take(self, text: str) -> None:
        self._text = text
        pages = max(1, -(-len(text) // _PAGE_CHARACTERS))
        self._page.setMaximum(pages)
        self._page.setSuffix(f" of {pages:,}")
        self._page.setVisible(pages > 1)
        self._size.setText(f"{len(text):,} characters")
        self._copy.setEnabled(True)
        self._editor.setPlaceholderText("")
        self._turn_to(1)

    def _turn_to(self, page: int) -> None:
        stop = page * _PAGE_CHARACTERS
        self._editor.setPlainText(printable(self._text[stop - _PAGE_CHARACTERS : stop]))

    def _copy_all(self) -> None:
        QApplication.clipboard().setText(self._text)


class ImageViewer(_Viewer):
    def __init__(self, image: QImage, parent: QWidget) -> None:
        area = QScrollArea(alignment=Qt.AlignmentFlag.AlignCenter)
        area.setWidget(QLabel(pixmap=QPixmap.fromImage(image)))
        super().__init__(f"Image, {image.width()} × {image.height()}", area, parent)
        self._copy.clicked.connect(lambda: QApplication.clipboard().setImage(image))
        room = self.screen().availableSize() * 0.9
        self.resize(min(image.width() + 48, room.width()), min(image.height() + 96, room.height()))
