"""OpenCode: one SQLite database for all threads, and before that a file for each part."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import ClassVar

from backscroll_scanner.model import Command, Place, ResumeHints, Thread
from backscroll_scanner.reader_kit.reader import CannotResume, Entry, Home, Reader
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.readers.opencode import database, storage, tables
from backscroll_scanner.readers.opencode.records import Header
from backscroll_scanner.readers.opencode.version1 import Version1
from backscroll_scanner.readers.opencode.version2 import Version2

_TRANSCRIPTS = {1: Version1, 2: Version2}


class OpenCodeReader(Reader):
    """Also the base for its forks: `agent` names the program, its folder and its database."""

    agent = "opencode"
    label = "OpenCode"
    question_tools = ("question",)
    version = 2
    database_variable: ClassVar[str] = "OPENCODE_DB"
    database_name: ClassVar[re.Pattern[str]] = re.compile(r"opencode(-.+)?\.db")
    known_tables: ClassVar[re.Pattern[str]] = database.KNOWN_TABLES

    def roots(self, home: Home) -> Iterable[str]:
        parents = (home.variable("XDG_DATA_HOME"), f"{home.path}/.local/share")
        return [f"{parent}/{self.agent}" for parent in parents if parent]

    def recognises(self, root: Root) -> bool:
        has_database = any(self.database_name.fullmatch(file.name) for file in root.list())
        return has_database or root.stat(storage.SESSIONS) is not None

    def survey(self, root: Root) -> Iterable[Entry]:
        newest: dict[str, Entry] = {}
        for path in self._databases(root):
            for entry in self._entries(root, path):
                if entry.name not in newest or entry.mtime > newest[entry.name].mtime:
                    newest[entry.name] = entry
        return [*newest.values(), *storage.entries(root, newest)]

    def read(self, root: Root, entry: Entry, out: Recorder) -> None:
        if entry.database:
            header = entry.side_as(Header)
            with root.database(entry.database) as connection:
                messages = tables.messages(connection, entry.database, header)
        else:
            header, messages = storage.load(root, entry, is_known=out.count > 0)
        out.start_over()
        path = root.relative(entry.database)
        out.facts.resume = ResumeHints(
            path="" if path == self._usual_database else path, agent_version=str(header.version)
        )
        _TRANSCRIPTS[header.version](out, header).write(messages)

    def record(self, root: Root, entry: Entry, place: Place) -> bytes:
        if not entry.database:
            return super().record(root, entry, place)
        with root.database(entry.database) as connection:
            return tables.raw_record(connection, entry.side_as(Header), place.row)

    def resume_command(self, thread: Thread, *, fork: bool = False) -> Command:
        if fork and thread.resume.agent_version == "2":
            raise CannotResume(f"{self.label} 2 has no option to fork. Resume, then type /fork.")
        chosen = (f"--session={thread.id}",) if thread.id[:1] == "-" else ("--session", thread.id)
        # The variable would move every tool's data too, so it is set only where it must be.
        parent, name = posixpath.split(thread.origin.path)
        moved = name == self.agent and not parent.endswith("/.local/share")
        env = {"XDG_DATA_HOME": parent} if moved else {}
        if thread.resume.path or name != self.agent:
            path = thread.resume.path or self._usual_database
            absolute = path if os.path.isabs(path) else f"{thread.origin.path}/{path}"
            env[self.database_variable] = absolute
        argv = (self.agent, *chosen, *(("--fork",) if fork else ()))
        return Command(argv, thread.latest_cwd, env, asks_folder=thread.latest_cwd is None)

    @property
    def _usual_database(self) -> str:
        return f"{self.agent}.db"

    def _databases(self, root: Root) -> Iterator[str]:
        found = sorted(file.path for file in root.list() if self.database_name.fullmatch(file.name))
        yield from found
        moved, data_home = root.env.get(self.database_variable), root.env.get("XDG_DATA_HOME")
        if not moved or (path := root.absolute(moved)) in found:
            return
        # The variable is for the folder that the agent uses now, of which there is one.
        in_use = f"{data_home}/{self.agent}" if data_home else root.path
        if os.path.realpath(in_use) == os.path.realpath(root.path):
            yield path

    def _entries(self, root: Root, path: str) -> Iterator[Entry]:
        query = partial(database.contents, known_tables=self.known_tables)
        contents = root.database_memo(path, database.Contents, query) or database.Contents()
        for table, rows in contents.unread.items():
            root.note_unread(table, rows)
        written = root.database_mtime(path)
        for header in contents.headers:
            entry = Entry(header.id, database=path, modified_at=min(header.active_at, written))
            yield entry.with_side(header)


READER = OpenCodeReader()
