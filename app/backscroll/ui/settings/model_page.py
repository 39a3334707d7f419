"""The model that the engine talks to. Only one that can call a tool is saved."""

import os
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import (
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from backscroll.engine import setup
from backscroll.engine.endpoint import url_of
from backscroll.errors import UserError
from backscroll.storage import settings
from backscroll.storage.settings import EngineSettings, Provider
from backscroll.text import clip
from backscroll.ui import background
from backscroll.ui.widgets.controls import label
from backscroll.ui.window_state import WindowState

_PROVIDERS: dict[Provider, str] = {
    "openai": "OpenAI (Responses)",
    "anthropic": "Anthropic (Messages)",
    "openai-chat": "Ollama, llama.cpp and others (Chat Completions)",
}
_ERROR_CHARACTERS = 600
_SMALL_CONTEXT = 32_000


class ModelPage(QWidget):
    saved = Signal()

    def __init__(self, state: WindowState, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._state = state
        self._testing = background.Latest(self)
        self.destination = label(wrap=True)
        self.outcome = label(role="muted", wrap=True)
        self.error = label(role="failure", wrap=True)
        self.error.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.save = QPushButton("Test and save")
        self.save.setProperty("role", "primary")
        self.save.clicked.connect(self._test)
        self.buttons = QHBoxLayout()
        self.buttons.addStretch()
        self.buttons.addWidget(self.save)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(12)
        layout.addLayout(self._build_form(state.library.settings.engine))
        for line in (self.destination, self.outcome, self.error):
            layout.addWidget(line)
        layout.addLayout(self.buttons)
        layout.addStretch()
        self._describe()

    def _build_form(self, stored: EngineSettings) -> QFormLayout:
        self.provider = QComboBox(self)
        for provider, name in _PROVIDERS.items():
            self.provider.addItem(name, provider)
        self.provider.setCurrentIndex(max(0, self.provider.findData(stored.provider)))
        self.provider.currentIndexChanged.connect(self._switch_provider)
        self.model = QLineEdit(stored.model or "", placeholderText="Its name at the provider")
        self.address = QLineEdit(stored.base_url or "")
        self.key = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.context = QLineEdit(
            str(stored.context_tokens or ""), placeholderText="In tokens. Empty to ask the server"
        )
        self.context.setValidator(QRegularExpressionValidator("([1-9][0-9]{0,7})?", self))
        form = QFormLayout()
        form.setSpacing(8)
        form.addRow("Provider", self.provider)
        fields = {
            "Model": self.model,
            "Address": self.address,
            "Key": self.key,
            "Context size": self.context,
        }
        for name, field in fields.items():
            field.setAccessibleName(name)
            field.textChanged.connect(self._describe)
            form.addRow(name, field)
        return form

    def _switch_provider(self) -> None:
        # One vendor's key must not go to an address that was meant for another.
        stored = self._state.library.settings.engine
        is_stored = stored.provider == self.provider.currentData()
        self.address.setText(stored.base_url or "" if is_stored else "")
        self.context.setText(str(stored.context_tokens or "") if is_stored else "")
        self.key.clear()
        self._describe()

    def _describe(self) -> None:
        self._testing.cancel()
        provider, address = self.provider.currentData(), self.address.text().strip() or None
        self.address.setPlaceholderText(url_of(provider, None))
        self.key.setPlaceholderText(
            f"Empty for the saved key, {setup.key_variable(provider)} or none"
        )
        self.destination.setText(
            "A thread that you resume with the engine, and what its tools return, is sent to "
            f"{setup.destination(provider, address)}."
        )
        self._report("A key is kept in the system keyring, never in a file.")

    def _report(self, outcome: str = "", error: str = "", *, busy: bool = False) -> None:
        for line, text in ((self.outcome, outcome), (self.error, clip(error, _ERROR_CHARACTERS))):
            line.setText(text)
            line.setVisible(bool(text))
        self.save.setEnabled(not busy and bool(self.model.text().strip()))

    def _test(self) -> None:
        provider, key = self.provider.currentData(), self.key.text().strip()
        model, address = self.model.text().strip(), self.address.text().strip() or None
        context = int(self.context.text()) if self.context.text() else None
        store = partial(_store, provider, model, address, context, key)
        self._report(f"Asking {model} to call a test tool…", busy=True)
        # In two steps, so that nothing is saved if the user has left or typed on meanwhile.
        self._testing.run(
            partial(setup.check_model, provider, model, address, key),
            lambda found: background.run(
                self, store, lambda _: self._succeed(context or found), self._fail
            ),
            self._fail,
        )

    def _succeed(self, context: int | None) -> None:
        self.key.clear()
        self._report(f"The model called the tool, and is saved. {_about_context(context)}")
        self._state.reload_settings()
        self.saved.emit()

    def _fail(self, error: Exception) -> None:
        self._report(error=str(error))
        if not isinstance(error, UserError):
            self._state.complain(error)


def _about_context(tokens: int | None) -> str:
    if tokens is None:
        return "Its server gives no context size. Enter it above if you know it."
    advice = " That is little for real work: raise it at the server." * (tokens < _SMALL_CONTEXT)
    return f"Its context holds {tokens:,} tokens.{advice}"


def _store(
    provider: Provider, model: str, address: str | None, context: int | None, key: str
) -> None:
    """The model comes first: with no keyring, only the variable is then left to set."""
    chosen = {"provider": provider, "model": model, "base_url": address, "context_tokens": context}
    settings.change(("engine",), {name: value for name, value in chosen.items() if value})
    if key:
        setup.store_key(provider, key)
    variable = setup.key_variable(provider)
    if key and os.environ.get(variable, "").strip() not in ("", key):
        raise UserError(f"The key is saved, but {variable} is used first. Unset it, and restart.")
