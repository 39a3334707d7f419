import pytest

from backscroll_scanner.model import Cause
from backscroll_scanner.reader_kit.causes import cause_of_error


@pytest.mark.parametrize(
    ("message", "status", "cause"),
    [
        ("You exceeded your current quota", 429, Cause.USAGE_LIMIT),
        ("prompt is too long", 400, Cause.CONTEXT_OVERFLOW),
        ("last status: 429", None, Cause.RATE_LIMIT),
        ("API Error: 401", None, Cause.AUTH),
        ("timed out", 504, Cause.PROVIDER_ERROR),
        ("Connection refused", None, Cause.NETWORK),
        ("line 429 is odd", None, Cause.UNKNOWN),
    ],
)
def test_the_cause_is_what_was_recorded(message, status, cause):
    assert cause_of_error(message, status) is cause
