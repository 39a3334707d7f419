"""Small questions. None of them blocks: each calls back if the user says yes."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtWidgets import (
    QCompleter,
    QDialog,
    QDialogButtonBox,
    QLineEdit,
    QMessageBox,
    QVBoxLayout,
    QWidget,
)

from backscroll.keeping.wording import forgetting_warning
from backscroll.storage.marks import LONGEST_NAME
from backscroll.text import counted
from backscroll.ui.widgets import controls
from backscroll_scanner.model import Thread


class LinePrompt(QDialog):
    def __init__(self, parent: QWidget, title: str, text: str, hint: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(440)
        self.field = QLineEdit(text, maxLength=LONGEST_NAME)
        self.field.setAccessibleName(title)
        kinds = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(kinds.Save | kinds.Cancel)
        buttons.button(kinds.Save).setProperty("role", "primary")
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        for widget in (self.field, controls.label(hint, "muted", wrap=True), buttons):
            layout.addWidget(widget)


def ask_name(parent: QWidget, thread: Thread, then: Callable[[str], object]) -> None:
    hint = "Only Backscroll shows this name. Leave it empty to go back to the agent's title."
    prompt = LinePrompt(parent, "Rename thread", thread.title, hint)
    prompt.field.selectAll()
    prompt.accepted.connect(
        lambda: prompt.field.text() == thread.title or then(prompt.field.text())
    )
    prompt.open()


def ask_tags(
    parent: QWidget,
    tags: Iterable[str],
    known: Iterable[str],
    then: Callable[[tuple[str, ...]], object],
) -> None:
    hint = "Separate tags with spaces. To find them, search for tag:name."
    prompt = LinePrompt(parent, "Tags", "".join(f"{tag} " for tag in tags), hint)
    _complete_last_word(prompt.field, sorted(known, key=str.casefold))
    prompt.accepted.connect(lambda: then(tuple(prompt.field.text().replace(",", " ").split())))
    prompt.open()


def confirm_forgetting(
    parent: QWidget, copies: int, last_ones: int, then: Callable[[], object]
) -> None:
    question = f"Forget the copy of {counted(copies, 'thread')} for good?"
    box = QMessageBox(QMessageBox.Icon.Warning, "Forget the copy", question, parent=parent)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setInformativeText(forgetting_warning(copies, last_ones))
    box.addButton("Forget", QMessageBox.ButtonRole.DestructiveRole).clicked.connect(lambda: then())
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.open()


def _complete_last_word(field: QLineEdit, words: list[str]) -> None:
    lines = QStringListModel(field)
    completer = QCompleter(lines, field)
    completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
    field.setCompleter(completer)

    def offer(text: str) -> None:
        done, space, last = text.rpartition(" ")
        unused = (word for word in words if last and word not in text.split())
        lines.setStringList([done + space + word for word in unused])

    field.textEdited.connect(offer)
