"""JSON from a history: parsed leniently, and taken apart without trusting any field's type."""

import re
from datetime import UTC, datetime
from typing import Any, TypeVar

import msgspec

from backscroll_scanner import limits

Json = dict[str, Any]
T = TypeVar("T")

_decode = msgspec.json.Decoder().decode
_BOM = b"\xef\xbb\xbf"
# Escaped backslashes and whole pairs match first, so that only a lone half is captured.
_SURROGATE = re.compile(
    r"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE
)
# Python writes these although JSON has none. Strings match first, and so stay as they are.
_NOT_A_NUMBER = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|NaN|-?Infinity')
_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,15}")
_LARGEST_INTEGER = 1 << 53
_YEAR_3000 = 32_503_680_000.0


class BadJson(ValueError):
    pass


class WrongType(ValueError):
    """A field that a record cannot do without is of the wrong type, so the record is skipped."""


def parse(data: bytes | bytearray | str) -> Any:
    """Parse JSON. A BOM, NULs, invalid UTF-8 and lone surrogates cost only those bytes.

    `limits.NESTING` levels are always read. Counting them would slow every record, so a deeper
    value is refused only where the interpreter's stack ends, at about twice that or more.
    """
    try:
        try:
            return _decode(data)
        except (msgspec.DecodeError, UnicodeError):
            return _decode(_repaired(data))
    except RecursionError:
        raise BadJson(f"nested deeper than the limit of {limits.NESTING} levels") from None
    except msgspec.DecodeError as error:
        raise BadJson(f"broken JSON: {str(error).removeprefix('JSON is malformed: ')}") from None


def _repaired(data: bytes | bytearray | str) -> str:
    raw = data.encode(errors="replace") if isinstance(data, str) else data
    text = raw.replace(b"\0", b"").lstrip().removeprefix(_BOM).decode(errors="replace")
    if "NaN" in text or "Infinity" in text:
        text = _NOT_A_NUMBER.sub(lambda match: match[1] or "null", text)
    return _SURROGATE.sub(lambda match: "\ufffd" if match[1] else match[0], text)


def embedded(value: object) -> Json:
    """Give the object that a field holds, itself or as a JSON string; else an empty one."""
    if isinstance(value, (str, bytes)):
        try:
            value = parse(value)
        except BadJson:
            return {}
    return as_dict(value)


def readable(value: object) -> str:
    """Give a string as it is, and any other value as indented JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    return msgspec.json.format(msgspec.json.encode(value), indent=2).decode()


def required(record: Json, field: str, kind: type[T]) -> T:
    if not isinstance(value := record.get(field), kind):
        raise WrongType(f'the field "{field}" is missing or of the wrong type')
    return value


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def as_dict(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def as_dicts(value: object) -> list[Json]:
    return [item for item in as_list(value) if isinstance(item, dict)]


def as_int(value: object) -> int | None:
    """Also take 48.0 and "48", as a history that went through another tool may have them."""
    if isinstance(value, str) and _WHOLE_NUMBER.fullmatch(value):
        return int(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if type(value) is int and abs(value) < _LARGEST_INTEGER else None


def as_number(value: object) -> float | None:
    return value if isinstance(value, float) else as_int(value)


def as_time(value: object) -> float | None:
    """Take ISO 8601 (UTC unless it says otherwise), or seconds or milliseconds since 1970."""
    if isinstance(value, str):
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            return None
        seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    else:
        seconds = float(as_number(value) or 0)
        if seconds > _YEAR_3000:
            seconds /= 1000
    return seconds if 0.0 < seconds < _YEAR_3000 else None


def texts_of(content: object) -> str:
    """Join a string, or the `text` of each part in a list."""
    if isinstance(content, str):
        return content
    return "\n".join(text for part in as_dicts(content) if (text := as_text(part.get("text"))))
