"""Tokens, which only a thread's database has, in protobuf rows whose schema is not published."""

from backscroll_scanner.model import Tokens
from backscroll_scanner.reader_kit.errors import Busy, Unreadable
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.text import decoded
from backscroll_scanner.reader_kit.values import as_int, as_time
from backscroll_scanner.readers.antigravity.state import State

# The numbers of the fields that lead to each value.
_COUNTS = ((1, 4, 2), (1, 4, 3), (1, 4, 5))  # input, output, read from the cache
_MODEL = (1, 21)
_TIME = (1, 9, 4, 1)
_VARINT, _LENGTH_FIRST = 0, 2
_FIXED_BYTES = {1: 8, 5: 4}


def add_usage(root: Root, path: str, out: Recorder) -> None:
    state = out.state(State)
    query = "SELECT idx, data FROM gen_metadata WHERE idx > ? ORDER BY idx"
    try:
        with root.database(path) as connection:
            rows = connection.execute(query, (state.last_generation,))
            generations = [(index, *_generation(data)) for index, data in rows]
    except Busy:
        raise
    except Unreadable as error:
        out.warn(root.absolute(path), f"its tokens cannot be read: {error}")
        return
    except FileNotFoundError:  # a kept copy has only the log
        return
    for state.last_generation, tokens, model, out.time in generations:
        out.spend(tokens, model)


def _generation(row: object) -> tuple[Tokens, str, float | None]:
    tokens = Tokens(*(as_int(_value(row, path)) or 0 for path in _COUNTS))
    model = _value(row, _MODEL)
    return tokens, decoded(model) if isinstance(model, bytes) else "", as_time(_value(row, _TIME))


def _value(message: object, path: tuple[int, ...]) -> object:
    try:
        for number in path:
            message = _field(message, number) if isinstance(message, bytes) else None
    except (LookupError, ValueError):
        return None
    return message


def _field(message: bytes, number: int) -> int | bytes | None:
    at = 0
    while at < len(message):
        tag, at = _varint(message, at)
        if tag & 7 == _VARINT:
            value, at = _varint(message, at)
            if tag >> 3 == number:
                return value
            continue
        size, at = _varint(message, at) if tag & 7 == _LENGTH_FIRST else (_FIXED_BYTES[tag & 7], at)
        if tag >> 3 == number:
            return message[at : at + size]
        at += size
    return None


def _varint(message: bytes, at: int) -> tuple[int, int]:
    value = 0
    for length, byte in enumerate(message[at : at + 10]):
        value |= (byte & 0x7F) << 7 * length
        if byte < 0x80:
            return value, at + length + 1
    raise ValueError("a number does not end")
