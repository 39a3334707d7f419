"""Asks what is needed to act on many threads, and hands the work to the bar."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from backscroll.sharing.export import Format
from backscroll.ui.organise import batches, prompts
from backscroll.ui.organise.batch_bar import BatchBar
from backscroll.ui.window_state import WindowState
from backscroll_scanner.model import Thread


class BatchActions:
    def __init__(self, state: WindowState, window: QWidget) -> None:
        self._state, self._library, self._window = state, state.library, window
        self.bar = BatchBar(state)

    def star(self, threads: Sequence[Thread]) -> None:
        starred = not all(thread.starred for thread in threads)
        verbs = ("Starring", "Starred") if starred else ("Unstarring", "Unstarred")
        self.bar.run(partial(batches.star, self._library, threads, starred), len(threads), *verbs)

    def tag(self, threads: Sequence[Thread]) -> None:
        """The prompt has the tags that all share. Other tags stay as they are."""
        shared = [tag for tag in threads[0].tags if all(tag in each.tags for each in threads)]

        def save(tags: Sequence[str]) -> None:
            removed = [tag for tag in shared if tag not in tags]
            batch = partial(batches.tag, self._library, threads, tags, removed)
            self.bar.run(batch, len(threads), "Tagging", "Tagged")

        prompts.ask_tags(self._window, shared, tags_in_use(self._state), save)

    def dismiss(self, threads: Sequence[Thread]) -> None:
        failed = [thread for thread in threads if can_be_dismissed(thread)]
        batch = partial(batches.dismiss, self._library, failed)
        self.bar.run(batch, len(failed), "Dismissing", "Dismissed")

    def keep(self, threads: Sequence[Thread]) -> None:
        self.bar.run(partial(batches.keep, self._library, threads), len(threads), "Keeping", "Kept")

    def export(self, threads: Sequence[Thread]) -> None:
        from backscroll.ui.organise.export_dialog import FolderExportDialog

        def save(folder: Path, format: Format, masked: bool) -> None:
            batch = partial(batches.export, self._library, threads, folder, format, masked)
            self.bar.run(batch, len(threads), "Exporting", "Exported")

        FolderExportDialog(len(threads), save, self._window).open()


def tags_in_use(state: WindowState) -> set[str]:
    return {tag for thread in state.threads.values() for tag in thread.tags}


def can_be_dismissed(thread: Thread) -> bool:
    return thread.cause is not None and not thread.dismissed
