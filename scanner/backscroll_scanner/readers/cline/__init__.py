"""Cline: a folder for each thread, `sessions/<id>/`, whose files are rewritten whole."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from backscroll_scanner.model import Command, Place, ResumeHints, Thread
from backscroll_scanner.reader_kit.configured import host_path
from backscroll_scanner.reader_kit.editors import extension_folders
from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.reader import CannotResume, Entry, Home, Reader
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.values import Json, as_dict, as_int, as_text, dump
from backscroll_scanner.reader_kit.writers import resumable_id
from backscroll_scanner.readers.cline.manifest import Manifest, load_manifest
from backscroll_scanner.readers.cline.tasks import note_tasks
from backscroll_scanner.readers.cline.transcript import Transcript

_EXTENSION = "saoudrizwan.claude-dev"
_SESSIONS_VARIABLE = "CLINE_SESSION_DATA_DIR"
_MESSAGES = ".messages.json"
_THREAD_FOLDER = re.compile(r"\d{13}(_\w+)?|session[_-][\w-]+")


class ClineReader(Reader):
    agent = "cline"
    label = "Cline"

    def roots(self, home: Home) -> Iterable[str]:
        tops = (home.variable("CLINE_DIR"), f"{home.path}/.cline")
        roots = [
            *filter(None, [home.variable("CLINE_DATA_DIR")]),
            *(f"{t}/data" for t in tops if t),
        ]
        moved = home.variable(_SESSIONS_VARIABLE)
        if moved and moved not in (f"{root}/sessions" for root in roots):
            roots.append(moved)
        return [*roots, *extension_folders(home, _EXTENSION)]

    def recognises(self, root: Root) -> bool:
        return any(_holds_threads(root, folder) for folder in ("sessions", "data/sessions", ""))

    def survey(self, root: Root) -> Iterable[Entry]:
        folder = _sessions_folder(root)
        entries = [] if folder is None else list(_entries(root, root.absolute(folder)))
        note_tasks(root, migrated={entry.name for entry in entries})
        return entries

    def read(self, root: Root, entry: Entry, out: Recorder) -> None:
        document = _document(root, entry.file)
        out.start_over()
        manifest, top_id = entry.side_as(tuple[Manifest, str])
        facts = out.facts
        facts.cwd, facts.remote_url = manifest.cwd, manifest.remote_url
        facts.resume = ResumeHints(path=host_path(root, entry.file.rsplit("/", 2)[0]))
        facts.may_lack_tokens = True
        if entry.name == top_id:
            facts.title, facts.started_at = manifest.title, manifest.started_at
            facts.parent_id, facts.headless = manifest.forked_from, manifest.headless
        else:  # a sub-agent, in its parent's folder
            facts.id, facts.spawned = as_text(document.get("sessionId")), True
            facts.parent_id = (
                as_text(as_dict(document.get("origin")).get("parentThreadId")) or top_id
            )
            manifest = Manifest(branch=manifest.branch)
        Transcript(out, entry.file, manifest).write(document["messages"])

    def record(self, root: Root, entry: Entry, place: Place) -> bytes:
        """Give one message, since the whole file also holds the built-in prompt."""
        messages, number = _document(root, entry.file)["messages"], as_int(place.row)
        if number is None or not 0 <= number < len(messages):
            raise Unreadable("Cline has since removed this message")
        return dump(messages[number])

    def resume_command(self, thread: Thread, *, fork: bool = False) -> Command:
        if fork:
            raise CannotResume("Cline has no option to fork. Resume, then type /fork.")
        folder = thread.resume.path or f"{thread.origin.path}/sessions"
        if folder.endswith("/.cline/data/sessions"):
            env = {}
        elif folder.endswith("/sessions"):
            env = {"CLINE_DATA_DIR": folder.removesuffix("/sessions")}
        else:
            env = {_SESSIONS_VARIABLE: folder}
        argv = ("cline", "--id", resumable_id(thread))
        return Command(argv, thread.cwd, env, asks_folder=thread.cwd is None)


def _sessions_folder(root: Root) -> str | None:
    """The root may also be `.cline`, or the folder of threads itself."""
    usual = next((folder for folder in ("sessions", "data/sessions") if root.stat(folder)), None)
    return usual or ("" if _holds_threads(root, "") else None)


def _holds_threads(root: Root, folder: str) -> bool:
    named = (each for each in root.list(folder) if _THREAD_FOLDER.fullmatch(each.name))
    return any(root.stat(f"{each.path}/{each.name}{_MESSAGES}") for each in named if each.is_folder)


def _entries(root: Root, top: str) -> Iterator[Entry]:
    files = {file.path: file for file in root.walk(top, 2)}
    for file in files.values():
        if not file.name.endswith(_MESSAGES) or file.folder == top:
            continue
        top_id, stem = file.folder.rpartition("/")[2], file.name.removesuffix(_MESSAGES)
        path = f"{file.folder}/{top_id}.json"
        manifest = root.memo([path], Manifest, partial(load_manifest, root, path)) or Manifest()
        beside = (files[path],) if path in files else ()
        if stem == top_id:
            entry = Entry(stem, (file, *beside))
        else:
            borrowed = sum(each.size for each in beside)
            entry = Entry(f"{top_id}__{stem}", (file, *beside), borrowed_bytes=borrowed)
        yield entry.with_side((manifest, top_id))


def _document(root: Root, path: str) -> Json:
    stored = root.document(path)
    document = {"messages": stored} if isinstance(stored, list) else as_dict(stored)
    if not isinstance(document.get("messages"), list):
        raise Unreadable("not a Cline thread: it has no list of messages", path)
    return document


READER = ClineReader()
