import time
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backscroll_scanner.index.query import FILTERS, Token, parse, tokenize
from backscroll_scanner.model import Cause, Origin, State, Tokens, Usage
from tests.support.indexing import thread_named


def threads():
    return [
        thread_named(
            "a",
            branch="fix/a",
            branches=("main", "fix/a"),
            remote_url="git@example.com:acme/shop.git",
            models=("gpt-5.5",),
            state=State.FAILED,
            cause=Cause.AUTH,
            tags=("Later",),
            starred=True,
            updated_at=datetime(2020, 10, 1).timestamp(),
            usage=(Usage("2020-10-01", "gpt-5.5", "", Tokens(9)),),
        ),
        thread_named(
            "b",
            origin=Origin("dev@box", "copilot", "/c"),
            branch="main",
            branches=("main",),
            inferred_branch="fix/ab",
            inferred_branches=("spike", "fix/ab"),
            cwd="/srv/blog",
            state=State.RUNNING,
            headless=True,
            updated_at=time.time() - 3600,
        ),
        thread_named(
            "c",
            origin=Origin(None, "pi", "/p"),
            state=State.INTERRUPTED,
            archived=True,
            spawned=True,
        ),
    ]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("branch:fix/a", "ab"),
        ("BRANCH:FIX/A", "ab"),
        ("branch:=fix/a", "a"),
        ("branch:main", ""),
        ("-branch:fix", "c"),
        ("branch:", "abc"),
        ("was:main", "ab"),
        ("was:spike", "b"),
        ("was:=fix/ab", "b"),
        ("agent:pi", "c"),
        ("host:local", "ac"),
        ("host:box", "b"),
        ("host:dev@box", "b"),
        ("project:shop", "a"),
        ("project:blog", "b"),
        ("project:=example.com/acme/shop", "a"),
        ("tag:later", "a"),
        ("model:gpt-5", "a"),
        ("cause:auth", "a"),
        ("day:2020-10", "a"),
        ("is:failed", "a"),
        ("is:interrupted", "c"),
        ("is:running", "b"),
        ("is:starred", "a"),
        ("is:archived is:spawned", "c"),
        ("is:headless", "b"),
        ("after:2020-10-01", "ab"),
        ("before:2020-10-01", "c"),
        ("after:2h", "b"),
        ("before:3d", "ac"),
        ("was:main -is:failed", "b"),
    ],
)
def test_filters(query, expected):
    parsed, left = parse(query), threads()
    for each in parsed.filters:
        left = each.admitted(left)
    assert ("".join(thread.id for thread in left), parsed.words) == (expected, ())


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("https://Example.com/a", ["https://example.com/a"]),
        ("todo:later std::vec", ["todo:later", "std::vec"]),
        ("is:odd in:space after:lunch", ["is:odd", "in:space", "after:lunch"]),
        ('"a  phrase" "never closed', ["a  phrase", "never closed"]),
        ('"branch:x" "--force" "say ""hi"""', ["branch:x", "--force", 'say "hi"']),
        ('- "" a-b', ["a-b"]),
    ],
)
def test_what_is_no_filter_is_a_word(query, words):
    parsed = parse(query)
    assert ([word.text for word in parsed.sought], parsed.filters) == (words, ())


pieces = st.sampled_from([*FILTERS, *':="- \0\udcff', "0001-01-01", "9999-12-31", "999999y"])


@given(st.lists(pieces | st.text(max_size=3)).map("".join))
def test_no_input_is_an_error(text):
    query = parse(text)
    assert all(word.text.encode() for word in query.words)
    assert all(len(each.admitted(threads())) <= 3 for each in query.filters)


@given(
    st.sampled_from(["", "branch"]),
    st.lists(st.sampled_from(["is:", "tag", *':="- a']), min_size=1).map("".join),
    st.booleans(),
)
def test_a_printed_token_reads_back_as_itself(name, value, negated):
    (token,) = tokenize(str(Token(name, value, negated)))
    assert (token.name, token.value, token.negated) == (name, value, negated)
