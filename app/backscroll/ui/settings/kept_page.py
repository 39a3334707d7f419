"""Settings for kept copies: whose threads are kept, the space they take, and forgetting."""

from collections.abc import Callable, Iterable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QGridLayout,
    QHBoxLayout,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from backscroll.keeping.wording import size_in_words, space_used
from backscroll.ui import background
from backscroll.ui.organise.prompts import confirm_forgetting
from backscroll.ui.widgets import controls
from backscroll.ui.window_state import WindowState
from backscroll_scanner.readers.registry import READERS
from backscroll_scanner.sources.kept import Copy

_KEY = Qt.ItemDataRole.UserRole
_COLUMNS = 3
_EXPLANATION = (
    "A compressed copy of each starred thread is kept up to date, so it stays here after its "
    "agent deletes it. Threads in an agent's shared database cannot be copied."
)
_CHOICE = (
    "An original that has diverged lacks part of what its copy holds. Both versions stay kept, "
    "whichever you choose."
)


class KeptPage(QWidget):
    def __init__(self, state: WindowState, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._state = state
        self._listing = background.Latest(self)
        self._diverged: set[str] = set()
        self._shown: list[tuple[str, ...]] = []
        self.agents = {agent: self._agent_box(agent) for agent in self._agents_in_use()}
        self.copies = self._make_list()
        self.space = controls.label(role="muted")
        self.forget_button = QPushButton("&Forget…", autoDefault=False)
        self.forget_button.setEnabled(False)
        self.forget_button.clicked.connect(self._confirm_forgetting)
        self.choice = controls.label(_CHOICE, wrap=True)
        self.put_back_button = QPushButton("&Put the copy back", autoDefault=False)
        self.put_back_button.clicked.connect(lambda: self._for_diverged(self._put_back))
        self.accept_button = QPushButton("&Accept the original", autoDefault=False)
        self.accept_button.clicked.connect(lambda: self._for_diverged(state.library.keeper.accept))
        self._lay_out()
        self._offer_choices()
        state.status_changed.connect(self._load_if_seen)
        state.threads_changed.connect(self._load_if_seen)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._load()

    def _agents_in_use(self) -> list[str]:
        used = {thread.agent for thread in self._state.threads.values()}
        used.update(self._state.library.settings.keep.agents)
        return [
            agent for agent, reader in READERS.items() if agent in used or reader.retention_days
        ]

    def _agent_box(self, agent: str) -> QCheckBox:
        box = QCheckBox(READERS[agent].label)
        box.setChecked(agent in self._state.library.settings.keep.agents)
        if days := READERS[agent].retention_days:
            box.setToolTip(f"By default it deletes threads after {days} days")
        box.toggled.connect(self._save_agents)
        return box

    def _make_list(self) -> QTreeWidget:
        tree = controls.table("Kept copies", ["Thread", "Agent", "Original", "Size"])
        tree.setUniformRowHeights(True)
        tree.setStyleSheet("QTreeView::item { padding: 3px 6px; }")
        tree.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        tree.itemSelectionChanged.connect(self._offer_choices)
        tree.itemActivated.connect(self._show_thread)
        return tree

    def _lay_out(self) -> None:
        boxes = QGridLayout()
        for number, box in enumerate(self.agents.values()):
            boxes.addWidget(box, *divmod(number, _COLUMNS))
        footer = QHBoxLayout()
        footer.addWidget(self.space, 1)
        for button in (self.put_back_button, self.accept_button, self.forget_button):
            footer.addWidget(button)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(controls.label(_EXPLANATION, "muted", wrap=True))
        layout.addWidget(controls.label("Also keep every thread of", "heading"))
        layout.addLayout(boxes)
        layout.addSpacing(8)
        layout.addWidget(self.copies, 1)
        layout.addWidget(self.choice)
        layout.addLayout(footer)

    def _save_agents(self) -> None:
        chosen = [agent for agent, box in self.agents.items() if box.isChecked()]
        self._state.change_setting(("keep", "agents"), chosen)

    def _load_if_seen(self) -> None:
        if self.isVisible() and not (self._state.status and self._state.status.busy):
            self._load()

    def _load(self) -> None:
        def read() -> tuple[list[Copy], list[str]]:
            troubles: list[str] = []
            return self._state.library.keeper.store.copies(troubles.append), troubles

        self._listing.run(read, lambda result: self._show(*result), self._state.complain)

    def _show(self, copies: list[Copy], troubles: Sequence[str]) -> None:
        self.space.setText(space_used(copies))
        if troubles:
            self._state.complain(troubles[0])
        self._diverged = {
            each.key for each in copies if each.diverged and not self._is_last(each.key)
        }
        copies.sort(key=lambda copy: (copy.key not in self._diverged, -copy.packed_size))
        rows = [self._row(copy) for copy in copies]
        if rows == self._shown:
            return
        self._shown, selected = rows, set(self._selected_keys())
        if self._diverged and not selected:
            selected = {copies[0].key}
        self.copies.clear()
        for key, *texts in rows:
            item = QTreeWidgetItem(self.copies, texts)
            item.setData(0, _KEY, key)
            item.setSelected(key in selected)
        self._offer_choices()

    def _row(self, copy: Copy) -> tuple[str, ...]:
        thread = self._state.threads.get(copy.key)
        reader = READERS.get(copy.origin.agent)
        present = "Diverged" if copy.key in self._diverged else "Exists"
        return (
            copy.key,
            thread.title if thread else copy.title,
            reader.label if reader else copy.origin.agent,
            "Gone" if self._is_last(copy.key) else present,
            size_in_words(copy.packed_size),
        )

    def _is_last(self, key: str) -> bool:
        thread = self._state.threads.get(key)
        return thread is None or thread.kept

    def _selected_keys(self) -> list[str]:
        return [item.data(0, _KEY) for item in self.copies.selectedItems()]

    def _offer_choices(self) -> None:
        selected = self._selected_keys()
        self.forget_button.setEnabled(bool(selected))
        self.choice.setVisible(bool(self._diverged))
        for button in (self.put_back_button, self.accept_button):
            button.setVisible(bool(self._diverged))
            button.setEnabled(not self._diverged.isdisjoint(selected))

    def _put_back(self, key: str) -> None:
        library = self._state.library
        restored = library.keeper.restore(library.thread(key), set_aside=True)
        library.nudge()
        background.post(self, lambda: self._state.tell(" ".join(restored.warnings)))

    def _for_diverged(self, act: Callable[[str], object]) -> None:
        self._for_each(self._diverged.intersection(self._selected_keys()), act)

    def _show_thread(self, item: QTreeWidgetItem) -> None:
        self._state.thread_requested.emit(item.data(0, _KEY))

    def _confirm_forgetting(self) -> None:
        keys = self._selected_keys()
        forget = self._state.library.keeper.forget
        last_ones = sum(map(self._is_last, keys))
        confirm_forgetting(self, len(keys), last_ones, lambda: self._for_each(keys, forget))

    def _for_each(self, keys: Iterable[str], act: Callable[[str], object]) -> None:
        def work() -> None:
            for key in keys:
                act(key)

        background.run(self, work, lambda _: self._load(), self._state.complain)
