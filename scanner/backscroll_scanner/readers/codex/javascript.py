"""Finds the tool calls in a script without running it, as far as their arguments are literal."""

import re

import orjson

from backscroll_scanner.reader_kit.values import BadJson, Json, as_list, parse

Invocation = tuple[str, object]  # a tool's name and its argument

_STRING = r"""(?:"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|`(?:[^`\\]++|\\.)*+`?)"""
_COMMENT = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"
_NAMES = r"\w++|\[[\w\s,]*+\]|\{[\w\s,]*+\}"
# Strings and comments match too, so that nothing inside them does.
_LANDMARK = re.compile(
    rf"{_STRING}|{_COMMENT}"
    r"|\b(?:tools\.(?P<tool>\w+)\s*\("
    r"|(?P<changed>\w++)(?:\s*\+?=(?![=>])|\+\+|\.push\()"
    r"|(?:const|let|var)\s+(?P<constant>\w+)\s*="
    rf"|for\s*\((?:const|let)\s*(?P<for_names>{_NAMES})\s*of\b"
    rf"|(?P<list>\w++)\.(?:map|forEach)\(\s*(?:async\b\s*)?\(?(?P<map_names>{_NAMES}))",
    re.DOTALL,
)
_TOKEN = re.compile(rf"(?:\s|{_COMMENT})*+((?:String\.raw)?{_STRING}|-?[\w$]+|\S|\Z)", re.DOTALL)
_ESCAPE = re.compile(
    r"\\(?:u\{(?P<point>[0-9a-fA-F]{1,5})\}|(?P<units>u[0-9a-fA-F]{4}(?:\\u[0-9a-fA-F]{4})*)"
    r"|x(?P<byte>[0-9a-fA-F]{2})|(?P<plain>.))|\$\{(?P<inserted>[^}]*+)\}?",
    re.DOTALL,
)
_END_OF_VALUE = re.compile(r"\s*(?:[;,)}\w]|//|\Z)")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_KEYWORDS = {"true": True, "false": False, "null": None, "undefined": None}
_MOST_CALLS = 100
_MOST_CHARACTERS = 4_000_000  # of all strings together, which constants could double and double


class _NotLiteral(Exception):
    """Only running the script would tell this value."""


def invocations_in(script: str) -> list[Invocation] | None:
    """Give the calls in the order written, or None if one's argument is worked out at run time."""
    try:
        return _Script(script).invocations() if len(script) < _MOST_CHARACTERS else None
    except (_NotLiteral, RecursionError):
        return None


class _Script:
    def __init__(self, text: str) -> None:
        self._text, self._at = text, 0
        self._constants: Json = dict(_KEYWORDS)
        self._rounds: list[Json] = []  # the variables in each round of the latest loop
        self._characters = 0

    def invocations(self) -> list[Invocation]:
        found: list[Invocation] = []
        while landmark := _LANDMARK.search(self._text, self._at):
            self._at = landmark.end()
            if tool := landmark["tool"]:
                found += [(tool, argument) for argument in self._arguments()]
                if len(found) > _MOST_CALLS:
                    raise _NotLiteral
            elif name := landmark["constant"]:
                self._define(name)
            elif name := landmark["changed"]:
                self._constants.pop(name, None)
            elif names := landmark["for_names"]:
                self._define("")
                self._loop(names, self._constants.get(""))
            elif names := landmark["map_names"]:
                self._loop(names, self._constants.get(landmark["list"]))
        return found

    def _define(self, name: str) -> None:
        start = self._at
        try:
            self._constants[name] = self._value(self._constants)
            if not _END_OF_VALUE.match(self._text, self._at):
                raise _NotLiteral
        except _NotLiteral:
            self._constants.pop(name, None)
            self._at = start

    def _loop(self, pattern: str, items: object) -> None:
        names = re.findall(r"\w+", pattern)
        self._rounds = []
        for item in as_list(items)[: _MOST_CALLS + 1]:
            if pattern.startswith("["):
                self._rounds.append(dict(zip(names, as_list(item), strict=False)))
            elif pattern.startswith("{"):
                self._rounds.append(item if isinstance(item, dict) else {})
            else:
                self._rounds.append({pattern: item})

    def _arguments(self) -> list[object]:
        """Give a call's argument: once, or once for each round of the loop that it depends on."""
        if self._skip(")"):
            return [{}]
        start = self._at
        try:
            return [self._argument(start, self._constants)]
        except _NotLiteral:
            if not self._rounds:
                raise
        return [self._argument(start, self._constants | names) for names in self._rounds]

    def _argument(self, start: int, names: Json) -> object:
        self._at = start
        value = self._value(names)
        if self._next() not in (")", ","):
            raise _NotLiteral
        return value

    def _value(self, names: Json) -> object:
        value = self._operand(names)
        while self._skip("+"):
            if not isinstance(value, str):
                raise _NotLiteral
            value = self._counted(value + _as_string(self._operand(names)))
        return value

    def _operand(self, names: Json) -> object:
        token = self._next()
        value: object
        if token == "{":
            value = self._object(names)
        elif token == "[":
            value = self._array(names)
        elif token.startswith("String.raw`") and "${" not in token:
            value = token.removeprefix("String.raw")[1:-1]
        elif len(token) > 1 and token[0] == token[-1] and token[0] in "\"'`":
            value = self._string(token, names)
        elif token.isdecimal() and len(token) < 16:
            value = int(token)
        elif token in names:
            value = names[token]
        elif token == "JSON" and all(map(self._skip, (".", "stringify", "("))):
            value = self._counted(_quoted(self._argument(self._at, names)))
        else:
            raise _NotLiteral
        while self._text.startswith(".", self._at):
            self._at += 1
            value = self._member(value, self._next(), names)
        return value

    def _member(self, value: object, name: str, names: Json) -> object:
        if isinstance(value, dict) and name in value:
            return value[name]
        if isinstance(value, list) and name == "join" and self._skip("("):
            separator, joined = _as_string(self._argument(self._at, names)), []
            for item in value:
                joined.append(self._counted(_as_string(item)))
                self._counted(separator)
            return separator.join(joined)
        raise _NotLiteral

    def _object(self, names: Json) -> Json:
        members: Json = {}
        while (token := self._next()) != "}":
            key = token.strip("\"'")
            if self._skip(":"):
                members[key] = self._value(names)
            elif key in names:
                members[key] = names[key]
            else:
                raise _NotLiteral
            if self._ends_with("}"):
                break
        return members

    def _array(self, names: Json) -> list[object]:
        items = []
        while not self._skip("]"):
            items.append(self._value(names))
            if self._ends_with("]"):
                break
        return items

    def _string(self, token: str, names: Json) -> str:
        if token[0] == '"':
            try:
                return str(parse(token))
            except BadJson:
                pass  # JavaScript has more escapes than JSON

        def meaning(escape: re.Match[str]) -> str:
            if (inserted := escape["inserted"]) is not None:
                if token[0] != "`":
                    return f"${_ESCAPE.sub(meaning, escape[0][1:])}"
                return self._counted(_as_string(_Script(f"{inserted})")._argument(0, names)))
            if escape["units"]:
                return str(parse(f'"{escape[0]}"'))
            if code := escape["point"] or escape["byte"]:
                return chr(int(code, 16)).encode(errors="replace").decode()
            return _ESCAPED.get(escape["plain"], escape["plain"])

        return _ESCAPE.sub(meaning, token[1:-1])

    def _counted(self, text: str) -> str:
        self._characters += len(text)
        if self._characters > _MOST_CHARACTERS:
            raise _NotLiteral
        return text

    def _ends_with(self, bracket: str) -> bool:
        if (token := self._next()) not in (bracket, ","):
            raise _NotLiteral
        return token == bracket

    def _next(self) -> str:
        token = _TOKEN.match(self._text, self._at)
        if token is None or not token[1]:
            raise _NotLiteral
        self._at = token.end()
        return token[1]

    def _skip(self, token: str) -> bool:
        match = _TOKEN.match(self._text, self._at)
        if match is None or match[1] != token:
            return False
        self._at = match.end()
        return True


def _quoted(value: object) -> str:
    if not isinstance(value, str):
        raise _NotLiteral
    return orjson.dumps(value).decode()


def _as_string(value: object) -> str:
    if type(value) not in (str, int):
        raise _NotLiteral
    return str(value)
