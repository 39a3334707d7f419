"""Qwen Code: `projects/<slug>/chats/<id>.jsonl`, a tree of records with Gemini's message parts."""

import re
from collections.abc import Iterable, Iterator

from backscroll_scanner.model import (
    Cause,
    Command,
    Failure,
    ResumeHints,
    Thread,
)
from backscroll_scanner.reader_kit.configured import configured_folder, host_path
from backscroll_scanner.reader_kit.errors import Rewritten, Unreadable
from backscroll_scanner.reader_kit.lineage import follow_tree
from backscroll_scanner.reader_kit.reader import Entry, Home, Reader
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.values import (
    as_dict,
    as_text,
    as_time,
)
from backscroll_scanner.reader_kit.writers import live_claims, resumable_id
from backscroll_scanner.readers.qwen.records import State, take

_VARIABLE = "QWEN_RUNTIME_DIR"
_ROLLOUT = re.compile(r"[^/]+/(chats/(archive/)?|subagents/[^/]+/agent-)(?P<id>[^/]+)\.jsonl")
_SUBAGENT_ENDINGS = {"failed": Cause.TASK_FAILED, "cancelled": Cause.STOPPED_BY_USER}


class QwenReader(Reader):
    agent = "qwen"
    label = "Qwen Code"
    question_tools = ("ask_user_question",)
    version = 2

    def roots(self, home: Home) -> Iterable[str]:
        named = (home.variable(_VARIABLE), home.variable("QWEN_HOME"))
        return filter(None, (*named, f"{home.path}/.qwen"))

    def recognises(self, root: Root) -> bool:
        projects = (each for each in root.list("projects") if "-" in each.name[:2])
        return any(root.stat(f"{project.path}/chats") for project in projects)

    def survey(self, root: Root) -> Iterable[Entry]:
        moved = configured_folder(root, ".qwen", "advanced", "runtimeOutputDir")
        folders = filter(None, (root.path, moved))
        return {each.name: each for folder in folders for each in _entries(root, folder)}.values()

    def read(self, root: Root, entry: Entry, out: Recorder) -> None:
        if out.state(State).ended_by_meta:
            raise Rewritten
        folder, spawned = entry.side_as(tuple[str, bool])
        rollout = entry.files[0]
        follow_tree(root, rollout, out, State, lambda record: take(record, out, spawned))
        out.facts.spawned = spawned
        out.facts.archived = rollout.folder.endswith("/chats/archive")
        out.facts.resume = ResumeHints(path=host_path(root, folder))
        for meta in entry.files[1:]:
            _take_meta(root, meta.path, out)

    def resume_command(self, thread: Thread, *, fork: bool = False) -> Command:
        argv = ("qwen", "--resume", resumable_id(thread), *(("--fork-session",) if fork else ()))
        folder = thread.resume.path or thread.origin.path
        return Command(argv, thread.cwd, {_VARIABLE: folder})

    def is_held(self, thread: Thread) -> bool | None:
        """Not every version and mode makes a claim, so the lack of one proves nothing."""
        return True if live_claims(thread.origin.path, thread.id) else None


def _entries(root: Root, folder: str) -> Iterator[Entry]:
    top = f"{folder}/projects"
    files = {file.path: file for file in root.walk(top, 4)}
    for path, file in files.items():
        if match := _ROLLOUT.fullmatch(path, len(top) + 1):
            meta = files.get(path.removesuffix(".jsonl") + ".meta.json")
            entry = Entry(match["id"], (file, meta) if meta else (file,))
            yield entry.with_side((folder, match[1].startswith("subagents")))


def _take_meta(root: Root, path: str, out: Recorder) -> None:
    try:
        meta = as_dict(root.document(path))
    except (Unreadable, OSError):
        return  # it is rewritten as the sub-agent runs
    out.facts.fallback_title = as_text(meta.get("description"))
    if out.turn_is_open and (cause := _SUBAGENT_ENDINGS.get(as_text(meta.get("status")))):
        out.time = as_time(meta.get("lastUpdatedAt"))
        out.fail(Failure(cause, as_text(meta.get("lastError"))))
        out.state(State).ended_by_meta = True


READER = QwenReader()
