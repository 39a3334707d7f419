"""Qwen Code: `projects/<slug>/chats/<id>.jsonl`, a tree of records with Gemini's message parts."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct, field

from backscroll_scanner.model import (
    Action,
    Cause,
    Command,
    Divider,
    Failure,
    FileChange,
    Kind,
    ResumeHints,
    Status,
    Thread,
    Tokens,
)
from backscroll_scanner.reader_kit.causes import cause_of_error
from backscroll_scanner.reader_kit.configured import configured_folder, host_path
from backscroll_scanner.reader_kit.diffs import hunks_in
from backscroll_scanner.reader_kit.errors import Rewritten, Unreadable
from backscroll_scanner.reader_kit.images import images_in
from backscroll_scanner.reader_kit.lineage import Lineage, follow_tree
from backscroll_scanner.reader_kit.reader import Entry, Home, Reader
from backscroll_scanner.reader_kit.recorder import Recorder, title_from
from backscroll_scanner.reader_kit.retries import Retries
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.tail import Tail
from backscroll_scanner.reader_kit.toolbox import Toolbox, add_call
from backscroll_scanner.reader_kit.values import (
    Json,
    as_dict,
    as_dicts,
    as_int,
    as_number,
    as_text,
    as_time,
    readable,
    required,
    texts_of,
)
from backscroll_scanner.reader_kit.writers import resumable_id

_VARIABLE = "QWEN_RUNTIME_DIR"
_ROLLOUT = re.compile(r"[^/]+/(chats/(archive/)?|subagents/[^/]+/agent-)(?P<id>[^/]+)\.jsonl")
_TOOLBOX: Toolbox = {
    "run_shell_command": (Action.RUN, "command"),
    "read_file": (Action.READ, "file_path"),
    "list_directory": (Action.READ, "path"),
    "edit": (Action.EDIT, "file_path"),
    "replace": (Action.EDIT, "file_path"),
    "write_file": (Action.EDIT, "file_path"),
    "glob": (Action.SEARCH, "pattern"),
    "grep_search": (Action.SEARCH, "pattern"),
    "web_fetch": (Action.WEB, "url"),
    "web_search": (Action.WEB, "query"),
    "agent": (Action.DELEGATE, "description"),
    "task": (Action.DELEGATE, "description"),
}
_SUBAGENT_ENDINGS = {"failed": Cause.TASK_FAILED, "cancelled": Cause.STOPPED_BY_USER}
_OWN_PROMPT = "########"  # in a request's prompt id, unless a sub-agent or a side task made it


class State(Struct, array_like=True):
    tail: Tail = field(default_factory=Tail)
    lineage: Lineage = field(default_factory=Lineage)
    retries: Retries = field(default_factory=Retries)
    prompt_end: int = 0
    ended_by_meta: bool = False


class QwenReader(Reader):
    agent = "qwen"
    label = "Qwen Code"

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
        follow_tree(root, rollout, out, State, lambda record: _take(record, out, spawned))
        out.facts.spawned = spawned
        out.facts.archived = rollout.folder.endswith("/chats/archive")
        out.facts.resume = ResumeHints(path=host_path(root, folder))
        for meta in entry.files[1:]:
            _take_meta(root, meta.path, out)

    def resume_command(self, thread: Thread, *, fork: bool = False) -> Command:
        argv = ("qwen", "--resume", resumable_id(thread), *(("--fork-session",) if fork else ()))
        folder = thread.resume.path or thread.origin.path
        return Command(argv, thread.cwd, {_VARIABLE: folder})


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


def _take(record: Json, out: Recorder, spawned: bool) -> None:
    state = out.state(State)
    kind, subtype = required(record, "type", str), as_text(record.get("subtype"))
    has_message = kind in ("user", "assistant", "tool_result")
    parts = _parts(record) if has_message else []
    out.time = as_time(record.get("timestamp"))
    opens_turn = kind == "user" and not subtype
    if opens_turn:
        out.begin_turn()
        state.retries = Retries()
    link = state.lineage.branch if opens_turn or subtype == "rewind" else state.lineage.attach
    link(out, record.get("uuid"), record.get("parentUuid", 0), state.prompt_end)
    if has_message or kind == "system":
        _stamp(record, out, spawned)
    if kind == "user":
        _user(record, parts, out, spawned)
    elif kind == "assistant":
        state.retries.go_on(out)
        _assistant(record, parts, out)
    elif kind == "tool_result":
        _results(record, parts, out)
    elif kind == "system":
        _system(subtype, as_dict(record.get("systemPayload")), out)
    if opens_turn:
        state.prompt_end = out.count


def _parts(record: Json) -> list[Json]:
    return as_dicts(required(required(record, "message", dict), "parts", list))


def _stamp(record: Json, out: Recorder, spawned: bool) -> None:
    facts = out.facts
    forked_from = as_text(as_dict(record.get("forkedFrom")).get("sessionId"))
    out.inherit(bool(forked_from))
    parent = as_text(record.get("sessionId")) if spawned else forked_from
    facts.parent_id = parent or facts.parent_id
    if cwd := as_text(record.get("cwd")):
        facts.cwd, facts.latest_cwd = facts.cwd or cwd, cwd
        branch = as_text(record.get("gitBranch"))
        if (named := None if branch in ("", "HEAD") else branch) != out.branch:
            out.record_branch(named)


def _user(record: Json, parts: list[Json], out: Recorder, spawned: bool) -> None:
    sent = "\n".join(required(part, "text", str) for part in parts if "text" in part)
    text = as_text(as_dict(record.get("systemPayload")).get("displayText")) or sent
    if as_text(record.get("subtype")) not in ("", "mid_turn_user_message"):
        out.context(sent)
    elif spawned:  # the parent's words, which should not displace its description as the title
        out.add(Kind.USER, text)
        out.facts.fallback_title = out.facts.fallback_title or title_from(text)
    else:
        out.continue_turn()
        out.prompt(text, images=images_in(record, out.place))


def _assistant(record: Json, parts: list[Json], out: Recorder) -> None:
    out.use_model(as_text(record.get("model")))
    usage = as_dict(record.get("usageMetadata"))
    counts = (as_int(usage.get(key)) or 0 for key in ("promptTokenCount", "candidatesTokenCount"))
    out.spend(Tokens(unsorted=as_int(usage.get("totalTokenCount")) or sum(counts)))
    out.continue_turn()
    texts = [part for part in parts if "text" in part]
    out.reasoning("".join(as_text(part["text"]) for part in texts if part.get("thought")))
    reply = "".join(required(part, "text", str) for part in texts if not part.get("thought"))
    out.reply(reply)
    calls = [required(part, "functionCall", dict) for part in parts if "functionCall" in part]
    for call in calls:
        name = required(call, "name", str)
        add_call(out, _TOOLBOX, as_text(call.get("id")), name, call.get("args"))
    if reply.strip() and not calls:
        out.complete()


def _results(record: Json, parts: list[Json], out: Recorder) -> None:
    details = as_dict(record.get("toolCallResult"))
    verdict, output = details.get("status"), ""
    for part in parts:
        if "functionResponse" not in part:
            continue
        result = required(part, "functionResponse", dict)
        response = as_dict(result.get("response"))
        output = readable(response.get("error") or response.get("output", response or None))
        fields = _result_fields(details)
        failed = verdict in ("error", "cancelled") or response.get("error") or fields["exit_code"]
        if failed:
            fields["changes"] = ()
        call_id = as_text(result.get("id")) or as_text(details.get("callId"))
        status = Status.FAILED if failed else Status.OK
        out.result(call_id, output, status, images=images_in(record, out.place), **fields)
    if verdict == "cancelled" and out.turn_is_open:
        out.state(State).retries.fail(out, Failure(Cause.STOPPED_BY_USER, output))


def _result_fields(details: Json) -> dict[str, Any]:
    display = as_dict(details.get("resultDisplay"))
    fields: dict[str, Any] = {"exit_code": as_int(display.get("exitCode"))}
    if (milliseconds := as_number(details.get("durationMs"))) is not None:
        fields["duration"] = milliseconds / 1000
    path, diff = as_text(display.get("filePath")), hunks_in(as_text(display.get("fileDiff")))
    if path and diff:
        fields["changes"] = (FileChange(path, diff),)
    return fields


def _system(subtype: str, payload: Json, out: Recorder) -> None:
    if subtype == "custom_title":
        out.facts.title = title_from(required(payload, "customTitle", str))
    elif subtype == "chat_compression":
        summary = as_dicts(payload.get("compressedHistory"))[:1]
        out.divider(Divider.COMPACTION, "".join(texts_of(each.get("parts")) for each in summary))
    elif subtype == "slash_command" and payload.get("phase") != "result":
        out.context(as_text(payload.get("rawCommand")))
    elif subtype == "ui_telemetry":
        _telemetry(as_dict(payload.get("uiEvent")), out)


def _telemetry(event: Json, out: Recorder) -> None:
    retries = out.state(State).retries
    if event.get("event.name") != "qwen-code.api_error":
        return
    is_own = _OWN_PROMPT in (as_text(event.get("prompt_id")) or _OWN_PROMPT)
    if is_own and (out.turn_is_open or retries.last_error is not None):
        message = as_text(event.get("error_message"))
        cause = cause_of_error(message, as_int(event.get("status_code")))
        retries.fail(out, Failure(cause, message))


READER = QwenReader()
