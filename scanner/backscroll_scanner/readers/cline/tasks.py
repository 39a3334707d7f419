"""The editor extension's older store, `tasks/<id>/`, which is named to `doctor` but not read."""

from collections.abc import Container

from backscroll_scanner.reader_kit.root import Root

_FOLDER = "tasks"
_KIND = f"{_FOLDER}/ (the editor extension's older chats)"


def note_tasks(root: Root, migrated: Container[str] = ()) -> None:
    if left := sum(each.is_folder and each.name not in migrated for each in root.list(_FOLDER)):
        root.note_unread(_KIND, left)
