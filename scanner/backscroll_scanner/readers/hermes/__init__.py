"""Hermes Agent: one SQLite store for each profile, and request dumps for provider errors."""

import posixpath
from collections.abc import Iterable, Iterator

from msgspec import Struct

from backscroll_scanner.model import Command, Place, ResumeHints, Thread
from backscroll_scanner.reader_kit.reader import CannotResume, Entry, Home, Reader
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.writers import resumable_id
from backscroll_scanner.readers.hermes import store
from backscroll_scanner.readers.hermes.dumps import Dumps, dumps_by_session
from backscroll_scanner.readers.hermes.transcript import Transcript
from backscroll_scanner.sources.files import FileInfo

_DATABASE = "state.db"


class _Side(Struct, array_like=True):
    session: store.SessionRow
    profile: str
    dumps: list[FileInfo]


class HermesReader(Reader):
    agent = "hermes"
    label = "Hermes"
    question_tools = ("clarify",)
    version = 2

    def roots(self, home: Home) -> Iterable[str]:
        if moved := home.variable("HERMES_HOME"):
            parent = posixpath.dirname(moved)
            # A profile is read with the folder that holds it.
            yield posixpath.dirname(parent) if parent.endswith("/profiles") else moved
        yield f"{home.path}/.hermes"
        yield f"{home.variable('LOCALAPPDATA') or f'{home.path}/AppData/Local'}/hermes"

    def recognises(self, root: Root) -> bool:
        return any(root.stat(f"{folder}/{_DATABASE}") for _, folder in _profiles(root))

    def survey(self, root: Root) -> Iterable[Entry]:
        # A cloned profile repeats its source's threads; the one that went on stands for them.
        newest: dict[str, Entry] = {}
        for profile, folder in _profiles(root):
            for entry in _entries(root, profile, folder):
                if entry.name not in newest or entry.mtime > newest[entry.name].mtime:
                    newest[entry.name] = entry
        return newest.values()

    def read(self, root: Root, entry: Entry, out: Recorder) -> None:
        side = entry.side_as(_Side)
        session = side.session
        with root.database(entry.database) as connection:
            rows = store.messages(connection, session.id)
            is_fork = session.lineage is store.Lineage.FORK
            parent_rows = store.messages(connection, session.parent_id or "") if is_fork else []
        out.start_over()
        out.facts.resume = ResumeHints(profile=side.profile)
        dumps = Dumps(root, out, session, side.dumps)
        Transcript(out, entry.database, session, dumps).write(rows, parent_rows)

    def record(self, root: Root, entry: Entry, place: Place) -> bytes:
        with root.database(entry.database) as connection:
            return store.raw_message(connection, entry.name, place.row)

    def resume_command(self, thread: Thread, *, fork: bool = False) -> Command:
        if fork:
            raise CannotResume("Hermes has no command that forks. Resume it, then type /branch.")
        profile = thread.resume.profile
        if profile.startswith("-"):
            raise CannotResume("Hermes would take this profile's name for an option.")
        chosen = ("-p", profile) if profile else ()
        argv = ("hermes", *chosen, "chat", "--resume", resumable_id(thread))
        return Command(argv, thread.cwd, {"HERMES_HOME": thread.origin.path})


def _profiles(root: Root) -> Iterator[tuple[str, str]]:
    yield "", root.path
    yield from sorted((each.name, each.path) for each in root.list("profiles") if each.is_folder)


def _entries(root: Root, profile: str, folder: str) -> Iterator[Entry]:
    path = f"{folder}/{_DATABASE}"
    contents = root.database_memo(path, store.Contents, store.contents) or store.Contents()
    for table, rows in contents.unread.items():
        root.note_unread(table, rows)
    if contents.sessions:
        dumps = dumps_by_session(root, folder)
        written = root.database_mtime(path)
        for session in contents.sessions:
            entry = Entry(session.id, database=path, modified_at=min(session.active_at, written))
            yield entry.with_side(_Side(session, profile, dumps.get(session.id, [])))


READER = HermesReader()
