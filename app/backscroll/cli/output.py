"""Writing to the terminal, where text from a history must stay text."""

import re
import sys

from backscroll_scanner.reader_kit.values import dump

# Control characters but tab and newline, and the marks that reorder text.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def plain(text: str) -> str:
    return _UNSAFE.sub("\ufffd", _COLOUR.sub("", text).replace("\r\n", "\n"))


def print_json(value: object) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(dump(value) + b"\n")
    sys.stdout.buffer.flush()


def answer(as_json: bool, value: object, text: str) -> None:
    if as_json:
        print_json(value)
    else:
        print(plain(text))


def warn(message: str) -> None:
    print(plain(message), file=sys.stderr)
