"""Messages that were typed and not sent: one file a thread, so that two windows can save at once.

Every function blocks.
"""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from backscroll.errors import UserError
from backscroll.live.choices import Picture
from backscroll.storage import atomic, documents, folders

FORMAT = 1


class Draft(Struct, frozen=True):
    text: str = ""
    pictures: tuple[Picture, ...] = ()
    way: Literal["engine", "agent"] = "agent"
    version: int = FORMAT

    def __bool__(self) -> bool:
        return bool(self.text.strip() or self.pictures)


def load() -> tuple[dict[str, Draft], list[UserError]]:
    """Give the drafts by their threads' keys, and why any others cannot be read."""
    drafts, errors = {}, []
    for path in _folder().glob("*.json"):
        try:
            if draft := documents.read(path, Draft, FORMAT):
                drafts[path.stem] = draft
        except UserError as error:
            errors.append(error)
    return drafts, errors


def save(key: str, draft: Draft) -> None:
    """An empty draft leaves no file."""
    path = _folder() / f"{key}.json"
    documents.read(path, Draft, FORMAT)  # one that cannot be read is never written over
    if draft:
        documents.write(path, draft)
        return
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise atomic.cannot_save(path, error) from error


def _folder() -> Path:
    return folders.data_folder() / "drafts"
