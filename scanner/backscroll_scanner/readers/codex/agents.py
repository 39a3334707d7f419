"""Sub-agents, as their parent's rollout tells of them."""

import re

from msgspec import Struct

from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.values import (
    Json,
    as_dicts,
    as_text,
    embedded,
    readable,
    texts_of,
)

_ENVELOPE = re.compile(r"Message Type: (\w+)\nTask name: .*\nSender: (.*)\nPayload:\n?")
_NOTIFICATION = re.compile(r"<subagent_notification>(.*)</subagent_notification>", re.DOTALL)
_LEFT_UNSAID = ("timed_out", "submission_id")
_SELF_EVIDENT = ("message", "status", "agents", "agent_name", "task_name")
_REMEMBERED_CHILDREN = 64


class Children(Struct, omit_defaults=True):
    calls: dict[str, int] = {}  # where each was spawned, by thread id or task path

    def take_answer(self, text: str, position: int, out: Recorder) -> None:
        """Take the answer to a `spawn_agent` call."""
        answer = embedded(text)
        if position < 0:
            return
        if child_id := as_text(answer.get("agent_id")):
            out.amend(position, child_id=child_id)
        if name := child_id or as_text(answer.get("task_name")):
            self.calls[name] = position
            if len(self.calls) > _REMEMBERED_CHILDREN:
                del self.calls[next(iter(self.calls))]

    def take_message(self, message: Json, out: Recorder) -> None:
        """Take what another agent sent. A final answer joins the call that asked for it."""
        text, sender = texts_of(message.get("content")), as_text(message.get("author"))
        if envelope := _ENVELOPE.match(text):
            text, sender = text[envelope.end() :], envelope[2]
            if envelope[1] == "FINAL_ANSWER" and text and sender in self.calls:
                out.extend(self.calls[sender], output=text)
                return
        parts = as_dicts(message.get("content"))
        if not text and any(part.get("encrypted_content") for part in [message, *parts]):
            text = "(an encrypted message)"
        out.context(f"From {sender}: {text}" if sender else text)

    def take_notification(self, text: str, out: Recorder) -> None:
        """The first kind of sub-agent reports in a tag."""
        wrapped = _NOTIFICATION.match(text.lstrip())
        notice = embedded(wrapped[1]) if wrapped else {}
        sender = as_text(notice.get("agent_path") or notice.get("agent_id"))
        report = "\n".join(_lines(notice.get("status")))
        if report and sender in self.calls:
            out.extend(self.calls[sender], output=report)
        else:
            out.context(f"From {sender}: {report}" if report else text)


def agent_answer(text: str) -> str:
    """Give the JSON that a tool for sub-agents answers with as lines of text."""
    answer = embedded(text)
    if not answer:
        return text
    return "\n".join(_lines(answer)) or ("Timed out" if answer.get("timed_out") else "")


def _lines(value: object, label: str = "") -> list[str]:
    if isinstance(value, list):
        return [line for item in value for line in _lines(item, label)]
    if isinstance(value, dict):
        return [
            line
            for key, member in value.items()
            if key not in _LEFT_UNSAID
            for line in _lines(member, label if key in _SELF_EVIDENT else f"{label}{key}: ")
        ]
    return [label + text] if (text := readable(value)) else []
