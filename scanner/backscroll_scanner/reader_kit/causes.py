"""Names the cause of a provider's error, from what was recorded of it."""

import re

from backscroll_scanner.model import Cause

_TOO_LONG = (
    r"context[ _](window|length|size|limit)",
    r"(prompt|input)( is)? too long",  # Anthropic, Bedrock, Ollama
    r"request[ _](entity )?too[ _]large",  # OpenAI and Groq, which give it a rate limit's status
    r"exceeds the maximum (number of tokens|allowed input length)",  # Gemini, OpenRouter
    r"maximum prompt length",  # xAI
    r"reduce the length of the messages",  # Groq
    r"exceeded model token limit",  # Kimi
    r"prompt token count of \d+ exceeds|max_prompt_tokens_exceeded",  # Copilot
    r"input tokens exceed the configured limit",  # OpenAI
    r"prompt exceeds max length|range of input length",  # Z.ai, Qwen
)
_TELLING_WORDS = {
    Cause.CONTEXT_OVERFLOW: "|".join(_TOO_LONG),
    Cause.USAGE_LIMIT: r"usage[ _]limit|insufficient[ _](quota|credits|balance)|credit balance"
    r"|exceeded your current quota|out of credits|hit your \w* ?limit|daily quota",
}
_WORDS = {
    Cause.RATE_LIMIT: r"rate[ _-]?limit|too many requests|resource_exhausted",
    Cause.AUTH: r"unauthori[sz]ed|authentication[ _](error|failed)|(invalid|incorrect).{0,9}api.key"
    r"|api key not valid|not logged in|token has expired",
    Cause.PROVIDER_ERROR: r"overloaded|internal server error|server_error|service unavailable"
    r"|bad gateway|invalid_request_error",
    Cause.NETWORK: r"connection (error|refused|reset|closed|failed)|econn(refused|reset)|enotfound"
    r"|etimedout|timed out|fetch failed|network (error|is unreachable)|stream disconnected"
    r"|^terminated$|socket hang up",  # how Node.js reports a stream that was cut
}
_STATUS = re.compile(
    r"(?:^|\b(?:status(?:[ _]?code)?|code|http|api error))\W{0,4}([45]\d\d)\b", re.IGNORECASE
)
_STATUSES = {
    401: Cause.AUTH,
    402: Cause.USAGE_LIMIT,
    403: Cause.AUTH,
    413: Cause.CONTEXT_OVERFLOW,
    429: Cause.RATE_LIMIT,
}
_LOOKED_AT = 4000


def cause_of_error(message: str, status: int | None = None) -> Cause:
    """A spent quota and a full context share their status with other errors, so words go first."""
    message = message[:_LOOKED_AT]
    if cause := _by_words(message, _TELLING_WORDS):
        return cause
    if status is None and (match := _STATUS.search(message)):
        status = int(match[1])
    if status is not None and status >= 400:
        return _STATUSES.get(status, Cause.PROVIDER_ERROR)
    return _by_words(message, _WORDS) or Cause.UNKNOWN


def _by_words(message: str, patterns: dict[Cause, str]) -> Cause | None:
    found = (cause for cause, words in patterns.items() if re.search(words, message, re.IGNORECASE))
    return next(found, None)
