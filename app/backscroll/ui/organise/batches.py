"""Does one thing to many threads, and gives the way to undo it. Every function blocks."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple, cast

from backscroll.errors import UserError
from backscroll.library.library import Library
from backscroll.sharing.export import Format
from backscroll.storage.marks import Fields, Marking, Marks
from backscroll_scanner.index.store import IndexTrouble
from backscroll_scanner.model import Thread

Undo = Callable[[], object]
Progress = Callable[[int], bool]  # is told how many are done, and says whether to go on

_LONGEST_FILE_NAME = 60


class Outcome(NamedTuple):
    done: int
    undo: Undo
    failures: Sequence[tuple[Thread, str]] = ()


Batch = Callable[[Progress], Outcome]


def star(library: Library, threads: Sequence[Thread], starred: bool, _: Progress) -> Outcome:
    """The keeper makes the copies afterwards."""
    fields = Fields(starred=True, forgotten=False) if starred else Fields(starred=False)
    outcome = _mark(library.marks, {thread.key: fields for thread in threads})
    library.keeper.nudge()
    return outcome


def dismiss(library: Library, threads: Sequence[Thread], _: Progress) -> Outcome:
    return _mark(library.marks, {t.key: Fields(dismissed_at=t.updated_at) for t in threads})


def tag(
    library: Library,
    threads: Sequence[Thread],
    add: Iterable[str],
    remove: Iterable[str],
    _: Progress,
) -> Outcome:
    before, keys = library.marks.all(), [thread.key for thread in threads]
    library.marks.retag_all(keys, add, remove)
    earlier = {key: Fields(tags=before.get(key, Marking()).tags) for key in keys}
    return Outcome(len(keys), partial(library.marks.change_each, earlier))


def keep(library: Library, threads: Sequence[Thread], progress: Progress) -> Outcome:
    had_copies, before = library.keeper.store.keys_with_copies(), library.marks.all()
    kept, failures = _for_each(threads, library.keeper.keep, progress)

    def undo() -> None:
        """A copy stays if it was there before, or is by now all that is left of its thread."""
        with_originals = {thread.key for thread in library.threads() if not thread.kept}
        made = {thread.key for thread in kept} - had_copies
        unwanted = made & with_originals & library.keeper.store.keys_with_copies()
        for key in unwanted:
            library.keeper.forget(key)
        library.marks.change_each(
            {key: Fields(forgotten=before.get(key, Marking()).forgotten) for key in unwanted}
        )

    return Outcome(len(kept), undo, failures)


def export(
    library: Library,
    threads: Sequence[Thread],
    folder: Path,
    format: Format,
    masked: bool,
    progress: Progress,
) -> Outcome:
    """Each thread gets a new file, so nothing in the folder is written over."""
    from backscroll.sharing.export.document import Export, save

    written: dict[Path, int] = {}  # with the time of writing

    def write(thread: Thread) -> None:
        stem = file_stem(thread)
        names = (f"{stem}{f'-{number}' * (number > 1)}.{format}" for number in count(1))
        path = next(folder / name for name in names if not (folder / name).exists())
        save(Export(library, thread, masked=masked).transcript(format), path)
        written[path] = path.stat().st_mtime_ns

    def undo() -> None:
        """A file that was edited since is the user's."""
        for path, modified in written.items():
            if path.exists() and path.stat().st_mtime_ns == modified:
                path.unlink()

    done, failures = _for_each(threads, write, progress)
    return Outcome(len(done), undo, failures)


def file_stem(thread: Thread) -> str:
    from backscroll.sharing.masking import mask

    return "-".join(re.findall(r"\w+", mask(thread.title).lower()))[:_LONGEST_FILE_NAME] or "thread"


def _mark(marks: Marks, fields_by_key: Mapping[str, Fields]) -> Outcome:
    """It is one write, and so is undoing it, which leaves other marks as they are by then."""
    before = marks.all()
    marks.change_each(fields_by_key)
    earlier = {
        key: _values_in(before.get(key, Marking()), fields) for key, fields in fields_by_key.items()
    }
    return Outcome(len(earlier), partial(marks.change_each, earlier))


def restorer(marks: Marks, key: str, *names: str) -> Undo:
    """Give the way back to the present values of some of a thread's marks."""
    return partial(marks.change_each, {key: _values_in(marks.all().get(key, Marking()), names)})


def _values_in(marking: Marking, fields: Iterable[str]) -> Fields:
    return cast(Fields, {name: getattr(marking, name) for name in fields})


def _for_each(
    threads: Sequence[Thread], act: Callable[[Thread], object], progress: Progress
) -> tuple[list[Thread], list[tuple[Thread, str]]]:
    """One that fails does not stop the rest."""
    done, failures = [], []
    for number, thread in enumerate(threads):
        if not progress(number):
            break
        try:
            act(thread)
        except (UserError, IndexTrouble, OSError) as error:
            failures.append((thread, str(error)))
        else:
            done.append(thread)
    return done, failures
