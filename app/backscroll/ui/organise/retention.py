"""Says once that an agent deletes old threads, and offers to keep copies."""

import time

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QWidget

from backscroll.keeping import retention
from backscroll.keeping.retention import Risk
from backscroll.ui import background
from backscroll.ui.widgets import controls
from backscroll.ui.window_state import WindowState

_PAUSE_MS = 1000


class RetentionBanner(QFrame):
    def __init__(self, state: WindowState, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._state = state
        self._agents: list[str] = []
        self._answered: set[str] = set()
        self._looked_at = -1  # threads
        self._inquiry = background.Latest(self)
        self.setProperty("role", "notice")
        self.setAccessibleName("Threads that are about to be deleted")
        self.message = controls.label(wrap=True)
        self.keep_button = QPushButton("Keep copies")
        self.keep_button.setToolTip("Keep a compressed copy of each of these threads, from now on")
        self.keep_button.clicked.connect(self._keep)
        self.decline_button = QPushButton("No thanks")
        self.decline_button.setToolTip("The offer stays in Settings, under Kept copies")
        self.decline_button.clicked.connect(self._answer)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(12, 8, 12, 8)
        layout.addWidget(self.message, 1)
        layout.addWidget(self.keep_button)
        layout.addWidget(self.decline_button)
        self.hide()
        self._soon = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._soon.timeout.connect(self._look)
        state.threads_changed.connect(self._look_if_new)
        state.settings_changed.connect(self._look)
        self._look_if_new()

    def _look_if_new(self) -> None:
        """It does not wait for the scan to end, which a slow host may put off for long."""
        if len(self._state.threads) != self._looked_at and not self._soon.isActive():
            self._soon.start()

    def _look(self) -> None:
        library, threads = self._state.library, self._state.threads
        self._looked_at = len(threads)

        def find() -> list[Risk]:
            settled = retention.already_told().union(library.settings.keep.agents)
            found = retention.risks(
                threads.values(), library.keeper.store.keys_with_copies(), time.time()
            )
            return [risk for risk in found if risk.agent not in settled]

        self._inquiry.run(find, self._show, self._state.complain)

    def _show(self, found: list[Risk]) -> None:
        found = [risk for risk in found if risk.agent not in self._answered]
        self._agents = [risk.agent for risk in found]
        self.message.setText(retention.warning(found))
        self.setVisible(bool(found))

    def _keep(self) -> None:
        agents = sorted({*self._state.library.settings.keep.agents, *self._agents})
        self._state.change_setting(("keep", "agents"), agents)
        self._state.tell("Copies are kept from now on. See Settings, under Kept copies.")
        self._answer()

    def _answer(self) -> None:
        agents = self._agents
        self._answered.update(agents)
        self.hide()
        background.run(self, lambda: retention.note_told(agents), on_error=self._state.complain)
