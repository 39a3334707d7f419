"""Makes a thread's items into a history that every provider accepts."""

import re
import secrets
from collections.abc import Container, Iterable, Iterator

from msgspec.structs import replace

from backscroll.text import api_name, start_of
from backscroll_scanner.model import Status
from backscroll_scanner.reader_kit.values import BadJson, Json, parse
from backscroll_scanner.readers.backscroll.records import Assistant, Call, Item, Note, Result, User

Message = User | Assistant | Result

_CALL_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
_BROKEN_ARGUMENT_CHARACTERS = 2000


def valid_history(items: Iterable[Item]) -> list[Message]:
    """Each call is followed by its one result, nothing is blank, and the user speaks first.

    The engine writes histories that way; this holds it even for a file that has lost lines.
    """
    messages: list[Message] = []
    waiting: dict[str, Call] = {}
    for item in items:
        if isinstance(item, Result):
            if waiting.pop(item.id, None):
                messages.append(item if item.output.strip() else replace(item, output="(empty)"))
        elif message := _message(item):
            messages += _lost_results(waiting.values())
            messages.append(message)
            waiting = {c.id: c for c in message.calls} if isinstance(message, Assistant) else {}
    messages += _lost_results(waiting.values())
    if messages and not isinstance(messages[0], User):
        messages.insert(0, _as_user("The conversation begins here."))
    return messages


def usable_id(wanted: str, taken: Container[str]) -> str:
    """Providers reuse ids such as `call_0`, so each later occurrence gets an id of its own."""
    if _CALL_ID.fullmatch(wanted) and wanted not in taken:
        return wanted
    return fresh_id()


def fresh_id() -> str:
    return f"call_{secrets.token_hex(12)}"


def parse_arguments(text: str) -> Json:
    arguments = parse(text.strip() or "{}")
    if not isinstance(arguments, dict):
        raise BadJson("not a JSON object")
    return arguments


def sendable_arguments(call: Call) -> Json:
    """Servers parse earlier calls again, so broken arguments are wrapped in valid ones."""
    try:
        return parse_arguments(call.arguments)
    except BadJson:
        return {"broken_arguments": start_of(call.arguments, _BROKEN_ARGUMENT_CHARACTERS)}


def _message(item: User | Note | Assistant) -> User | Assistant | None:
    if isinstance(item, Note):
        return _as_user(item.text)
    text = item.text if item.text.strip() else ""
    if isinstance(item, User):
        return item if text else None
    if item.finish_reason == "interrupt_close":
        text = f"{text}\n\nOperation interrupted.".lstrip()
    calls = tuple(replace(call, name=api_name(call.name)) for call in item.calls)
    return replace(item, text=text, calls=calls) if text or calls else None


def _as_user(note: str) -> User:
    """Many local models' templates refuse a system message anywhere but first."""
    return User(f"<backscroll-note>\n{note}\n</backscroll-note>")


def _lost_results(calls: Iterable[Call]) -> Iterator[Result]:
    for call in calls:
        yield Result(call.id, call.name, Status.UNFINISHED, "No result was recorded.")
