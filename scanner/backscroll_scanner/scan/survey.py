"""Finds a source's roots and threads, and tells what differs from last time."""

import logging
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from hashlib import blake2b

import msgspec

from backscroll_scanner.model import Origin, Problem
from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.reader import Entry, Home
from backscroll_scanner.reader_kit.root import Memo, Root
from backscroll_scanner.readers.registry import READERS
from backscroll_scanner.scan.messages import Findings, Glanced, Surveyed
from backscroll_scanner.sources.connect import home_in
from backscroll_scanner.sources.files import Files, Unreachable
from backscroll_scanner.sources.kept import KeptFiles
from backscroll_scanner.sources.source import Access, Location, Source
from backscroll_scanner.sources.tree import Tree

log = logging.getLogger(__name__)


class Roots:
    """A worker's roots, shared by its survey and its reads."""

    def __init__(self, source: Source, files: Files) -> None:
        self.source = source
        self.home = home_in(source, files)
        self.tree = Tree(files)
        self.env: Mapping[str, str] = os.environ if source.own else {}
        self._roots: dict[Location, Root] = {}

    def __getitem__(self, location: Location) -> Root:
        if location not in self._roots:
            root = Root(self.tree, location.path, location.origin, self.env, self.home)
            self._roots.setdefault(location, root)
        return self._roots[location]

    def release(self) -> None:
        for root in list(self._roots.values()):
            root.release()


class Surveyor:
    def __init__(self, roots: Roots, known: Iterable[tuple[Location, bytes]]) -> None:
        self.tree = roots.tree
        self.entries: dict[Location, dict[str, Entry]] = {}
        self.thread_files: set[str] = set()
        self._roots = roots
        self._saved_memos = dict(known)
        self._tried: dict[str, None] = {}
        self._resolved: dict[str, str] = {}
        for location, memos in self._saved_memos.items():
            with suppress(msgspec.DecodeError):  # none or damaged: they are worked out again
                roots[location].memos = msgspec.msgpack.decode(memos, type=dict[str, Memo])

    @property
    def is_behind(self) -> bool:
        return any(self._roots[location].is_behind for location in self.entries)

    @property
    def held_open(self) -> list[str]:
        return [path for location in self.entries for path in self._roots[location].held_open]

    def glance(self) -> Glanced | None:
        """Give what can be listed ahead of the survey, in the roots that have never had one."""
        if isinstance(self.tree.files, KeptFiles):
            return None  # their entries are stored, and no reader surveys them
        self.tree.files.check()
        locations, entries = self._locations(), []
        for location in locations:
            if not self._saved_memos.get(location):
                with suppress(Exception):  # the survey meets it too, and reports it
                    found = READERS[location.origin.agent].glance(self._roots[location])
                    entries += [(location, entry) for entry in found]
        return Glanced(locations, entries) if entries else None

    def survey(self, changed: Collection[str] | None = None) -> Surveyed:
        """Go by what the tree holds. Given the paths that changed, spare the other agents."""
        self.tree.files.check()
        locations = self._locations()
        self.entries = {at: entries for at, entries in self.entries.items() if at in locations}
        inside = tuple(f"{location.path}/" for location in locations)
        if changed is not None and not all(path.startswith(inside) for path in changed):
            changed = None
        # An agent may store one thread in two of its roots, which then go by each other.
        touched = {
            location.origin.agent
            for location in locations
            if any(path.startswith(f"{location.path}/") for path in changed or ())
        }
        findings = [
            self._survey_root(location, save=changed is None)
            for location in locations
            if changed is None
            or location not in self.entries
            or self._roots[location].is_behind
            or location.origin.agent in touched
        ]
        self.tree.files.check()  # it may have dropped meanwhile, and so looked empty
        return Surveyed(locations, tuple(self._tried), findings)

    def _locations(self) -> tuple[Location, ...]:
        return tuple({location.origin: location for location in self._locate()}.values())

    def _locate(self) -> Iterator[Location]:
        source = self._roots.source
        if isinstance(files := self.tree.files, KeptFiles):
            self.tree.stat(source.path)  # so that it is polled
            yield from (at for at in files.locations() if at.origin.agent in READERS)
            return
        top = self._roots.home
        if not source.own and self.tree.stat(top) is None:
            raise Unreachable(self.tree.unreadable.get(top, "the folder is missing"))
        was_added = source.access is Access.LOCAL and not source.own
        if was_added and self._saved_memos and not any(self.tree.list(top)):
            raise Unreachable("its folder is empty, as if a disk had been unmounted")
        # Variables differ between a shell and a dock, so a root once found stays while it exists.
        earlier = [(at.origin.agent, at.path) for at in self._saved_memos]
        home = Home(top, self._roots.env)
        usual = [(agent, path) for agent, each in READERS.items() for path in each.roots(home)]
        self._tried = dict.fromkeys(path for _, path in usual)
        for agent, path in dict.fromkeys(earlier + usual):
            is_known = (agent, path) in earlier
            info = self.tree.stat(path) if is_known else self.tree.probe(top, path)
            is_unreadable = is_known and path in self.tree.unreadable
            if agent in READERS and (info.is_folder if info else is_unreadable):
                yield self._location(agent, path)
        if not source.own:
            for agent, reader in READERS.items():
                if reader.recognises(self._roots[location := self._location(agent, top)]):
                    yield location

    def _location(self, agent: str, path: str) -> Location:
        if path not in self._resolved:
            self._resolved[path] = self.tree.files.resolve(path)
        return Location(Origin(self._roots.source.host, agent, self._resolved[path]), path)

    def _survey_root(self, location: Location, *, save: bool) -> Findings:
        root = self._roots[location]
        root.is_behind, root.used_memos, root.unread = False, set(), {}
        root.held_open = []
        before = self.entries.get(location)
        problems = []
        try:
            now = {entry.name: entry for entry in self._entries_in(root)}
            root.memos = {key: memo for key, memo in root.memos.items() if key in root.used_memos}
        except Unreachable:
            raise
        except Exception as error:  # one agent's folder must not cost the others
            if not isinstance(error, Unreadable | OSError):
                log.exception("Surveying %s failed", root.path)
            now = before or {}
            problems.append(Problem(root.path, str(error)))
        self.entries[location] = now
        problems += [memo.problem for memo in root.memos.values() if memo.problem]
        problems += [
            Problem(path, cause)
            for path, cause in (self.tree.unreadable | self.tree.passed_over).items()
            if f"{path}/".startswith(f"{root.path}/")
        ]
        changed = [entry for name, entry in now.items() if not before or before.get(name) != entry]
        self.thread_files.update(file.path for entry in changed for file in entry.files)
        gone = None if before is None else list(before.keys() - now.keys())
        return Findings(
            location,
            [(entry, _stamp(root, entry)) for entry in changed],
            gone,
            [problem.file for problem in problems],
            problems,
            self._memos_to_save(location) if save or gone else None,
            root.unread,
        )

    def _entries_in(self, root: Root) -> Iterable[Entry]:
        if isinstance(files := self.tree.files, KeptFiles):
            return (Entry(*fields) for fields in files.threads(root.origin))
        return READERS[root.origin.agent].survey(root)

    def _memos_to_save(self, location: Location) -> bytes | None:
        memos = msgspec.msgpack.encode(self._roots[location].memos)
        if memos == self._saved_memos.get(location):
            return None
        self._saved_memos[location] = memos
        return memos


def _stamp(root: Root, entry: Entry) -> bytes:
    """The same through any source that reaches this root."""
    files = [(root.relative(file.path), file.size, file.mtime) for file in entry.files]
    return blake2b(msgspec.msgpack.encode((files, entry.side)), digest_size=12).digest()
