"""Gemini CLI: a log of operations for each thread, and before that one JSON document."""

import posixpath
from collections.abc import Iterable
from typing import ClassVar

from backscroll_scanner.model import Command, Place, ResumeHints, Thread
from backscroll_scanner.reader_kit.errors import Rewritten, Unreadable
from backscroll_scanner.reader_kit.reader import CannotResume, Entry, Home, Reader, RestoreNeeds
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root, file_tag
from backscroll_scanner.reader_kit.tail import follow
from backscroll_scanner.reader_kit.values import Json, as_dict
from backscroll_scanner.readers.gemini.survey import MARKER, Side, entries, is_rollout
from backscroll_scanner.readers.gemini.transcript import State, Transcript

_DAY = 86_400
_WARNING_DAYS = 7


class GeminiReader(Reader):
    agent = "gemini"
    label = "Gemini CLI"
    question_tools = ("ask_user",)
    version = 2
    retention_days: ClassVar[int] = 30

    def roots(self, home: Home) -> Iterable[str]:
        return [f"{each}/.gemini" for each in (home.variable("GEMINI_CLI_HOME"), home.path) if each]

    def recognises(self, root: Root) -> bool:
        if root.stat("projects"):  # Qwen Code, which began with the same layout
            return False
        projects = (each.path for each in root.list("tmp") if each.is_folder)
        return any(is_rollout(file) for folder in projects for file in root.list(f"{folder}/chats"))

    def survey(self, root: Root) -> Iterable[Entry]:
        return entries(root)

    def read(self, root: Root, entry: Entry, out: Recorder) -> None:
        file = entry.files[0]
        document = None if file.name.endswith(".jsonl") else _document(root, file.path)
        if document:
            out.start_over()
        side, facts = entry.side_as(Side), out.facts
        facts.cwd, facts.parent_id = side.cwd, side.parent_id
        facts.spawned = facts.spawned or side.parent_id is not None
        facts.resume = ResumeHints(path=root.relative(file.path))
        facts.retention_days = side.retention_days or None
        if document:
            out.place = Place(file_tag(file.path))
            Transcript(out, file.path).take({"$set": document})
        elif out.count and not out.state(State).tail.offset:
            raise Rewritten  # a resume has moved it on from the older format
        else:
            follow(root, file, out.state(State).tail, out, Transcript(out, file.path).take)

    def resume_command(self, thread: Thread, *, fork: bool = False) -> Command:
        if thread.spawned:
            raise CannotResume("Gemini CLI cannot resume a sub-agent. Resume its parent.")
        root = thread.origin.path
        if fork:
            chosen = ["--session-file", f"{root}/{thread.resume.path}"]
        else:
            chosen = [f"--resume={thread.id}"] if thread.id[:1] == "-" else ["--resume", thread.id]
        home, name = posixpath.split(root)
        env = {"GEMINI_CLI_HOME": home} if name == ".gemini" else {}
        return Command(("gemini", *chosen), thread.cwd, env, asks_folder=thread.cwd is None)

    def after_restore(self, thread: Thread, now: float) -> RestoreNeeds:
        project = thread.resume.path.partition("/chats/")[0]
        marker = f"{thread.origin.path}/{project}/{MARKER}"
        files = {marker: thread.cwd.encode(errors="replace")} if thread.cwd else {}
        days = thread.retention_days or self.retention_days
        if now - thread.updated_at < (days - _WARNING_DAYS) * _DAY:
            return RestoreNeeds(files)
        return RestoreNeeds(
            files,
            f"Gemini CLI will delete this thread again when it starts, once its last message is "
            f"{days} days old. Resume it first, or raise general.sessionRetention.maxAge.",
        )


def _document(root: Root, path: str) -> Json:
    document = as_dict(root.document(path))
    if not isinstance(document.get("messages"), list):
        raise Unreadable("not a Gemini CLI thread: it has no list of messages", path)
    return document


READER = GeminiReader()
