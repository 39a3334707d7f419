"""Settings for sources: how each is doing, and adding or removing one."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import (
    QHBoxLayout,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from backscroll.library import sources
from backscroll.ui import background, icons, theme
from backscroll.ui.settings.source_dialogs import AddFolderDialog, AddHostDialog
from backscroll.ui.transcript.wording import short_time
from backscroll.ui.widgets import controls
from backscroll.ui.window_state import WindowState
from backscroll_scanner.readers.registry import READERS
from backscroll_scanner.sources.source import SourceState

_RELOAD_MS = 5000  # being seen again is no news to the rest of the window
_STATE_COLUMN = 1
_EXPLANATION = (
    "Threads are read from your home folder, and from the folders and hosts that you add. "
    "Scanning changes nothing in a source, and its threads stay readable while it is offline."
)


class SourcesPage(QWidget):
    def __init__(self, state: WindowState, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._state = state
        self._listing = background.Latest(self)
        self._states: list[SourceState] = []
        self._timer = QTimer(self, interval=_RELOAD_MS)
        self.table = self._make_table()
        self.detail = controls.label(role="muted", wrap=True)
        self.detail.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.add_folder = QPushButton("Add &folder…", autoDefault=False)
        self.add_host = QPushButton("Add &host…", autoDefault=False)
        self.check = QPushButton("Check &now", autoDefault=False)
        self.remove = QPushButton("&Remove", autoDefault=False)
        self.remove.setEnabled(False)
        self._lay_out()
        self.add_folder.clicked.connect(lambda: AddFolderDialog(state, self).open())
        self.add_host.clicked.connect(lambda: AddHostDialog(state, self).open())
        self.check.clicked.connect(state.nudge)
        self.remove.clicked.connect(self._remove)
        self.table.currentItemChanged.connect(self._describe)
        for signal in (self._timer.timeout, state.status_changed, state.settings_changed):
            signal.connect(self._load)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._timer.start()
        self._load()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._timer.stop()

    def _make_table(self) -> QTreeWidget:
        table = controls.table("Sources", ["Source", "State", "Last seen"])
        table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        table.setStyleSheet("QTreeView::item { padding: 4px; }")
        return table

    def _lay_out(self) -> None:
        self.detail.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.detail.setMinimumHeight(4 * self.detail.fontMetrics().lineSpacing())
        buttons = QHBoxLayout()
        buttons.addWidget(self.add_folder)
        buttons.addWidget(self.add_host)
        buttons.addStretch()
        buttons.addWidget(self.check)
        buttons.addWidget(self.remove)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(controls.label(_EXPLANATION, "muted", wrap=True))
        layout.addWidget(self.table, 1)
        layout.addWidget(self.detail)
        layout.addLayout(buttons)

    def _load(self) -> None:
        if self.isVisible():
            self._listing.run(self._state.library.sources, self._show, self._state.complain)

    def _show(self, states: list[SourceState]) -> None:
        if states == self._states:
            return
        chosen = self._chosen()
        is_new = bool(self._states) and len(states) > len(self._states)
        self.table.clear()
        self._states = states
        self.table.addTopLevelItems([_item(state) for state in states])
        names = [state.source.name for state in states]
        row = names.index(chosen.source.name) if chosen and chosen.source.name in names else 0
        self.table.setCurrentIndex(self.table.model().index(len(names) - 1 if is_new else row, 0))

    def _chosen(self) -> SourceState | None:
        row = self.table.currentIndex().row()
        return self._states[row] if row >= 0 else None

    def _describe(self) -> None:
        state = self._chosen()
        self.remove.setEnabled(bool(state and not state.source.own))
        self.detail.setText(_description(state) if state else "")

    def _remove(self) -> None:
        if chosen := self._chosen():
            state = self._state
            removal = partial(sources.remove, chosen.source.name)
            background.run(state, removal, lambda _: state.reload_settings(), state.complain)


def _item(state: SourceState) -> QTreeWidgetItem:
    seen = short_time(state.last_seen) or "Never"
    item = QTreeWidgetItem([state.source.name, sources.state_of(state).capitalize(), seen])
    item.setIcon(0, icons.icon("host" if state.source.host else "folder"))
    item.setToolTip(0, controls.tooltip(state.source.name))
    if state.offline:
        item.setForeground(_STATE_COLUMN, theme.colours().warning)
    return item


def _description(state: SourceState) -> str:
    agents = (READERS.get(location.origin.agent) for location in state.locations)
    found = ", ".join(dict.fromkeys(reader.label for reader in agents if reader))
    if state.last_seen:
        found = f"Found: {found}." if found else "No agent's history was found there."
    kind = sources.kind_of(state.source)
    trouble = f"Offline: {state.offline}" if state.offline else state.notice
    return f"{kind[0].upper()}{kind[1:]}. {found}\n{trouble or ''}".strip()
