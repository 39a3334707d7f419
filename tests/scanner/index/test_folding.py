import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backscroll_scanner.index.folding import fold, folds_as_ascii, spans
from backscroll_scanner.index.query import parse
from backscroll_scanner.index.search import Searcher
from backscroll_scanner.model import Event, Kind
from tests.support.indexing import Index

PIECES = ["a", "E", " ", "ß", "İ", "é", "e\u0301", "각", "\u1100\u1161", "字", "\x1b[1;31m", "\x1b"]
texts = st.lists(st.sampled_from(PIECES)).map("".join)


def decomposed(text):
    return unicodedata.normalize("NFD", text)


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        (decomposed("Crème"), "crème"),
        ("Crème", decomposed("crème")),
        (decomposed("정원"), "정원"),
        ("2 \x1b[31mtests\x1b[0m\x1b(B failed", '"2 tests failed"'),
    ],
)
def test_what_reads_alike_is_found_and_marked(tmp_path, written, typed):
    text, words = f"Straße \x1b[1mand {written} after", parse(typed).words
    with Index(tmp_path) as index:
        index.write("0", [Event(Kind.TOOL, output=text)])
        (hit,) = Searcher(index.store).search(index.threads().values(), words)
    assert words[0].text in fold(hit.snippet)
    assert "\x1b" not in hit.snippet
    assert [text[slice(*span)] for span in spans(text, [words[0].text])] == [written]


@given(texts, texts)
def test_a_span_is_of_the_word_whatever_comes_before(before, after):
    text = f"{before}|Word|{after}"
    assert [text[slice(*span)] for span in spans(text, ["word"])] == ["Word"]


@given(texts)
def test_the_quick_way_to_fold_is_taken_only_where_it_is_right(text):
    data = text.encode()
    assert not folds_as_ascii(data) or data.lower() == fold(text).encode()


@given(texts)
def test_a_long_text_folds_as_its_lines_do(line):
    assert fold(f"{line}\n" * 300) == f"{fold(line)}\n" * 300


def test_a_long_query_may_hold_half_a_character():
    assert fold("Word\udcff " * 100) == "word\udcff " * 100
