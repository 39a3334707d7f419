"""What can be done with a block or a selection."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import islice, takewhile
from typing import TYPE_CHECKING

import msgspec
from PySide6.QtCore import QObject, Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QImage
from PySide6.QtWidgets import QApplication, QMenu

from backscroll.errors import UserError
from backscroll.ui import background
from backscroll.ui.transcript import pictures, viewers
from backscroll.ui.transcript.compose import EXPANDED, MOST_FILES
from backscroll.ui.transcript.markdown import Markdown, is_web_link
from backscroll.ui.transcript.plan import Block
from backscroll.ui.transcript.selection import Selection
from backscroll.ui.transcript.sheet import Intent, Part
from backscroll.ui.transcript.view import TranscriptView
from backscroll.ui.transcript.wording import plain_text
from backscroll.ui.widgets import controls
from backscroll.ui.widgets.excerpt import fits
from backscroll.ui.window_state import WindowState
from backscroll_scanner.model import Event, Image, Thread

if TYPE_CHECKING:
    from backscroll.library.library import Library

_BLOCKS_COPIED_AS_SHOWN = 150
_COPIED_CHARACTERS = 50_000_000
_EVENTS_A_READ = 256
_PRETTY_RECORD_BYTES = 4 << 20
_LISTINGS_IN_MENU = 6


class Commands(QObject):
    inspect_requested = Signal(int)  # the position of a failure

    def __init__(self, state: WindowState, view: TranscriptView) -> None:
        super().__init__(view)
        self._state = state
        self._library = state.library
        self._view = view
        self._copying = background.Latest(self)

    def menu(self, block: Block, link: str = "") -> QMenu:
        menu = QMenu(self._view)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

        def offer(text: str, slot: Callable[[], object]) -> None:
            menu.addAction(controls.action(menu, text, slot))

        if self._view.selection:
            offer("Copy selection", self.copy)
        offer("Copy", partial(self._copy_block, block))
        if link:
            offer("Copy link address", partial(self._put, link))
        listings = self._listings(block)
        for number, code in enumerate(listings, 1):
            offer(f"Copy code {number}" if listings[1:] else "Copy code", partial(self._put, code))
        if event := self._event(block):
            if event.child_id:
                offer("Open the sub-agent", partial(self._open_child, event))
            texts = {"input": event.input, "steps": event.steps, "output": event.output}
            for name, text in texts.items():
                if text:
                    offer(f"Copy {name}", partial(self._put, text))
            menu.addSeparator()
            offer("Show whole text", partial(self._show_whole, event))
            if event.place:
                offer("Show raw record", partial(self._show_record, event))
        menu.addSeparator()
        offer("Select all", self.select_all)
        return menu

    def activate(self, block: Block, part: Part) -> None:
        match part.intent:
            case Intent.FOLD:
                self._view.set_open(block, not self._view.plan.is_open(block))
            case Intent.INSPECT:
                self.inspect_requested.emit(block.position)
            case Intent.OPEN_CHILD if event := self._event(block):
                self._open_child(event)
            case Intent.OPEN_IMAGE if part.image:
                self._show_image(part.image)
            case Intent.FETCH if event := self._event(block):
                self._show_whole(event)
            case Intent.SHOW_ALL if event := self._event(block):
                if len(event.changes) <= MOST_FILES and fits(plain_text(event), EXPANDED):
                    self._view.expand(block)
                else:
                    self._show_whole(event)

    def open_link(self, link: str) -> None:
        if is_web_link(link):
            QDesktopServices.openUrl(QUrl(link))
        else:
            self._state.tell("Only links to the web open. The menu can copy this one.")

    def select_all(self) -> None:
        plan = self._view.plan
        if len(plan):
            self._view.select(Selection.of_blocks(plan.first(), plan.last()))

    def copy(self) -> None:
        """Copy the selection, or else the current block."""
        view = self._view
        if view.selection:
            self._copy_selection(view.selection)
        elif view.current:
            self._copy_block(view.current)

    def _open_child(self, call: Event) -> None:
        if parent := self._view.feed.thread_shown:
            if (key := parent.origin.key_of(call.child_id)) in self._state.threads:
                self._state.thread_requested.emit(key)
            else:
                self._state.tell("The history of this sub-agent was not found.")

    def _copy_selection(self, selection: Selection) -> None:
        """A long selection is not laid out. What lies between its ends is copied as recorded."""
        plan, sheets = self._view.plan, self._view.sheets
        first, last = selection.first.block, selection.last.block

        def shown(block: Block) -> str:
            return sheets[block].text(*selection.within(block) or ())

        within = takewhile(lambda block: block <= last, plan.walk(plan.nearest(first)))
        blocks = list(islice(within, _BLOCKS_COPIED_AS_SHOWN + 1))
        if len(blocks) <= _BLOCKS_COPIED_AS_SHOWN and all(map(sheets.is_ready, blocks)):
            self._put("\n".join(filter(None, map(shown, blocks))))
            return
        head, tail = (
            shown(each) if each.is_event and sheets.is_ready(each) else None
            for each in (first, last)
        )
        start = first.position + (head is not None)
        stop = plan.span(last).stop - (tail is not None)
        self._copy_events(range(start, stop), head, tail)

    def _copy_block(self, block: Block) -> None:
        if block.position >= len(self._view.plan):
            return  # the history was rewritten while the menu was open
        if event := self._event(block):
            self._put(plain_text(event))
        elif run := self._view.plan.run_at(block.position):
            self._copy_events(run)

    def _copy_events(self, span: range, head: str | None = None, tail: str | None = None) -> None:
        if thread := self._view.feed.thread_shown:
            self._copying.run(
                lambda: _text_of(self._library, thread, span),
                lambda text: self._put("\n\n".join(filter(None, (head, text, tail)))),
                self._state.complain,
            )

    def _put(self, text: str) -> None:
        self._copying.cancel()
        QApplication.clipboard().setText(text)
        self._state.tell("Copied")

    def _event(self, block: Block) -> Event | None:
        return self._view.feed.event_at(block.position) if block.is_event else None

    def _listings(self, block: Block) -> list[str]:
        documents = (part.document for part in self._view.sheets[block].parts)
        found = [code for each in documents if isinstance(each, Markdown) for code in each.code()]
        return found[:_LISTINGS_IN_MENU]

    def _show_whole(self, event: Event) -> None:
        def read(thread: Thread) -> str:
            try:
                return (
                    self._library.fetching.whole_text(thread, event)
                    if event.omitted
                    else plain_text(event)
                )
            except UserError as error:
                return f"[{error}]\n[This is the part that the index has.]\n\n{plain_text(event)}"

        self._show_text("Whole text", read)

    def _show_record(self, event: Event) -> None:
        places = [place for place in dict.fromkeys((event.place, event.result_place)) if place]

        def read(thread: Thread) -> str:
            return "\n\n".join(
                _pretty(self._library.fetching.record(thread, place)) for place in places
            )

        self._show_text("Raw record", read)

    def _show_text(self, title: str, read: Callable[[Thread], str]) -> None:
        if thread := self._view.feed.thread_shown:
            viewers.TextViewer(title, lambda: read(thread), self._view).show()

    def _show_image(self, image: Image) -> None:
        def show(picture: QImage) -> None:
            viewers.ImageViewer(picture, self._view).show()

        if thread := self._view.feed.thread_shown:
            fetch = partial(self._library.fetching.image, thread, image)
            background.run(self, lambda: pictures.decode(fetch()), show, self._state.complain)


def _text_of(library: "Library", thread: Thread, span: range) -> str:
    texts: list[str] = []
    size = 0
    for start in span[::_EVENTS_A_READ]:
        events = library.events(thread, start, min(start + _EVENTS_A_READ, span.stop))
        texts.append("\n\n".join(map(plain_text, events)))
        if (size := size + len(texts[-1])) > _COPIED_CHARACTERS:
            limit = f"{_COPIED_CHARACTERS // 10**6} million characters"
            raise UserError(f"That is more than {limit}, too much to copy. Export the thread.")
    return "\n\n".join(texts)


def _pretty(record: bytes) -> str:
    if len(record) <= _PRETTY_RECORD_BYTES:
        with suppress(msgspec.DecodeError, RecursionError):  # what is no JSON is shown as it is
            record = msgspec.json.format(record)
    return record.decode(errors="replace")
