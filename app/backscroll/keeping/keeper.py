"""Decides which threads have a copy, and keeps those copies up to date."""

import threading
import time
from collections.abc import Callable, Container, Iterator
from functools import partial

from backscroll.errors import UserError
from backscroll.keeping import copying
from backscroll.keeping.originals import Originals
from backscroll.keeping.store import KeptStore
from backscroll.storage.marks import Marking, Marks
from backscroll_scanner.index.store import IndexTrouble
from backscroll_scanner.model import Thread
from backscroll_scanner.readers.registry import READERS
from backscroll_scanner.sources.kept import Copy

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
        self._due = threading.Event()
        self._closed = threading.Event()

    def keep(self, thread: Thread) -> Copy:
        """Make a copy now, or check the one there is. It is followed from then on."""
        if thread.kept and (copy := self.store.copy(thread.key)):
            return copy
        original = self._original(thread)
        if self._marking(thread.key).forgotten:
            self._marks.change(thread.key, forgotten=False)
        with self.store.changing(thread.key) as old:
            copy = copying.update(self.store, original, old, verify=True)
        self._changed()
        return copy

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

    def restore(self, thread: Thread) -> list[str]:
        """Write the files that are gone, and give their paths."""
        from backscroll.keeping import restoring

        return restoring.restore(self.store, self._originals, thread)

    def forget(self, key: str) -> None:
        with self.store.changing(key) as copy:
            if copy is None:
                raise UserError("No copy of this thread is kept.")
            self.store.remove(key)
            self._checked.pop(key, None)
            self.store.sweep(key)  # on a full disk, this makes room for the mark
            self._marks.change(key, forgotten=True)
        self._changed()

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
        for thread in self._candidates(keys):
            try:
                changed |= self._refresh(thread)
            except UserError as error:
                troubles.append(str(error))
        if changed:
            self._changed()
        if not troubles:
            return None
        count = len(set(troubles))
        subject = "A kept copy is" if count == 1 else f"{count:,} kept copies are"
        return f"{subject} not up to date. {troubles[0]}"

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
            if (lasting := earlier and trouble) != self.trouble:
                self.trouble = lasting
                on_trouble()
            earlier = trouble
            rest = max(_SHORTEST_REST_SECONDS, _REST * (time.monotonic() - began))
            self._closed.wait(min(rest, _RETRY_SECONDS))
            self._due.wait((_RETRY_SECONDS if self.trouble else 0) if trouble else None)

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
            is_checked = self._checked.get(thread.key) == thread.revision
            if is_wanted and not (is_checked or thread.kept or thread.offline):
                yield thread

    def _refresh(self, thread: Thread) -> bool:
        """Return whether its copy changed."""
        old = new = self.store.copy(thread.key)
        if old is None and self._marking(thread.key).forgotten:
            return False
        try:
            original = self._original(thread)
        except NothingToCopy:
            original = None
        if original and not (old and copying.is_current(old, original)):
            with self.store.changing(thread.key) as old:
                if old or not self._marking(thread.key).forgotten:  # it may be by now
                    new = copying.update(self.store, original, old)
        self._checked[thread.key] = thread.revision
        return new != old

    def _marking(self, key: str) -> Marking:
        return self._marks.all().get(key, Marking())

    def _original(self, thread: Thread) -> copying.Original:
        entry = self._originals.entry(thread)
        if not entry.files:
            raise NothingToCopy(
                f"{READERS[thread.agent].label} holds this thread in a database that all its "
                "threads share, which is never copied. Export the thread instead."
            )
        if not (thread.events and entry.files[0].size):
            raise NothingToCopy("This thread is empty, so there is nothing to keep.")
        root = self._originals.root_of(thread)
        return copying.Original(thread, entry, root, partial(self._originals.read_file, thread))
