"""Reads `workspace.yaml`, the only place that holds a thread's title."""

import re

from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.values import as_dict

_HALF_PAIR = re.compile(r"[\ud800-\udfff]")
_NULLS = ("null", "~")
_MOST_CHARACTERS = 1 << 20  # PyYAML needs seconds for more


def workspace_keys(text: str) -> dict[str, str]:
    import yaml

    if len(text) > _MOST_CHARACTERS:
        raise Unreadable("larger than the limit of 1 MiB")
    try:
        # This loader leaves every scalar as text, so a branch called 1.10 keeps its name.
        document = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise Unreadable(f"broken YAML: {getattr(error, 'problem', None) or error}") from None
    # An escape can name half of a surrogate pair, which the index cannot store.
    return {
        key: "" if value in _NULLS else _HALF_PAIR.sub("\N{REPLACEMENT CHARACTER}", value)
        for key, value in as_dict(document).items()
        if isinstance(value, str)
    }
