"""JSON as Taskflow writes it: holding whatever its agents stored, however deeply nested."""

import re
from contextlib import suppress
from typing import Any

from backscroll_scanner import limits
from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.values import BadJson, parse

_TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|([\[{])|([\]}])', re.DOTALL)
_LEFT_OUT = b'"[nested deeper than the limit of %d levels]"' % limits.NESTING


def read_document(root: Root, path: str) -> Any:
    try:
        return parse_shallow(root.read(path))
    except BadJson as error:
        raise Unreadable(str(error), path) from None


def parse_shallow(data: bytes) -> Any:
    """Parse JSON. What is nested past the limit costs only itself."""
    with suppress(BadJson):
        if _is_shallow(value := parse(data)):
            return value
    return parse(_pruned(data))


def _is_shallow(value: object) -> bool:
    level = [value]
    for _ in range(limits.NESTING + 1):
        containers = [each for each in level if isinstance(each, dict | list)]
        if not containers:
            return True
        level = [item for c in containers for item in (c.values() if isinstance(c, dict) else c)]
    return False


def _pruned(data: bytes) -> bytes:
    kept, start, depth = [], 0, 0
    for token in _TOKEN.finditer(data):
        if token[1] and (depth := depth + 1) == limits.NESTING + 1:
            kept += [data[start : token.start()], _LEFT_OUT]
            start = len(data)
        elif token[2] and (depth := depth - 1) == limits.NESTING:
            start = token.end()
    return b"".join([*kept, data[start:]])
