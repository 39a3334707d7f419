"""The strips that report on the whole: the status bar, and a banner for what went wrong."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QProgressBar, QPushButton, QStatusBar, QWidget

from backscroll.text import counted, moment
from backscroll.ui.widgets import controls
from backscroll.ui.window_state import WindowState
from backscroll_scanner.scan.status import ScanStatus
from backscroll_scanner.sources.source import SourceState

_MESSAGE_MS = 6000
_NOTICEABLE_BYTES = 2_000_000  # an append must not make the progress bar blink
_LONGEST_COMPLAINT = 600


class StatusBar(QStatusBar):
    def __init__(self, state: WindowState, parent: QWidget | None = None) -> None:
        super().__init__(parent, sizeGripEnabled=False)
        self._state = state
        self.count = controls.label(role="muted")
        self.count.setToolTip("The total includes archived threads and sub-agents")
        self.indexing = controls.label(role="muted")
        self.progress = QProgressBar(textVisible=False)
        self.progress.setFixedWidth(120)
        self.progress.setAccessibleName("Indexing")
        self.offline = QPushButton(flat=True)
        self.offline.clicked.connect(self._show_sources)
        self.setContentsMargins(8, 0, 8, 0)
        self.addWidget(self.count)
        for widget in (self.indexing, self.progress, self.offline):
            self.addPermanentWidget(widget)
            widget.hide()
        state.told.connect(self._tell)
        state.status_changed.connect(self._show_progress)
        state.sources_changed.connect(self._show_offline)
        self._show_offline()

    def show_count(self, shown: int, *, searching: bool) -> None:
        total = len(self._state.threads)
        text = counted(total, "thread")
        text = text if shown == total else f"{shown:,} of {text}"
        self.count.setText(f"{text} · Searching…" if searching else text)

    def _tell(self, message: str) -> None:
        self.showMessage(" ".join(message.split()), _MESSAGE_MS)

    def _show_progress(self, status: ScanStatus) -> None:
        visible = status.busy and status.total_bytes > _NOTICEABLE_BYTES
        if visible:
            done, total = status.done_bytes / 1e6, status.total_bytes / 1e6
            self.indexing.setText(f"Indexing {done:,.0f} of {total:,.0f} MB")
            self.progress.setValue(int(100 * done / total))
        elif status.trouble:
            self.indexing.setText("Indexing has stopped")
            self.indexing.setToolTip(controls.tooltip(status.trouble))
        self.indexing.setVisible(visible or bool(status.trouble))
        self.progress.setVisible(visible)

    def _show_offline(self) -> None:
        states = [state for state in self._state.sources if state.offline]
        if states:
            one = _offline_in_words(states[0])
            text = one if len(states) == 1 else f"{len(states)} sources are offline"
            self.offline.setText(text.replace("&", "&&"))
            reasons = (f"{_offline_in_words(state)}: {state.offline}" for state in states)
            self.offline.setToolTip(controls.tooltip("\n".join(reasons)))
        self.offline.setVisible(bool(states))

    def _show_sources(self) -> None:
        self._state.settings_requested.emit("Sources")


class Complaint(QFrame):
    """It stays until it is dismissed, and never takes the keyboard."""

    def __init__(self, state: WindowState, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setProperty("role", "notice")
        self.message = controls.label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.message.setMinimumWidth(1)
        dismiss = controls.icon_button("close", "Dismiss the message")
        dismiss.clicked.connect(self.hide)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(16, 6, 8, 6)
        layout.addWidget(self.message, 1)
        layout.addWidget(dismiss)
        self.hide()
        state.complained.connect(self._show)

    def _show(self, message: str) -> None:
        self.message.setText(message[:_LONGEST_COMPLAINT])
        self.show()


def _offline_in_words(state: SourceState) -> str:
    seen = f", last seen {moment(state.last_seen)}" if state.last_seen else ""
    return f"{state.source.host or state.source.name} is offline{seen}"
