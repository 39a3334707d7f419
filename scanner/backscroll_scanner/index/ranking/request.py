"""What a query asks for when it is taken as something half remembered, or pasted."""

import re
import unicodedata

from msgspec import Struct

from backscroll_scanner.index.folding import fold
from backscroll_scanner.index.query import Query, Token, Word, parse, tokenize
from backscroll_scanner.index.text import Part

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"

_MOST_TERMS = 16
# Compiled at its first use, since its wide ranges would cost every start 20 ms.
_PIECES = rf"([{UNSPACED}]+)|[^\W_{UNSPACED}](?:[^\W_{UNSPACED}]|[\u0900-\u0dff])*"
_HUMPS = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_NOT_PROSE = re.compile(r"""[^\w\s?,.'"]|\w[._]\w""")
_CODE = re.compile(r"\s--?\w\b|\s--|[:=(){}[\]|<>]")
_OPTION = re.compile(r"-.*|[A-Za-z0-9]|\W+")  # after its first dash
_PHRASE_TOKENS = 4  # so many plain words in a row are no chance
_FILLERS = frozenset(
    """a about after all also am an and any are as at be been before being but by can could d did
    do does doing for from had has have having he her here him his how i if in into is it its ll m
    me my of on or our re s she should so some t than that the their them then there these they
    this those to us ve was we were what when where which while who whom why will with would you
    your""".split()  # noqa: SIM905
)


class Request(Struct, frozen=True):
    terms: tuple[str, ...]  # folded words to rank by
    loose: tuple[Word, ...]  # a thread that has all of these as typed is an exact match
    strict: tuple[Word, ...]  # phrases, exclusions and files, which every match must satisfy
    parts: frozenset[Part]
    phrase: str  # the words as typed, without the filters
    pasted: str  # the whole text, if it may have been copied from a thread
    is_code: bool  # like a command or an error, so it is as likely in a tool's text as in a prompt


def request_of(query: Query) -> Request:
    """Without terms, there is nothing to rank by."""
    parts = next((w.parts for w in query.words if Part.CHANGED_FILE not in w.parts), frozenset())
    strict = [word for word in query.words if Part.CHANGED_FILE in word.parts]
    loose: list[Word] = []
    pieces, typed = [], []
    for token in tokenize(query.text):
        text = query.text[token.start : token.stop]
        if token.name and not any(w.parts == frozenset() for w in parse(text).words):
            continue
        typed.append(text)
        value = f"{token.name}:{token.value}" if token.name else token.value
        is_option = token.negated and _is_option(token, text)
        is_strict = text.lstrip("-").startswith('"') or (token.negated and not is_option)
        word = Word(fold(text if is_option else value), token.negated and not is_option, parts)
        if word.text:
            (strict if is_strict else loose).append(word)
            pieces += [] if word.negated else _pieces(value)
    telling = [piece for piece in pieces if piece not in _FILLERS] or pieces
    terms = sorted(dict.fromkeys(telling), key=len, reverse=True)[:_MOST_TERMS]
    phrase = " ".join(typed)
    may_be_pasted = len(typed) >= _PHRASE_TOKENS or (
        len(typed) + len(pieces) > 2 and _NOT_PROSE.search(phrase)
    )
    return Request(
        tuple(terms) or tuple(word.text for word in loose),
        tuple(sorted(loose, key=lambda word: -len(word.text))),
        tuple(strict),
        parts,
        fold(phrase),
        " ".join(fold(query.text).split()) if may_be_pasted else "",
        len(typed) > 2 and bool(_CODE.search(phrase)),
    )


def _is_option(token: Token, text: str) -> bool:
    """Nobody means to exclude `q` by `-q`, or `-force` by `--force`, or `>` by `->`."""
    return not text.startswith('-"') and bool(_OPTION.fullmatch(token.value))


def _pieces(text: str) -> list[str]:
    """Split names at their humps and underscores, and scripts without spaces into pairs."""
    pieces = []
    for match in re.finditer(_PIECES, unicodedata.normalize("NFC", text)):
        if run := match[1]:
            pieces += [run[at : at + 2] for at in range(max(1, len(run) - 1))]
        else:
            pieces += map(fold, _HUMPS.split(match[0]))
    return pieces
