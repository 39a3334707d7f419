import pytest

from backscroll_scanner.model import Cause
from backscroll_scanner.reader_kit.causes import cause_of_error


@pytest.mark.parametrize(
    ("message", "status", "cause"),
    [
        ("You exceeded your current quota", 429, Cause.USAGE_LIMIT),
        ("prompt is too long", 400, Cause.CONTEXT_OVERFLOW),
        ("Request too large for gpt-4o on tokens per min", 429, Cause.CONTEXT_OVERFLOW),
        ("This model's maximum prompt length is 131072", 400, Cause.CONTEXT_OVERFLOW),
        ("Please reduce the length of the messages", 400, Cause.CONTEXT_OVERFLOW),
        ("Input is too long for requested model.", 400, Cause.CONTEXT_OVERFLOW),
        ("Your request exceeded model token limit: 262144", 400, Cause.CONTEXT_OVERFLOW),
        ("prompt token count of 9 exceeds the limit of 8", 400, Cause.CONTEXT_OVERFLOW),
        ("Too many tokens, please wait before trying again.", 429, Cause.RATE_LIMIT),
        ("last status: 429", None, Cause.RATE_LIMIT),
        ("API Error: 401", None, Cause.AUTH),
        ("timed out", 504, Cause.PROVIDER_ERROR),
        ("Connection refused", None, Cause.NETWORK),
        ("terminated", None, Cause.NETWORK),
        ("Your plan was terminated", None, Cause.UNKNOWN),
        ("line 429 is odd", None, Cause.UNKNOWN),
    ],
)
def test_the_cause_is_what_was_recorded(message, status, cause):
    assert cause_of_error(message, status) is cause
