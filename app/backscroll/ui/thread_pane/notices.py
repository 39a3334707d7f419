"""Says when what is shown is not simply the history as it lies on disk."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QSizePolicy

from backscroll.text import counted
from backscroll.ui import background, theme
from backscroll.ui.transcript.wording import short_time
from backscroll.ui.widgets import controls
from backscroll.ui.window_state import WindowState
from backscroll_scanner.model import Thread

if TYPE_CHECKING:
    from backscroll.library.library import Library

_CAUSES = 2


class Notices(QFrame):
    def __init__(self, state: WindowState) -> None:
        super().__init__()
        self.setProperty("role", "notice")
        self.setAccessibleName("Notices")
        self._state = state
        self._job = background.Latest(self)
        self._about: object = None
        self._thread: Thread | None = None
        self.label = controls.label(wrap=True)
        self.label.setFont(theme.font(theme.DETAIL))
        self.label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.choose_button = QPushButton("Choose…")
        self.choose_button.clicked.connect(lambda: state.settings_requested.emit("Kept copies"))
        layout = QHBoxLayout(self)
        layout.setContentsMargins(24, 6, 24, 6)
        layout.addWidget(self.label, 1)
        layout.addWidget(self.choose_button)
        self.hide()
        state.status_changed.connect(self._look_again)

    def set_thread(self, thread: Thread | None) -> None:
        self._thread, library = thread, self._state.library
        diverged = bool(thread and _has_diverged(library, thread))
        reasons = (
            (thread.offline, thread.kept, thread.skipped_lines, not thread.complete, diverged)
            if thread
            else ()
        )
        about = thread and (thread.key, reasons)
        if about == self._about:
            return
        self._about = about
        self._job.cancel()
        self._show("")
        self.choose_button.setVisible(diverged)
        if thread and any(reasons):
            self._job.run(lambda: _notices(library, thread), self._show, self._state.complain)

    def _look_again(self) -> None:
        self.set_thread(self._thread)

    def _show(self, text: str) -> None:
        self.label.setText(text)
        self.setVisible(bool(text))


def _notices(library: "Library", thread: Thread) -> str:
    lines = [] if thread.complete else ["This thread has not been read to its end yet."]
    if thread.offline:
        lines.append(_offline(library, thread))
    if thread.kept:
        lines.append("The agent's own file is gone. This is the copy that Backscroll kept.")
    if _has_diverged(library, thread):
        lines.append("This thread has lost part of what its copy holds. Both versions are kept.")
    if thread.skipped_lines:
        lines.append(_skipped(library, thread))
    return "\n".join(lines)


def _has_diverged(library: "Library", thread: Thread) -> bool:
    return not thread.kept and library.keeper.diverged(thread.key) is not None


def _offline(library: "Library", thread: Thread) -> str:
    seen = [
        state.last_seen
        for state in library.sources()
        if state.last_seen and any(each.origin == thread.origin for each in state.locations)
    ]
    when = f"on {short_time(max(seen))}" if seen else "last"
    return f"{thread.host or 'Its source'} is offline. This is the thread as it was seen {when}."


def _skipped(library: "Library", thread: Thread) -> str:
    causes = [
        f" Line {problem.line:,}: {problem.cause[:120]}."
        for problem in library.problems()
        if problem.file == thread.file and problem.line
    ]
    lines = counted(thread.skipped_lines, "line")
    return f"{lines} could not be read. The rest is shown.{''.join(causes[:_CAUSES])}"
