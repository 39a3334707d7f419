"""Lists the engine's integrations, and whether each connects."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QHBoxLayout,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from backscroll.engine import setup
from backscroll.engine.setup import Integration
from backscroll.storage import folders
from backscroll.text import clip
from backscroll.ui import background, icons
from backscroll.ui.widgets.controls import label
from backscroll.ui.widgets.text_box import TextBox
from backscroll.ui.window_state import WindowState

_DETAIL_CHARACTERS = 5000


class IntegrationsPage(QWidget):
    def __init__(self, state: WindowState, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._state = state
        self._integrations: tuple[Integration, ...] = ()
        self._checked = False
        self.tree = QTreeWidget(self)
        self.tree.setRootIsDecorated(False)
        self.tree.setAccessibleName("Integrations")
        self.tree.setHeaderLabels(["Name", "State"])
        self.tree.setColumnWidth(0, 200)
        self.tree.currentItemChanged.connect(self._describe)
        self.detail = TextBox("Details", self, least_lines=5, most_lines=5, bare=True)
        self.status = label(role="muted", wrap=True)
        self.again = QPushButton("Check again", autoDefault=False)
        self.again.clicked.connect(self._check)
        footer = QHBoxLayout()
        footer.addWidget(self.status, 1)
        footer.addWidget(self.again)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(12)
        introduction = (
            "The engine can use the tools of MCP servers: those of the thread's own agent, and "
            f"each [mcp_servers.NAME] table in {folders.settings_file()}."
        )
        layout.addWidget(label(introduction, "muted", wrap=True))
        layout.addWidget(self.tree, 1)
        layout.addWidget(self.detail)
        layout.addLayout(footer)

    def showEvent(self, event: QShowEvent) -> None:
        # A check starts the servers, so it waits until this page is wanted.
        super().showEvent(event)
        if not self._checked:
            self._check()

    def _check(self) -> None:
        self._checked = True
        self.again.setEnabled(False)
        self.status.setText("Connecting…")
        background.run(self, setup.check_integrations, self._show, self._fail)

    def _show(self, integrations: tuple[Integration, ...]) -> None:
        self.tree.clear()
        self._integrations = integrations
        self.tree.addTopLevelItems([_row(each) for each in integrations])
        if first := self.tree.topLevelItem(0):
            self.tree.setCurrentItem(first)
        connected = sum(each.connected for each in integrations)
        summary = f"{connected} of {len(integrations)} connected."
        self.status.setText(summary if integrations else "There are no integrations yet.")
        self.again.setEnabled(True)

    def _fail(self, error: Exception) -> None:
        self.status.setText(str(error))
        self.again.setEnabled(True)

    def _describe(self, item: QTreeWidgetItem | None) -> None:
        lines: tuple[str, ...] = ()
        if item:
            each = self._integrations[self.tree.indexOfTopLevelItem(item)]
            lines = (each.error, each.target, f"Named in {each.file}", ", ".join(each.tools))
        self.detail.show_text(clip("\n".join(filter(None, lines)), _DETAIL_CHARACTERS))


def _row(integration: Integration) -> QTreeWidgetItem:
    tools = len(integration.tools)
    if integration.connected:
        state = f"Connected, {tools} {'tool' if tools == 1 else 'tools'}"
        icon = icons.icon("check", "success")
    elif integration.enabled:
        state, icon = "Not connected", icons.icon("failed", "failure")
    else:
        state, icon = "Turned off", icons.icon("close")
    row = QTreeWidgetItem([integration.name, state])
    row.setIcon(1, icon)
    return row
