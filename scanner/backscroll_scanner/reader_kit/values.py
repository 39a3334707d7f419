"""JSON from a history: parsed leniently, and taken apart without trusting any field's type."""

import json
import math
import re
from datetime import UTC, datetime
from typing import Any, TypeVar

import msgspec
import orjson

from backscroll_scanner import limits

Json = dict[str, Any]
T = TypeVar("T")

LARGEST_INTEGER = 1 << 53

# Escaped backslashes and whole pairs match first, so that only a lone half is captured.
_SURROGATE = re.compile(
    r"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE
)
_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,15}")
_YEAR_3000 = 32_503_680_000.0


class BadJson(ValueError):
    pass


class WrongType(ValueError):
    """A field that a record cannot do without is of the wrong type, so the record is skipped."""


def parse(data: bytes | bytearray | str) -> Any:
    """Parse JSON. A BOM, NULs, invalid UTF-8 and lone surrogates cost only those bytes.

    `limits.NESTING` levels are always read. Counting them would slow every record, so a deeper
    value is refused only where the parser gives up, at about twice that.
    """
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        return _parse_as_agents_do(data)


def _parse_as_agents_do(data: bytes | bytearray | str) -> Any:
    """Their parsers take what orjson refuses: lone surrogates, NaN and numbers of any size."""
    raw = data.encode(errors="replace") if isinstance(data, str) else data
    text = raw.replace(b"\0", b"").lstrip().decode("utf-8-sig", "replace")
    text = _SURROGATE.sub(lambda match: "\ufffd" if match[1] else match[0], text)
    try:
        return json.loads(text, parse_constant=_number, parse_float=_number, parse_int=_integer)
    except RecursionError:
        raise BadJson(f"nested deeper than the limit of {limits.NESTING} levels") from None
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").lower()
        raise BadJson(f"broken JSON: {cause} at character {error.pos}") from None


def _number(text: str) -> float | None:
    return number if math.isfinite(number := float(text)) else None


def _integer(text: str) -> float | None:
    return int(text) if len(text) < 19 else _number(text)


def dump(value: object, *, indented: bool = False) -> bytes:
    """Write JSON, also where it is nested deeper than the 255 levels that orjson writes."""
    try:
        return orjson.dumps(value, option=orjson.OPT_INDENT_2 if indented else 0)
    except orjson.JSONEncodeError:
        return msgspec.json.format(msgspec.json.encode(value), indent=2 if indented else -1)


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
    return dump(value, indented=True).decode()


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
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_texts(value: object) -> list[str]:
    """An item that is no string keeps its place, as an empty one."""
    return [item if isinstance(item, str) else "" for item in as_list(value)]


def as_int(value: object) -> int | None:
    """Also take 48.0 and "48", as a history that went through another tool may have them."""
    if type(value) is int:
        return value if abs(value) < LARGEST_INTEGER else None
    if isinstance(value, str) and _WHOLE_NUMBER.fullmatch(value):
        return int(value)
    return as_int(int(value)) if isinstance(value, float) and value.is_integer() else None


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
