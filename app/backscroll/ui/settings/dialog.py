"""The pages of settings. Each saves its own changes, so there is nothing to confirm."""

from collections.abc import Callable

from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QListWidget,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from backscroll.ui import theme
from backscroll.ui.settings.general_page import GeneralPage
from backscroll.ui.settings.integrations_page import IntegrationsPage
from backscroll.ui.settings.kept_page import KeptPage
from backscroll.ui.settings.model_page import ModelPage
from backscroll.ui.settings.resume_page import ResumePage
from backscroll.ui.settings.sources_page import SourcesPage
from backscroll.ui.status import Complaint
from backscroll.ui.window_state import WindowState

PAGES: dict[str, Callable[[WindowState, QWidget], QWidget]] = {
    "General": GeneralPage,
    "Sources": SourcesPage,
    "Resume": ResumePage,
    "Model": ModelPage,
    "Integrations": IntegrationsPage,
    "Kept copies": KeptPage,
}


class SettingsDialog(QDialog):
    def __init__(self, state: WindowState, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Settings")
        self.resize(theme.scaled(820), theme.scaled(580))
        self._state = state
        self._built: dict[str, QWidget] = {}
        self.pages = QStackedWidget()
        self.titles = QListWidget()
        self.titles.setObjectName("pages")
        self.titles.setAccessibleName("Pages")
        self.titles.setFixedWidth(theme.scaled(168))
        self.titles.ensurePolished()  # or its rows are measured before the theme pads them
        self.titles.addItems(list(PAGES))
        self.titles.currentTextChanged.connect(self._turn_to)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.button(QDialogButtonBox.StandardButton.Close).setAutoDefault(False)
        buttons.rejected.connect(self.reject)
        page = QVBoxLayout()
        page.setContentsMargins(12, 16, 16, 12)
        page.addWidget(Complaint(state))
        page.addWidget(self.pages, 1)
        page.addWidget(buttons)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.titles)
        layout.addLayout(page, 1)

    def show_page(self, title: str) -> None:
        self.titles.setCurrentRow(list(PAGES).index(title))

    def _turn_to(self, title: str) -> None:
        # Built on demand, as opening a page may unlock the keyring or reach a host.
        if title not in self._built:
            self._built[title] = PAGES[title](self._state, self.pages)
            self.pages.addWidget(self._built[title])
        self.pages.setCurrentWidget(self._built[title])
