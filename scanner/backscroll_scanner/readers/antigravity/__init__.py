"""Antigravity's CLI and desktop programs: a log of steps for each thread, under `brain/`.

Every scan loads this file, so what only reading needs is imported when there is something to read.
"""

from collections.abc import Iterable

from msgspec import Struct

from backscroll_scanner.model import Command, ResumeHints, Thread
from backscroll_scanner.reader_kit.editors import Editor
from backscroll_scanner.reader_kit.errors import Rewritten
from backscroll_scanner.reader_kit.reader import CannotResume, Entry, Home, Reader
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.tail import follow, records
from backscroll_scanner.reader_kit.values import as_text
from backscroll_scanner.reader_kit.workspaces import opening_command
from backscroll_scanner.reader_kit.writers import resumable_id
from backscroll_scanner.sources.files import FileInfo

_DESKTOPS = ("antigravity-ide", "antigravity")  # each is a folder's name, and a command
_FULL, _CUT = "transcript_full.jsonl", "transcript.jsonl"
_HISTORY = "history.jsonl"
_NO_DATABASE = "no database"


class Side(Struct, frozen=True, array_like=True):
    folder: str | None = None
    database_time: float = 0.0  # 0 if it has none


class AntigravityReader(Reader):
    agent = "antigravity"
    label = "Antigravity"

    def roots(self, home: Home) -> Iterable[str]:
        return [f"{home.path}/.gemini/{name}" for name in ("antigravity-cli", *_DESKTOPS)]

    def recognises(self, root: Root) -> bool:
        return root.stat("brain") is not None and bool(_logs(root, root.path))

    def survey(self, root: Root) -> Iterable[Entry]:
        logs = _logs(root, root.path)
        stores = {file.name for file in root.walk("conversations", 1)}
        for suffix, kind in ((".pb", "encrypted"), (".db", "without a transcript")):
            ids = {name.removesuffix(suffix) for name in stores if name.endswith(suffix)}
            if unread := len(ids - logs.keys()):
                root.note_unread(f"conversations/*{suffix} ({kind})", unread)
        folders = root.memo([_HISTORY], dict[str, str], lambda: _folders(root)) or {}
        for name in logs.keys() - self._further_elsewhere(root, logs):
            has_database = f"{name}.db" in stores
            written = root.database_mtime(_database(name)) if has_database else 0.0
            yield Entry(name, (logs[name],)).with_side(Side(folders.get(name), written))

    def read(self, root: Root, entry: Entry, out: Recorder) -> None:
        from backscroll_scanner.readers.antigravity.order import InOrder
        from backscroll_scanner.readers.antigravity.state import State
        from backscroll_scanner.readers.antigravity.transcript import Transcript
        from backscroll_scanner.readers.antigravity.usage import add_usage

        file, side, state = entry.files[0], entry.side_as(Side), out.state(State)
        basis = (file.name, side.folder)
        if state.is_partial or state.basis not in (None, basis):
            raise Rewritten
        state.basis, state.is_partial = basis, True
        facts = out.facts
        facts.cwd = side.folder or facts.cwd
        facts.may_lack_tokens = facts.may_lack_ending = True
        facts.resume = ResumeHints(obstacle="" if side.database_time else _NO_DATABASE)
        transcript = Transcript(
            out, is_encoded_twice=file.name == _CUT, infers_folder=not side.folder
        )
        steps = InOrder(out, transcript)
        follow(root, file, state.tail, out, steps.take)
        steps.drain()
        if side.database_time:
            add_usage(root, _database(entry.name), out)
        state.is_partial = False

    def resume_command(self, thread: Thread, *, fork: bool = False) -> Command:
        if (program := thread.origin.path.rpartition("/")[2]) in _DESKTOPS:
            editor = Editor(self.label, program)
            return opening_command(thread, editor, "open the past conversations", fork=fork)
        if fork:
            raise CannotResume("Antigravity has no option to fork.")
        if thread.resume.obstacle:
            raise CannotResume(
                f"Antigravity needs {_database(thread.id)} to resume this thread, and that is gone."
            )
        argv = ("agy", "--conversation", resumable_id(thread))
        return Command(argv, thread.cwd, asks_folder=thread.cwd is None)

    def _further_elsewhere(self, root: Root, logs: dict[str, FileInfo]) -> set[str]:
        """Name the threads of which another of the programs has a copy that went on longer."""
        siblings = list(self.roots(Home(root.home)))
        if not (logs and root.path in siblings):
            return set()
        return {
            name
            for sibling in siblings
            if sibling != root.path and root.stat(sibling) and not root.is_also_at(sibling)
            for name, copy in _logs(root, sibling).items()
            if name in logs and (copy.size, sibling) > (logs[name].size, root.path)
        }


def _logs(root: Root, top: str) -> dict[str, FileInfo]:
    files = root.walk_through(f"{top}/brain", "*", ".system_generated", "logs")
    logs = [file for file in files if file.name in (_FULL, _CUT) and file.folder.endswith("/logs")]
    logs.sort(key=lambda file: (file.size > 0, file.name == _FULL))
    return {file.path.split("/")[-4]: file for file in logs}


def _database(thread_id: str) -> str:
    return f"conversations/{thread_id}.db"


def _folders(root: Root) -> dict[str, str]:
    return {
        as_text(each.get("conversationId")): folder
        for each in records(root, _HISTORY)
        if (folder := as_text(each.get("workspace")))
    }


READER = AntigravityReader()
