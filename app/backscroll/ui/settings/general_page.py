"""Appearance, notifications and the size of the index."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QComboBox, QHBoxLayout, QVBoxLayout, QWidget

from backscroll.storage import folders
from backscroll.ui.widgets import controls
from backscroll.ui.window_state import WindowState

_THEMES = {"system": "Follow the system", "light": "Light", "dark": "Dark"}


class GeneralPage(QWidget):
    def __init__(self, state: WindowState, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._state = state
        settings = state.library.settings
        self.theme = QComboBox()
        self.theme.setAccessibleName("Theme")
        for name, label in _THEMES.items():
            self.theme.addItem(label, name)
        self.theme.setCurrentText(_THEMES[settings.window.theme])
        self.theme.currentIndexChanged.connect(self._save_theme)
        self.notifications = self._switch(
            "Notify me when a conversation finishes or needs an answer",
            ("window", "notifications"),
            settings.window.notifications,
        )
        self.tool_output = self._switch(
            "Make all tool output searchable", ("index", "tool_output"), settings.index.tool_output
        )
        self._lay_out()

    def _lay_out(self) -> None:
        theme = QHBoxLayout()
        theme.addWidget(controls.label("Theme"))
        theme.addWidget(self.theme)
        theme.addStretch()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(8)
        layout.addWidget(controls.label("Window", "heading"))
        layout.addLayout(theme)
        layout.addWidget(self.notifications)
        layout.addSpacing(12)
        layout.addWidget(controls.label("Index", "heading"))
        layout.addWidget(self.tool_output)
        advice = (
            "Turn this off to keep the index of a very large history small. It then holds only "
            "the start and end of each output."
        )
        layout.addWidget(controls.label(advice, "muted", wrap=True))
        layout.addStretch()
        places = f"Settings: {folders.settings_file()}\nIndex: {folders.cache_folder()}"
        layout.addWidget(controls.label(places, "muted", wrap=True))

    def _switch(self, text: str, key: tuple[str, ...], on: bool) -> QCheckBox:
        box = QCheckBox(text)
        box.setChecked(on)
        box.toggled.connect(partial(self._state.change_setting, key))
        return box

    def _save_theme(self) -> None:
        self._state.change_setting(("window", "theme"), self.theme.currentData())
