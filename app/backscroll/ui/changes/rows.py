"""A row for each changed file, and under it one for each edit."""

from collections.abc import Container, Iterable, Iterator

from msgspec import Struct
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QPainter

from backscroll.provenance.changes import ChangedFile, Edit
from backscroll.ui import theme
from backscroll.ui.transcript.wording import short_time
from backscroll.ui.widgets.line import Line
from backscroll.ui.widgets.row_delegate import RowDelegate

_HEIGHT = 26
_LEFT, _RIGHT = 12, 6
_CHEVRON = 14


class ChangeRow(Struct, frozen=True):
    key: str
    file: ChangedFile
    edit: Edit | None = None
    unfolded: bool | None = None

    @property
    def counted(self) -> ChangedFile | Edit:
        return self.edit or self.file

    @property
    def text(self) -> str:
        name = self.edit.prompt if self.edit else self.file.name
        return f"{name}, {self.counted.added} added, {self.counted.removed} removed"

    @property
    def tip(self) -> str:
        if self.edit is None:
            return self.file.path
        asked = "A sub-agent was asked" if self.edit.thread.spawned else "You asked"
        return f"{short_time(self.edit.time)}\n{asked}: {self.edit.prompt}".strip()


def rows_of(files: Iterable[ChangedFile], unfolded: Container[str]) -> Iterator[ChangeRow]:
    for file in files:
        yield ChangeRow(file.name, file, unfolded=file.name in unfolded)
        if file.name in unfolded:
            yield from (ChangeRow(f"{file.name}\0{n}", file, e) for n, e in enumerate(file.edits))


class ChangeDelegate(RowDelegate[ChangeRow]):
    def row_height(self) -> int:
        return theme.scaled(_HEIGHT)

    def depth_of(self, row: ChangeRow) -> int:
        return 1 if row.edit else 0

    def fold_area(self, box: QRect, row: ChangeRow) -> QRect:
        return QRect(box.x(), box.y(), _LEFT + theme.scaled(_CHEVRON) + 4, box.height())

    def paint_row(self, painter: QPainter, box: QRect, row: ChangeRow) -> None:
        colours = theme.colours()
        indent = _LEFT + (theme.scaled(_CHEVRON) + 4) * bool(row.edit)
        size = theme.DETAIL if row.edit else theme.CONTROL
        line = Line(painter, box.adjusted(indent, 0, -_RIGHT - 4, 0), size)
        line.last_text(f"−{row.counted.removed:,}", colours.failure, gap=6)
        line.last_text(f"+{row.counted.added:,}", colours.success)
        if row.edit:
            line.icon("agent" if row.edit.thread.spawned else "edit", colours.muted, _CHEVRON)
            line.text(row.edit.prompt, colours.muted)
            return
        folder, _, name = row.file.name.replace("\\", "/").rpartition("/")
        line.icon("chevron-down" if row.unfolded else "chevron-right", colours.muted, _CHEVRON)
        line.text(name, colours.text, elide=Qt.TextElideMode.ElideMiddle)
        line.text(folder, colours.muted, elide=Qt.TextElideMode.ElideLeft)
