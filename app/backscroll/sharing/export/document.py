"""Makes an export in parts, so that a huge thread is never in memory whole."""

import base64
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from backscroll.errors import UserError
from backscroll.library.library import Library
from backscroll.sharing import contract
from backscroll.sharing.export import Format, html, markdown
from backscroll.sharing.export.outline import Heading, Step, heading_of, step_of
from backscroll.sharing.inert import escaped_json, printable
from backscroll.sharing.masking import homes_of, mask, mask_json
from backscroll.sharing.report import failure_report
from backscroll.storage import atomic
from backscroll_scanner.limits import MIB
from backscroll_scanner.model import Event, Thread
from backscroll_scanner.reader_kit.clipping import is_clipped
from backscroll_scanner.reader_kit.values import dump

_EVENTS_AT_ONCE = 500
# Clipped texts are fetched together, since each fetch reads the history again.
_FETCHED_EVENTS = 20_000
_FETCHED_CHARACTERS = 64 * MIB
_SPOOLED_BYTES = 16 * MIB
_IMAGE_TYPES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}


class Export:
    """Every method blocks. The parts that one yields, joined, are the document."""

    def __init__(self, library: Library, thread: Thread, *, masked: bool = True) -> None:
        self._library, self._thread, self._masked = library, thread, masked
        self.shortfall: str | None = None  # why some text is not whole, once all parts are taken
        self._homes = homes_of(thread)
        self._hide = partial(mask, homes=self._homes) if masked else str

    def transcript(self, format: Format) -> Iterator[str]:
        if format == "json":
            return self._json_transcript()
        steps = (self._step(event, with_images=format == "html") for event in self._events())
        if format == "html":
            return html.transcript(self._heading(), steps)
        return markdown.transcript(self._heading(), steps)

    def failure(self, format: Format) -> Iterator[str]:
        thread = self._thread
        if (snapshot := self._library.snapshot(thread)) is None:
            raise UserError("This thread's last turn did not fail, so it has no failure report.")
        if format == "json":
            fields = contract.thread_json(thread, self._library.prices)
            fields["failure"] = contract.failure_json(snapshot)
            return iter([self._json(fields), "\n"])
        report = failure_report(thread, snapshot, masked=self._masked)
        report = printable(self._hide(report))  # for the homes that only we know of
        return html.report(self._heading(), report) if format == "html" else iter([report])

    def _heading(self) -> Heading:
        return heading_of(self._thread, self._clean)

    def _clean(self, text: str) -> str:
        return self._hide(printable(text))

    def _step(self, event: Event, *, with_images: bool) -> Step:
        # What an image shows cannot be masked.
        images = tuple(self._images(event)) if with_images and not self._masked else ()
        return step_of(event, self._clean, images)

    def _images(self, event: Event) -> Iterator[str]:
        for image in event.images:
            with suppress(UserError):  # the step then says that it is left out
                data = self._library.fetching.image(self._thread, image)
                for start, kind in _IMAGE_TYPES.items():
                    if data.startswith(start):
                        yield f"data:image/{kind};base64,{base64.b64encode(data).decode()}"

    def _events(self) -> Iterator[Event]:
        waiting: list[Event] = []
        omitted = 0
        for event in self._indexed_events():
            if not (waiting or is_clipped(event)):
                yield event
                continue
            waiting.append(event)
            omitted += event.omitted + len(event.output) + len(event.text)
            if len(waiting) >= _FETCHED_EVENTS or omitted >= _FETCHED_CHARACTERS:
                yield from self._made_whole(waiting)
                waiting, omitted = [], 0
        yield from self._made_whole(waiting)

    def _indexed_events(self) -> Iterator[Event]:
        with self._library.transcript(self._thread, required=True) as transcript:
            for start in count(0, _EVENTS_AT_ONCE):
                if not (events := transcript.events(start, start + _EVENTS_AT_ONCE)):
                    return
                yield from events

    def _made_whole(self, events: list[Event]) -> list[Event]:
        """The index has only head and tail of an overlong text."""
        if not (clipped := list(filter(is_clipped, events))):
            return events
        try:
            wholes = iter(self._library.fetching.whole_events(self._thread, clipped))
        except UserError as error:
            self.shortfall = f"The middle of some long texts is left out. {error}"
            return events
        return [next(wholes) if is_clipped(event) else event for event in events]

    def _json_transcript(self) -> Iterator[str]:
        snapshot = self._library.snapshot(self._thread)
        failure = snapshot and contract.failure_json(snapshot)
        facts = contract.thread_json(self._thread, self._library.prices)
        fields = self._json(facts | {"failure": failure})
        yield fields.removesuffix("}") + ',"events":['
        for number, event in enumerate(self._events()):
            yield (",\n" if number else "\n") + self._json(contract.event_json(event))
        yield "\n]}\n"

    def _json(self, value: Any) -> str:
        return escaped_json(dump(mask_json(value, self._homes) if self._masked else value).decode())


def save(parts: Iterable[str], path: Path) -> None:
    # A pipe or a device, such as /dev/stdout, must be written to and not replaced.
    if path.exists() and not path.is_file():
        with path.open("wb") as stream:
            write(parts, stream)
    else:
        with atomic.replacing(path) as file:
            file.writelines(map(_encoded, parts))


def write(parts: Iterable[str], stream: BinaryIO) -> None:
    """Nothing goes out until all is made, so that trouble halfway leaves no cut document."""
    with tempfile.SpooledTemporaryFile(_SPOOLED_BYTES) as whole:
        for part in parts:
            whole.write(_encoded(part))
        whole.seek(0)
        shutil.copyfileobj(whole, stream)
    stream.flush()


def _encoded(part: str) -> bytes:
    return part.encode(errors="replace")
