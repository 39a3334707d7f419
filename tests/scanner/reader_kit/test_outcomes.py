import pytest

from backscroll_scanner.model import Tokens
from backscroll_scanner.reader_kit.outcomes import add_typed_answers
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.tokens import cache_within_input


@pytest.mark.parametrize(
    ("answer", "is_typed"),
    [
        ("Red", False),
        ("Blue, or green, Red", False),
        ("Red, but darker", True),
        ("Dark Red", True),
        ("  ", False),
    ],
)
def test_an_answer_is_typed_unless_it_only_picks_options(answer, is_typed):
    out = Recorder(None, print)
    add_typed_answers(out, [answer], ["Red", "Blue, or green"])
    assert out.count == is_typed


def test_an_input_smaller_than_the_cache_does_not_include_it():
    assert cache_within_input(100, 5, 60, 30) == Tokens(10, 5, 60, 30)
    assert cache_within_input(10, 5, 60, 30) == Tokens(10, 5, 60, 30)
