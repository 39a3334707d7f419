"""The size of the transcript's text, which is remembered."""

from pathlib import Path

from msgspec import Struct
from PySide6.QtCore import QObject

from backscroll.storage import atomic, documents, folders
from backscroll.ui import background, theme
from backscroll.ui.transcript.view import TranscriptView
from backscroll.ui.window_state import WindowState

FORMAT = 1

_SMALLEST, _LARGEST = 10, 32


class _Saved(Struct, frozen=True):
    version: int = FORMAT
    text_size: int = theme.TEXT


class TextSize(QObject):
    def __init__(self, state: WindowState, view: TranscriptView) -> None:
        super().__init__(view)
        self._state, self._view = state, view
        self._loading = background.Latest(self)
        self._loading.run(_load, lambda saved: self._apply(saved.text_size), state.complain)

    def change(self, by: int) -> None:
        self._loading.cancel()
        self._apply(self._view.text_size + by)
        background.run(self, self._save, on_error=self._state.complain)

    def reset(self) -> None:
        self.change(theme.TEXT - self._view.text_size)

    def _apply(self, pixels: int) -> None:
        if (pixels := max(_SMALLEST, min(pixels, _LARGEST))) != self._view.text_size:
            self._view.set_text_size(pixels)

    def _save(self) -> None:
        with atomic.locked(_path()):
            _load()  # raises rather than let a newer or damaged file be written over
            documents.write(_path(), _Saved(text_size=self._view.text_size))


def _load() -> _Saved:
    return documents.read(_path(), _Saved, FORMAT) or _Saved()


def _path() -> Path:
    return folders.data_folder() / "reader.json"
