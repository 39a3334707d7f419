"""Paints a thread's row: the title, then where it worked, and in a search the hit."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QPainter

from backscroll.ui import theme
from backscroll.ui.threads.rows import ThreadRow, age, state_in_words
from backscroll.ui.widgets.line import GAP, Line
from backscroll.ui.widgets.monograms import monogram
from backscroll.ui.widgets.row_delegate import RowDelegate
from backscroll.ui.window_state import Activity
from backscroll_scanner.index.query import Query
from backscroll_scanner.model import State, Thread

_TITLE = 20
_DETAIL = 18
_HEADING = 28
_PADDING = 8
_INDENT = 16
_DEEPEST = 4
_FOLD_WIDTH = 84
_BRANCH_ICON = 12
# A filter with one of these names matches whole values, or does so when it is written with `=`.
_ALWAYS_EXACT = ("agent", "host", "cause")


class ThreadDelegate(RowDelegate[ThreadRow]):
    def __init__(self) -> None:
        super().__init__()
        self.hit_counts: dict[str, int] = {}
        self.amounts: Mapping[str, str] = {}  # by key: what the rows are sorted by
        self.conversing: Mapping[str, Activity] = {}
        self._words: list[str] = []
        self._known: set[str] = set()  # what the query says of every row, which rows leave out

    def set_query(self, query: Query) -> None:
        self._words = [word.text for word in query.sought]
        tokens = (each.token for each in query.filters if not each.token.negated)
        tokens = (each for each in tokens if "," not in each.value)  # a list leaves a choice
        self._known = {each.name for each in tokens if each.exact or each.name in _ALWAYS_EXACT}
        self.hit_counts = {}

    def row_height(self) -> int:
        """With any words, rows grow by a line for the snippet."""
        return theme.scaled(_TITLE + _DETAIL * (1 + bool(self._words))) + 2 * _PADDING

    def depth_of(self, row: ThreadRow) -> int:
        return row.depth

    def heading_height(self, row: ThreadRow) -> int:
        return theme.scaled(_HEADING) if row.heading else 0

    def headed_rows(self, rows: Sequence[ThreadRow]) -> list[int]:
        return [number for number, row in enumerate(rows) if row.heading]

    def fold_area(self, box: QRect, row: ThreadRow) -> QRect:
        width, height = theme.scaled(_FOLD_WIDTH), theme.scaled(_TITLE) + 2 * _PADDING
        return QRect(box.right() - width, box.y(), width, height)

    def paint_heading(self, painter: QPainter, box: QRect, row: ThreadRow) -> None:
        line = Line(painter, box.adjusted(18, 6, -12, 0), theme.DETAIL, bold=True)
        line.text(row.heading, theme.colours().muted)

    def paint_row(self, painter: QPainter, box: QRect, row: ThreadRow) -> None:
        left = 18 + min(row.depth, _DEEPEST) * _INDENT
        top, width = box.y() + _PADDING, box.width() - left - 12
        if row.depth:
            painter.fillRect(left - 8, top, 2, box.height() - 2 * _PADDING, theme.colours().line)
        title = QRect(left, top, width, theme.scaled(_TITLE))
        details = QRect(left, title.bottom() + 2, width, theme.scaled(_DETAIL))
        below = Line(painter, details, theme.DETAIL)
        self._paint_details(below, row)
        # The cause goes after the branch if there is room. Only a failure's may cut the title.
        cause = "" if row.runs or "cause" in self._known else state_in_words(row.thread)
        if below.width_of(cause) <= below.room:
            below.last_text(cause, _colour_of(row.thread))
            cause = ""
        elif row.thread.state is not State.FAILED:
            cause = ""
        worktree = "" if row.runs else row.worktree
        if worktree and below.width_of(worktree) + theme.scaled(_BRANCH_ICON) + 3 <= below.room:
            below.icon("folder", theme.colours().muted, _BRANCH_ICON, gap=3)  # it may be named "2"
            below.text(worktree, theme.colours().muted, marked=self._marked(row))
        self._paint_title(Line(painter, title, theme.TEXT), row, cause)
        if self._words:
            snippet = details.translated(0, details.height())
            self._paint_snippet(Line(painter, snippet, theme.DETAIL), row)

    def _marked(self, row: ThreadRow) -> Sequence[str]:
        """A close match holds other words than were typed."""
        return row.hit.words or self._words

    def _paint_title(self, line: Line, row: ThreadRow, cause: str) -> None:
        colours, thread = theme.colours(), row.thread
        line.last_text(self.amounts.get(row.key) or age(thread.updated_at), colours.muted)
        if row.unfolded is not None:
            line.last_icon("chevron-down" if row.unfolded else "chevron-right", colours.accent, 12)
        if row.runs:
            line.icon("terminal", colours.muted, 14, gap=5)
            line.text(row.title, colours.muted)
            return
        if row.children:
            line.last_text(str(row.children), colours.accent, gap=2)
            line.last_icon("agent", colours.accent, 13)
        line.last_text(cause, _colour_of(thread))
        if activity := self.conversing.get(thread.key):
            colour = {"open": colours.muted, "working": colours.success}.get(activity)
            line.last_icon("threads", colour or colours.warning, 13)
        if thread.starred:
            line.last_icon("star-filled", colours.warning, 13)
        if thread.archived:
            line.last_icon("archive", colours.muted, 13)
        if thread.state is not State.COMPLETED:
            line.icon("waiting" if thread.waiting else thread.state, _colour_of(thread), 14, gap=5)
        if thread.parent_id and not row.depth:
            line.icon("agent" if thread.spawned else "fork", colours.muted, 14, gap=5)
        elif thread.headless and not thread.spawned:
            line.icon("terminal", colours.muted, 14, gap=5)
        line.text(
            row.title, colours.muted if thread.offline else colours.text, marked=self._marked(row)
        )

    def _paint_details(self, line: Line, row: ThreadRow) -> None:
        colours, thread, known, words = theme.colours(), row.thread, self._known, self._marked(row)
        project = "" if "project" in known else row.project
        if row.runs:
            line.text(" · ".join(filter(None, (project, thread.title))), colours.muted)
            return
        branch = "" if "branch" in known else thread.current_branch or ""
        branch = f"~{branch}" if branch and thread.inferred_branch else branch
        if "agent" not in known:
            line.badge(monogram(thread.agent), colours.muted)
        if thread.asks:  # for the moment, that matters more than where it works
            line.text(thread.asks, colours.text)
            return
        # The branch is what people look for, so it may take two thirds of a crowded line.
        needed = line.width_of(branch) + theme.scaled(_BRANCH_ICON) + 3 + GAP if branch else 0
        line.text(
            project, colours.muted, marked=words, limit=max(line.room - needed, line.room // 3)
        )
        if branch:
            colour = colours.muted if thread.offline else colours.text
            line.icon("branch", colours.muted, _BRANCH_ICON, gap=3)
            line.text(branch, colour, marked=words, elide=Qt.TextElideMode.ElideMiddle)
        if thread.host and "host" not in known:
            line.icon("host", colours.muted, 12, gap=3)
            line.text(thread.host, colours.muted)
        line.text(" ".join(f"#{tag}" for tag in thread.tags), colours.accent, marked=words)

    def _paint_snippet(self, line: Line, row: ThreadRow) -> None:
        muted = theme.colours().muted
        if not row.hit.exact:
            line.last_text("close match", theme.colours().accent)
        elif (count := self.hit_counts.get(row.key, 0)) > 1:
            line.last_text(f"{count:,} hits", muted)
        if snippet := row.snippet:
            line.text(snippet, muted, marked=self._marked(row))
        elif row.hit.snippet:
            line.text("Found in the title", muted)


def _colour_of(thread: Thread) -> QColor:
    colours = theme.colours()
    if thread.state is State.RUNNING:
        return colours.warning if thread.waiting else colours.success
    return (
        colours.failure if thread.state is State.FAILED and not thread.dismissed else colours.muted
    )
