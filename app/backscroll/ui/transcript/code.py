"""Splits source code into coloured pieces."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from pygments.lexer import Lexer

Ink = Literal["keyword", "string", "number", "comment", "name"]

# Lexers are regular expressions, some of which crawl on long input. Past these, code is plain.
_CHARACTERS = 12_000
_LINE_CHARACTERS = 400
_FENCE = re.compile(r"```([\w+#-]{1,20})")
_INKS: dict[str, Ink] = {
    "Token.Keyword": "keyword",
    "Token.Operator.Word": "keyword",
    "Token.Name.Tag": "keyword",
    "Token.Literal.String": "string",
    "Token.Literal.Number": "number",
    "Token.Name.Builtin": "number",
    "Token.Comment": "comment",
    "Token.Name.Function": "name",
    "Token.Name.Class": "name",
    "Token.Name.Decorator": "name",
}


@lru_cache(maxsize=128)
def inked_spans(code: str, language: str) -> tuple[tuple[int, int, Ink], ...]:
    too_long = len(code) > _CHARACTERS or max(map(len, code.split("\n"))) > _LINE_CHARACTERS
    if too_long or not language or (lexer := _lexer(language.lower())) is None:
        return ()
    return tuple(
        (start, min(start + len(text), len(code)), ink)
        for start, token, text in lexer.get_tokens_unprocessed(f"{code}\n")
        if (ink := _ink_of(token))
    )


def load_lexers(markdown: str) -> None:
    """Import what a text's code will need, which is too slow to do while drawing."""
    for language in set(_FENCE.findall(markdown)[:20]):
        _lexer(language.lower())


@lru_cache(maxsize=256)
def _lexer(language: str) -> "Lexer | None":
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        return get_lexer_by_name(language)
    except ClassNotFound:
        return None


@lru_cache(maxsize=512)
def _ink_of(token: object) -> Ink | None:
    return next((ink for prefix, ink in _INKS.items() if str(token).startswith(prefix)), None)
