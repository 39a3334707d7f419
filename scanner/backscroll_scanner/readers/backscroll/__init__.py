"""Reads the threads that Backscroll's own engine writes."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import msgspec
import orjson
import platformdirs
from msgspec import Struct, field

from backscroll_scanner.model import (
    Command,
    Divider,
    Event,
    EventDetails,
    Failure,
    Kind,
    Status,
    Thread,
    Tokens,
)
from backscroll_scanner.reader_kit import tail
from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.reader import CannotResume, Entry, Home, Reader
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.values import Json, as_int, as_text, as_time
from backscroll_scanner.readers.backscroll import records, turn_lock
from backscroll_scanner.sources.files import FileInfo, slashed

_DATA_FOLDERS = (".local/share", "Library/Application Support", "AppData/Local")
_FILES_SAMPLED = 5
_REFUSALS = ("The user declined this call", "RESUME_AUTOCONTINUE_VIOLATION")


class _State(Struct):
    progress: tail.Tail = field(default_factory=tail.Tail)


class BackscrollReader(Reader):
    agent = "backscroll"
    label = "Backscroll"
    version = 2

    def roots(self, home: Home) -> Iterable[str]:
        if home.env:
            yield slashed(platformdirs.user_data_path(self.agent, appauthor=False) / records.FOLDER)
        for folder in _DATA_FOLDERS:
            yield f"{home.path}/{folder}/{self.agent}/{records.FOLDER}"

    def recognises(self, root: Root) -> bool:
        files = islice(filter(_is_thread_file, root.list()), _FILES_SAMPLED)
        return any(_begins_with_identity(root, file.path) for file in files)

    def survey(self, root: Root) -> Iterable[Entry]:
        files = filter(_is_thread_file, root.walk("", 1))
        return [Entry(file.name.removesuffix(records.SUFFIX), (file,)) for file in files]

    def read(self, root: Root, entry: Entry, out: Recorder) -> None:
        progress = out.state(_State).progress
        tail.follow(root, entry.files[0], progress, out, lambda line: _take(line, out))

    def resume_command(self, thread: Thread, *, fork: bool = False) -> Command:
        if fork:
            raise CannotResume("Backscroll's engine does not fork its threads. Resume it instead.")
        return Command(("backscroll", "resume", "--with", "engine", "--", thread.id))

    def is_held(self, thread: Thread) -> bool | None:
        return None if thread.host else turn_lock.is_held(Path(thread.file))


def _is_thread_file(file: FileInfo) -> bool:
    return not file.is_folder and file.name.endswith(records.SUFFIX)


def _begins_with_identity(root: Root, path: str) -> bool:
    def look() -> bool:
        first = next(tail.records(root, path), {})
        return first.get("type") == "thread" and {"version", "id", "cwd"} <= first.keys()

    return bool(root.memo([path], bool, look))


def _take(line: Json, out: Recorder) -> None:
    try:
        record = records.record_from(line)
    except records.NewerFormat:
        raise Unreadable("written by a newer Backscroll; upgrade to read it") from None
    if record is None:
        out.note_unread(as_text(line.get("type")) or "untyped")
        return
    out.time = as_time(line.get("time")) or out.time
    out.inherit(record.inherited)
    match record:
        case records.Identity():
            _identify(record, out)
        case records.Tools(tools=tools):
            out.declare_tools([tool.name for tool in tools])
        case records.TurnStart(model=model):
            out.begin_turn()
            out.use_model(model)
        case records.User(text=text):
            out.prompt(text)
        case records.Note(text=text):
            out.context(text)
        case records.Assistant():
            _reply(record, out)
        case records.Result():
            details = EventDetails(exit_code=as_int(record.exit_code), changes=record.changes)
            details["declined"] = record.declined or _was_declined(record)
            out.result(record.id, record.output, record.status, name=record.name, **details)
        case records.Compaction(summary=summary):
            out.divider(Divider.COMPACTION, summary)
        case records.TurnEnd():
            _end_turn(record, out)


def _identify(identity: records.Identity, out: Recorder) -> None:
    facts = out.facts
    if not facts.id:
        facts.id, facts.cwd, facts.started_at = identity.id, identity.cwd, out.time
        facts.title, facts.parent_id = identity.title, identity.parent_id
        facts.parent_origin, facts.work_host = identity.parent_origin, identity.host or None
    if identity.id == facts.id:
        facts.latest_cwd, facts.commit = identity.cwd, identity.commit
        out.record_branch(identity.branch)


def _reply(reply: records.Assistant, out: Recorder) -> None:
    if reply.reasoning:
        out.reasoning(reply.reasoning.text)
    out.reply(reply.text)
    for call in reply.calls:
        out.call(call.id, call.name, call.input or call.arguments, call.action)
    if usage := reply.usage:
        out.spend(Tokens(*(as_int(count) or 0 for count in msgspec.structs.astuple(usage))))
    else:
        out.spend(Tokens(unsorted=as_int(reply.tokens) or 0))


def _was_declined(result: records.Result) -> bool:
    """Older threads say so only in words."""
    never_ran = result.status is Status.FAILED and result.exit_code is None
    return never_ran and result.output.startswith(_REFUSALS)


def _end_turn(end: records.TurnEnd, out: Recorder) -> None:
    if end.cause is None:
        out.complete()
        return
    log = (Event(Kind.TOOL, **msgspec.structs.asdict(call)) for call in end.tool_log)
    failure = Failure(
        end.cause,
        end.error,
        memory=b"" if end.memory is None else orjson.dumps(end.memory),
        tool_log=tuple(log),
        files_changed=end.files_changed,
        branch=end.branch,
        commit=end.commit,
    )
    out.fail(failure)


READER = BackscrollReader()
