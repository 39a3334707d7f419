"""Makes an export in parts, so that a huge thread is never in memory whole."""

import base64
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
from msgspec.structs import replace

from backscroll.errors import UserError
from backscroll.library.library import Library
from backscroll.sharing import contract
from backscroll.sharing.export import Format, html, markdown
from backscroll.sharing.export.outline import Heading, Step, heading_of, step_of
from backscroll.sharing.masking import homes_of, mask, mask_json
from backscroll.sharing.report import failure_report
from backscroll.storage import atomic
from backscroll_scanner.model import Event, Kind, Thread

_EVENTS_AT_ONCE = 500
_END_CHECKED = 100
_IMAGE_TYPES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}


class Export:
    """Every method blocks. The parts that one yields, joined, are the document."""

    def __init__(self, library: Library, thread: Thread, *, masked: bool = True) -> None:
        self._library, self._thread, self._masked = library, thread, masked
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
            fields = contract.thread_json(thread) | {"failure": contract.failure_json(snapshot)}
            return iter([self._json(fields), "\n"])
        report = failure_report(thread, snapshot, masked=self._masked)
        report = markdown.printable(self._hide(report))  # for the homes that only we know of
        return html.report(self._heading(), report) if format == "html" else iter([report])

    def _heading(self) -> Heading:
        return heading_of(self._thread, self._clean)

    def _clean(self, text: str) -> str:
        return self._hide(markdown.printable(text))

    def _step(self, event: Event, *, with_images: bool) -> Step:
        # What an image shows cannot be masked.
        images = tuple(self._images(event)) if with_images and not self._masked else ()
        return step_of(event, self._clean, images)

    def _images(self, event: Event) -> Iterator[str]:
        for image in event.images:
            with suppress(UserError):  # the step then says that it is left out
                data = self._library.image(self._thread, image)
                for start, kind in _IMAGE_TYPES.items():
                    if data.startswith(start):
                        yield f"data:image/{kind};base64,{base64.b64encode(data).decode()}"

    def _events(self) -> Iterator[Event]:
        for start in range(0, self._thread.events, _EVENTS_AT_ONCE):
            for event in self._library.events(self._thread, start, start + _EVENTS_AT_ONCE):
                yield self._whole(event) if event.omitted else event

    def _whole(self, event: Event) -> Event:
        """The index has only head and tail of an overlong text."""
        try:
            text = self._library.whole_text(self._thread, event)
        except UserError:
            return event
        is_tool = event.kind is Kind.TOOL
        if (event.output if is_tool else event.text)[-_END_CHECKED:].strip() not in text:
            return event  # what was cut is another part of its record
        return replace(event, **{"output" if is_tool else "text": text}, omitted=0)

    def _json_transcript(self) -> Iterator[str]:
        snapshot = self._library.snapshot(self._thread)
        failure = snapshot and contract.failure_json(snapshot)
        fields = self._json(contract.thread_json(self._thread) | {"failure": failure})
        yield fields.removesuffix("}") + ',"events":['
        for number, event in enumerate(self._events()):
            yield (",\n" if number else "\n") + self._json(contract.event_json(event))
        yield "\n]}\n"

    def _json(self, value: Any) -> str:
        return msgspec.json.encode(
            mask_json(value, self._homes) if self._masked else value
        ).decode()


def save(parts: Iterable[str], path: Path) -> None:
    # A pipe or a device, such as /dev/stdout, must be written to and not replaced.
    is_stream = path.exists() and not path.is_file()
    with path.open("wb") if is_stream else atomic.replacing(path) as file:
        write(parts, file)


def write(parts: Iterable[str], file: BinaryIO) -> None:
    file.writelines(part.encode(errors="replace") for part in parts)
    file.flush()
