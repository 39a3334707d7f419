"""Shows what an export will hold, before it is saved or copied."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QSyntaxHighlighter, QTextCharFormat
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QPlainTextEdit,
    QVBoxLayout,
    QWidget,
)

from backscroll.sharing.export import Format
from backscroll.sharing.export.document import Export, save
from backscroll.sharing.masking import MASK
from backscroll.text import counted
from backscroll.ui import background, theme
from backscroll.ui.organise.batches import file_stem
from backscroll.ui.widgets import controls
from backscroll.ui.widgets.flow import FlowLayout
from backscroll.ui.window_state import WindowState
from backscroll_scanner.model import Thread

PREVIEW_CHARACTERS = 200_000
_LINE_CHARACTERS = 2000  # Qt takes seconds to wrap a much longer unbroken line
_FORMATS: dict[str, Format] = {"Markdown": "md", "HTML": "html", "JSON": "json"}

Parts = Callable[[], Iterator[str]]


class ExportDialog(QDialog):
    def __init__(self, state: WindowState, thread: Thread, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._state, self._thread = state, thread
        self._previews = background.Latest(self)
        self.setWindowTitle("Export")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(780, 620)
        self.content = QComboBox()
        self.content.addItems(["Whole thread", "Failure report"][: 2 if thread.cause else 1])
        self.content.setEnabled(thread.cause is not None)
        self.format, self.masked = _choices()
        self.preview = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.preview.setFont(theme.font(theme.DETAIL, mono=True))
        self._highlighter = _MaskHighlighter(self.preview.document())
        self.note = controls.label(role="muted", wrap=True)
        self._buttons = self._make_buttons()
        self._lay_out()
        for signal in (self.content.currentIndexChanged, self.format.currentIndexChanged):
            signal.connect(self._renew_preview)
        self.masked.toggled.connect(self._renew_preview)
        self.finished.connect(self._previews.cancel)
        self._renew_preview()

    def save_to(self, path: str) -> None:
        parts = self._parts(self._format)
        self._finish_with(lambda: save(parts(), Path(path)), f"Exported to {path}")

    def copy(self) -> None:
        parts = self._parts(self._format)

        def fill_clipboard() -> None:
            text = "".join(parts())
            background.post(self._state, lambda: QGuiApplication.clipboard().setText(text))

        self._finish_with(fill_clipboard, "The export is on the clipboard.")

    def _make_buttons(self) -> QDialogButtonBox:
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.rejected.connect(self.reject)
        roles = QDialogButtonBox.ButtonRole
        buttons.addButton("&Copy", roles.ActionRole).clicked.connect(self.copy)
        save_button = buttons.addButton("&Save…", roles.AcceptRole)
        save_button.setProperty("role", "primary")
        save_button.setDefault(True)
        save_button.clicked.connect(self._choose_file)
        return buttons

    def _lay_out(self) -> None:
        self.content.setAccessibleName("What to export")
        self.preview.setAccessibleName("Preview")
        choices = FlowLayout(spacing=8)
        choices.addWidget(self.content)
        choices.addWidget(self.format)
        choices.addWidget(self.masked)
        layout = QVBoxLayout(self)
        layout.addLayout(choices)
        for widget in (self.preview, self.note, self._buttons):
            layout.addWidget(widget)

    @property
    def _format(self) -> Format:
        return _FORMATS[self.format.currentText()]

    def _parts(self, format: Format) -> Parts:
        """Read the choices now; the result may be called on any thread."""
        export = Export(self._state.library, self._thread, masked=self.masked.isChecked())
        return partial(export.failure if self.content.currentIndex() else export.transcript, format)

    def _renew_preview(self) -> None:
        parts = self._parts("md" if self._format == "html" else self._format)
        self.preview.clear()
        self.note.setText("Preparing the preview…")
        self._previews.stream(partial(_survey, parts), self._show_preview, self._fail)

    def _show_preview(self, preview: tuple[str, bool, int | None]) -> None:
        text, is_whole, masks = preview
        if self.preview.document().isEmpty():
            self.preview.setPlainText(text)
        sentences = ["This is the page's text."] * (self._format == "html")
        sentences += [] if is_whole else ["Only the start is shown."]
        if not self.masked.isChecked():
            sentences.append("Nothing is masked.")
        elif masks is not None:
            sentences.append(
                f"Secrets masked: {masks:,}. Look it over, since masking can miss one."
            )
        self.note.setText(" ".join(sentences))

    def _choose_file(self) -> None:
        chooser = QFileDialog(
            self, "Export", filter=f"{self.format.currentText()} (*.{self._format})"
        )
        chooser.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        chooser.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        chooser.setDefaultSuffix(self._format)
        chooser.selectFile(f"{file_stem(self._thread)}.{self._format}")
        chooser.fileSelected.connect(self.save_to)
        chooser.open()

    def _finish_with(self, work: Callable[[], None], message: str) -> None:
        def done(_: None) -> None:
            self._state.tell(message)
            self.accept()

        self._previews.cancel()
        self._buttons.setEnabled(False)
        self.note.setText("Exporting…")
        background.run(self, work, done, self._fail)

    def _fail(self, error: Exception) -> None:
        self._buttons.setEnabled(True)
        self.note.setText(str(error))
        self._state.complain(error)


class FolderExportDialog(QDialog):
    """For many threads, each of which gets a file. It has no preview."""

    def __init__(
        self, count: int, then: Callable[[Path, Format, bool], object], parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._then = then
        self.setWindowTitle(f"Export {counted(count, 'thread')}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.format, self.masked = _choices()
        note = "Each thread gets a new file. Look them over, since masking can miss a secret."
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        choose = buttons.addButton("Choose a &folder…", QDialogButtonBox.ButtonRole.AcceptRole)
        choose.setProperty("role", "primary")
        buttons.accepted.connect(self._choose_folder)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        for widget in (self.format, self.masked, controls.label(note, "muted", wrap=True), buttons):
            layout.addWidget(widget)

    def save_to(self, folder: str) -> None:
        self._then(Path(folder), _FORMATS[self.format.currentText()], self.masked.isChecked())
        self.accept()

    def _choose_folder(self) -> None:
        chooser = QFileDialog(self, self.windowTitle(), fileMode=QFileDialog.FileMode.Directory)
        chooser.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        chooser.fileSelected.connect(self.save_to)
        chooser.open()


def _choices() -> tuple[QComboBox, QCheckBox]:
    format, masked = QComboBox(), QCheckBox("&Mask keys, tokens and the home path")
    format.setAccessibleName("Format")
    format.addItems(list(_FORMATS))
    masked.setChecked(True)
    return format, masked


def _survey(
    parts: Parts,
    cancelled: background.Cancelled,
    send: Callable[[tuple[str, bool, int | None]], None],
) -> None:
    """Send the start as soon as there is one, and again with the count of masks in the whole."""
    start, masks, is_whole = "", 0, True
    for part in parts():
        if cancelled():
            return
        masks += part.count(MASK)
        if is_whole and len(start := start + part) > PREVIEW_CHARACTERS:
            start, is_whole = start[:PREVIEW_CHARACTERS], False
            send((_clipped(start), is_whole, None))
    send((_clipped(start), is_whole, masks))


def _clipped(text: str) -> str:
    return re.sub(rf"(?<!\S)(\S{{{_LINE_CHARACTERS}}})\S+", r"\1…", text)


class _MaskHighlighter(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        marked = QTextCharFormat()
        marked.setBackground(theme.colours().match)
        units = text.encode("utf-16-le", errors="surrogatepass")  # which Qt's positions count
        for match in re.finditer(re.escape(MASK.encode("utf-16-le")), units):
            self.setFormat(match.start() // 2, len(MASK), marked)
