"""Reads `workspace.yaml`. Its keys are flat, which is too little to load a YAML library for."""

import json
import re

_PAIR = re.compile(r"^(\w+):(.*(?:\n(?:[ \t].*)?$)*)", re.MULTILINE)
_BLOCK = re.compile(r"[|>][-+\d]{0,2}(?:\s|$)")
_WIDE_ESCAPE = re.compile(r"\\\\|\\U(000[0-9a-fA-F]{5})")


def workspace_keys(text: str) -> dict[str, str]:
    """Give each value on one line."""
    pairs = _PAIR.findall(text.replace("\r\n", "\n"))
    return {key: _scalar(" ".join(map(str.strip, raw.split("\n"))).strip()) for key, raw in pairs}


def _scalar(raw: str) -> str:
    if block := _BLOCK.match(raw):
        return raw[block.end() :]
    if len(raw) > 1 and raw[0] == raw[-1] == "'":
        return raw[1:-1].replace("''", "'")
    if len(raw) > 1 and raw[0] == raw[-1] == '"':
        return _unescaped(raw)
    return "" if raw in ("null", "~") else raw


def _unescaped(quoted: str) -> str:
    narrow = _WIDE_ESCAPE.sub(
        lambda match: chr(int(match[1], 16)) if match[1] else match[0], quoted
    )
    try:
        return str(json.loads(narrow, strict=False)).encode(errors="replace").decode()
    except ValueError:
        return quoted[1:-1]
