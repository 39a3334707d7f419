"""The rows of a branch's story: their words, and how they are painted."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace
from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter

from backscroll.library.usage import abbreviated
from backscroll.provenance.branch import Part, Story
from backscroll.provenance.branch_commits import BranchCommit
from backscroll.provenance.changes import ChangedFile
from backscroll.text import counted
from backscroll.ui import theme
from backscroll.ui.transcript.wording import short_time
from backscroll.ui.widgets.line import Line
from backscroll.ui.widgets.monograms import monogram
from backscroll.ui.widgets.row_delegate import RowDelegate
from backscroll_scanner.model import State

_MARKUP = re.compile(r"\*\*|`|#{2,} ")
_LINE = 20
_HEADING = 34
_LEFT, _RIGHT = 20, 16
_TEXT_INDENT = 28


class StoryRow(Struct, frozen=True):
    key: str
    title: str
    details: str
    icon: str = ""
    agent: str = ""  # whose mark stands in for the icon
    when: str = ""
    failure: str = ""
    counts: tuple[int, int] | None = None  # added and removed lines
    step: tuple[str, int] | None = None  # the thread and position that it leads to
    url: str = ""
    heading: str = ""  # of the group that it begins
    unfolded: None = None

    @property
    def text(self) -> str:
        counts = "{} added, {} removed".format(*self.counts) if self.counts else ""
        return ", ".join(filter(None, (self.title, self.failure, self.details, counts, self.when)))

    @property
    def tip(self) -> str:
        return f"{self.title}\n{self.details}"


def rows_of(story: Story) -> list[StoryRow]:
    groups = {
        "thread": map(_thread_row, story.parts),
        "pull request": map(_pull_request_row, story.pull_requests),
        "commit": map(_commit_row, story.commits),
        "file": map(_file_row, story.files or ()),
    }
    return [row for noun, rows in groups.items() for row in _headed(noun, list(rows))]


def _headed(noun: str, rows: Sequence[StoryRow]) -> Iterator[StoryRow]:
    if rows:
        yield replace(rows[0], heading=counted(len(rows), noun))
        yield from rows[1:]


def _thread_row(part: Part) -> StoryRow:
    thread = part.thread
    failed = thread.state is State.FAILED and part.spans[-1].stop == thread.events
    spent = str(part.cost) or (f"{abbreviated(part.tokens)} tokens" if part.tokens else "")
    details = ("" if failed else part.ending, thread.host, spent, _MARKUP.sub("", part.answered))
    return StoryRow(
        thread.key,
        part.asked,
        " · ".join(filter(None, details)),
        agent=thread.agent,
        when=short_time(part.started_at),
        failure=part.ending if failed else "",
        step=(thread.key, part.spans[0].start),
    )


def _pull_request_row(url: str) -> StoryRow:
    return StoryRow(url, f"#{url.rstrip('/').rpartition('/')[2]}", url, "pull-request", url=url)


def _commit_row(commit: BranchCommit) -> StoryRow:
    maker = commit.makers[0] if commit.makers else None
    source = maker.thread.title if maker else "No thread is known to have made it"
    return StoryRow(
        commit.hash,
        commit.subject or commit.hash,
        f"{commit.hash[:8]} · {source}",
        "commit",
        when=short_time(commit.time),
        step=(maker.step_thread.key, maker.position) if maker else None,
    )


def _file_row(file: ChangedFile) -> StoryRow:
    folder, _, name = file.name.rpartition("/")
    latest = file.edits[-1]
    return StoryRow(
        f"file {file.name}",
        name,
        " · ".join(filter(None, (folder, counted(len(file.edits), "edit")))),
        "file",
        counts=(file.added, file.removed),
        step=(latest.thread.key, latest.position),
    )


class StoryDelegate(RowDelegate[StoryRow]):
    def row_height(self) -> int:
        return theme.scaled(2 * _LINE + 8)

    def heading_height(self, row: StoryRow) -> int:
        return theme.scaled(_HEADING) if row.heading else 0

    def headed_rows(self, rows: Sequence[StoryRow]) -> list[int]:
        return [number for number, row in enumerate(rows) if row.heading]

    def paint_heading(self, painter: QPainter, box: QRect, row: StoryRow) -> None:
        line = Line(painter, box.adjusted(_LEFT, theme.scaled(10), 0, 0), theme.DETAIL, bold=True)
        line.text(row.heading, theme.colours().muted)

    def paint_row(self, painter: QPainter, box: QRect, row: StoryRow) -> None:
        colours, height = theme.colours(), theme.scaled(_LINE)
        top = QRect(
            box.x() + _LEFT, box.y() + theme.scaled(4), box.width() - _LEFT - _RIGHT, height
        )
        mark = Line(painter, top, theme.CONTROL)
        if row.agent:
            mark.badge(monogram(row.agent), colours.muted)
        else:
            mark.icon(row.icon, colours.muted, 16)
        top.setLeft(top.left() + theme.scaled(_TEXT_INDENT))
        first = Line(painter, top, theme.CONTROL)
        first.last_text(row.when, colours.muted)
        if row.counts:
            first.last_text(f"−{row.counts[1]:,}", colours.failure)
            first.last_text(f"+{row.counts[0]:,}", colours.success)
        first.text(row.title, colours.accent if row.url else colours.text)
        second = Line(painter, top.translated(0, height), theme.DETAIL)
        second.text(row.failure, colours.failure)
        second.text(row.details, colours.muted)
