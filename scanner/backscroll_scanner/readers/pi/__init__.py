"""Pi: `sessions/--<folder>--/<time>_<uuid>.jsonl`, a header and then a tree of entries."""

import re
from collections.abc import Iterable
from functools import partial
from typing import Any

from msgspec import Struct, field

from backscroll_scanner.model import (
    Action,
    Cause,
    Command,
    Divider,
    Failure,
    ResumeHints,
    Status,
    Thread,
    Tokens,
)
from backscroll_scanner.reader_kit.causes import cause_of_error
from backscroll_scanner.reader_kit.configured import configured_folder, host_path
from backscroll_scanner.reader_kit.images import images_in
from backscroll_scanner.reader_kit.lineage import Lineage, follow_tree
from backscroll_scanner.reader_kit.reader import Entry, Home, Reader
from backscroll_scanner.reader_kit.recorder import Recorder, title_from
from backscroll_scanner.reader_kit.retries import Retries
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.tail import Tail, records
from backscroll_scanner.reader_kit.toolbox import Toolbox, add_call
from backscroll_scanner.reader_kit.values import (
    Json,
    as_dict,
    as_dicts,
    as_int,
    as_list,
    as_number,
    as_text,
    as_time,
    required,
    texts_of,
)

_OWN_NAME = re.compile(r"--.*--|\d{4}-\d\d-\d\dT[\d-]+Z_.+\.jsonl")
_EXIT_CODE = re.compile(r"Command exited with code (\d{1,9})\s*\Z")
_TOKEN_FIELDS = ("input", "output", "cacheRead", "cacheWrite")
_TOOLBOX: Toolbox = {
    "bash": (Action.RUN, "command"),
    "read": (Action.READ, "path"),
    "ls": (Action.READ, "path"),
    "edit": (Action.EDIT, "path"),
    "write": (Action.EDIT, "path"),
    "grep": (Action.SEARCH, "pattern"),
    "find": (Action.SEARCH, "pattern"),
}


class Links(Struct, frozen=True, array_like=True):
    """A fork names its parent by file, and an old file's name holds the wrong id."""

    id: str = ""
    parent_file: str = ""


class State(Struct, array_like=True):
    tail: Tail = field(default_factory=Tail)
    lineage: Lineage = field(default_factory=Lineage)
    retries: Retries = field(default_factory=Retries)
    forked_at: float | None = None  # while copied entries, which are older, are being read
    after_result: bool = False
    tools: list[str] = []


class PiReader(Reader):
    agent = "pi"
    label = "Pi"

    def roots(self, home: Home) -> Iterable[str]:
        roots = [*filter(None, [home.variable("PI_CODING_AGENT_DIR")]), f"{home.path}/.pi/agent"]
        moved = home.variable("PI_CODING_AGENT_SESSION_DIR")
        if moved and not any(f"{moved}/".startswith(f"{root}/sessions/") for root in roots):
            roots.append(moved)
        return roots

    def recognises(self, root: Root) -> bool:
        return any(_OWN_NAME.fullmatch(each.name) for each in root.list(_sessions_folder(root)))

    def survey(self, root: Root) -> Iterable[Entry]:
        folders = [_sessions_folder(root), configured_folder(root, ".pi/agent", "sessionDir")]
        files = (file for folder in folders if folder is not None for file in root.walk(folder, 2))
        rollouts = {file.name: file for file in files if file.name.endswith(".jsonl")}
        links = {
            name: root.memo([file.path], Links, partial(_links, root, file.path)) or Links()
            for name, file in rollouts.items()
        }
        for name, file in rollouts.items():
            parent = links[name].parent_file
            parent_id = links.get(parent, Links()).id or _id_in_name(parent)
            yield Entry(name.removesuffix(".jsonl"), (file,)).with_side(parent_id)

    def read(self, root: Root, entry: Entry, out: Recorder) -> None:
        rollout = entry.files[0]
        follow_tree(root, rollout, out, State, lambda record: _take(record, out), "id", "parentId")
        facts = out.facts
        facts.id = facts.id or _id_in_name(rollout.name)
        facts.resume = ResumeHints(path=host_path(root, rollout.path))
        facts.parent_id = entry.side_as(str) or None

    def resume_command(self, thread: Thread, *, fork: bool = False) -> Command:
        file = thread.resume.path or thread.file
        return Command(("pi", "--fork" if fork else "--session", file), thread.cwd)


def _sessions_folder(root: Root) -> str:
    """The root may also be `.pi`, or the folder of sessions itself."""
    return next((folder for folder in ("sessions", "agent/sessions") if root.stat(folder)), "")


def _id_in_name(name: str) -> str:
    return name.removesuffix(".jsonl").rpartition("_")[2]


def _links(root: Root, path: str) -> Links:
    header = next(records(root, path), {})
    if header.get("type") != "session":
        return Links()
    return Links(as_text(header.get("id")), _parent_file(header))


def _parent_file(header: Json) -> str:
    """Only the name is of use: the path is that of the machine that wrote it."""
    path = as_text(header.get("parentSession") or header.get("branchedFrom"))
    return path.replace("\\", "/").rpartition("/")[2]


def _take(record: Json, out: Recorder) -> None:
    state, kind = out.state(State), required(record, "type", str)
    out.time = as_time(record.get("timestamp"))
    if kind == "session":
        _header(record, out)
        return
    message = required(record, "message", dict) if kind == "message" else {}
    role = required(message, "role", str) if kind == "message" else ""
    text = _text(message) if role == "user" else ""
    since = out.count
    # Straight after a result, a message steers the turn that is running.
    if role == "user" and not (state.after_result and not out.has_open_calls):
        out.begin_turn()
    state.lineage.branch(out, record.get("id"), record.get("parentId", 0), since)
    if state.forked_at and out.time:
        out.inherit(out.time < state.forked_at)
        if out.time >= state.forked_at:
            state.forked_at = None
    if role == "user":
        state.retries = Retries()
        out.continue_turn()
        _user(record, text, out)
    elif role:
        _message(record, role, message, out)
    else:
        _other_entry(kind, record, out)
    if role in ("user", "assistant", "toolResult"):
        state.after_result = role == "toolResult"


def _header(record: Json, out: Recorder) -> None:
    facts, state = out.facts, out.state(State)
    facts.cwd, facts.started_at = as_text(record.get("cwd")) or None, out.time
    state.forked_at = out.time if _parent_file(record) else None
    facts.id = required(record, "id", str)


def _other_entry(kind: str, record: Json, out: Recorder) -> None:
    if kind == "session_info":
        out.facts.title = title_from(as_text(record.get("name")))
    elif kind == "compaction":
        out.divider(Divider.COMPACTION, as_text(record.get("summary")))
    elif kind == "branch_summary":
        out.context(as_text(record.get("summary")))
    elif kind == "custom_message":
        out.context(texts_of(record.get("content")))
    if kind in ("compaction", "branch_summary", "usage"):
        _spend(record, out)


def _message(record: Json, role: str, message: Json, out: Recorder) -> None:
    if role == "assistant":
        _assistant(message, out)
    elif role == "toolResult":
        _result(record, message, out)
    elif role == "bashExecution":
        command, output = as_text(message.get("command")), as_text(message.get("output"))
        out.context(f"! {command}\n{output}".strip())
    elif role == "system":
        _declare_tools(message, out)
    elif role in ("custom", "hookMessage"):
        out.context(texts_of(message.get("content")))


def _text(message: Json) -> str:
    if isinstance(content := message.get("content"), str):
        return content
    blocks = as_dicts(required(message, "content", list))
    return "\n".join(required(each, "text", str) for each in blocks if each.get("type") == "text")


def _user(record: Json, text: str, out: Recorder) -> None:
    start = 0
    while text.startswith('<file name="', start) and (end := text.find("</file>\n", start)) >= 0:
        start = end + len("</file>\n")
    out.context(text[:start])
    out.prompt(text[start:], images=images_in(record, out.place))


def _assistant(message: Json, out: Recorder) -> None:
    retries = out.state(State).retries
    blocks = as_dicts(required(message, "content", list))
    out.use_model(as_text(message.get("model")))
    _spend(message, out)
    retries.go_on(out)
    out.continue_turn()
    for block in blocks:
        if (kind := block.get("type")) == "text":
            out.reply(required(block, "text", str))
        elif kind == "thinking":
            out.reasoning(as_text(block.get("thinking")))
        elif kind == "toolCall":
            call_id, name = required(block, "id", str), required(block, "name", str)
            add_call(out, _TOOLBOX, call_id, name, block.get("arguments"))
    reason, error = message.get("stopReason"), as_text(message.get("errorMessage"))
    if reason == "error":
        retries.fail(out, Failure(cause_of_error(error), error))
    elif reason == "aborted":
        out.fail(Failure(Cause.STOPPED_BY_USER, error))
    elif not any(block.get("type") == "toolCall" for block in blocks):
        out.complete()


def _result(record: Json, message: Json, out: Recorder) -> None:
    output, failed = _text(message), message.get("isError") is True
    fields: dict[str, Any] = {"images": images_in(record, out.place)}
    if (milliseconds := as_number(message.get("durationMs"))) is not None:
        fields["duration"] = milliseconds / 1000
    if failed:
        match = _EXIT_CODE.search(output[-80:])
        fields.update(changes=(), exit_code=int(match[1]) if match else None)
    call_id, name = required(message, "toolCallId", str), as_text(message.get("toolName"))
    out.result(call_id, output, Status.FAILED if failed else Status.OK, name=name, **fields)


def _spend(holder: Json, out: Recorder) -> None:
    usage = as_dict(holder.get("usage"))
    parts = (as_int(usage.get(name)) or 0 for name in _TOKEN_FIELDS)
    out.spend(Tokens(unsorted=as_int(usage.get("totalTokens")) or sum(parts)))


def _declare_tools(message: Json, out: Recorder) -> None:
    state = out.state(State)
    added, removed = (
        [as_text(tool) or as_text(as_dict(tool).get("name")) for tool in as_list(message.get(key))]
        for key in ("toolsAdded", "toolsRemoved")
    )
    if added or removed:
        kept = (name for name in state.tools if name not in removed)
        state.tools = list(dict.fromkeys(filter(None, (*kept, *added))))
        out.declare_tools(state.tools)


READER = PiReader()
