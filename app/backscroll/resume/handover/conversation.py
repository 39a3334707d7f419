"""A conversation whose first message carries the brief, and whose thread is linked to the old."""

from collections.abc import Callable

from msgspec.structs import replace

from backscroll.errors import UserError
from backscroll.live.choices import NO_EXTRAS, Answers, Extras, Option
from backscroll.live.conversation import Conversation, Listener, Notice, Opened, Trouble, Update
from backscroll.live.remedies import Remedy
from backscroll.storage import handovers
from backscroll_scanner.model import Thread

GO_ON = "Go on from where the work stopped."
# A terminal can only resume a thread that exists, and so one short turn makes it.
GET_READY = (
    "Do not start yet, and use no tools. Say in two or three sentences where the work stands. "
    "My next message will say how to go on."
)


class Handover:
    def __init__(
        self, old: Thread, brief: str, listener: Listener, open: Callable[[Listener], Conversation]
    ) -> None:
        self._old, self._listener = old, listener
        self._brief = brief  # until the new thread has it
        self._conversation = open(self._hear)

    def send(self, message: str | None, extras: Extras = NO_EXTRAS) -> None:
        if self._brief:
            message = f"{self._brief}\n## The user's message to you\n\n{message or GO_ON}"
        self._conversation.send(message, extras)

    def approve(self, approval_id: str, option: Option) -> None:
        self._conversation.approve(approval_id, option)

    def answer(self, questions_id: str, answers: Answers | None) -> None:
        self._conversation.answer(questions_id, answers)

    def stop(self) -> None:
        self._conversation.stop()

    def close(self) -> None:
        self._conversation.close()

    def _hear(self, update: Update) -> None:
        if self._brief and isinstance(update, Opened):
            self._brief = ""
            self._link(update.key)
        elif self._brief and isinstance(update, Trouble):
            # There is no thread yet for a terminal to open.
            remedies = tuple(each for each in update.remedies if each is not Remedy.TERMINAL)
            update = replace(update, remedies=remedies)
        self._listener(update)

    def _link(self, key: str) -> None:
        try:
            handovers.link(key, self._old)
        except UserError as error:
            self._listener(Notice(f"The new thread is not linked to the old one. {error}"))
