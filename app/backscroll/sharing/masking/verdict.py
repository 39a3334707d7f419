"""Whether what follows a telling name is a secret, or code, a placeholder or a sentence."""

import re
from enum import Enum, auto

from backscroll.sharing.masking.names import Hint, words_of
from backscroll.sharing.masking.patterns import compiled


class Context(Enum):
    """What a value without quotes can be, where it stands."""

    DATA = auto()  # an environment, a flag, a URL: it stands for itself
    EITHER = auto()  # `name: value` and `name = value` are both settings and code
    CODE = auto()  # only a variable, unless it looks like none


_SHORTEST = 3
_SHORTEST_RANDOM = 8

_TELLING_WORDS = r"pass|pwd?|password|passwd|passphrase|secret|token|key|apikey|credential|auth"
_VARIABLE = r"[A-Za-z_][\w.]*"
_PLACEHOLDER = (
    r"\$\{(?:[{\"'].*|[A-Za-z_][\w.]*(?:[:(\[ ?|/#%-].*)?\}.*|[A-Za-z_.]*)"
    r"|\$\((?:[a-z]+ .*|[A-Za-z_./-]+\)?)"
    r"|\$(?:env:)?(?:[A-Z]+\d?|[A-Z0-9]*_[A-Z0-9_]+|\d)(?:[/:.\\].*)?|%[A-Z_]+%|%(?:\(\w+\))?[sdvq]"
    r"|\{\{.*\}\}|\{\{|\{%.*|<%.*|<\?.*"
    r"|[#\\]?\{[A-Za-z_.]*(?:[(\[].*)?\}|<[A-Za-z_ .-]+>?|\\\(.*\)"
    r"|\[(?i:masked|redacted|hidden|filtered)\]|(?i:redacted)"
    r"|[\w-]{0,12}(?:\.{3}|…|\*{3,})|[xX]{3,}|[\W_]{1,3}|(\W)\1+"
    r"|(?i:(?:[a-z]+[_-])?your[_ -][a-z_ -]+)"
    r"|(?:~|\.{1,2}|/(?:home|Users|etc|run|var|tmp|usr|opt|srv|mnt|app|root|path|dev|work\w*))"
    r"/[\w./@-]*"
)
_KEYWORDS = (
    r"none|null|nil|true|false|undefined|yes|no|on|off|required|optional|empty|unset|missing|set"
    r"|str|string|text|bytes|int|integer|number|float|bool|boolean|any|object|unknown|never|void"
    r"|varchar|char|dict|list|await|new|async|function|func|fn|lambda|typeof|yield|not|if|match"
    r"|try|return|raise|self|this|mut|read|write|inherit|include|omit|same-origin|default"
)
_RECEIVERS = (
    r"self|this|cls|super|args|opts|options|config|conf|cfg|settings|env|process|os|var|local|data"
    r"|req|request|res|resp|response|body|form|params|props|state|ctx|context|user|input|event"
    r"|result|payload|values|row|item|module|[a-z]"
)
_FILLERS = (
    r"(?i)\b(?:the|an?|to|for|of|is|are|was|be|must|should|your|and|or|not|no|in|with|from|if|that"
    r"|used?|uses|when|will|can|has|required|invalid|enter|missing|optional|as|via|only|by)\b"
)
# Digits that are part of a word that programmers use.
_NUMBERED_WORDS = (
    r"(?i)base(?:32|58|64)|b64|sha\d+|md5|utf-?8|oauth2|auth0|[iuf](?:8|16|32|64)\b|s3|v\d\b"
)
_CHAIN = r"[&*!@:$]{0,2}[A-Za-z_]\w*+(?:(?:[?!]?\.|::|->)[$#]?[A-Za-z_]\w*+)*+"


def is_placeholder(value: str) -> bool:
    """Such as `$TOKEN`, `{{ secret }}`, `<your key>` or the path of a file."""
    if compiled(_PLACEHOLDER).fullmatch(value):
        return True
    return bool(compiled(rf"\$(?:{_VARIABLE})").fullmatch(value)) and _names_a_secret(value)


def is_sentence(value: str) -> bool:
    return " " in value and bool(compiled(_FILLERS).search(value)) and not _looks_random(value)


def is_secret_literal(value: str, name: str, hint: Hint) -> bool:
    """Judge a value that stands for itself, as one in quotes does."""
    if len(value) < _SHORTEST or is_placeholder(value):
        return False
    if hint is Hint.FAINT:
        return _looks_random(value) and not compiled(r"\s|://|\$\{").search(value)
    words = words_of(value)
    if value.isascii() and _is_wordy(value) and words and words == words_of(name)[-len(words) :]:
        return False  # a label or a constant: `PASSWORD = "password"`
    if _names_a_secret(value) and (
        is_sentence(value) or compiled(r"[A-Z]+(_[A-Z]+)+").fullmatch(value)
    ):
        return False  # a message, or the name of a variable
    if hint is Hint.LIKELY:
        is_count = value.isdigit() and len(value) < _SHORTEST_RANDOM
        return not (is_count or is_sentence(value) or compiled(_KEYWORDS).fullmatch(value.lower()))
    return value.lower() not in ("string", "none", "null", "true", "false")


def is_secret_word(value: str, rest: str, name: str, hint: Hint, context: Context) -> bool:
    """Judge a value without quotes. `rest` is its line, from its own start on."""
    if compiled(rf"(?:{_KEYWORDS})[.:?!\[\]|]*", re.IGNORECASE).fullmatch(value):
        return False
    if not is_secret_literal(value, name, hint) or _is_expression(rest, context):
        return False
    if compiled(rf"{_CHAIN}[.:!?]?").fullmatch(value):
        return not _is_variable(value, hint, context)
    if context is Context.DATA or _looks_random(value):
        return True
    if compiled(r"[\d.,_]+[a-zA-Z%]{0,2}").fullmatch(value):
        return hint is Hint.SURE and value.isdigit()
    return not _is_wordy(value) or (hint is Hint.SURE and context is Context.EITHER)


def _is_expression(line: str, context: Context) -> bool:
    """A call, an index, a generic type, or something in brackets."""
    start = compiled(rf"({_CHAIN})?(?:!|\?\.|::)?[(\[{{<]").match(line)
    if not start or _looks_random(start[1] or ""):
        return False
    head, inside = start[1] or "", line[start.end() :]
    word = compiled(r"[^\s\"'`]*").match(inside)
    if word and compiled(r"[)\]}][A-Za-z0-9]|\w[#@$%^!~]").search(word[0]):
        return False
    if not head or (context is Context.DATA and head.isalnum()):
        return not (word and _looks_random(word[0]))
    return bool(compiled(r"[)\]}>]|[(\[{,]\s*$|^\s*$|[\"'`]").search(inside))


def _is_variable(value: str, hint: Hint, context: Context) -> bool:
    if _looks_random(value):
        return False
    parts = compiled(r"\W+").split(value.strip("&*!@:$.?"))
    is_member = len(parts) > 1
    if is_member and compiled(_RECEIVERS).fullmatch(parts[0]):
        return True
    if not _is_wordy(value):  # `token2` is a variable, and `hunter2` is none
        is_numbered = compiled(r"\D+\d\D*").fullmatch(value) and _names_a_secret(value)
        return context is not Context.DATA and bool(is_numbered)
    if context is Context.DATA:
        return is_member and _names_a_secret(parts[-1])
    return context is Context.CODE or hint is not Hint.SURE or _names_a_secret(value)


def _names_a_secret(value: str) -> bool:
    telling = compiled(rf"(?:{_TELLING_WORDS})s?")
    return any(map(telling.fullmatch, words_of(value))) and not _looks_random(value)


def _is_wordy(value: str) -> bool:
    return not compiled(r"\d").search(compiled(_NUMBERED_WORDS).sub("", value))


def _looks_random(value: str) -> bool:
    """Words have few changes between letters and digits, and few lone letters."""
    for run in compiled(rf"[^\s._:/-]{{{_SHORTEST_RANDOM},}}").findall(value):
        words = words_of(compiled(_NUMBERED_WORDS).sub("", run))
        numbers = sum(word.isdigit() for word in words)
        scraps = sum(len(word) <= 2 for word in words)
        is_scrappy = scraps >= 4 and 2 * scraps > len(words)
        if (numbers >= 2 and len(words) > numbers + 1) or (is_scrappy and run.isalnum()):
            return True
    return False
