"""The few lines of a card that tell how far the turn had got."""

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QPainter, QPaintEvent
from PySide6.QtWidgets import QFormLayout, QLabel, QSizePolicy, QWidget

from backscroll.sharing import report
from backscroll.text import span
from backscroll.ui import icons, theme
from backscroll.ui.widgets import controls
from backscroll.ui.widgets.excerpt import one_line, printable
from backscroll_scanner.model import Action, Event, Status
from backscroll_scanner.places import base_name
from backscroll_scanner.snapshot import Snapshot

_TAIL_CHARACTERS = 60
_TAIL_LINES = 3
_NAMED_FILES = 10


class ElidedLabel(QLabel):
    """Plain text that is elided rather than widen its pane."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def show_text(self, text: str) -> None:
        self.setText(one_line(text))
        self.setToolTip(controls.tooltip(printable(text[:1000])))

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, text)


class StateMark(QWidget):
    """An icon that follows the theme, which a label's pixmap would not."""

    def __init__(self) -> None:
        super().__init__()
        self._icon = QIcon()
        self.setFixedSize(theme.scaled(icons.SIZE), theme.scaled(icons.SIZE))

    def show_icon(self, icon: QIcon) -> None:
        self._icon = icon
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._icon.paint(painter, self.rect())


class Evidence(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._form = QFormLayout(self, horizontalSpacing=12, verticalSpacing=2)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        while self._form.rowCount():
            self._form.removeRow(0)
        for name, text, is_code in _lines(snapshot):
            if text.strip():
                line = ElidedLabel()
                line.show_text(text)
                line.setFont(theme.font(theme.DETAIL if is_code else theme.CONTROL, mono=is_code))
                self._form.addRow(controls.label(name, "muted"), line)


def _lines(snapshot: Snapshot) -> Iterator[tuple[str, str, bool]]:
    yield "Prompt", snapshot.last_prompt, False
    if not snapshot.message:
        yield "Last error", snapshot.last_error, True
    if call := _telling_call(snapshot):
        names = {Status.UNFINISHED: "In flight", Status.FAILED: "Failed call"}
        command = call.input if call.action is Action.RUN else f"{call.name} {report.subject(call)}"
        yield names.get(call.status or Status.OK, "Last call"), command, True
        yield "Output", _tail(call.output), True
    else:
        yield "Last reply", snapshot.last_reply, False
    yield "Progress", " · ".join(_progress(snapshot)), False
    yield "Changed", _files(snapshot.files_changed), False
    place = " at ".join(filter(None, (snapshot.branch, (snapshot.commit or "")[:8])))
    yield "Branch" if snapshot.branch else "Commit", place, False


def _telling_call(snapshot: Snapshot) -> Event | None:
    calls = snapshot.calls(Status.UNFINISHED) or snapshot.tool_log
    return calls[-1] if calls else None


def _tail(output: str) -> str:
    """Give the last line, and as many before it as fit beside it."""
    lines = [line.strip() for line in output.rstrip().rsplit("\n", _TAIL_LINES)[-_TAIL_LINES:]]
    while len(lines) > 1 and sum(map(len, lines)) > _TAIL_CHARACTERS:
        del lines[0]
    return " ↵ ".join(filter(None, lines))


def _progress(snapshot: Snapshot) -> Iterator[str]:
    yield report.progress(snapshot)
    if snapshot.duration and snapshot.duration >= 1:
        yield f"ran for {span(snapshot.duration)}"
    if snapshot.memory:
        yield "present memory available" if snapshot.memory_is_present_state else "memory saved"


def _files(paths: tuple[str, ...]) -> str:
    names = ", ".join(map(base_name, paths[:_NAMED_FILES]))
    return f"{len(paths):,} files: {names}" if len(paths) > 2 else names
