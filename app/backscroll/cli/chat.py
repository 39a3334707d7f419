"""A conversation in the terminal. Replies go to standard output, all else to standard error."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from getpass import getpass
from queue import Empty, SimpleQueue
from typing import TypeVar

from backscroll.cli.common import Approvals
from backscroll.cli.output import plain
from backscroll.live.choices import Answers, Choice, Extras, Option, Question, spelled_out
from backscroll.live.conversation import (
    ApprovalAsked,
    Conversation,
    Notice,
    Opened,
    QuestionsAsked,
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

_Entry = TypeVar("_Entry", Option, Choice)


class Chat:
    def __init__(
        self,
        conversation: Conversation,
        updates: SimpleQueue[Update],
        approvals: Approvals,
        extras: Extras,
        *,
        quiet: bool,
    ) -> None:
        """`quiet` leaves standard output to the caller."""
        self.opened: Opened | None = None
        self._conversation, self._updates, self._approvals = conversation, updates, approvals
        self._extras = extras
        self._replies = sys.stderr if quiet else sys.stdout
        self._mid_line = False

    def turn(self, message: str | None) -> TurnEnded | Trouble:
        """Run one turn. Ctrl+C stops it, and a second one gives up waiting for that."""
        self._conversation.send(message, self._extras)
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
                    self._conversation.approve(update.id, self._decide(update))
                case QuestionsAsked() if not stopping:
                    self._conversation.answer(update.id, self._answer(update))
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
                self._extras = Extras()  # they hold from here on, until the agent changes them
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

    def _decide(self, asked: ApprovalAsked) -> Option:
        self.note(spelled_out(f"{asked.question}\n{asked.detail}"))
        if self._approvals != "ask":
            self.note("Approved." if self._approvals == "all" else "Declined. See --approve.")
            return asked.once(allow=self._approvals == "all")
        usual = (asked.once(allow=True), asked.once(allow=False))
        others = self._numbered([each for each in asked.options if each not in usual])
        try:
            typed = _ask("Approve? [y/N] ").strip().lower()
        except EOFError:
            typed = ""
        return others.get(typed) or asked.once(allow=typed in ("y", "yes"))

    def _answer(self, asked: QuestionsAsked) -> Answers | None:
        if self._approvals != "ask":
            for question in asked.questions:
                self.note(question.text)
                self._numbered(question.choices)
            self.note("Skipped. Answer in your next message.")
            return None
        try:
            return [self._answer_one(question) for question in asked.questions]
        except EOFError:
            return None

    def _answer_one(self, question: Question) -> list[str]:
        self.note(question.text)
        choices = self._numbered(question.choices)
        while True:
            typed = (getpass if question.secret else _ask)("Your answer: ").strip()
            numbers = typed.replace(",", " ").split() if question.multiple else [typed]
            if typed and choices.keys() >= set(numbers):
                return [choices[number].id for number in numbers]
            if typed and question.takes_text:
                return [typed]

    def _numbered(self, entries: Sequence[_Entry]) -> dict[str, _Entry]:
        """List them, and give each by what the user types for it."""
        by_number = {str(number): entry for number, entry in enumerate(entries, 1)}
        for number, entry in by_number.items():
            self.note(spelled_out(f"  {number}. {entry.label}"))
        return by_number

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
