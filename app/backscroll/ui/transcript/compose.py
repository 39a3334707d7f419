"""Turns events into sheets."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QImage

from backscroll.text import counted
from backscroll.ui.transcript import runs, wording
from backscroll.ui.transcript.documents import Document
from backscroll.ui.transcript.look import Look
from backscroll.ui.transcript.markdown import Markdown
from backscroll.ui.transcript.sheet import ICON_ROOM, Intent, Part, Sheet
from backscroll.ui.transcript.tables import split_at_large_tables
from backscroll.ui.widgets.excerpt import Budget, Gap, excerpt, one_line, printable
from backscroll_scanner.index.folding import spans
from backscroll_scanner.index.text import texts_of
from backscroll_scanner.model import Action, Divider, Event, Kind, State, Status

EXPANDED = Budget(750, 750)  # what is longer still opens in a window of its own

_REPLY = Budget(200, 60)
_PROMPT = Budget(24, 8)
_INPUT = Budget(10, 3)
_OUTPUT = Budget(8, 8)
_FAILED_OUTPUT = Budget(2, 14)
_DIFF = Budget(40, 8)
MOST_FILES = 20
_PADDING = 8


class Setting(NamedTuple):
    """Where a block stands, and what the user has done to it."""

    speaker: str  # empty unless the agent's answer begins here
    is_open: bool
    is_expanded: bool
    in_run: bool


class Composer:
    """Makes one sheet."""

    def __init__(
        self, look: Look, words: Sequence[str], folder: str | None, setting: Setting
    ) -> None:
        self._look = look
        self._colours = look.colours
        self._words = words
        self._folder = folder
        self._setting = setting
        self._indent = ICON_ROOM if setting.in_run else 0

    def waiting(self) -> Sheet:
        return Sheet([Part(self._muted("…"), self._indent, above=16, padding=8)], self._look)

    def run(self, summary: runs.Summary) -> Sheet:
        line = self._fold_line(summary.counts)
        line.document.colour_phrase(r"[\d,]+ failed", self._colours.failure)
        parts = [*self._speaker(summary.undone), line]
        if summary.deeds is not None and not self._setting.is_open:
            parts.append(self._deeds(summary.deeds))
        return Sheet(parts, self._look, undone=summary.undone)

    def event(self, event: Event, thumbnails: Sequence[QImage | None]) -> Sheet:
        parts = [*self._speaker(event.undone), *self._body(event)]
        if event.omitted and (self._setting.is_open or is_message(event)):
            notice = f"{event.omitted:,} characters are left out of the index. Fetch the whole text"
            parts.append(self._link(notice, Intent.FETCH))
        parts += self._images(event, thumbnails)
        if self._setting.is_open and not any(self._holds_words(part) for part in parts):
            parts += self._hidden_matches(event)
        return Sheet(parts, self._look, self._words, undone=event.undone)

    def _body(self, event: Event) -> Iterator[Part]:
        match event.kind:
            case Kind.USER:
                yield self._name("You", wording.short_time(event.time), event.undone, above=24)
                if event.text.strip():
                    yield from self._pieces(event.text, _PROMPT, self._prompt)
            case Kind.ASSISTANT:
                yield from self._reply(event.text)
            case Kind.REASONING | Kind.CONTEXT:
                yield from self._aside(event)
            case Kind.TOOL:
                yield from self._tool(event)
            case Kind.ERROR:
                yield from self._error(event)
            case Kind.DIVIDER:
                yield from self._divider(event)

    def _deeds(self, deeds: Sequence[runs.Deed]) -> Part:
        """Always one line, so that nothing moves when the deeds become known."""
        look, document = self._look, Document(self._look.detail)
        metrics, room = QFontMetrics(look.detail), look.width - ICON_ROOM - 8
        for verb, names in runs.fitted(deeds, metrics.horizontalAdvance, room):
            lead = f"{verb} " if document.isEmpty() else f"   {verb} "
            room -= metrics.horizontalAdvance(lead)
            if shown := metrics.elidedText(names, Qt.TextElideMode.ElideRight, room):
                document.append(lead, look.detail, self._colours.muted)
                document.append(shown, look.detail, self._colours.text)
                room -= metrics.horizontalAdvance(shown)
        return Part(document, ICON_ROOM, above=-4, padding=5, intent=Intent.FOLD)

    def _reply(self, text: str) -> Iterator[Part]:
        for stretch, is_table in split_at_large_tables(text):
            yield from self._pieces(stretch, _REPLY, self._listing if is_table else self._markdown)

    def _aside(self, event: Event) -> Iterator[Part]:
        thought, is_open = event.kind is Kind.REASONING, self._setting.is_open
        preview = "" if is_open else wording.preview(event.text)
        yield self._fold_line("Thinking" if thought else "Instructions", preview)
        if is_open:
            self._indent += ICON_ROOM
            text = event.text
            yield from self._reply(text) if thought else self._pieces(text, _REPLY, self._listing)

    def _tool(self, event: Event) -> Iterator[Part]:
        failed = event.status is Status.FAILED
        subject = wording.subject(event, self._folder)
        code = event.action is Action.RUN
        font = self._look.mono if code else self._look.detail
        line = self._fold_line(wording.verb(event), subject, wording.outcome(event), font)
        if failed:
            line.note_colour = self._colours.warning if event.declined else self._colours.failure
        yield line
        self._indent += ICON_ROOM
        if event.child_id:
            yield self._link("Open the sub-agent", Intent.OPEN_CHILD)
        if not self._setting.is_open:
            return
        has_diffs = any(change.diff for change in event.changes)
        given = wording.short_path(event.input.strip(), self._folder)
        given = given if code else " ".join(given.split())
        if wording.is_prose(event):
            yield from self._reply(wording.as_markdown(event.input))
        elif given not in line.document.toPlainText() and (code or not has_diffs):
            yield from self._pieces(event.input, _INPUT, self._listing)
        yield from self._changes(event)
        if event.steps.strip():
            yield Part(self._muted("What the sub-agent did"), self._indent, above=6)
            yield from self._pieces(event.steps, _OUTPUT, self._listing)
        for text in (event.text, event.output):
            if text.strip():
                yield from self._pieces(text, _FAILED_OUTPUT if failed else _OUTPUT, self._listing)
        if not (event.output.strip() or has_diffs or event.images or event.declined):
            absent = "No result recorded" if event.status is Status.UNFINISHED else "No output"
            yield Part(self._muted(absent), self._indent, above=2)

    def _changes(self, event: Event) -> Iterator[Part]:
        for change in event.changes[:MOST_FILES]:
            if len(event.changes) > 1 or event.action is Action.RUN:
                title = one_line(wording.short_path(change.path, self._folder))
                title += f"   {wording.line_counts([change])}"
                yield Part(Document(self._look.strong, title), self._indent, above=8)
            if change.diff:
                yield from self._pieces(change.diff, _DIFF, self._diff)
        if (more := len(event.changes) - MOST_FILES) > 0:
            yield self._link(f"Show {counted(more, 'more file')}", Intent.SHOW_ALL)

    def _error(self, event: Event) -> Iterator[Part]:
        colours, failure = self._colours, event.failure
        stopped = failure and failure.cause.state is State.INTERRUPTED
        colour = colours.warning if stopped else colours.failure
        fill = colours.warning_tint if stopped else colours.failure_tint
        title = self._name(failure.cause.label if failure else "Error", "", event.undone, above=12)
        title.document.colour_phrase(".+", colour)
        yield title

        def message(text: str) -> Part:
            document = Document(self._look.prose, text)
            return Part(document, above=4, padding=_PADDING, fill=fill, bar=colour)

        if event.text.strip():
            yield from self._pieces(event.text, _OUTPUT, message)
        if failure:
            yield self._link("Show what led to this", Intent.INSPECT)

    def _divider(self, event: Event) -> Iterator[Part]:
        title = wording.divider_title(event)
        summary = event.text if event.divider is Divider.COMPACTION else ""
        line = self._fold_line(title) if summary else Part(self._muted(title))
        line.above, line.padding, line.ruled = 12, 4, True
        yield line
        if summary and self._setting.is_open:
            self._indent += ICON_ROOM
            yield from self._reply(summary)

    def _images(self, event: Event, thumbnails: Sequence[QImage | None]) -> Iterator[Part]:
        for number, (image, thumbnail) in enumerate(zip(event.images, thumbnails, strict=False), 1):
            unreadable = thumbnail is not None and thumbnail.isNull()
            part = self._link(f"Image {number}{' cannot be shown' * unreadable}", Intent.OPEN_IMAGE)
            part.image, part.thumbnail = image, thumbnail
            yield part

    def _hidden_matches(self, event: Event) -> Iterator[Part]:
        """Show a hit in what is not usually shown, such as a link's address."""
        texts = texts_of(event) if self._words else ()
        if text := next((text for text in texts if spans(text, self._words)), None):
            yield from self._pieces(text, Budget(1, 1), self._listing)

    def _holds_words(self, part: Part) -> bool:
        return bool(self._words and spans(part.document.toPlainText(), self._words))

    def _pieces(self, text: str, budget: Budget, make: Callable[[str], Part]) -> Iterator[Part]:
        budget = EXPANDED if self._setting.is_expanded else budget
        for piece in excerpt(text.strip("\n").rstrip(), budget, self._words):
            if isinstance(piece, Gap):
                yield self._link(f"Show {piece}", Intent.SHOW_ALL)
            else:
                yield make(printable(piece))

    def _prompt(self, text: str) -> Part:
        document, colours = Document(self._look.prose, text), self._colours
        return Part(document, above=4, padding=10, fill=colours.accent_tint, bar=colours.accent)

    def _markdown(self, text: str) -> Part:
        document = Markdown(text, self._look)
        return Part(document, self._indent, above=4, padding=document.overhang + 2)

    def _listing(self, text: str) -> Part:
        document = Document(self._look.mono, text)
        return Part(document, self._indent, above=4, padding=_PADDING, fill=self._colours.raised)

    def _diff(self, text: str) -> Part:
        part = self._listing(text)
        part.document.tint_diff(part.document.blocks())
        return part

    def _speaker(self, undone: bool) -> Iterator[Part]:
        if self._setting.speaker:
            yield self._name(self._setting.speaker, "", undone, above=16)

    def _name(self, name: str, note: str, undone: bool, above: int) -> Part:
        document = Document(self._look.strong, name)
        if undone:
            document.append("  · undone", self._look.detail, self._colours.text)
        return Part(document, above=above, note=note)

    def _fold_line(
        self, verb: str, subject: str = "", note: str = "", font: QFont | None = None
    ) -> Part:
        """A subject with a font of its own stands out, and one without is a mere preview."""
        look, colours = self._look, self._colours
        document = self._muted(verb)
        if subject:
            taken = QFontMetrics(look.detail).horizontalAdvance(f"{verb}  {note}")
            room = look.width - self._indent - ICON_ROOM - taken - 16
            font, colour = (font, colours.text) if font else (look.detail, colours.muted)
            shown = QFontMetrics(font).elidedText(subject, Qt.TextElideMode.ElideRight, room)
            document.append("  ", look.detail, colours.muted)
            document.append(shown, font, colour)
        icon = "chevron-down" if self._setting.is_open else "chevron-right"
        return Part(
            document, self._indent, above=2, padding=3, icon=icon, note=note, intent=Intent.FOLD
        )

    def _link(self, text: str, intent: Intent) -> Part:
        document = self._line(text, self._colours.accent)
        return Part(document, self._indent, above=4, padding=1, intent=intent)

    def _muted(self, text: str) -> Document:
        return self._line(text, self._colours.muted)

    def _line(self, text: str, colour: QColor) -> Document:
        document = Document(self._look.detail)
        document.append(text, self._look.detail, colour)
        return document


def is_message(event: Event) -> bool:
    """Messages never fold."""
    return event.kind in (Kind.USER, Kind.ASSISTANT)
