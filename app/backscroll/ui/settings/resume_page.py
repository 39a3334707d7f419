"""What a click on Resume does for each agent, and which terminal it opens."""

from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QVBoxLayout, QWidget

from backscroll.resume import ways
from backscroll.system import terminals
from backscroll.ui import background
from backscroll.ui.widgets.controls import label
from backscroll.ui.window_state import WindowState
from backscroll_scanner.model import Thread
from backscroll_scanner.readers.registry import READERS


class ResumePage(QWidget):
    def __init__(self, state: WindowState, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._state = state
        stored = state.library.settings.resume
        self._saved_terminal = stored.terminal
        self.terminal = QComboBox(self, editable=True)
        self.terminal.setAccessibleName("Terminal")
        self._typed = QLineEdit(placeholderText="The first that is installed")
        self._typed.setStyleSheet("padding: 0; border: 0")  # the box around it has both
        self.terminal.setLineEdit(self._typed)
        self.terminal.setCompleter(None)  # type: ignore[arg-type]
        self.terminal.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.terminal.setEditText(stored.terminal or "")
        self.terminal.activated.connect(self._save_terminal)
        self._typed.editingFinished.connect(self._save_terminal)
        self.tmux = QCheckBox("On other hosts, resume inside tmux")
        self.tmux.setChecked(stored.tmux)
        self.tmux.toggled.connect(lambda on: state.change_setting(("resume", "tmux"), on))
        self.ways: dict[str, QComboBox] = {}
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(8)
        layout.addWidget(label("Terminal", "heading"))
        layout.addWidget(self.terminal)
        layout.addWidget(label("A name, or a command line such as foot --title Agent", "muted"))
        layout.addWidget(self.tmux)
        layout.addSpacing(12)
        layout.addWidget(label("What a click on Resume does", "heading"))
        layout.addLayout(self._build_ways())
        layout.addStretch()
        background.run(self, terminals.installed, self._list_terminals)

    def _build_ways(self) -> QFormLayout:
        form = QFormLayout()
        form.setSpacing(4)
        examples = {thread.agent: thread for thread in self._state.threads.values()}
        examples.pop(ways.ENGINE_AGENT, None)
        for agent, thread in sorted(examples.items()):
            self.ways[agent] = self._way_choice(thread)
            form.addRow(READERS[agent].label, self.ways[agent])
        if not examples:
            form.addRow(label("Agents are listed here once their threads are found.", "muted"))
        return form

    def _way_choice(self, thread: Thread) -> QComboBox:
        choice = QComboBox(self)
        choice.addItem("Ask")
        for offer in ways.ways_for(thread):
            choice.addItem(offer.label, offer.way)
        if stored := self._state.library.settings.resume.ways.get(thread.agent):
            choice.setCurrentIndex(max(0, choice.findData(stored)))
        key = ("resume", "ways", thread.agent)
        choice.currentIndexChanged.connect(
            lambda: self._state.change_setting(key, choice.currentData())
        )
        return choice

    def _list_terminals(self, names: list[str]) -> None:
        typed = self.terminal.currentText()
        self.terminal.addItems(names)
        self.terminal.setCurrentIndex(self.terminal.findText(typed))
        self.terminal.setEditText(typed)

    def _save_terminal(self) -> None:
        if (terminal := self.terminal.currentText().strip() or None) != self._saved_terminal:
            self._saved_terminal = terminal
            self._state.change_setting(("resume", "terminal"), terminal)
