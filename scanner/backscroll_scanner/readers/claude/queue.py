"""Follows the messages that wait while a turn runs.

`dequeue` starts a turn, and the message is written again as a `user` record. `remove` hands it to
the running turn; only newer versions then write it again, as an attachment.
"""

import re
import zlib

from msgspec import Struct

from backscroll_scanner.model import Place
from backscroll_scanner.reader_kit.values import Json, as_text, texts_of
from backscroll_scanner.readers.claude.messages import REPORTS

_COMMAND = re.compile(r"/[\w:-]+(\s|$)")
_MOST_WAITING = 64


class Waiting(Struct, array_like=True):
    place: Place
    digest: int
    is_report: bool  # a background task's, which lets what was typed go first
    is_command: bool  # these never reach a running turn
    shown: bool = False


class Queue(Struct, array_like=True):
    waiting: list[Waiting] = []
    handed: list[Waiting] = []  # given to the turn, and shown unless an attachment follows
    delivered: list[int] = []  # digests of those last shown so, whose attachment may yet come
    dequeued: bool = False

    def take(self, record: Json, place: Place) -> None:
        operation, text = record.get("operation"), texts_of(record.get("content"))
        if operation == "enqueue":
            is_report = text.startswith(REPORTS)
            is_command = bool(_COMMAND.match(text))
            self.waiting.append(Waiting(place, _digest(text), is_report, is_command))
            del self.waiting[:-_MOST_WAITING]
        elif operation == "popAll":  # back into the editor
            self.waiting = [each for each in self.waiting if each.is_report]
        elif operation == "dequeue":
            self.dequeued = True
            self._pop(text, mid_turn=False)
        elif operation == "remove" and (message := self._pop(text, mid_turn=True)):
            reason = as_text(record.get("reason"))
            is_absorbed = not reason or reason.startswith("absorbed")
            if is_absorbed and not message.shown and not message.is_command:
                self.handed.append(message)
                del self.handed[:-_MOST_WAITING]

    def claim(self, text: str) -> bool:
        """Say whether an attachment should show this message. If so, the queue will not."""
        digest = _digest(text)
        if digest in self.delivered:
            self.delivered.remove(digest)
            return False
        unshown = [each for each in (*self.handed, *self.waiting) if not each.shown]
        # Pasted text is expanded on the way, so the two may differ.
        fitting = [each for each in unshown if each.digest == digest] or unshown[: len(self.handed)]
        if fitting:
            fitting[0].shown = True
            self.handed = [each for each in self.handed if not each.shown]
        return True

    def note_turn(self) -> None:
        """A prompt that did not come from the queue shows that what waited there was lost."""
        if not self.dequeued:
            self.waiting = [each for each in self.waiting if each.is_report]
        self.dequeued, self.delivered = False, []

    def deliver(self) -> list[Place]:
        handed, self.handed = self.handed, []
        self.delivered = [each.digest for each in handed]
        return [each.place for each in handed]

    def _pop(self, text: str, *, mid_turn: bool) -> Waiting | None:
        if text:
            digest = _digest(text)
            fitting = [each for each in self.waiting if each.digest == digest]
        else:
            fitting = sorted(
                self.waiting, key=lambda each: (mid_turn and each.is_command, each.is_report)
            )
        if not fitting:
            return None
        self.waiting.remove(fitting[0])
        return fitting[0]


def _digest(text: str) -> int:
    return zlib.crc32(text.strip().encode())
