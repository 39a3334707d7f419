"""A live conversation, as the window and the command line see it, whatever is behind it.

Finished events come from the index. These updates draw only what is not finished yet.
"""

from collections.abc import Callable
from typing import Protocol

from msgspec import Struct

from backscroll.live.choices import (
    APPROVE,
    DECLINE,
    NO_EXTRAS,
    Answers,
    Extras,
    Menu,
    Option,
    Question,
)
from backscroll.live.remedies import Remedy
from backscroll_scanner.model import Action, Cause, State, Status


class _Update(Struct, frozen=True, tag=True):
    pass


class Opened(_Update, frozen=True):
    """Names the thread that turns land in, once it exists."""

    key: str
    id: str


class TurnStarted(_Update, frozen=True):
    """The message, if there was one, is now safe in the history."""


class TextDelta(_Update, frozen=True):
    text: str


class TextFinished(_Update, frozen=True):
    """The streamed text is now in the history, or was discarded for a retry."""

    discarded: bool = False


class ToolStarted(_Update, frozen=True):
    """It comes again, with the same id, if the input becomes known only later."""

    id: str
    name: str
    input: str
    action: Action = Action.OTHER


class ToolFinished(_Update, frozen=True):
    id: str
    status: Status


class ApprovalAsked(_Update, frozen=True):
    id: str
    question: str
    detail: str  # the exact command, diff or arguments, in full
    is_diff: bool = False
    options: tuple[Option, ...] = (APPROVE, DECLINE)  # the agent's own

    def once(self, *, allow: bool) -> Option:
        """Give the option that decides only this request. `DECLINE` is always understood."""
        fitting = (each for each in self.options if each.allows == allow and not each.lasting)
        return next(fitting, DECLINE)


class QuestionsAsked(_Update, frozen=True):
    id: str
    questions: tuple[Question, ...]


class Withdrawn(_Update, frozen=True):
    """The agent no longer waits for this approval, or for these answers."""

    id: str


class Offered(_Update, frozen=True):
    """What `Extras` may name. It comes once the agent runs, and again when it changes."""

    models: Menu = Menu()
    modes: Menu = Menu()


class Retrying(_Update, frozen=True):
    reason: str
    attempt: int
    seconds: float


class Notice(_Update, frozen=True):
    text: str


class TurnEnded(_Update, frozen=True):
    state: State
    reply: str | None = None
    cause: Cause | None = None
    reply_is_ours: bool = False  # Backscroll's summary, which is in no history


class Trouble(_Update, frozen=True):
    """The conversation cannot go on as it is. A message without `TurnStarted` was not taken."""

    message: str
    remedies: tuple[Remedy, ...] = ()


Update = (
    Opened
    | TurnStarted
    | TextDelta
    | TextFinished
    | ToolStarted
    | ToolFinished
    | ApprovalAsked
    | QuestionsAsked
    | Withdrawn
    | Offered
    | Retrying
    | Notice
    | TurnEnded
    | Trouble
)

Listener = Callable[[Update], None]


class Conversation(Protocol):
    """No method but `close` blocks. Updates reach the listener on a background thread.

    Each `send` is answered, in the end, by exactly one `TurnEnded` or `Trouble`.
    """

    def send(self, message: str | None, extras: Extras = NO_EXTRAS) -> None:
        """Run a turn. Without a message, say where an interrupted thread stands, and ask."""

    def approve(self, approval_id: str, option: Option) -> None: ...

    def answer(self, questions_id: str, answers: Answers | None) -> None:
        """None skips the questions."""

    def stop(self) -> None: ...

    def close(self) -> None:
        """Stop, release the thread, and end every child process."""
