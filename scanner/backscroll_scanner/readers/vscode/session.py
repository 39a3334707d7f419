"""A chat's file: one JSON document, or a log of the operations that build that document."""

from typing import Any

from backscroll_scanner import limits
from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.lines import lines_of
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.values import (
    BadJson,
    Json,
    WrongType,
    as_dict,
    as_int,
    as_list,
    parse,
    required,
)

WHOLE, SET, APPEND, DELETE = range(4)
UNSENT = ("inputState", "pendingRequests")  # the draft with the account's name, and the queue


def load_session(root: Root, path: str, out: Recorder) -> Json:
    if path.endswith(".jsonl"):
        return _replayed(root, path, out)
    session = as_dict(root.document(path))
    if not isinstance(session.get("requests"), list):
        raise Unreadable("not a VS Code chat: it has no list of requests", path)
    return session


def _replayed(root: Root, path: str, out: Recorder) -> Json:
    """Any operation may change any earlier turn, so a log is always read from its start."""
    session: Json = {}
    with root.open(path) as stream:
        for number, (line, _) in enumerate(lines_of(stream), 1):
            if line is None:
                out.skip(path, limits.LINE_TOO_LONG, number)
            elif line.strip(b" \t\r\n\0"):
                try:
                    session = _applied(parse(line), session, out)
                except (BadJson, WrongType) as error:
                    out.skip(path, str(error), number)
                except (AttributeError, LookupError, TypeError):
                    out.skip(path, "it changes something that the chat does not have", number)
    return session


def _applied(operation: object, session: Json, out: Recorder) -> Json:
    if not isinstance(operation, dict):
        raise WrongType("not a JSON object")
    kind = as_int(operation.get("kind"))
    if kind == WHOLE:
        return required(operation, "v", dict)
    if kind not in (SET, APPEND, DELETE):
        out.note_unread(f"kind/{kind}")
    elif (keys := required(operation, "k", list)) and keys[0] not in UNSENT:
        holder: Any = session
        for key in keys[:-1]:
            holder = holder[key] if isinstance(holder, list) else holder.setdefault(key, {})
        key, value = keys[-1], operation.get("v")
        if kind == APPEND:
            before = as_list(holder[key] if isinstance(holder, list) else holder.get(key))
            value = before[: as_int(operation.get("i"))] + as_list(value)
        holder[key] = None if kind == DELETE else value
    return session
