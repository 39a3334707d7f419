"""What we and the child process tell each other, as JSON lines."""

from typing import Literal

from msgspec import Struct

from backscroll.live.choices import Extras
from backscroll.live.conversation import (
    ApprovalAsked,
    Notice,
    Offered,
    QuestionsAsked,
    Retrying,
    TextDelta,
    Trouble,
    Withdrawn,
)
from backscroll_scanner.model import Action, Command, Failure, Status


class Dialect(Struct, frozen=True):
    """Where an agent departs from the protocol.

    The first four are patterns for what it says itself, as one whole piece of the model's reply
    or thoughts. The group in each holds the fact.
    """

    error: str | None = None
    notice: str | None = None
    mode_change: str | None = None
    retry: str | None = None
    questions: str | None = None  # the key in a permission request's `_meta` that makes it a form
    opening_modes: dict[str, str] = {}  # a mode that it may open in, and the one to set instead


class _Message(Struct, frozen=True, tag=True):
    pass


# To the child


class Open(_Message, frozen=True):
    """The first line."""

    label: str
    command: Command
    host: str | None
    dialect: Dialect
    how: Literal["load", "fork", "new"]
    thread_id: str


class Prompt(_Message, frozen=True):
    message: str
    extras: Extras


class Reply(_Message, frozen=True):
    """To an approval or to questions. With neither field set, the user said no."""

    id: str
    option_id: str | None = None
    answers: list[list[str]] | None = None


class Cancel(_Message, frozen=True):
    pass


Order = Open | Prompt | Reply | Cancel


# From the child


class Loaded(_Message, frozen=True):
    thread_id: str


class Prompted(_Message, frozen=True):
    pass


class Tool(_Message, frozen=True):
    id: str
    name: str
    action: Action
    input: str
    output: str
    status: Status


class Ended(_Message, frozen=True):
    cancelled: bool = False
    failure: Failure | None = None


Report = (
    Loaded
    | Prompted
    | TextDelta
    | Tool
    | ApprovalAsked
    | QuestionsAsked
    | Withdrawn
    | Offered
    | Notice
    | Retrying
    | Ended
    | Trouble
)
