"""Quotes a history for another agent: masked, bounded, and with no power over that agent."""

import re

from backscroll.sharing.inert import printable
from backscroll.sharing.masking import homes_of, mask
from backscroll.text import clip, encodable, fenced, start_of
from backscroll_scanner.model import Event, Kind, Status, Thread

_SPEECH = 20_000
_INPUT = 2_000
_OUTPUT = 2_000
_LINE = 300
_SPEAKERS = {Kind.USER: "User", Kind.ASSISTANT: "Agent", Kind.DIVIDER: "The agent's summary so far"}
_OUTCOMES = {Status.FAILED: ", which failed", Status.UNFINISHED: ", which did not finish"}
# Given `@PATH` in a prompt, agents put that file in, which the user has not seen go.
_MENTION = re.compile(r"(?<![\w\\@])@(?=[\w~./\"'])")
# A fence outgrows the longest run within, so an endless one would take all the room.
_BACKTICKS = re.compile("`{11,}")


class Quoter:
    def __init__(self, thread: Thread, *, masked: bool) -> None:
        self._homes, self._masked = homes_of(thread), masked

    def clean(self, text: str) -> str:
        """It comes before any cut, since half a secret would not be recognised."""
        text = printable(encodable(text))
        text = mask(text, self._homes) if self._masked else text
        return _MENTION.sub(r"\\@", _BACKTICKS.sub("`" * 10, text))

    def line(self, text: str) -> str:
        return start_of(" ".join(self.clean(text).split()), _LINE)

    def block(self, text: str, limit: int) -> str:
        return fenced(clip(self.clean(text).strip("\n"), limit))

    def step(self, event: Event) -> str:
        if event.kind is not Kind.TOOL:
            images = " (with images, which are left out)" if event.images else ""
            return f"{_SPEAKERS[event.kind]}{images}:\n{self.block(event.text, _SPEECH)}"
        outcome = _OUTCOMES.get(event.status or Status.UNFINISHED, "")
        outcome = ", which was declined" if event.declined else outcome
        lines = [f"The agent called {self.line(event.name)}{outcome}:"]
        lines.append(self.block(event.input, _INPUT))
        if diff := "\n".join(
            change.diff for change in event.changes if change.diff not in event.input
        ):
            lines += ["Change:", self.block(diff, _OUTPUT)]
        if event.output:
            lines += ["Output:", self.block(event.output, _OUTPUT)]
        return "\n".join(lines)
