"""The strips that report on the whole: the status bar, and a banner for what went wrong."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QProgressBar, QPushButton, QStatusBar, QWidget

from backscroll.library.unread import Unread
from backscroll.text import counted, moment
from backscroll.ui import background
from backscroll.ui.widgets import controls
from backscroll.ui.window_state import WindowState
from backscroll_scanner.readers.registry import READERS
from backscroll_scanner.scan.status import ScanStatus
from backscroll_scanner.sources.source import SourceState

_MESSAGE_MS = 6000
_NOTICEABLE_BYTES = 2_000_000  # an append must not make the progress bar blink
_LONGEST_COMPLAINT = 600
_UNREAD_PAUSE_MS = 5000
_KINDS_NAMED = 3


class StatusBar(QStatusBar):
    def __init__(self, state: WindowState, parent: QWidget | None = None) -> None:
        super().__init__(parent, sizeGripEnabled=False)
        self._state = state
        self.count = controls.label(role="muted")
        self.count.setToolTip("The total includes archived threads and sub-agents")
        self.indexing = controls.label(role="muted")
        self.progress = QProgressBar(textVisible=False)
        self.progress.setMaximumWidth(120)
        self.progress.setAccessibleName("Indexing")
        self.offline = QPushButton(flat=True)
        self.offline.clicked.connect(self._show_sources)
        self.unread = UnreadNotice(state)
        self.setContentsMargins(8, 0, 8, 0)
        self.addWidget(self.count)
        for widget in (self.indexing, self.progress, self.unread, self.offline):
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
            self.indexing.setText(f"{done:,.0f} of {total:,.0f} MB searchable")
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


class UnreadNotice(QPushButton):
    """Says quietly that an agent has written much that no reader knows. A click says what."""

    def __init__(self, state: WindowState) -> None:
        super().__init__("Some history is unread", flat=True)
        self._state = state
        self._details = ""
        self._is_due = False
        self._inquiry = background.Latest(self)
        self._pause = QTimer(self, singleShot=True, interval=_UNREAD_PAUSE_MS)
        self._pause.timeout.connect(self._look)
        self.clicked.connect(lambda: state.complain(self._details))
        state.status_changed.connect(self._look_soon)

    def _look_soon(self, status: ScanStatus) -> None:
        self._is_due = True
        if not (self._pause.isActive() or status.busy):
            self._look()

    def _look(self) -> None:
        if self._is_due:
            self._is_due = False
            self._pause.start()
            # An index that cannot be read is reported by the loading of the threads.
            self._inquiry.run(self._state.library.unread, self._show, lambda _: None)

    def _show(self, unread: Sequence[Unread]) -> None:
        much = sorted((each for each in unread if each.is_much), key=lambda each: -each.count)
        agents = ", ".join(dict.fromkeys(READERS[each.agent].label for each in much))
        kinds = ", ".join(each.kind for each in much[:_KINDS_NAMED])
        self._details = (
            f"{agents} wrote records that this version of Backscroll does not know ({kinds}), "
            "so threads may be missing or incomplete. `backscroll doctor` lists them all."
        )
        self.setToolTip(controls.tooltip(self._details))
        self.setVisible(bool(much))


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
