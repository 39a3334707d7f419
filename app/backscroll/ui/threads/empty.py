"""Stands in for an empty list: says why it is empty, and offers a next step."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QPushButton, QSizePolicy, QVBoxLayout, QWidget

from backscroll.text import counted
from backscroll.ui.widgets import controls
from backscroll.ui.window_state import WindowState
from backscroll_scanner.sources.source import SourceState

_MOST_SOURCES = 2
_MOST_FOLDERS = 4
_LONGEST_QUERY = 120


class EmptyList(QWidget):
    clear_requested = Signal()

    def __init__(self, state: WindowState, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._state = state
        self.heading = controls.label(role="heading", wrap=True)
        self.detail = controls.label(role="muted", wrap=True)
        self.add_source = QPushButton("Add a folder or host…")
        self.add_source.clicked.connect(self._ask_for_source)
        self.clear = QPushButton("Clear the search")
        self.clear.clicked.connect(self.clear_requested)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(24, 24, 24, 24)
        layout.setSpacing(12)
        layout.addStretch(1)
        for label in (self.heading, self.detail):
            label.setAlignment(Qt.AlignmentFlag.AlignHCenter)
            label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            layout.addWidget(label)
        for button in (self.add_source, self.clear):
            layout.addWidget(button, alignment=Qt.AlignmentFlag.AlignHCenter)
            button.hide()
        layout.addStretch(2)

    def explain(self, query: str) -> None:
        state, status = self._state, self._state.status
        indexing = status is None or status.busy
        if state.threads and query.strip():
            heading = f"Nothing matches “{query.strip()[:_LONGEST_QUERY]}”"
            detail = "Try fewer words, or a part of one."
            if indexing:
                detail = "Indexing is unfinished. Matches appear as they are read."
        elif state.threads:
            heading, detail = (
                "No threads to list",
                "All that were found are archived or sub-agents.",
            )
        elif indexing:
            heading, detail = "Looking for your threads…", "The newest appear first."
        else:
            heading, detail = "No threads found", self._folders_tried()
        self.heading.setText(heading)
        self.detail.setText(detail)
        tried = (folder for each in state.sources for folder in each.tried)
        self.detail.setToolTip("" if state.threads else controls.tooltip("\n".join(tried)))
        self.clear.setVisible(bool(state.threads and query.strip()))
        self.add_source.setVisible(not state.threads and not indexing)

    def _folders_tried(self) -> str:
        advice = "Start a conversation with a coding agent, and it appears here."
        places = [_looked_in(each) for each in self._state.sources[:_MOST_SOURCES]]
        return "\n\n".join([advice, *filter(None, places)])

    def _ask_for_source(self) -> None:
        self._state.settings_requested.emit("Sources")


def _looked_in(state: SourceState) -> str:
    if state.offline:
        return f"{state.source.name} is offline."
    names = [folder.removeprefix(f"{state.source.path}/") for folder in state.tried]
    tried = ", ".join(names[:_MOST_FOLDERS])
    if rest := names[_MOST_FOLDERS:]:
        tried += f" and {counted(len(rest), 'other folder')}"
    return tried and f"In {state.source.name}, Backscroll looked for {tried}."
