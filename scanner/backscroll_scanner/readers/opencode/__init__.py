"""OpenCode: one SQLite database for all threads, and before that a file for each part."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator

from backscroll_scanner.model import Command, Place, ResumeHints, Thread
from backscroll_scanner.reader_kit.reader import Entry, Home, Reader
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.readers.opencode import database, storage
from backscroll_scanner.readers.opencode.records import Session
from backscroll_scanner.readers.opencode.transcript import Transcript

_DATABASE = "opencode.db"
_DATABASE_NAME = re.compile(r"opencode(-.+)?\.db")


class OpenCodeReader(Reader):
    agent = "opencode"
    label = "OpenCode"

    def roots(self, home: Home) -> Iterable[str]:
        parents = (home.variable("XDG_DATA_HOME"), f"{home.path}/.local/share")
        return [f"{parent}/opencode" for parent in parents if parent]

    def recognises(self, root: Root) -> bool:
        has_database = any(_DATABASE_NAME.fullmatch(file.name) for file in root.list())
        return has_database or root.stat(storage.SESSIONS) is not None

    def survey(self, root: Root) -> Iterable[Entry]:
        newest: dict[str, Entry] = {}
        for path in _databases(root):
            written = root.database_mtime(path)
            for session in root.database_memo(path, list[Session], database.sessions) or ():
                time = min(session.active_at, written)
                if session.id not in newest or time > newest[session.id].mtime:
                    entry = Entry(session.id, database=path, modified_at=time)
                    newest[session.id] = entry.with_side(session)
        return [*newest.values(), *storage.entries(root, newest)]

    def read(self, root: Root, entry: Entry, out: Recorder) -> None:
        if entry.database:
            session = entry.side_as(Session)
            with root.database(entry.database) as connection:
                messages = database.messages(connection, entry.database, session.id)
        else:
            session, messages = storage.load(root, entry, is_known=out.count > 0)
        out.start_over()
        if entry.database and (path := root.relative(entry.database)) != _DATABASE:
            out.facts.resume = ResumeHints(path=path)
        Transcript(out, session).write(messages)

    def record(self, root: Root, entry: Entry, place: Place) -> bytes:
        if not entry.database:
            return super().record(root, entry, place)
        with root.database(entry.database) as connection:
            return database.raw_record(connection, entry.name, place.row)

    def resume_command(self, thread: Thread, *, fork: bool = False) -> Command:
        chosen = (f"--session={thread.id}",) if thread.id[:1] == "-" else ("--session", thread.id)
        # The variable would move every tool's data too, so it is set only where it must be.
        parent, name = posixpath.split(thread.origin.path)
        moved = name == "opencode" and not parent.endswith("/.local/share")
        env = {"XDG_DATA_HOME": parent} if moved else {}
        if thread.resume.path or name != "opencode":
            path = thread.resume.path or _DATABASE
            env["OPENCODE_DB"] = path if os.path.isabs(path) else f"{thread.origin.path}/{path}"
        argv = ("opencode", *chosen, *(("--fork",) if fork else ()))
        return Command(argv, thread.cwd, env, asks_folder=thread.cwd is None)


def _databases(root: Root) -> Iterator[str]:
    found = sorted(file.path for file in root.list() if _DATABASE_NAME.fullmatch(file.name))
    yield from found
    moved, data_home = root.env.get("OPENCODE_DB"), root.env.get("XDG_DATA_HOME")
    is_in_use = not data_home or os.path.realpath(f"{data_home}/opencode") == os.path.realpath(
        root.path
    )
    if moved and is_in_use and (path := root.absolute(moved)) not in found:
        yield path


READER = OpenCodeReader()
