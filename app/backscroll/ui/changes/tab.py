"""The Changes tab: files and their edits above, and the chosen diff below."""

import os
from functools import partial

from PySide6.QtCore import QMimeDatabase, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication
from PySide6.QtWidgets import QHBoxLayout, QSplitter, QVBoxLayout

from backscroll.errors import UserError
from backscroll.provenance.changes import SHELL_EDITS, ChangedFile, changes_of, patch_of
from backscroll.text import counted
from backscroll.ui import background, icons
from backscroll.ui.changes.diff_view import DiffView
from backscroll.ui.changes.rows import ChangeDelegate, ChangeRow, rows_of
from backscroll.ui.transcript.code import load_lexers
from backscroll.ui.widgets import controls
from backscroll.ui.widgets.row_list import RowList
from backscroll.ui.widgets.side_tab import SideTab
from backscroll.ui.window_state import WindowState
from backscroll_scanner.model import Thread

# Text that a desktop or a browser may run when it is opened.
_RUNNABLE = {"desktop", "command", "terminal", "html", "htm", "svg", "xhtml", "url", "webloc"}


class ChangesTab(SideTab):
    def __init__(self, state: WindowState) -> None:
        super().__init__()
        self.files: list[ChangedFile] | None = None
        self._state = state
        self._thread: Thread | None = None
        self._unfolded: set[str] = set()
        self._reading = background.Latest(self)

        self.summary = controls.label(role="muted", wrap=True)
        self.list = RowList(ChangeDelegate(), "Changed files")
        self.list.setObjectName("changes")
        self.diff = DiffView()
        self.copy_all = controls.action(self, "Copy all as a patch", self._copy_all)
        self.copy_file = controls.action(self, "Copy this file's patch", self._copy_file)
        self.open_file = controls.action(self, "Open the file", self._open_file)
        self.to_prompt = controls.action(self, "Go to the prompt", self._go_to_prompt)
        self.list.addActions([self.to_prompt, self.open_file, self.copy_file, self.copy_all])
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self._lay_out()
        self.setFocusProxy(self.list)

        self.list.selection_changed.connect(self._show_current)
        self.list.picked.connect(self._enter)
        self.list.activated.connect(lambda index: self._enter(self.list.rows[index.row()]))
        self.list.fold_toggled.connect(self._toggle)

    def set_thread(self, thread: Thread | None) -> None:
        if thread == self._thread:
            return
        if (thread and thread.key) != (self._thread and self._thread.key):
            self._unfolded.clear()
            self._present(None)
        self._thread = thread
        self._reading.cancel()
        if thread:
            threads = list(self._state.threads.values())
            read = partial(changes_of, self._state.library, thread, threads)
            self._reading.run(read, self._present, self._state.complain)

    def _present(self, files: list[ChangedFile] | None) -> None:
        self.files = files
        if files:
            added, removed = sum(f.added for f in files), sum(f.removed for f in files)
            self.summary.setText(f"{counted(len(files), 'file')}, +{added:,} −{removed:,}")
        else:
            self.summary.setText("" if files is None else "No edit is recorded.")
        self.copy_all.setEnabled(bool(files))
        self._list_rows()
        if files:  # the first diff waits for its colours, but the list does not
            fences = " ".join(dict.fromkeys(f"```{_ending(file)}" for file in files))
            self._reading.run(partial(load_lexers, fences), self._show_first)

    def _show_first(self, _: None) -> None:
        if self.files and self.list.current is None:
            self.list.mark(self.files[0].name)

    def _list_rows(self) -> None:
        self.list.set_rows(list(rows_of(self.files or (), self._unfolded)))

    def _show_current(self) -> None:
        row = self.list.current
        for action in (self.copy_file, self.open_file, self.to_prompt):
            action.setEnabled(row is not None)
        self.diff.show_diff(row.counted.diff if row else "", _ending(row.file) if row else "")

    def _enter(self, row: ChangeRow) -> None:
        if row.edit:
            self._go(row.edit.thread, row.edit.position)
        else:
            self._toggle(row)

    def _toggle(self, row: ChangeRow) -> None:
        self._unfolded ^= {row.key}
        self._list_rows()

    def _go_to_prompt(self) -> None:
        if row := self.list.current:
            edit = row.edit or row.file.edits[0]
            self._go(edit.thread, edit.prompt_position)

    def _go(self, thread: Thread, position: int) -> None:
        if self._thread and thread.key == self._thread.key:
            self.jump_requested.emit(position)
        else:
            self._state.event_requested.emit(thread.key, position)

    def _copy_all(self) -> None:
        self._copy(self.files or [])

    def _copy_file(self) -> None:
        if row := self.list.current:
            self._copy([row.file])

    def _copy(self, files: list[ChangedFile]) -> None:
        QGuiApplication.clipboard().setText(patch_of(files))
        self._state.tell(f"Copied the patch of {counted(len(files), 'file')}.")

    def _open_file(self) -> None:
        if row := self.list.current:
            find = partial(_safe_to_open, row.file)
            background.run(self, find, QDesktopServices.openUrl, self._state.complain)

    def _lay_out(self) -> None:
        top = QHBoxLayout()
        top.setSpacing(0)
        top.setContentsMargins(14, 4, 6, 0)
        top.addWidget(self.summary, 1)
        buttons = {"arrow-left": self.to_prompt, "file": self.open_file, "copy": self.copy_all}
        for icon, action in buttons.items():
            action.setIcon(icons.icon(icon))
            top.addWidget(controls.action_button(action))
        halves = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        halves.addWidget(self.list)
        halves.addWidget(self.diff)
        halves.setSizes([200, 300])
        note = controls.label(SHELL_EDITS, "muted", wrap=True)
        note.setContentsMargins(14, 2, 6, 6)
        column = QVBoxLayout(self)
        column.setSpacing(2)
        column.setContentsMargins(0, 0, 0, 0)
        column.addLayout(top)
        column.addWidget(halves, 1)
        column.addWidget(note)


def _ending(file: ChangedFile) -> str:
    return os.path.splitext(file.name)[1][1:].lower()


def _safe_to_open(file: ChangedFile) -> QUrl:
    """A history names the path, so whatever the desktop might run is shown in its folder."""
    thread = file.edits[-1].thread
    if host := thread.work_host or thread.host:
        raise UserError(f"{file.path} is on {host}, not on this machine.")
    is_share = file.path.startswith(("\\\\", "//"))  # even a look at it would contact its host
    if is_share or not (os.path.isabs(file.path) and os.path.isfile(file.path)):
        raise UserError(f"There is no file {file.path} on this machine.")
    path = os.path.realpath(file.path)
    is_text = QMimeDatabase().mimeTypeForFile(path).inherits("text/plain")
    ending = os.path.splitext(path)[1][1:].lower()
    # On Windows every file passes the test for being executable, and many kinds of text do run.
    may_run = not is_text or ending in _RUNNABLE or os.access(path, os.X_OK)
    folder = os.path.dirname(path)
    if may_run and folder.endswith(".app"):
        raise UserError(f"{file.path} could run when opened, so it is left alone.")
    return QUrl.fromLocalFile(folder if may_run else path)
