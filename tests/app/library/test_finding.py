"""What every order of `find` must do. A new order is checked as soon as it is in `Order`."""

from typing import get_args

import pytest

from backscroll.library.finding import Order, Search
from backscroll.library.prices import Prices
from backscroll_scanner.index.query import parse
from backscroll_scanner.index.search import Searcher
from backscroll_scanner.model import Event, Kind
from tests.support.indexing import Index

CART = [Event(Kind.USER, "Round the cart")]


@pytest.fixture
def index(tmp_path):
    with Index(tmp_path) as index:
        index.write("new", CART, branch="fix", updated_at=3)
        index.write("old", CART, branch="main", updated_at=2)
        index.write("archived", CART, branch="fix", archived=True)
        index.write("spawned", CART, branch="fix", spawned=True)
        index.write("other", [Event(Kind.USER, "Deploy")], branch="fix")
        yield index


@pytest.fixture(params=get_args(Order))
def find(request, index):
    return lambda text, reach="listed": Search(
        Searcher(index.store),
        Prices(),
        parse(text),
        request.param,
        reach,
    )


def ids(search, index, cancelled=lambda: False):
    newest_first = sorted(index.threads().values(), key=lambda thread: -thread.updated_at)
    return [hit.thread.id for hit in search.hits(newest_first, cancelled)]


def test_equal_matches_come_once_and_newest_first(find, index):
    assert ids(find("cart"), index) == ["new", "old"]
    assert ids(find("-deploy"), index) == ["new", "old"]


def test_the_reach_decides_on_what_no_filter_asks_for(find, index):
    found = [
        set(ids(find("cart branch:fix", reach), index)) for reach in ("listed", "spawned", "all")
    ]
    assert found == [{"new"}, {"new", "spawned"}, {"new", "spawned", "archived"}]


def test_it_counts_the_matches_that_each_filter_hides(find, index):
    ids(search := find("cart branch:fix"), index)
    assert search.hidden() == {"branch:fix": 1, "archived": 1, "spawned": 1}


def test_asking_again_follows_the_index_even_after_a_cancelled_search(find, index):
    search = find("deploy")
    assert ids(search, index, lambda: True) == []
    assert ids(search, index) == ["other"]
    index.write("new", [Event(Kind.USER, "Deploy it")], updated_at=3)
    index.drop("other")
    assert ids(search, index) == ["new"]
