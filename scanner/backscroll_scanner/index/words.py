"""The word index: which chunks have a stem in what was said, or in what was run.

It leaves out tool output, which is nine tenths of a history and which the signatures cover.
"""

from collections.abc import Iterable

import apsw

from backscroll_scanner.index.connection import Connection

_TOKENIZER = ("unicode61", "remove_diacritics", "0")

# With secure-delete, the words of a scrubbed secret leave the file too.
SCHEMA = f"""
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(
    said, ran, content='', detail=column, columnsize=0, tokenize='porter {" ".join(_TOKENIZER)}');
INSERT INTO words (words, rank) VALUES ('secure-delete', 1), ('hashsize', 8000000);
CREATE VIRTUAL TABLE IF NOT EXISTS stems USING fts5vocab(words, row);
"""
THREAD_BITS = 26  # a row's id is its chunk's, followed by its thread's


def add(db: Connection, rows: Iterable[tuple[int, int, tuple[str, str]]]) -> None:
    """Take the thread, the chunk and its `text.words_of`, in the order of the chunks."""
    values = (
        (chunk << THREAD_BITS | thread, *texts) for thread, chunk, texts in rows if any(texts)
    )
    db.executemany("INSERT INTO words (rowid, said, ran) VALUES (?, ?, ?)", values)


def remove(db: Connection, thread: int, chunk: int, texts: tuple[str, str]) -> None:
    """The index keeps no text of its own, so it must be told the same words again."""
    if any(texts):
        query = "INSERT INTO words (words, rowid, said, ran) VALUES ('delete', ?, ?, ?)"
        db.execute(query, (chunk << THREAD_BITS | thread, *texts))


def rows_with(db: Connection, word: str, column: str) -> str:
    """Give the ids of the rows with any form of a word, with commas between them."""
    query = "SELECT group_concat(rowid) FROM words WHERE words MATCH ?"
    quoted = word.replace('"', '""')
    return db.execute(query, (f'{column}: "{quoted}"',)).get or ""


def frequencies(db: Connection, stems: Iterable[str]) -> dict[str, int]:
    """Count the chunks of each stem that the index has."""
    query = "SELECT term, doc FROM stems WHERE term = ?"
    return dict(db.executemany(query, ((stem,) for stem in stems)))


class Stemmer:
    """Stems as the index does."""

    def __init__(self, db: Connection) -> None:
        self._tokenize = db.fts5_tokenizer("porter", list(_TOKENIZER))
        self._stems: dict[str, str] = {}

    def __call__(self, word: str) -> str:
        """Give an empty stem for what the index does not take as one word."""
        if word not in self._stems:
            tokens = list(self._tokenize(word.encode(), apsw.FTS5_TOKENIZE_QUERY, None))
            self._stems[word] = str(tokens[0][-1]) if len(tokens) == 1 else ""
        return self._stems[word]
