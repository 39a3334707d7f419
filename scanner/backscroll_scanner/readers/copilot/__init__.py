"""GitHub Copilot CLI: `session-state/<id>/events.jsonl`, with the title in a file beside it."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from backscroll_scanner.model import Command, Thread
from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.reader import CannotResume, Entry, Home, Reader
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.tail import follow
from backscroll_scanner.reader_kit.text import decoded
from backscroll_scanner.reader_kit.writers import is_writer_alive
from backscroll_scanner.readers.copilot.events import ForkFound, take
from backscroll_scanner.readers.copilot.state import State
from backscroll_scanner.readers.copilot.whole import read_whole
from backscroll_scanner.readers.copilot.workspace import workspace_keys

_VARIABLE = "COPILOT_HOME"
_THREADS = "session-state"
_FIRST_THREADS = "history-session-state"
_FIRST_NAME = re.compile(r"(?:session_)?(.+?)(?:_\d+)?\.json")
_LOCK = re.compile(r"inuse\.(\d+)\.lock")


class CopilotReader(Reader):
    agent = "copilot"
    label = "Copilot CLI"
    question_tools = ("ask_user",)
    version = 2

    def roots(self, home: Home) -> Iterable[str]:
        return filter(None, (home.variable(_VARIABLE), f"{home.path}/.copilot"))

    def recognises(self, root: Root) -> bool:
        return any(root.stat(folder) for folder in (_THREADS, _FIRST_THREADS))

    def survey(self, root: Root) -> Iterable[Entry]:
        return {entry.name: entry for entry in _entries(root)}.values()

    def read(self, root: Root, entry: Entry, out: Recorder) -> None:
        if entry.file.endswith(".json"):
            read_whole(root.document(entry.file), out)
            return
        while True:
            tail = out.state(State).tail
            try:
                follow(root, entry.files[0], tail, out, partial(take, out))
                break
            except ForkFound:
                out.start_over()
                out.state(State).copied_until = tail.offset
        for workspace in entry.files[1:]:
            _take_workspace(root, workspace.path, out)

    def resume_command(self, thread: Thread, *, fork: bool = False) -> Command:
        if fork:
            raise CannotResume("Copilot CLI has no option to fork. Resume, then type /fork.")
        argv = ("copilot", f"--resume={thread.id}")
        return Command(argv, thread.cwd, {_VARIABLE: thread.origin.path})

    def is_held(self, thread: Thread) -> bool | None:
        if not thread.file.endswith("/events.jsonl"):
            return None  # older versions take no lock
        try:
            paths = list(Path(thread.file).parent.iterdir())
        except OSError:
            return None
        locks = ((_LOCK.fullmatch(path.name), str(path)) for path in paths)
        return any(is_writer_alive(int(match[1]), path) for match, path in locks if match)


def _entries(root: Root) -> Iterator[Entry]:
    """Yield the oldest layout first: resuming carries a thread over into the newest."""
    for file in sorted(root.walk(_FIRST_THREADS, 1), key=lambda each: each.name):
        if match := _FIRST_NAME.fullmatch(file.name):
            yield Entry(match[1], (file,))
    top = root.absolute(_THREADS)
    files = {file.path: file for file in root.walk(top, 2)}
    for file in files.values():
        if file.folder == top:
            if file.name.endswith(".jsonl"):
                yield Entry(file.name.removesuffix(".jsonl"), (file,))
        elif file.name == "events.jsonl":
            workspace = files.get(f"{file.folder}/workspace.yaml")
            yield Entry(file.folder.rpartition("/")[2], (file, workspace) if workspace else (file,))


def _take_workspace(root: Root, path: str, out: Recorder) -> None:
    """Caught while it is rewritten, the file lacks keys, and their last values stand."""
    try:
        keys = workspace_keys(decoded(root.read(path)))
    except OSError:
        return
    except Unreadable as error:
        out.warn(path, str(error))
        return
    facts, state = out.facts, out.state(State)
    facts.title = keys.get("name") or keys.get("summary") or facts.title
    facts.cwd = state.cwd or keys.get("cwd") or facts.cwd
    if not state.cwd and "branch" in keys:  # older events name neither folder nor branch
        out.overrule_branch(keys["branch"])


READER = CopilotReader()
