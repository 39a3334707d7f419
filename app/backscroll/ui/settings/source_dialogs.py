"""Dialogs that add a source. They stay open until it is added, and say why if it is not."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from backscroll.library import sources
from backscroll.ui import background
from backscroll.ui.widgets import controls
from backscroll.ui.window_state import WindowState
from backscroll_scanner.sources.ssh import configured_hosts, join_address

_WIDTH = 480


class _AddDialog(controls.GrowingDialog):
    def __init__(self, state: WindowState, parent: QWidget, title: str, explanation: str) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        self.setMinimumWidth(_WIDTH)
        self._state = state
        self.host = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.trouble = controls.label(role="failure", wrap=True)
        self.trouble.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.trouble.hide()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.add = buttons.addButton("Add", QDialogButtonBox.ButtonRole.AcceptRole)
        self.add.setProperty("role", "primary")
        self.add.setDefault(True)
        buttons.accepted.connect(self._submit)
        buttons.rejected.connect(self.reject)
        self._form = QFormLayout()
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        layout = QVBoxLayout(self)
        layout.addWidget(controls.label(explanation, "muted", wrap=True))
        layout.addLayout(self._form)
        layout.addWidget(self.trouble)
        layout.addStretch()
        layout.addWidget(buttons)
        background.run(self, configured_hosts, self._offer_hosts)

    def _addition(self) -> Callable[[], object]:
        raise NotImplementedError

    def _offer_hosts(self, hosts: list[str]) -> None:
        typed = self.host.currentText()
        self.host.addItems(hosts)
        self.host.setEditText(typed)

    def _submit(self) -> None:
        add, state = self._addition(), self._state

        def add_and_scan() -> None:
            add()
            background.post(state, state.reload_settings)  # even if this was closed meanwhile

        self._set_busy(True)
        background.run(self, add_and_scan, lambda _: self.accept(), self._fail)

    def _fail(self, error: Exception) -> None:
        self._set_busy(False)
        self.trouble.setText(str(error))
        self.trouble.show()
        self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))

    def _set_busy(self, busy: bool) -> None:
        self.trouble.hide()
        self.add.setEnabled(not busy)
        self.add.setText("Checking…" if busy else "Add")


class AddHostDialog(_AddDialog):
    def __init__(self, state: WindowState, parent: QWidget) -> None:
        explanation = (
            "Backscroll reads the host by SFTP, through your own ssh with its keys and settings. "
            "Nothing is mounted here or installed there."
        )
        super().__init__(state, parent, "Add a host", explanation)
        self.folder = QLineEdit(placeholderText="Your home folder there")
        self._form.addRow("&Host", self.host)
        self._form.addRow("&Folder", self.folder)
        self.host.setFocus()
        self.host.editTextChanged.connect(lambda text: self.add.setEnabled(bool(text.strip())))
        self.add.setEnabled(False)

    def _offer_hosts(self, hosts: list[str]) -> None:
        super()._offer_hosts(hosts)
        if hosts and not self.host.currentText():
            self.host.setEditText(hosts[0])

    def _addition(self) -> Callable[[], object]:
        address = join_address(self.host.currentText().strip(), self.folder.text())
        return partial(sources.add, address)


class AddFolderDialog(_AddDialog):
    def __init__(self, state: WindowState, parent: QWidget) -> None:
        explanation = (
            "A home folder, or one agent's folder. If it comes from another machine, name that "
            "machine so that its threads resume there. An sshfs or NFS mount names it by itself."
        )
        super().__init__(state, parent, "Add a folder", explanation)
        self.folder = QLineEdit()
        self.folder.setAccessibleName("Folder")
        self.remote_path = QLineEdit(placeholderText="From the mount, or the same as here")
        browse = QPushButton("&Browse…", autoDefault=False)
        browse.clicked.connect(self._browse)
        row = QHBoxLayout()
        row.addWidget(self.folder)
        row.addWidget(browse)
        self._form.addRow("Folder", row)
        self._form.addRow("&Host", self.host)
        self._form.addRow("&Path there", self.remote_path)
        if field := self.host.lineEdit():
            field.setPlaceholderText("From the mount, or this machine")
        self.folder.setFocus()
        self.folder.textChanged.connect(lambda text: self.add.setEnabled(bool(text)))
        self.add.setEnabled(False)

    def _browse(self) -> None:
        chooser = QFileDialog(self, "Choose a folder", fileMode=QFileDialog.FileMode.Directory)
        chooser.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        chooser.setOption(QFileDialog.Option.ShowDirsOnly)
        chooser.fileSelected.connect(self.folder.setText)
        chooser.open()

    def _addition(self) -> Callable[[], object]:
        host = self.host.currentText().strip()
        return partial(sources.add, self.folder.text(), host, self.remote_path.text())
