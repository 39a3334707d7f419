"""How surely a name says that its value is a secret."""

from enum import IntEnum
from functools import lru_cache

from backscroll.sharing.masking.patterns import compiled

LONGEST_NAME = 100

# Every telling name has one of these in it, in any case.
STEMS = "pass|pw|psk|secret|token|key|cred|auth|salt"


class Hint(IntEnum):
    NONE = 0
    FAINT = 1  # `key`, `token_for_upload`: only a value that looks random is a secret
    LIKELY = 2  # `token`, which lexers and models have too
    SURE = 3  # `password`, `api_key`: even a plain word is a secret


_SURE = (
    r"pass_?w(?:or)?ds?|pass_?phrase|passcode|secret|(?<![a-z])psk"
    r"|(?:db|sql|pg|redis|require|store|key|ssh|smtp|mail|ftp|admin|user|root)_?(?:pass|pwd?)"
    r"|(?:api|app|access|secret|private|priv|account|auth|signing|encryption|license|master"
    r"|client|consumer|subscription|service|shared|hmac|jwt|aes|role)_?keys?"
    r"|(?:api|access|auth|bearer|refresh|session|bot|private|secret|security)_?token|masterauth"
)
_LIKELY = r"token|credentials?|(?<![a-z])(?:pass|pwd?|creds|secrets)|(?<=_)auth"
_FAINT = r"(?<![a-z])(?:key|auth|salt|tokens)"
# Words after which a name still means the secret itself.
_QUALIFIERS = (
    r"(?:_(?:\d+|v|value|val|str|string|text|plain|plaintext|raw|base|b|hex|data|old|new"
    r"|prod|production|live|dev|development|staging|test|local|default|admin|root|confirmation))*"
)
# A name with one of these at its start or end is about a secret, or about another kind of key.
_OTHER_THING = (
    r"(?:^|_)(?:public|pub|publishable|primary|foreign|cache|sort|partition|idempotency|dedupe?"
    r"|storage|query|row|object|map|group|host|project|thread|session|page)_key$"
    r"|_(?:url|uri|endpoint|file|filename|path|dir|name|names|id|ids|arn|ref|type|kind|count|length"
    r"|len|size|limit|usage|field|label|prefix|header|env|var|regex|pattern|at|fingerprint|stdin)$"
)


def words_of(name: str) -> list[str]:
    """Split `dbPassword2`, `DB_PASSWORD_2` and `db.password-2` alike."""
    return [word.lower() for word in compiled(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+").findall(name)]


@lru_cache(maxsize=4096)
def hint_of(name: str) -> Hint:
    words = "_".join(words_of(name[-LONGEST_NAME:]))
    if name in ("PASS", "Pass") or compiled(_OTHER_THING).search(words):  # a test's verdict
        return Hint.NONE
    if compiled(rf"(?:{_SURE}){_QUALIFIERS}$").search(words):
        return Hint.SURE
    if compiled(rf"(?:{_LIKELY}){_QUALIFIERS}$").search(words):
        return Hint.LIKELY
    if compiled(rf"(?:{_SURE}|{_LIKELY})_|{_FAINT}{_QUALIFIERS}$").search(words):
        return Hint.FAINT
    return Hint.NONE
