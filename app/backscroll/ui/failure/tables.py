"""The inspector's flat pages: the turn, its tool log, its changed files and its tools."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, QTimer
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QHeaderView, QTreeView

from backscroll.sharing import report
from backscroll.text import moment, span
from backscroll.ui import icons, theme
from backscroll.ui.failure.pages import Page
from backscroll.ui.transcript.diff import DiffHighlighter, count_lines
from backscroll.ui.widgets.excerpt import one_line
from backscroll_scanner.model import Event, Status
from backscroll_scanner.places import base_name
from backscroll_scanner.snapshot import Edit, Snapshot

_Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_ICONS = {
    Status.OK: ("check", "muted"),
    Status.FAILED: ("failed", "failure"),
    Status.UNFINISHED: ("interrupted", "warning"),
}
_MEASURED_ROWS = 50
_WIDEST_COLUMN = 170
_ROOM_FOR_WIDE = 260


class Row(Struct, frozen=True):
    cells: tuple[str, ...]
    parts: tuple[str, ...]  # of its full text
    position: int | None = None
    status: Status | None = None

    def holds(self, folded: str) -> bool:
        return any(folded in text.casefold() for text in (*self.cells, *self.parts))


class RowModel(QAbstractTableModel):
    def __init__(self, headings: Sequence[str]) -> None:
        super().__init__()
        self.rows: Sequence[Row] = ()
        self._headings = headings

    def replace(self, rows: Sequence[Row]) -> None:
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()

    def rowCount(self, parent: _Index | None = None) -> int:
        return 0 if parent and parent.isValid() else len(self.rows)

    def columnCount(self, parent: _Index | None = None) -> int:
        return 0 if parent and parent.isValid() else len(self._headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        across = orientation is Qt.Orientation.Horizontal
        return self._headings[section] if across and role == _Role.DisplayRole else None

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> object:
        if not index.isValid():
            return None
        row = self.rows[index.row()]
        if role == _Role.DisplayRole:
            return one_line(row.cells[index.column()])
        if index.column() == 0 and row.status:
            if role == _Role.DecorationRole:
                return icons.icon(*_ICONS[row.status])
            if role == _Role.ForegroundRole and row.status is Status.FAILED:
                return theme.colours().failure
        return None


class TablePage(Page):
    """`wide` is the column that takes the room which the others leave."""

    spare: Sequence[int] = ()  # the columns that give way to it in a narrow pane, in this order

    def __init__(self, name: str, headings: Sequence[str], rows: Sequence[Row], wide: int) -> None:
        self.model = RowModel(headings)
        view = QTreeView(rootIsDecorated=False)
        view.setModel(self.model)
        super().__init__(name, view)
        self.model.setParent(self)
        self._rows = rows
        self._widths: dict[int, int] = {}  # of the other columns that have anything to show
        self._list(rows)
        self._make_room_for(len(rows))
        header = view.header()
        header.setStretchLastSection(False)
        header.setResizeContentsPrecision(_MEASURED_ROWS)
        for column in range(len(headings)):
            view.setColumnHidden(column, not any(row.cells[column] for row in rows))
            if column == wide:
                header.setSectionResizeMode(column, QHeaderView.ResizeMode.Stretch)
            elif not view.isColumnHidden(column):
                needed = max(view.sizeHintForColumn(column), header.sectionSizeHint(column))
                self._widths[column] = min(needed + 16, theme.scaled(_WIDEST_COLUMN))
                header.resizeSection(column, self._widths[column])

    def narrow(self) -> None:
        rows, folded = self._eligible(), self.sought.casefold()
        self._narrowing.run_cancellable(
            lambda cancelled: [row for row in rows if not cancelled() and row.holds(folded)],
            self._list,
        )

    def choose(self, index: QModelIndex) -> None:
        if index.isValid():
            row = self.model.rows[index.row()]
            self._show("\n\n".join(filter(None, row.parts)), row.position)

    def showEvent(self, event: QShowEvent) -> None:
        """How many rows fit is known only once the page is laid out."""
        super().showEvent(event)
        QTimer.singleShot(0, self, lambda: self.view.scrollTo(self.view.currentIndex()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        room = self.width() - sum(self._widths.values())
        for column in (each for each in self.spare if each in self._widths):
            self.view.setColumnHidden(column, gives_way := room < theme.scaled(_ROOM_FOR_WIDE))
            room += self._widths[column] * gives_way

    def _eligible(self) -> Sequence[Row]:
        return self._rows

    def _first_shown(self) -> int:
        return 0

    def _list(self, rows: Sequence[Row]) -> None:
        self.model.replace(rows)
        self._show()
        self._say("" if len(rows) == len(self._rows) else f"{len(rows):,} of {len(self._rows):,}")
        self.view.setCurrentIndex(self.model.index(self._first_shown(), 0))


class TurnPage(TablePage):
    def __init__(self, snapshot: Snapshot) -> None:
        where = [f"Branch: {snapshot.branch}"] * bool(snapshot.branch)
        where += [f"Commit: {snapshot.commit}"] * bool(snapshot.commit)
        texts = (
            ("How it ended", snapshot.message or report.explanation(snapshot), snapshot.position),
            ("Last prompt", snapshot.last_prompt, snapshot.prompt_position),
            ("Last reply", snapshot.last_reply, snapshot.reply_position),
            ("Earlier error", snapshot.last_error, None),
            ("Progress", report.progress(snapshot), None),
            *(("Context", text, position) for position, text in snapshot.closing_notes),
            ("Git", "\n".join(where), None),
        )
        rows = [Row((name, text), (text,), position) for name, text, position in texts if text]
        super().__init__("turn", ("Part", "Text"), rows, wide=1)
        self.view.setHeaderHidden(True)


class ToolLogPage(TablePage):
    spare = (3, 2, 4)  # Time, Status (which the icon shows too), Took

    def __init__(self, snapshot: Snapshot) -> None:
        calls = zip(snapshot.tool_log, snapshot.tool_positions, strict=True)
        # A pane is too narrow for both, and some agents record no arguments.
        by_output = not any(call.input for call in snapshot.tool_log)
        rows = [_call_row(call, position, by_output) for call, position in calls]
        headings = ("Tool", "Output" if by_output else "Arguments", "Status", "Time", "Took")
        super().__init__("tool log", headings, rows, wide=1)
        self.view.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.status = QComboBox()
        self.status.setAccessibleName("Status of the calls shown")
        self.status.addItem("All calls")
        for status in Status:
            if count := len(snapshot.calls(status)):
                self.status.addItem(
                    f"{report.outcome_word(status).capitalize()} ({count:,})", status
                )
        self.status.currentIndexChanged.connect(self.narrow)
        self._bar.insertWidget(1, self.status)

    def _eligible(self) -> Sequence[Row]:
        wanted = self.status.currentData()
        return [row for row in self._rows if wanted in (None, row.status)]

    def _first_shown(self) -> int:
        return len(self.model.rows) - 1


class FilesPage(TablePage):
    def __init__(self, snapshot: Snapshot) -> None:
        edits: dict[str, list[Edit]] = {path: [] for path in snapshot.files_changed}
        for edit in snapshot.edits:
            edits[edit.path].append(edit)
        rows = [_file_row(path, each) for path, each in edits.items()]
        super().__init__("changed files", ("File", "Edits", "Lines"), rows, wide=0)
        self.view.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        DiffHighlighter(self.detail.document())


class ToolsPage(TablePage):
    def __init__(self, snapshot: Snapshot) -> None:
        uses = Counter(call.name for call in snapshot.tool_log)
        last_use = {
            call.name: position
            for call, position in zip(snapshot.tool_log, snapshot.tool_positions, strict=True)
        }
        rows = [
            Row((name, str(uses[name] or "")), (), last_use.get(name)) for name in snapshot.tools
        ]
        super().__init__("tools it had", ("Tool", "Calls in this turn"), rows, wide=0)
        self.detail.hide()


def _call_row(call: Event, position: int | None, by_output: bool) -> Row:
    status = report.outcome_word(call.status).capitalize()
    time = moment(call.time, "%H:%M:%S") if call.time else ""
    took = span(call.duration) if call.duration else ""
    files = ", ".join(base_name(change.path) for change in call.changes)
    gist = call.output if by_output else files or call.input
    heading = f"{call.name}: {report.outcome(call)}"
    parts = (f"{heading}\n{call.input}".rstrip(), call.output or report.no_output(call))
    return Row((call.name, gist, status, time, took), parts, position, call.status)


def _file_row(path: str, edits: list[Edit]) -> Row:
    diffs = tuple(edit.diff.rstrip("\n") for edit in edits if edit.diff)
    position = edits[-1].position if edits else None
    lines = "+{:,} −{:,}".format(*count_lines("\n".join(diffs))) if diffs else ""
    cells = (path, str(len(edits) or ""), lines)
    return Row(cells, diffs or ("No diff of this file was recorded.",), position)
