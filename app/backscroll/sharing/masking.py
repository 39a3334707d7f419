"""Hides keys, tokens, passwords and home folders in text that is about to be shared.

Every pattern takes linear time, since an output may be a megabyte on one line.
"""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from backscroll_scanner.model import Thread

MASK = "[masked]"

_TOKEN_SHAPES = (
    r"sk-(?=[\w-]{0,40}[0-9A-Z]|(?:proj|ant|or|svcacct|admin|test|live)-)[\w-]{12,}",
    r"sk-[a-z]{20,}",
    r"[sr]k_(?:live|test)_\w{10,}|whsec_\w{20,}",  # Stripe
    r"gh[pousr]_\w{16,}|github_pat_\w{20,}",
    r"gl(?:pat|dt|rt|ptt|oas)-[\w-]{16,}",  # GitLab
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16,}",  # AWS
    r"AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}",  # Google
    r"(?:xox[abeoprs]|xapp)-[\w-]{10,}",  # Slack
    r"(?:hf|gsk|npm|r8|ntn|shpat|shpss|sbp|do[opr]_v1|lin_api)_[A-Za-z0-9]{28,}",
    r"(?:xai|pplx|nvapi|tvly|tskey|pypi)-(?=[\w-]{0,40}[0-9A-Z])[\w-]{28,}",
    r"SG\.[\w-]{16,}\.[\w-]{16,}|hvs\.[\w-]{24,}|AGE-SECRET-KEY-1[A-Z0-9]{50,}",
    r"eyJ[\w-]{8,1000}+\.[\w-]{8,}+\.[\w-]*",  # JSON Web Token
    r"\d{8,10}:AA[\w-]{30,}",  # Telegram
    # One that the end of a title has cut short.
    r"(?:sk[-_]|gh[pousr]_|github_pat_|glpat-|AKIA|AIza|xox.-|hf_|eyJ)[\w.-]{1,200}+(?=…)",
)
# A word starts here, also after an escape such as the \n of JSON or a terminal's colour.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=[\[;]\dm)|(?<=[\[;]\d\dm)|(?<=\[[mK])|(?<=%3D|%20))"
_FIRST_LETTER = r"(?=[sSrwgAyGxhndltpe\d])"  # only for speed
_TOKEN = rf"{_FIRST_LETTER}{_START}(?:{'|'.join(_TOKEN_SHAPES)})"
# A colour can part a secret from its name, or split it. One that marks where it starts is of use.
_COLOUR = rf"\x1b\[[\d;]{{0,40}}[mK](?!{_TOKEN}|-----BEGIN)"

# If its end was cut off, a key goes on for as long as there is Base64, on numbered lines too.
_PRIVATE_KEY = (
    r"-----BEGIN[A-Z0-9 ]{0,30} PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[^-]++|-(?!----))*+-----END[A-Z0-9 ]{0,50}-----"
    r"|(?:(?:\s|\\[nr])*+(?:\d{1,6}[\t→:|] ?)?[+-]?[A-Za-z0-9+/=]{16,}+)*)"
)

# In each of these, the group is the secret, and what comes before it gives it away.
_INTRODUCED = (
    r"://[^\s:/@\"']{0,200}:([^\s/\"']{1,500})@",
    r"https?://([\w-]{32,500})@",
    r"PASSW(?:OR)?D=(?![$<{%*=\[])([^\s\"'`\\]{4,500}+)(?<![(\[])",
    r"PASSW(?:OR)?D='(?![<{%*]|\$\{|\$[A-Z_]+')([^\n']{4,500})'",
    r"(?:PASSWORD|SECRET|TOKEN|_KEY)(?:_[A-Z0-9]{1,20}){1,2}=[\"']?"
    r"(?=[A-Za-z]{0,40}\d)([A-Za-z0-9+/=-]{16,})",
    r"(?i:secret_?access_?key)[ =:\"']{1,5}([A-Za-z0-9+/]{40,})",
    r"(?:\"auth\": ?\"|client-key-data: )([A-Za-z0-9+/=]{16,})",
    r"machine \S{1,200}\s{1,20}login \S{1,200}\s{1,20}password (?![$<{])([^\s\"'\\]{4,})",  # .netrc
    r"assword (?:is|to) [\"'`](?![$<{])([^\s\"'`]{4,500})[\"'`]",
    r"assword is (?=[A-Za-z]{0,40}\d)(?!\d{1,3}[ -])([^\s\"'`]{5,500}[^\s\"'`.,;)])",
    r"<[Pp]assword>(?![$<{])([^\s<]{4,500})</",
    r"(?:sshpass -p ?|mysql(?:dump)? [^\n]{0,200}?(?<= )-p)[\"']?(?!\$)([^\s\"'\\]{4,})",
    r"(?i:authorization): (?=[\w.~+/=-]{0,40}\d)([\w.~+/=-]{16,})",
    r"(?i:authorization)\\?[\"']?\s{0,3}[:=]\s{0,3}\\?[\"']?[A-Za-z]{3,12} "
    r"(?![$<{])([\w.~+/=-]{6,})",
    r"[Bb]earer (?=[\w.~+/=-]{0,40}\d|[\w.~+/=-]{24})([\w.~+/=-]{8,})",
    r"(?i:cookie): ([\w.-]{1,100}=[^\r\n\"'\\]{8,})",
    r"hooks\.slack\.com/(?:services|workflows)/([\w/]{16,})",
    r"discord(?:app)?\.com/api/webhooks/([\w/-]{16,})",
    r"[?&](?:sig|key|X-Amz-Signature|X-Goog-Signature)=([\w%+/=-]{16,})",
    r"curl [^\n]{0,300}?(?:-u|--user) [\"']?[^\s:]{1,100}:(?!\$)([^\s\"']+)",
    r"--(?:password|token|api-key|secret|client-secret) [\"']?(?![-$<])([^\s\"'\\]{6,})",
)

_SECRET_NAME = (
    r"(?i:passw(?:or)?d|passphrase|_pass|_pwd|secret|token|credentials?"
    r"|(?:api|access|secret|private|account|auth|signing|encryption|license|master)[_ -]?key"
    r"|secret_key_base)|_KEY"
)
_ASSIGNMENT = (
    rf"(?=[_PpSsTtCcAaEeLlMm])(?P<name>{_SECRET_NAME})"
    r"(?:\\?[\"']\]?|\*\*|: str(?= =))?(?P<sign>[ \t]{0,20}(?::=|=>|:\*\*|[:=])[ \t]{0,20})"
    r"(?:\\?(?P<quote>[\"'])(?P<quoted>(?:(?!\\?(?P=quote))[^\n]){4,500})(?=\\?(?P=quote))"
    r"|\\?[\"'`]?(?P<bare>[^\s\"'`\\,;&<>(){}\[\]]{4,}+)(?P<bracket>[(\[{])?)"
)
_REFERENCE = r"[=$<{%~*]|\.{0,2}/\w+/|(?i:none|null|true|false|undefined|string)$"
_IDENTIFIER = r"[A-Za-z_][A-Za-z_]*\d?(?:\.\w+)*[:.!?]?|[\d.]{1,7}"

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


@cache
def _compiled(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Compile on first use, which keeps it out of the start-up."""
    return re.compile(pattern, flags)


def mask(text: str, homes: Sequence[str] = ()) -> str:
    """Secrets become `[masked]`. The user's home, `homes` and any usual home become `~`."""
    plain = _compiled(_COLOUR, re.ASCII).sub("", text) if "\x1b" in text else text
    masked = _without_homes(_without_secrets(plain), homes)
    return text if masked == plain else masked


def _without_secrets(text: str) -> str:
    text = _compiled(_PRIVATE_KEY).sub(MASK, text)
    text = _compiled(_TOKEN, re.ASCII).sub(MASK, text)
    for pattern in _INTRODUCED:
        text = _compiled(pattern).sub(_without_secret, text)
    return _compiled(_ASSIGNMENT).sub(_without_value, text)


def _without_homes(text: str, homes: Sequence[str]) -> str:
    for home in sorted({str(Path.home()), *homes}, key=len, reverse=True):
        if len(home := home.rstrip("/\\")) > 2 and home in text:
            start = _PATH_START if home.count("/") == 1 else ""  # `/app` is also in `src/app`
            text = _compiled(rf"{start}{re.escape(home)}(?![\w-]|\.\w)").sub("~", text)
        if "/-" in text and (dashed := re.sub(r"[^A-Za-z0-9]", "-", home).strip("-")):
            text = _compiled(rf"{_FOLDER_START}{dashed}(?!\w)").sub("~", text)
    return _compiled(_ANY_HOME).sub("~", text)


def mask_json(value: Any, homes: Sequence[str] = ()) -> Any:
    """Mask each string within a value, and whatever is filed under a name such as `api_key`."""
    top = [value]
    pending: list[tuple[Any, Any]] = [(top, 0)]  # a loop, since memory may be deeply nested
    while pending:
        parent, key = pending.pop()
        child = parent[key]
        if isinstance(child, msgspec.Raw):
            child = msgspec.json.decode(child)
        if isinstance(child, str):
            is_secret = child and _compiled(rf"(?:{_SECRET_NAME})$").search(str(key))
            parent[key] = MASK if is_secret else mask(child, homes)
        elif isinstance(child, dict):
            parent[key] = copy = _with_masked_names(child, homes)
            pending += ((copy, name) for name in copy)
        elif isinstance(child, list | tuple):
            parent[key] = items = list(child)
            pending += ((items, index) for index in range(len(items)))
    return top[0]


def homes_of(thread: Thread) -> tuple[str, ...]:
    """Give the home folder that holds a thread's agent, which may be anywhere on its host."""
    home, dot, _ = thread.origin.path.partition("/.")
    return (home,) if dot else ()


def _with_masked_names(table: dict[str, Any], homes: Sequence[str]) -> dict[str, Any]:
    masked: dict[str, Any] = {}
    for name, value in table.items():
        shown = name if name.isalpha() else mask(name, homes)
        masked[f"{shown} ({len(masked)})" if shown in masked else shown] = value
    return masked


def _without_secret(match: re.Match[str], group: int | str = 1) -> str:
    text = match.string
    return text[match.start() : match.start(group)] + MASK + text[match.end(group) : match.end()]


def _without_value(match: re.Match[str]) -> str:
    """Code such as `token = next_token` holds no secret, and stays readable."""
    group = "quoted" if match["quoted"] else "bare"
    value, name = match[group], match["name"]
    if match["bracket"] or _compiled(_REFERENCE).match(value):
        return match[0]
    is_setting = match["sign"] == "=" and (name.isupper() or "pass" in name)
    is_password = "pass" in name.lower() and match["sign"] == ": " and value.lower() != "password"
    is_wordy = len(value) < 20 or "." in value or "_" in value
    may_be_code = group == "bare" and is_wordy and _compiled(_IDENTIFIER).fullmatch(value)
    is_variable = "." in value or value.lower().endswith(name.lower())
    if may_be_code and (is_variable or not (is_setting or is_password)):
        return match[0]
    return _without_secret(match, group)
