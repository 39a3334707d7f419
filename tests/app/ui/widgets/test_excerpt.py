import pytest
from hypothesis import given
from hypothesis import strategies as st

from backscroll.ui.widgets.excerpt import Budget, Gap, excerpt, printable

texts = st.lists(st.sampled_from(["a", "\n", "word " * 30, "ß"]), max_size=120).map("".join)


@given(texts, texts)
def test_pieces_and_gaps_account_for_the_text_and_keep_its_match(before, after):
    text = f"{before}NEEDLE{after}"
    pieces = excerpt(text, Budget(2, 3, 20), ["needle"])
    at = 0
    for piece in pieces:
        if isinstance(piece, Gap):
            at += piece.characters
        else:
            assert text.startswith(piece, at)
            at += len(piece)
    assert at == len(text)
    assert any("NEEDLE" in piece for piece in pieces if isinstance(piece, str))


@pytest.mark.parametrize("unit", ["x", "\n", "x\n", "x "])
def test_a_huge_text_is_cut_short_however_much_matches(unit):
    pieces = excerpt(unit * 200_000, Budget(8, 8), ["x"])
    assert sum(len(piece) for piece in pieces if isinstance(piece, str)) < 8000


@pytest.mark.parametrize(("between", "gaps"), [(3, 2), (4, 2), (5, 3)])
def test_a_line_or_two_between_matches_is_not_hidden(between, gaps):
    filler = "line\n" * 50
    text = f"{filler}needle\n" + "line\n" * between + f"needle\n{filler}"
    pieces = excerpt(text, Budget(2, 2), ["needle"])
    assert sum(isinstance(piece, Gap) for piece in pieces) == gaps


def test_escapes_go_and_unbroken_runs_are_broken():
    assert printable("\x1b[1;31mred\x1b(B\x1b[0m\x1b]0;title\x07\r\nnul\0") == "red\nnul\ufffd"
    assert [len(line) for line in printable("x" * 4500).split("\n")] == [2000, 2000, 500]
