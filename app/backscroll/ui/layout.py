"""What the window remembers from one start to the next."""

from msgspec import Struct

from backscroll.library.finding import Order
from backscroll.storage.documents import Document


class Layout(Struct, frozen=True):
    version: int = 1
    geometry: bytes = b""  # as Qt saves it
    panes: bytes = b""  # unused, but older files have it
    shows_scopes: bool = True
    scopes_width: int | None = None
    list_width: int | None = None
    side_tab: str = ""  # the title of the open one
    order: Order = "activity"
    best_match: bool = True
    filters: str = ""
    thread: str | None = None
    toggled_scopes: frozenset[str] = frozenset()


_FILE = Document("window.json", Layout)


def load() -> Layout:
    return _FILE.load()


def save(layout: Layout) -> None:
    _FILE.change(lambda _: layout)
