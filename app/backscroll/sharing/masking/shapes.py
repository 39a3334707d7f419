"""Secrets that their own shape gives away, or the fixed words around them."""

import re

from backscroll.sharing.masking.patterns import MASK, compiled
from backscroll.sharing.masking.verdict import is_placeholder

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

# A password may hold a slash or an @. After a web address's colon, digits are rather a port.
_URL_PASSWORD = (
    r"://(?!(?:(?<=http://)|(?<=https://)|(?<=ws://)|(?<=wss://))[^\s:/@]{0,200}+:\d{1,5}[/?#])"
    r"(?!\[)[^\s:/\"']{0,200}+:((?:(?!://|[\"'][,)\]}])\S){1,500})@(?=[\w\[$/{<%])"
)
_ARGUMENT = (
    r"(?:'((?:[^\n'\\]|''|\\.){1,500}+)'|\"((?:[^\n\"\\]|\\.){1,500}+)\""
    r"|(?=\S{0,40}\d|(?<=-p)|(?<=-[pa] ))([^\s\"'\\]{4,}))"
)
_STRING = r"(?:'([^\n']{1,500}+)'|\"([^\n\"]{1,500}+)\")"
_EARLIER_ARGUMENT = r"[^\n,()]{1,200}+, ?"
# In each of these, the group that matches is the secret, and what is around it gives it away.
_INTRODUCED = (
    _URL_PASSWORD,
    r"https?://([\w-]{32,500})@",
    r":(?<=\w:)((?:(?!:)\S){1,200})@(?:tcp|unix)\(",  # Go's MySQL driver
    r"(?:oracle:thin:|sqlplus )\w{1,100}/(\S{1,200})@",
    r"(?:\"auth\": ?\"|client-key-data: )([A-Za-z0-9+/=]{16,})",
    r"machine \S{1,200}\s{1,20}login \S{1,200}\s{1,20}password ([^\s\"'\\]{4,})",  # .netrc
    r"assword (?:is|to) [\"'`]([^\s\"'`]{4,500})[\"'`]",
    r"assword is (?=[A-Za-z]{0,40}\d)(?!\d{1,3}[ -])([^\s\"'`]{5,500}[^\s\"'`.,;)])",
    rf"(?:IDENTIFIED|identified) (?i:(?:with \w{{1,50}} )?(?:by|as) (?:password )?){_ARGUMENT}",
    rf"(?:PASSWORD FOR|password for) \S{{1,200}} ?= ?(?:PASSWORD\()?{_ARGUMENT}",
    rf"sshpass -p ?{_ARGUMENT}",
    rf"(?:mysql|mariadb)\w{{0,10}} [^\n]{{0,200}}?(?<= )-p{_ARGUMENT}",
    rf"(?:docker login|az login|mongo\w{{0,10}}) [^\n]{{0,200}}?(?<= )-p {_ARGUMENT}",
    rf"sqlcmd [^\n]{{0,200}}?(?<= )-P ?{_ARGUMENT}",
    r"echo (?:-n )?[\"']?([^\s\"'|]{4,500}+)[\"']? ?\| ?"
    r"(?:sudo -S\b|[^\n|]{0,200}?--(?:password-stdin|with-token))",
    r"echo [\"']?[\w.-]{1,100}+:([^\s\"'|]{1,500}+)[\"']? ?\| ?(?:sudo )?chpasswd",
    # After a user's name, in a call or in an assignment to both.
    rf"(?:auth ?= ?|BasicAuth|Credentials?|\.login)\({_EARLIER_ARGUMENT}{_STRING}",
    rf"mysqli(?:_connect)?\((?:{_EARLIER_ARGUMENT}){{2}}{_STRING}",
    rf", (?i:password|passwd|pwd|secret) :?= \(?{_EARLIER_ARGUMENT}{_STRING}",
    rf"assword[\"'\]]{{1,3}}\)\.(?:fill|type|send_keys|sendKeys)\({_STRING}",
    rf"redis-cli [^\n]{{0,200}}?(?<= )-a {_ARGUMENT}",
    rf"ConvertTo-SecureString (?:-String )?(?!-){_ARGUMENT}",
    r"(?:uthorization|UTHORIZATION): (?=[\w.~+/=-]{0,40}\d)([\w.~+/=-]{16,})",
    r"(?:uthorization|UTHORIZATION)\\?[\"']?\]?\s{0,3}(?:=>|[:=,])\s{0,3}\\?[\"']?"
    r"(?i:basic|bearer|token|digest|negotiate|ntlm|api-?key|key|bot|oauth|ssws) "
    r"(?![A-Z_]*TOKEN\b)([\w.~+/=:-]{6,})",
    r"[Bb]earer (?=[\w.~+/=-]{0,40}\d|[\w.~+/=-]{24})([\w.~+/=-]{8,})",
    r"(?:ookie|OOKIE): ([\w.-]{1,100}=[^\r\n\"'\\]{8,})",
    r"hooks\.slack\.com/(?:services|workflows)/([\w/]{16,})",
    r"discord(?:app)?\.com/api/webhooks/([\w/-]{16,})",
    r"[?&](?:sig|key|X-Amz-Signature|X-Goog-Signature)=([\w%+/=-]{16,})",
    r"curl [^\n]{0,300}?(?:-u|--user) [\"']?[^\s:]{1,100}:([^\s\"']+)",
)


def without_colours(text: str) -> str:
    return compiled(_COLOUR, re.ASCII).sub("", text) if "\x1b" in text else text


def without_shapes(text: str) -> str:
    text = compiled(_PRIVATE_KEY).sub(MASK, text)
    return compiled(_TOKEN, re.ASCII).sub(MASK, text)


def without_introduced(text: str) -> str:
    for pattern in _INTRODUCED:
        text = compiled(pattern).sub(_without_secret, text)
    return text


def _without_secret(match: re.Match[str]) -> str:
    group, text = match.lastindex, match.string
    if group is None or is_placeholder(match[group]):
        return match[0]
    return text[match.start() : match.start(group)] + MASK + text[match.end(group) : match.end()]
