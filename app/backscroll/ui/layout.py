"""What the window remembers from one start to the next."""

from pathlib import Path

from msgspec import Struct

from backscroll.storage import documents, folders
from backscroll.ui.search.finder import Order

FORMAT = 1


class Layout(Struct, frozen=True):
    version: int = FORMAT
    geometry: bytes = b""  # as Qt saves it
    shows_scopes: bool = True
    scopes_width: int | None = None
    list_width: int | None = None
    side_tab: str = ""  # the title of the open one
    order: Order = "activity"
    filters: str = ""
    thread: str | None = None
    toggled_scopes: frozenset[str] = frozenset()


def load() -> Layout:
    return documents.read(_path(), Layout, FORMAT) or Layout()


def save(layout: Layout) -> None:
    load()  # raises rather than let a newer or damaged file be written over
    documents.write(_path(), layout)


def _path() -> Path:
    return folders.data_folder() / "window.json"
