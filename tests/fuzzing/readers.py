"""Any content of a history's file is read or refused by name, and gives what the index can store.

An input is one byte that picks a file of the made-up histories, and that file's new content.
"""

import json
import random
import tempfile
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import atheris

from backscroll.library.prices import Prices
from backscroll.sharing.contract import transcript_json
from backscroll_scanner.index import chunks
from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.values import dump
from backscroll_scanner.readers.registry import READERS
from tests.support.reading import read_all

SCRATCH = tempfile.TemporaryDirectory()
ODD_VALUES = [None, True, -1, 0, 2**70, 1.5, "", "\ud83d", "{", [], [[]], [{}], {}, {"a": {}}]


def _files():
    for agent, reader in READERS.items():
        home = Path(SCRATCH.name, agent)
        root = import_module(f"tests.support.histories.{agent}").write(home)
        yield from ((reader, root, path) for path in sorted(home.rglob("*")) if path.is_file())


FILES = list(_files())


def seeds():
    return (bytes([n]) + path.read_bytes() for n, (_, _, path) in enumerate(FILES[:256]))


def run(data):
    reader, root, path = FILES[data[0] % len(FILES) if data else 0]
    sound = path.read_bytes()
    path.write_bytes(data[1:])
    try:
        with suppress(Unreadable):
            for reading in read_all(reader, root).values():
                chunks.pack(reading.events, 0)
                dump(transcript_json(reading.thread, reading.events, None, Prices()))
    finally:
        path.write_bytes(sound)


def mutate(data, most, seed):
    """Bytes changed at random seldom parse, so mostly whole values and lines are changed."""
    chance, lines = random.Random(seed), data[1:].splitlines() or [b""]
    at = chance.randrange(len(lines))
    try:
        fields = list(_fields(record := json.loads(lines[at])))
    except (ValueError, TypeError, RecursionError):
        fields = []
    if not fields or chance.random() < 0.1:
        return data[:1] + atheris.Mutate(data[1:], most - 1)
    holder, key = chance.choice(fields)
    if chance.random() < 0.2:
        lines.insert(
            chance.randrange(len(lines)), lines[at] if chance.random() < 0.5 else lines.pop(at)
        )
    else:
        if isinstance(holder[key], str) and chance.random() < 0.6:
            text = holder[key].encode(errors="replace")
            holder[key] = atheris.Mutate(text, len(text) + 40).decode(errors="replace")
        else:
            holder[key] = chance.choice(ODD_VALUES)
        lines[at] = json.dumps(record).encode()
    return (data[:1] + b"\n".join(lines) + b"\n")[:most]


def _fields(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _fields(value[key])
