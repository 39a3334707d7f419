"""The list of files that `@` brings up over the composer."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QWidget

from backscroll.resume import mentions
from backscroll.system.machine import Machine
from backscroll.ui import background
from backscroll.ui.widgets.suggestions import Suggestions


class MentionList(Suggestions):
    def __init__(self, composer: QWidget) -> None:
        super().__init__(composer)
        self.setAccessibleName("Files")
        self.setTextElideMode(Qt.TextElideMode.ElideLeft)
        self._composer = composer
        self._place: tuple[Machine, str] | None = None
        self._typed: str | None = None
        self._files: list[str] = []
        self._listing, self._matching = background.Latest(self), background.Latest(self)

    def look_in(self, machine: Machine, folder: str | None) -> None:
        if (place := (machine, folder) if folder else None) != self._place:
            self._place, self._files = place, []
            self._listing.cancel()
            self.follow(None)

    def follow(self, typed: str | None) -> None:
        """Take what follows the `@` at the cursor; None if there is no such word."""
        is_new = self._typed is None
        self._typed = typed
        if typed is None or not (place := self._place):
            self._matching.cancel()
            self.offer([])
            return
        if is_new:  # the agent may have made files since. A host that is down just offers none.
            self._listing.run(lambda: mentions.files_in(*place), self._take_files, lambda _: None)
        files = self._files
        self._matching.run(lambda: mentions.best_matches(files, typed), self._offer_above)

    def _take_files(self, files: list[str]) -> None:
        if files != self._files:
            self._files = files
            self.follow(self._typed)

    def _offer_above(self, paths: list[str]) -> None:
        self.offer(paths)
        if paths:
            corner = self._composer.mapTo(self._composer.window(), QPoint())
            self.move(corner.x(), corner.y() - self.height() - 2)
            self.step(1)
