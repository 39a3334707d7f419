"""The editor extension's older store, `tasks/<id>/`, which is named to `doctor` but not read."""

from collections.abc import Container

from backscroll_scanner.reader_kit.root import Root

TASKS = "tasks"


def note_tasks(root: Root, migrated: Container[str] = ()) -> None:
    if left := sum(each.is_folder and each.name not in migrated for each in root.list(TASKS)):
        root.note_unread(TASKS, left)
