"""The threads that the user wants to hear of when their limit resets."""

from collections.abc import Collection

from msgspec import Struct

from backscroll.storage.documents import Document

Reminders = dict[str, float]  # when each is due, by the thread's key


class _Saved(Struct):
    version: int = 1
    reminders: Reminders = {}


_FILE = Document("reminders.json", _Saved)


def load() -> Reminders:
    return _FILE.load().reminders


def add(key: str, due: float) -> Reminders:
    return _FILE.change(lambda old: _Saved(reminders=old.reminders | {key: due})).reminders


def remove(keys: Collection[str]) -> Reminders:
    def without(old: _Saved) -> _Saved:
        return _Saved(reminders={k: due for k, due in old.reminders.items() if k not in keys})

    return _FILE.change(without).reminders
