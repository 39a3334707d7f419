import pytest
from hypothesis import given
from hypothesis import strategies as st

from backscroll.library.finding import Search
from backscroll.library.prices import Prices
from backscroll_scanner.index.query import parse
from backscroll_scanner.model import Event, Kind
from tests.support.indexing import Index, noise


def said(text):
    return Event(Kind.USER, text)


def ran(command, output=""):
    return Event(Kind.TOOL, input=command, output=output)


APART = Event(Kind.CONTEXT, " " * 30_000)  # ends a chunk
THREADS = {
    "about": [
        said("Hello"),
        ran("ls"),
        said("The cart rounding is off."),
        said("Fixed the rounding."),
    ],
    "output": [ran("cat notes", "rounding cart " * 50)],
    "inside": [ran("ls", "surrounding.txt cartography")],
    "sprawl": [said("cart"), APART, said("fix"), APART, said("rounding"), APART, said("deploy")],
    "command": [
        ran("pytest -q test_refund.py -k partial", "E  KeyError: 'vat'\n   host:db is:failed")
    ],
    "talk": [
        said("Is the refund partial? pytest says KeyError for vat in test_refund.py, see 7f3a9c")
    ],
    "7f3a9c-55": [said("Rename parseInvoiceTotal"), ran("make", "the quokkas escaped")],
    "chinese": [said("修复数据库连接超时的问题"), said("Исправь округление")],
}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    with Index(tmp_path_factory.mktemp("index")) as index:
        for name, events in THREADS.items():
            index.write(name, events)
        yield index


def hits(index, query, order="best"):
    search = Search(index.searcher, Prices(), parse(query), order, "all")
    return list(search.hits(list(index.threads().values())))


def ids(index, query):
    return [hit.thread.id for hit in hits(index, query)]


def test_a_spoken_word_is_above_an_output_and_a_whole_word_above_a_part(index):
    assert ids(index, "rounding") == ["about", "sprawl", "output", "inside"]


@pytest.mark.parametrize(
    ("query", "first", "exact"),
    [
        ("where did I fix the cart rounding", "about", False),
        ("cart rounded", "about", False),
        ("cart_rounding", "about", False),
        ("invoice total", "7f3a9c-55", True),
        ("parse_invoice_total", "7f3a9c-55", False),
        ("数据库超时", "chinese", False),
        ("pytest -q test_refund.py -k partial", "command", True),
        ("KeyError: 'vat' host:db is:failed", "command", True),
        ("pytest -q test_refund.py -k other", "command", False),
        ("7f3a9c", "7f3a9c-55", True),
    ],
)
def test_what_is_half_remembered_or_pasted_is_first(index, query, first, exact):
    best = hits(index, query)[0]
    assert (best.thread.id, best.exact) == (first, exact)


@pytest.mark.parametrize(
    ("typo", "word"),
    [
        ("roundnig", "rounding"),
        ("refnd", "refund"),
        ("deplpy", "deploy"),
        ("окргуление", "округление"),
        ("quokaks", "quokkas"),  # only an output has it
    ],
)
def test_a_typo_is_taken_for_a_word_that_is_there(index, typo, word):
    best = hits(index, typo)[0]
    assert (best.exact, best.taken_for) == (False, ((typo, word),))
    assert word in best.snippet


def test_the_snippet_is_the_best_passage(index):
    best = hits(index, "cart rounding")[0]
    assert (best.position, best.snippet) == (2, "The cart rounding is off.")


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("xylophone quagga", []),
        ("xylophone cart", []),
        ('"roundnig"', []),
        ('rounding "is off"', ["about"]),
        ("rounding -cart", []),
        ("rounding agent:pi", []),
        ("in:prompt rounding -deploy", ["about"]),
    ],
)
def test_nonsense_finds_nothing_and_what_is_strict_stays_so(index, query, found):
    assert ids(index, query) == found


@given(
    st.lists(
        st.sampled_from(["cart", "ou", "e", "the", "-fix", "py", "库", "rounding", ":"]),
        min_size=1,
        max_size=3,
    )
)
def test_every_exact_match_is_found_once_and_marked_so(index, words):
    query = " ".join(words)
    exact = [hit.thread.id for hit in hits(index, query) if hit.exact]
    assert sorted(exact) == sorted(hit.thread.id for hit in hits(index, query, "newest"))


def test_exact_matches_beyond_those_that_are_read_closely_follow(tmp_path):
    with Index(tmp_path) as index:
        for number in range(70):
            index.write(str(number), [ran("cat", f"{noise(40, number)} walrus")])
        index.write("spoken", [said("walrus")])
        found = ids(index, "walrus")
    assert (found[0], len(set(found))) == ("spoken", 71)


def test_a_word_leaves_the_file_with_its_thread(tmp_path):
    with Index(tmp_path) as index:
        index.write("0", [said("keep this")])
        index.write("1", [said("the key is zq7wordfish")])
        index.write("1", [said("and more")])
        index.store.shrink()
        assert b"q7wordfish" in index.store.path.read_bytes()
        index.write("1", [said("the key is gone")], restart=True)
        index.writer.tidy()
        assert b"q7wordfish" not in index.store.path.read_bytes()
        assert ids(index, "keys") == ["1"]


def test_a_quote_beside_an_emoji_is_not_taken_for_damage(index):
    assert ids(index, '🤔"') == []
    assert ids(index, "quokkas") == ["7f3a9c-55"]


@pytest.mark.parametrize(
    "query", ["file:nowhere.py cart rounding is off", "超时 -库", "cartography -.txt"]
)
def test_a_file_filter_and_any_exclusion_stay_strict(index, query):
    assert ids(index, query) == []
