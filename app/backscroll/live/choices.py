"""What an agent lets the user choose, and what goes back to it with a message."""

import re
from base64 import b64encode
from collections.abc import Sequence

from msgspec import Struct


class Option(Struct, frozen=True):
    """One answer to an approval."""

    id: str
    label: str
    allows: bool
    lasting: bool = False  # it also decides later requests


APPROVE = Option("approve", "Approve", allows=True)
DECLINE = Option("decline", "Decline", allows=False)


class Choice(Struct, frozen=True):
    """A model, a mode, or one answer to a question."""

    id: str
    label: str
    description: str = ""


class Menu(Struct, frozen=True):
    choices: tuple[Choice, ...] = ()
    current: str | None = None  # an id; None if the agent does not say

    def at(self, chosen: str | None) -> "Menu":
        return Menu(self.choices, chosen or self.current)

    def id_of(self, name: str) -> str:
        """Take a label for its id, as a user may type either. The agent judges any other name."""
        labelled = (each.id for each in self.choices if each.label.casefold() == name.casefold())
        return name if any(each.id == name for each in self.choices) else next(labelled, name)


class Question(Struct, frozen=True):
    text: str
    choices: tuple[Choice, ...] = ()
    multiple: bool = False  # more than one choice may be taken
    takes_text: bool = True  # the user may type an answer of their own
    secret: bool = False  # what is typed must not be shown


# For each question in turn: the ids of the choices that were taken, then any typed text.
Answers = Sequence[Sequence[str]]


class Picture(Struct, frozen=True):
    media_type: str
    data: bytes

    @property
    def base64(self) -> str:
        return b64encode(self.data).decode()


class Extras(Struct, frozen=True):
    """What goes with a message. The model and the mode hold for later messages too."""

    pictures: tuple[Picture, ...] = ()
    model: str | None = None
    mode: str | None = None


NO_EXTRAS = Extras()


def spelled_out(text: str) -> str:
    """Escape what would be invisible or would reorder the text, so nothing is approved unseen."""
    return re.sub(r"[^\t\n -~]", lambda c: c[0] if c[0].isprintable() else ascii(c[0])[1:-1], text)
