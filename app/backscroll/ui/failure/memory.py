"""The inspector's tree of what the agent remembered."""

from functools import partial

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from backscroll.sharing import report
from backscroll.ui import background
from backscroll.ui.failure import nodes
from backscroll.ui.failure.pages import Page
from backscroll.ui.widgets.excerpt import one_line
from backscroll_scanner.snapshot import Snapshot

_KEY_WIDTH = 220
_PATH_CHARACTERS = 300


class _Item(QTreeWidgetItem):
    def __init__(self, node: nodes.Node) -> None:
        super().__init__([one_line(node.label[-_PATH_CHARACTERS:]), one_line(node.preview)])
        self.node = node
        self.requested = False
        if node.has_children:
            self.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)


class MemoryPage(Page):
    def __init__(self, snapshot: Snapshot) -> None:
        self.tree = QTreeWidget()
        super().__init__("memory", self.tree)
        self._snapshot = snapshot
        self._listing = 0  # items of an earlier listing are gone
        self._locating = background.Latest(self)
        self.tree.setHeaderLabels(["Key", "Value"])
        self.tree.setColumnWidth(0, _KEY_WIDTH)
        self.tree.setIndentation(14)
        self.tree.itemExpanded.connect(self._fill)
        self.narrow()

    def narrow(self) -> None:
        memory, sought = self._snapshot.memory, self.sought
        self._narrowing.run_cancellable(
            partial(nodes.search, memory, sought) if sought else lambda _: nodes.roots(memory),
            self._list,
            self._explain,
        )

    def choose(self, index: QModelIndex) -> None:
        self._locating.cancel()
        item = self.tree.itemFromIndex(index)
        if isinstance(item, _Item):
            node = item.node
            self._show(node.text, self._snapshot.position)
            self._locating.run(partial(_source_of, node.top_key, self._snapshot), self._aim_at)

    def _list(self, found: list[nodes.Node]) -> None:
        self._listing += 1
        self.tree.clear()
        self._show()
        # The end of a match's path tells the most.
        elide = Qt.TextElideMode.ElideMiddle if self.sought else Qt.TextElideMode.ElideRight
        self.tree.setTextElideMode(elide)
        self.tree.addTopLevelItems([_Item(node) for node in found])
        self.tree.setCurrentIndex(self.tree.model().index(0, 0))
        notes = [report.PRESENT_MEMORY] * self._snapshot.memory_is_present_state
        if self.sought:
            more = " or more" * (len(found) == nodes.MATCHES)
            notes.append(f"Found: {len(found)}{more}.")
        self._say(" ".join(notes))

    def _fill(self, item: QTreeWidgetItem) -> None:
        if isinstance(item, _Item) and not item.requested:
            item.requested = True
            adopt = partial(self._adopt, item, self._listing)
            background.run(self, item.node.children, adopt, self._explain)

    def _adopt(self, item: _Item, listing: int, children: list[nodes.Node]) -> None:
        if listing == self._listing:
            item.addChildren([_Item(node) for node in children])
            needed = self.tree.sizeHintForColumn(0)
            self.tree.setColumnWidth(0, max(self.tree.columnWidth(0), min(needed, _room(item))))

    def _explain(self, error: Exception) -> None:
        self._say(f"This part of the memory cannot be read: {error}")


def _room(item: QTreeWidgetItem) -> int:
    """Keys keep their room however far they are indented."""
    depth, parent = 0, item.parent()
    while parent is not None:
        depth, parent = depth + 1, parent.parent()
    return _KEY_WIDTH + depth * item.treeWidget().indentation()


def _source_of(key: str, snapshot: Snapshot) -> int:
    """Give the last call that names a key, or else the end of the turn."""
    calls = zip(reversed(snapshot.tool_log), reversed(snapshot.tool_positions), strict=True)
    naming = (at for call, at in calls if key and (key in call.input or key in call.output))
    return next((at for at in naming if at is not None), snapshot.position)
