"""Finds the results of commands in what a script chose to print of them."""

import re
from collections.abc import Iterator

from msgspec import Struct

from backscroll_scanner.reader_kit.values import BadJson, Json, as_int, parse, readable

# As in `exit=${r.exit_code}`, "exit " + r.exit_code, and {status: r.exit_code}.
_LABELLED = re.compile(
    r"(?:\\n|(?<!\\)\b)(?P<word>[A-Za-z]\w{0,39}+)"
    r"(?:(?P<gap>[=: ]{1,3}+)(?:\$\{|[\"']\s*\+\s*)|\"?:\s*)"
    r"[\w.\[\]?]{1,40}\.(?P<field>exit_code|session_id)\b"
)
_RESULT = re.compile(r'\{\s*"chunk_id":[^{}]{0,300}?"output":\s*"(?:[^"\\]++|\\.)*+"\s*\}')
_RESULT_FIELDS = ("chunk_id", "wall_time_seconds", "original_token_count")
_EDGE = 200  # characters at each end of a part, where a script puts its own words


class Labels(Struct, frozen=True, omit_defaults=True, gc=False):
    """What a script writes before an exit code, and before the id of a running process."""

    exit_code: tuple[str, ...] = ()
    session_id: tuple[str, ...] = ()


class Printed(Struct, gc=False):
    text: str
    exit_code: int | None = None
    session: str | None = None


def labels_in(script: str) -> Labels:
    found: dict[str, list[str]] = {"exit_code": [], "session_id": []}
    if ".exit_code" in script or ".session_id" in script:
        for match in _LABELLED.finditer(script):
            found[match["field"]].append(match["word"] + (match["gap"] or ""))
    return Labels(tuple(found["exit_code"][:8]), tuple(found["session_id"][:8]))


def printed_by_script(part: str, labels: Labels) -> Printed:
    """Only a whole result or the script's own labels count, since a command may print JSON too."""
    printed = Printed(part)
    if part == "{}":  # what a tool without an answer gives
        return Printed("")
    if part[0] in "{[" and ('"wall_time_seconds"' in part or labels != Labels()):
        try:
            value = parse(part)
        except BadJson:
            pass
        else:
            text = "\n".join(_texts_in(value, labels, printed))
            if printed.exit_code is not None or printed.session:
                printed.text = text
            return printed
    if '"chunk_id"' in part:  # among other text, or cut short
        printed.text = _RESULT.sub(lambda result: _output_of(result[0], printed), part)
    if (exit_code := _number_after(labels.exit_code, part)) is not None:
        printed.exit_code = printed.exit_code or exit_code
    if (session := _number_after(labels.session_id, part)) is not None:
        printed.session = str(session)
    return printed


def _output_of(result: str, printed: Printed) -> str:
    try:
        return "\n".join(_texts_in(parse(result), Labels(), printed))
    except BadJson:
        return result


def _texts_in(value: object, labels: Labels, printed: Printed, key: str = "") -> Iterator[str]:
    """Give a value as lines, and note in `printed` how its commands ended."""
    if isinstance(value, list):
        for item in value:
            yield from _texts_in(item, labels, printed, key)
    elif isinstance(value, dict):
        if key and key != "value":
            yield f"{key}:"
        for name, member in _without_endings(value, labels, printed).items():
            yield from _texts_in(member, labels, printed, "" if name == "output" else name)
    elif value not in (None, "", "fulfilled"):
        yield f"{key}: {readable(value)}" if key else readable(value)


def _without_endings(value: Json, labels: Labels, printed: Printed) -> Json:
    rest = dict(value)
    if "wall_time_seconds" in rest or "chunk_id" in rest:
        labels = Labels(("exit_code",), ("session_id",))
        for name in _RESULT_FIELDS:
            rest.pop(name, None)
    for name in labels.exit_code:
        if (exit_code := as_int(rest.pop(name, None))) is not None:
            printed.exit_code = printed.exit_code or exit_code
    for name in labels.session_id:
        printed.session = readable(rest.pop(name, None)) or printed.session
    return rest


def _number_after(labels: tuple[str, ...], part: str) -> int | None:
    if not labels:
        return None
    edges = part[:_EDGE].lstrip().partition("\n")[0], part[-_EDGE:].rstrip().rpartition("\n")[2]
    pattern = rf"\b(?:{'|'.join(map(re.escape, labels))})(-?\d{{1,10}})\b"
    numbers = [int(number) for number in re.findall(pattern, "\n".join(edges))]
    return max(numbers, key=bool, default=None)
