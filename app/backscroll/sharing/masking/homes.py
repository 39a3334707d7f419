"""Home folders, which give away a user's name."""

import re
from collections.abc import Sequence
from pathlib import Path

from backscroll.sharing.masking.patterns import compiled

_NAME = r"[\w@+-]+(?:\.[\w@+-]+)*"
# A path starts here, also after an escape, a flag such as -I, or the a/ of a diff.
_PATH_START = (
    r"(?:(?<![\w.~/)\]}-])|(?<=\\[nrt])|(?<=\dm)|(?<=file://)"
    r"|(?<= -[A-Za-z])|(?<=\b[ab])|(?<=\b[ab]/))"
)
_FOLDER_START = r"(?:(?<=/-)|(?<=/--))"  # of a folder that an agent has named after a path
_ANY_HOME = (
    rf"(?=/){_PATH_START}(?:(?:/var|/mnt/[a-z]|/[a-z])?/(?:home|Users)/{_NAME}|/root(?![\w.-]))"
    rf"|\b[A-Za-z]:(?:\\{{1,4}}|/)Users(?:\\{{1,4}}|/){_NAME}"
    rf"|{_FOLDER_START}(?:home|Users)-\w+"
    rf"|%2[Ff](?:home|Users)%2[Ff]{_NAME}"
)


def without_homes(text: str, homes: Sequence[str]) -> str:
    for home in sorted({str(Path.home()), *homes}, key=len, reverse=True):
        if len(home := home.rstrip("/\\")) > 2 and home in text:
            start = _PATH_START if home.count("/") == 1 else ""  # `/app` is also in `src/app`
            text = compiled(rf"{start}{re.escape(home)}(?![\w-]|\.\w)").sub("~", text)
        if "/-" in text and (dashed := re.sub(r"[^A-Za-z0-9]", "-", home).strip("-")):
            text = compiled(rf"{_FOLDER_START}{dashed}(?!\w)").sub("~", text)
    return compiled(_ANY_HOME).sub("~", text)
