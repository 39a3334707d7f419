import random
from itertools import chain

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from backscroll_scanner.index import bitmaps
from backscroll_scanner.index.folding import spans
from backscroll_scanner.index.layout import SEGMENT_SLOTS
from backscroll_scanner.index.query import Token, parse
from backscroll_scanner.model import Divider, Event, FileChange, Kind, Status
from backscroll_scanner.reader_kit.delta import Amendment, Undo
from tests.support.indexing import Index, batch_of, noise

texts = st.text('abAB ßẞſsİıiΣςσﬃf日本🙂\n\\"%', max_size=12)
changes = st.lists(st.builds(FileChange, texts, texts), max_size=2).map(tuple)
outcomes = st.sampled_from(Status)
events = st.one_of(
    st.builds(
        Event, st.sampled_from([Kind.USER, Kind.ASSISTANT, Kind.REASONING, Kind.CONTEXT]), texts
    ),
    st.builds(
        Event, st.just(Kind.TOOL), input=texts, output=texts, status=outcomes, changes=changes
    ),
    st.just(Event(Kind.CONTEXT, "x" * 20_000)),  # ends a chunk
)
steps = st.tuples(
    st.sampled_from(["append"] * 4 + ["amend", "amend", "undo", "rewrite", "delete"]),
    st.sampled_from("012"),
    st.lists(events, min_size=1, max_size=5),
    st.integers(0, 30),
    texts,
)


@pytest.fixture
def index(tmp_path):
    with Index(tmp_path) as index:
        yield index


def hits(index, query):
    return list(index.searcher.search(index.threads().values(), parse(query).words))


def found(index, query):
    return {hit.thread.id for hit in hits(index, query)}


def shown_in(event, place):
    if event.kind is Kind.TOOL:
        paths = [change.path for change in event.changes]
        if place == "file":
            return paths if event.status is Status.OK and not event.undone else []
        diffs = [change.diff for change in event.changes]
        return [event.input, event.output, *paths, *diffs] if place in ("", "tool") else []
    places = {Kind.USER: ("", "prompt"), Kind.ASSISTANT: ("", "reply"), Kind.REASONING: ("",)}
    return [event.text] if place in places.get(event.kind, ()) else []


def plain_scan(thread, word, place=""):
    return [
        position
        for position, event in enumerate(thread)
        if any(word.casefold() in text.casefold() for text in shown_in(event, place))
    ]


def take_step(index, threads, step):
    verb, name, new, number, text = step
    old = threads.get(name, [])
    at = number % (len(old) or 1)
    if verb == "delete":
        index.drop(name)
        threads.pop(name, None)
    elif verb == "amend" and old:
        fields = {"output": text, "status": Status.OK}
        fields = fields if old[at].kind is Kind.TOOL else {"text": text}
        index.write(name, new, [Amendment.of(at, fields)])
        threads[name] = [*old[:at], replace(old[at], **fields), *old[at + 1 :], *new]
    elif verb == "undo" and old:
        index.write(name, edits=[Undo(at, len(old))])
        old[at:] = [replace(event, undone=True) for event in old[at:]]
    else:
        index.write(name, new, restart=verb == "rewrite")
        threads[name] = new if verb == "rewrite" else old + new


@given(st.lists(steps, min_size=4, max_size=14), st.randoms(use_true_random=True))
def test_search_equals_a_plain_scan_after_any_changes(tmp_path_factory, steps, chance):
    threads = {}
    with Index(tmp_path_factory.mktemp("index")) as index:
        for step in steps:
            take_step(index, threads, step)
        ever = [text for step in steps for event in step[2] for text in shown_in(event, "")]
        ever = [text for text in [*ever, *(step[4] for step in steps), "ss"] if text]

        def some_word():
            text = chance.choice(ever)
            word = text[chance.randrange(len(text)) :][: chance.randint(1, 9)]
            return chance.choice([word, word.upper(), word.lower()])

        def holders(word, place):
            return {name for name, thread in threads.items() if plain_scan(thread, word, place)}

        for _ in range(8):
            one, other = some_word(), some_word()
            place = chance.choice(["", "", "prompt", "reply", "tool"])
            query = f"in:{place} {Token('', one)}"
            having = holders(one, place)
            assert found(index, query) == having
            assert found(index, f"{query} {Token('', other)}") == having & holders(other, place)
            assert found(index, f"{query} -{Token('', other)}") == having - holders(other, place)
            assert found(index, str(Token("file", one))) == holders(one, "file")
            for hit in hits(index, query):
                positions = plain_scan(threads[hit.thread.id], one, place)
                assert index.searcher.positions(hit.thread, parse(query).words) == positions
                assert hit.position in positions
        for name, thread in index.threads().items():
            assert index.view.events(thread) == threads[name]


def test_every_stretch_of_a_megabyte_of_output_is_found(index):
    output = noise(1 << 20)
    index.write("0", [Event(Kind.TOOL, output=output, status=Status.OK)])
    thread = index.threads()["0"]
    with index.store.reading() as db:
        signatures = bitmaps.Signatures(db, bitmaps.Catalogue(db))
        # These overlap, so some lie across any boundary between pieces.
        for at in [*range(0, 70_000, 61), *range(len(output) - 400, len(output) - 1, 7)]:
            assert signatures.candidates(output[at : at + 300]).of(thread.row)
    assert found(index, output[500_000:560_000]) == {"0"}
    assert found(index, output[500_000:560_000] + "z") == set()


@pytest.mark.parametrize("threads_a_commit", [1, 8, 16])
def test_words_are_found_in_sealed_segments_and_after_they_are_swept(index, threads_a_commit):
    size, batches = SEGMENT_SLOTS, []
    words = {str(number): noise(12, number) for number in range(16)}
    filler = Event(Kind.CONTEXT, " " * 70_000)
    for name, word in words.items():
        pairs = [(Event(Kind.USER, f"{word}-{n}."), filler) for n in range(size // 7)]
        batches.append((index.ticket(name), batch_of(name, [*chain(*pairs)])))
    for at in range(0, len(batches), threads_a_commit):
        index.writer.commit(batches[at : at + threads_a_commit])
    assert index.rows_in("segments") == 2

    def check(alive):
        for name, word in words.items():
            for number in random.Random(name).sample(range(size // 7), 6):
                assert found(index, f"{word}-{number}.") == {name} & alive

    check(set(words))
    alive, sealed = set(list(words)[::4]), index.rows_in("segments")
    index.drop(*words.keys() - alive)
    check(alive)
    index.writer.tidy()
    assert index.rows_in("segments") < sealed
    check(alive)


def test_a_phrase_does_not_span_two_events_but_words_do(index):
    index.write("0", [Event(Kind.USER, "red"), Event(Kind.ASSISTANT, "green")])
    assert found(index, "green red") == {"0"}
    assert found(index, '"red green"') == found(index, "redgreen") == set()


def test_a_word_matches_the_labels_but_no_branch_that_was_left(index):
    labels = {"title": "Cart", "cwd": "/srv/shop", "branch": "fix/tax", "branches": ("old/one",)}
    index.write("77", [Event(Kind.DIVIDER, "Now on old/one", divider=Divider.BRANCH)], **labels)
    assert found(index, "cart SHOP x/ta 77") == {"77"}
    for query in ("old/one", "-fix/tax", "in:prompt cart"):
        assert found(index, query) == set()


def test_a_snippet_shows_the_match_although_folding_moved_it(index):
    index.write("0", [Event(Kind.USER, "ßﬃ" * 500 + " the Needle\nhere " + "y" * 500)])
    (hit,) = hits(index, "needle")
    assert "the Needle here" in hit.snippet[:50]
    assert len(hit.snippet) < 200


def test_spans_are_of_the_text_as_written():
    text = "Straße, ﬃ, STRASSE"
    assert [text[a:b] for a, b in spans(text, ["strasse"])] == ["Straße", "STRASSE"]


def test_a_cancelled_search_gives_no_more_results(index):
    for name in "012":
        index.write(name, [Event(Kind.USER, "word")])
    seen, words = [], parse("word").words
    for hit in index.searcher.search(index.threads().values(), words, lambda: bool(seen)):
        seen.append(hit)
    assert len(seen) == 1
