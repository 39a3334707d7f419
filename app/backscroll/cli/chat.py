"""A conversation in the terminal. Replies go to standard output, all else to standard error."""

import sys
from contextlib import suppress
from queue import Empty, SimpleQueue

from backscroll.cli.common import Approvals
from backscroll.cli.output import plain
from backscroll.live.choices import spelled_out
from backscroll.live.conversation import (
    ApprovalAsked,
    Conversation,
    Notice,
    Opened,
    Retrying,
    TextDelta,
    TextFinished,
    ToolFinished,
    ToolStarted,
    Trouble,
    TurnEnded,
    Update,
)
from backscroll.text import start_of
from backscroll_scanner.model import Status

_WAKE_SECONDS = 0.2  # Windows delivers Ctrl+C only between waits
_SHOWN_INPUT = 200


class Chat:
    def __init__(
        self,
        conversation: Conversation,
        updates: SimpleQueue[Update],
        approvals: Approvals,
        *,
        quiet: bool,
    ) -> None:
        """`quiet` leaves standard output to the caller."""
        self.opened: Opened | None = None
        self._conversation, self._updates, self._approvals = conversation, updates, approvals
        self._replies = sys.stderr if quiet else sys.stdout
        self._mid_line = False

    def turn(self, message: str | None) -> TurnEnded | Trouble:
        """Run one turn. Ctrl+C stops it, and a second one gives up waiting for that."""
        self._conversation.send(message)
        try:
            return self._follow()
        except KeyboardInterrupt:
            self._conversation.stop()
            self.note("Stopping…")
            return self._follow(stopping=True)

    def prompt(self) -> str | None:
        """Ask for a message; None when the user is done."""
        if sys.stdout.isatty():
            with suppress(ImportError):
                import readline  # noqa: F401 (gives `input` line editing)
        try:
            while not (message := _ask("> ").strip()):
                pass
        except (EOFError, KeyboardInterrupt):
            self.note("")
            return None
        return message

    def note(self, text: str) -> None:
        self._end_line()
        print(plain(text), file=sys.stderr, flush=True)

    def _follow(self, stopping: bool = False) -> TurnEnded | Trouble:
        streamed = ""
        while True:
            try:
                update = self._updates.get(timeout=_WAKE_SECONDS)
            except Empty:
                continue
            match update:
                case TextDelta(text):
                    streamed += text
                    self._write(text)
                case ApprovalAsked() if not stopping:
                    self._conversation.approve(update.id, update.once(allow=self._approves(update)))
                case TurnEnded(reply=reply):
                    self._end_line()
                    if reply and reply.strip() not in streamed:
                        if update.reply_is_ours:
                            self.note("Backscroll's summary, from the records:")
                        self._write(reply)
                        self._end_line()
                    return update
                case Trouble():
                    self._end_line()
                    return update
                case _:
                    self._show(update)

    def _show(self, update: Update) -> None:
        match update:
            case Opened():
                self.opened = update
            case TextFinished():
                self._end_line()
            case ToolStarted(name=name, input=given):
                self.note(f"• {name} {start_of(' '.join(given.split()), _SHOWN_INPUT)}")
            case ToolFinished(status=status) if status is not Status.OK:
                self.note(f"  {status}")
            case Retrying(reason, attempt):
                self.note(f"Trying again ({attempt}): {reason}")
            case Notice(text):
                self.note(text)

    def _approves(self, asked: ApprovalAsked) -> bool:
        self.note(spelled_out(f"{asked.question}\n{asked.detail}"))
        if self._approvals != "ask":
            self.note("Approved." if self._approvals == "all" else "Declined. See --approve.")
            return self._approvals == "all"
        try:
            return _ask("Approve? [y/N] ").strip().lower() in ("y", "yes")
        except EOFError:
            return False

    def _write(self, text: str) -> None:
        if text := plain(text):
            print(text, end="", file=self._replies, flush=True)
            self._mid_line = not text.endswith("\n")

    def _end_line(self) -> None:
        if self._mid_line:
            self._write("\n")


def _ask(question: str) -> str:
    if sys.stdout.isatty():
        return input(question)
    print(question, end="", file=sys.stderr, flush=True)
    return input()
