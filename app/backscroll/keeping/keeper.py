"""Decides which threads have a copy, and keeps those copies up to date."""

import threading
import time
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from backscroll.errors import UserError
from backscroll.keeping import copying, wording
from backscroll.keeping.originals import Originals
from backscroll.keeping.store import KeptStore
from backscroll.storage.marks import Marking, Marks
from backscroll_scanner.index.store import IndexTrouble
from backscroll_scanner.model import Thread
from backscroll_scanner.readers.registry import READERS
from backscroll_scanner.sources.kept import Copy

if TYPE_CHECKING:
    from backscroll.keeping.restoring import Restored

_REST = 10  # following a busy thread takes a tenth of the time at most
_SHORTEST_REST_SECONDS = 1
_RETRY_SECONDS = 30


class NothingToCopy(UserError):
    pass


class Keeper:
    """Its methods block, and any thread may call them."""

    def __init__(
        self,
        originals: Originals,
        marks: Marks,
        *,
        agents: Callable[[], Container[str]],
        changed: Callable[[], object],
    ) -> None:
        """`agents` gives those whose every thread is kept. `changed` is called when a copy has."""
        self.store = KeptStore()
        self.trouble: str | None = None  # why, while following, some copy stays out of date
        self._originals, self._marks = originals, marks
        self._agents, self._changed = agents, changed
        self._checked: dict[str, int] = {}  # the revision of each thread that needs nothing
        self._diverged: dict[str, Copy] = {}
        self._due = threading.Event()
        self._closed = threading.Event()

    def keep(self, thread: Thread) -> Copy:
        """Make a copy now, or check and mend the one there is. It is followed from then on."""
        if not (thread.kept and self.store.has(thread.key)):
            original = self._original(thread)
            if self._marking(thread.key).forgotten:
                self._marks.change(thread.key, forgotten=False)
            with self.store.changing(thread.key) as old:
                copying.update(self.store, original, old, verify=True)
            self._changed()
        with self._existing(thread.key) as copy:
            if damaged := self.store.pieces(copy.key).damaged(copy.files + copy.versions):
                raise UserError(wording.damage(damaged))
            return copy

    def diverged(self, key: str) -> Copy | None:
        """Give the copy, if the last refresh found its original diverged. This does not block."""
        return self._diverged.get(key)

    def accept(self, key: str) -> Copy:
        """Follow an original that has diverged. What the copy held stays as an earlier version."""
        return self._edit(key, partial(copying.accept, self.store))

    def forget_earlier(self, key: str) -> Copy:
        return self._edit(key, lambda copy: self.store.commit(replace(copy, earlier=())))

    def star(self, thread: Thread, starred: bool) -> None:
        """A new star asks for a copy again. Taking one away leaves the copy."""
        if starred:
            self._marks.change(thread.key, starred=True, forgotten=False)
        else:
            self._marks.change(thread.key, starred=False)

    def keep_if_possible(self, thread: Thread) -> bool:
        """An offline thread that is starred gets its copy when its host is back."""
        try:
            return not thread.offline and bool(self.keep(thread))
        except NothingToCopy:
            return False

    def restore(
        self, thread: Thread, *, version: int | None = None, set_aside: bool = False
    ) -> "Restored":
        """Write the files that are gone. With `set_aside`, also those that have diverged."""
        from backscroll.keeping import restoring

        with self._existing(thread.key) as copy:
            pieces = self.store.pieces(copy.key)
            return restoring.restore(pieces, copy, thread, self._originals, version, set_aside)

    def unpack(self, key: str, folder: Path, *, version: int | None = None) -> "Restored":
        """Write the copy's files, or one other version, into a folder on this machine."""
        from backscroll.keeping import restoring

        with self._existing(key) as copy:
            return restoring.unpack(self.store.pieces(key), copy, folder, version)

    def forget(self, key: str) -> None:
        with self._existing(key):
            self.store.remove(key)
            self._checked.pop(key, None)
            self._diverged.pop(key, None)
            self.store.sweep(key)  # on a full disk, this makes room for the mark
            self._marks.change(key, forgotten=True)
        self._changed()

    def troubles(self) -> list[str]:
        """Name each copy whose manifest cannot be read, or whose original has diverged."""
        found: list[str] = []
        copies = self.store.copies(found.append)
        return found + [wording.divergence_with_choices(each) for each in copies if each.diverged]

    def refresh(self) -> str | None:
        """Bring all copies up to date with the index, and say what stood in the way."""
        troubles: list[str] = []
        keys, changed = self.store.keys_with_copies(), False
        for key in keys - self._checked.keys():
            try:
                self.store.copy(key)  # a copy that is damaged or too new is in no list of threads
                self._checked[key] = 0
            except UserError as error:
                troubles.append(str(error))
        diverged: list[Copy] = []
        for thread in self._candidates(keys):
            try:
                if self._checked.get(thread.key) != thread.revision:
                    changed |= self._refresh(thread)
                diverged += filter(None, [self._diverged.get(thread.key)])
            except UserError as error:
                troubles.append(str(error))
        if changed:
            self._changed()
        if count := len(set(troubles)):
            subject = "A kept copy is" if count == 1 else f"{count:,} kept copies are"
            return f"{subject} not up to date. {troubles[0]}"
        if not diverged:
            return None
        more = f" So it is with {len(diverged) - 1:,} more: see backscroll keep." * bool(
            diverged[1:]
        )
        return wording.divergence_with_choices(diverged[0]) + more

    def follow(self, on_trouble: Callable[[], object]) -> None:
        """From now on, refresh in the background after each `nudge`."""
        threading.Thread(target=self._follow, args=(on_trouble,), daemon=True).start()

    def nudge(self) -> None:
        self._due.set()

    def close(self) -> None:
        self._closed.set()
        self._due.set()

    def _follow(self, on_trouble: Callable[[], object]) -> None:
        earlier = None
        while not self._closed.is_set():
            self._due.clear()
            began = time.monotonic()
            try:
                trouble = self.refresh()
            except (UserError, IndexTrouble) as error:
                trouble = str(error)
            # A file that was moved while it was read is no news, so a first failure is not told.
            lasting = trouble if earlier else None
            if lasting != self.trouble:
                self.trouble = lasting
                on_trouble()
            earlier = trouble
            rest = max(_SHORTEST_REST_SECONDS, _REST * (time.monotonic() - began))
            self._closed.wait(min(rest, _RETRY_SECONDS))
            if trouble is None:
                self._due.wait()
            elif lasting:
                self._due.wait(_RETRY_SECONDS)

    def _candidates(self, keys: set[str]) -> Iterator[Thread]:
        agents = self._agents()
        try:
            marks = self._marks.all()
        except UserError:  # reported elsewhere; the copies that exist are still followed
            marks, agents = {}, ()
        keys = keys | {key for key, marking in marks.items() if marking.starred}
        for thread in self._originals.threads() if keys or agents else ():
            is_wanted = thread.key in keys or thread.agent in agents
            if self._closed.is_set():
                return
            if is_wanted and not (thread.kept or thread.offline):
                yield thread

    def _refresh(self, thread: Thread) -> bool:
        """Return whether its copy changed."""
        self._diverged.pop(thread.key, None)
        old = new = self.store.copy(thread.key)
        if old is None and self._marking(thread.key).forgotten:
            return False
        try:
            original = self._original(thread)
        except NothingToCopy:
            original = None
        if original and (old is None or not original.is_in(old)):
            with self.store.changing(thread.key) as old:
                was_just_forgotten = old is None and self._marking(thread.key).forgotten
                new = None if was_just_forgotten else copying.update(self.store, original, old)
        self._checked[thread.key] = thread.revision
        if new and new.diverged:
            self._diverged[thread.key] = new
        return new != old

    def _edit(self, key: str, edit: Callable[[Copy], Copy]) -> Copy:
        with self._existing(key) as copy:
            copy = edit(copy)
        self._checked.pop(key, None)
        self._diverged.pop(key, None)
        self._changed()
        self.nudge()
        return copy

    @contextmanager
    def _existing(self, key: str) -> Iterator[Copy]:
        with self.store.changing(key) as copy:
            if copy is None:
                raise UserError("No copy of this thread is kept.")
            yield copy

    def _marking(self, key: str) -> Marking:
        return self._marks.all().get(key, Marking())

    def _original(self, thread: Thread) -> copying.Original:
        entry = self._originals.entry(thread)
        if not entry.files:
            raise NothingToCopy(
                f"{READERS[thread.agent].label} holds this thread in a database that all its "
                "threads share, which is never copied. Export the thread instead."
            )
        is_first = not self.store.has(thread.key)
        if not entry.files[0].size or (is_first and not thread.events):
            raise NothingToCopy("This thread is empty, so there is nothing to keep.")
        root = self._originals.root_of(thread)
        return copying.Original(thread, entry, root, partial(self._originals.read_file, thread))
