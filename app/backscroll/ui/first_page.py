"""The threads of the first screenful: around the open one, in the remembered scope and order."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from datetime import date

from msgspec.structs import replace

from backscroll.errors import UserError
from backscroll.library.library import Library
from backscroll.ui import layout
from backscroll.ui.layout import Layout
from backscroll.ui.search.finder import Results, amounts_of
from backscroll.ui.threads.arrangement import arrange
from backscroll_scanner.index.query import parse
from backscroll_scanner.index.store import IndexTrouble
from backscroll_scanner.model import Thread

_ROWS = 50  # more than a tall screen holds

_one_at_a_time = threading.Lock()  # or the page of an earlier layout could be saved last


def load(library: Library) -> Results | None:
    """This blocks. Its troubles are met again, and reported, when all is loaded."""
    with suppress(UserError, IndexTrouble):
        remembered = layout.load()
        page = _listed(library, library.first_page(_view(remembered)), remembered)
        if page.hits:
            return replace(page, amounts=amounts_of(library, remembered.order, page.hits))
    return None


def save(library: Library) -> None:
    """Save the page for the layout that is saved. This blocks."""
    with _one_at_a_time, suppress(UserError, IndexTrouble):
        remembered, threads = layout.load(), library.threads()
        results = _listed(library, threads, remembered)
        rows = arrange(results, remembered.order, frozenset(), date.today()).rows
        holding = (
            number
            for number, row in enumerate(rows)
            if any(thread.key == remembered.thread for thread in row.threads)
        )
        middle = next(holding, 0)
        near = rows[max(0, middle - _ROWS) : middle + _ROWS]
        top = rows[:_ROWS]  # which is shown if that thread is gone by then
        shown = {thread.key: thread for row in top + near for thread in row.threads}
        counted = [each for each in threads if each.spawned and each.parent_key in shown]
        library.save_first_page(_view(remembered), [*shown.values(), *counted], threads)


def _listed(library: Library, threads: Sequence[Thread], remembered: Layout) -> Results:
    query = parse(remembered.filters)
    return Results(query, list(library.find(query, remembered.order).hits(threads)))


def _view(remembered: Layout) -> str:
    return f"{remembered.order} {remembered.thread} {remembered.filters}"
