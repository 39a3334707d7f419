"""Turns the records of one Claude Code rollout into events."""

from msgspec import Struct, field

from backscroll_scanner.model import Cause, Divider, Failure, Image, Status, Tokens
from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.images import images_in
from backscroll_scanner.reader_kit.lineage import Lineage
from backscroll_scanner.reader_kit.recorder import Recorder, title_from
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.tail import Tail
from backscroll_scanner.reader_kit.toolbox import add_call
from backscroll_scanner.reader_kit.values import (
    Json,
    as_dict,
    as_dicts,
    as_int,
    as_text,
    as_time,
    readable,
    required,
    texts_of,
)
from backscroll_scanner.readers.claude import messages, tools
from backscroll_scanner.readers.claude.failures import api_failure
from backscroll_scanner.sources.tree import cause_of

_CONVERSATION = ("user", "assistant", "system", "attachment")
_TOKEN_FIELDS = (
    "input_tokens",
    "output_tokens",
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
)
_REMEMBERED_REPLIES = 8
_REMEMBERED_OUTPUTS = 32


class UnmarkedCopy(Exception):
    """A reply shows that what came before it was copied too. Count them, and start over."""


class State(Struct, array_like=True):
    tail: Tail = field(default_factory=Tail)
    lineage: Lineage = field(default_factory=Lineage)
    prompt_end: int = 0  # the position after the prompt that began the latest turn
    copied_replies: int = 0  # those that `--fork-session` copied, found by looking ahead
    copied_replies_read: int = 0
    inheriting: bool = False
    custom_title: str = ""
    ai_title: str = ""
    task: str = ""  # what a sub-agent was asked
    compaction: int | None = None  # a divider that waits for its summary
    tokens: dict[str, int] = {}  # counted so far, by reply
    missing_outputs: list[str] = []


def is_unmarked_copy(record: Json) -> bool:
    asked_in = record.get("requestSessionId")
    if not isinstance(asked_in, str) or "forkedFrom" in record:
        return False
    return record.get("type") == "assistant" and asked_in != record.get("sessionId")


class Transcript:
    def __init__(self, root: Root, project: str, out: Recorder) -> None:
        self._root = root
        self._project = project
        self._out = out
        self._state = out.state(State)
        self._spawned = out.facts.spawned

    def take(self, record: Json) -> None:
        kind = required(record, "type", str)
        if kind not in _CONVERSATION:
            self._bookkeeping(kind, record)
        elif record.get("isSidechain") is not True or self._spawned:
            self._out.time = as_time(record.get("timestamp"))
            if kind == "assistant" and is_unmarked_copy(record):
                self._copied_assistant(record)
            elif kind == "assistant":
                self._assistant(record)
            elif kind == "user":
                self._user(record)
            elif kind == "attachment":
                self._attachment(record)
            else:
                self._system(record)

    def _bookkeeping(self, kind: str, record: Json) -> None:
        state = self._state
        if kind == "custom-title":
            state.custom_title = title_from(required(record, "customTitle", str))
        elif kind == "ai-title":
            state.ai_title = title_from(required(record, "aiTitle", str))
        elif kind == "api-request-shape":
            declared = as_dicts(as_dict(record.get("shape")).get("tools"))
            if names := [name for tool in declared if (name := as_text(tool.get("name")))]:
                self._out.time = as_time(record.get("timestamp"))
                self._out.declare_tools(names)
        elif "uuid" in record:
            self._attach(record)

    # What every conversation record says

    def _attach(self, record: Json) -> None:
        state = self._state
        state.lineage.attach(
            self._out, record.get("uuid"), record.get("parentUuid"), state.prompt_end
        )

    def _stamp(self, record: Json, *, opens: bool = False) -> None:
        """`opens` marks a prompt or reply: the other records of a copied turn bear no sign."""
        out, facts = self._out, self._out.facts
        if self._state.inheriting or self._state.copied_replies or "forkedFrom" in record:
            self._trace_fork(record, opens)
        if (cwd := record.get("cwd")) != facts.latest_cwd and cwd and isinstance(cwd, str):
            if facts.cwd is None:
                facts.cwd = cwd
                facts.headless = as_text(record.get("entrypoint")).startswith("sdk")
            facts.latest_cwd = cwd
        if self._spawned and facts.parent_id is None:
            facts.parent_id = as_text(record.get("sessionId")) or None
        if isinstance(branch := record.get("gitBranch"), str):
            branch = None if branch in ("", "HEAD") else branch
            if branch != out.branch:
                out.record_branch(branch)

    def _trace_fork(self, record: Json, opens: bool) -> None:
        state = self._state
        if state.copied_replies_read < state.copied_replies:
            state.inheriting = True
        elif parent := as_text(as_dict(record.get("forkedFrom")).get("sessionId")):
            state.inheriting = True
            self._out.facts.parent_id = parent
        elif opens or not state.copied_replies:
            state.inheriting = False
        self._out.inherit(state.inheriting)

    # The person's side

    def _user(self, record: Json) -> None:
        blocks = messages.blocks_of(required(record, "message", dict).get("content"))
        results = [block for block in blocks if block.get("type") == "tool_result"]
        if results:
            # Parallel calls branch the tree without undoing anything.
            self._state.lineage.extend(self._out, record.get("uuid"))
            self._stamp(record)
            for block in results:
                self._result(record, block)
            if len(blocks) > len(results):
                self._aside(record, blocks, ())
        elif record.get("isCompactSummary") is True:
            self._attach(record)
            self._stamp(record)
            self._summary(texts_of(blocks))
        else:
            self._message(record, blocks)

    def _message(self, record: Json, blocks: list[Json]) -> None:
        out, state = self._out, self._state
        typed, injected = messages.sort_texts(record, blocks)
        images = self._images(record, blocks) if messages.may_be_typed(record) else ()
        if not typed and not (images and not injected):
            self._attach(record)
            self._stamp(record)
            self._inject(injected)
            return
        out.begin_turn()
        state.lineage.branch(out, record.get("uuid"), record.get("parentUuid", 0), state.prompt_end)
        self._stamp(record, opens=True)
        self._inject(injected)
        self._prompt(typed, images)
        state.prompt_end = out.count

    def _aside(self, record: Json, blocks: list[Json], images: tuple[Image, ...]) -> None:
        """Take what was said in the middle of a turn."""
        typed, injected = messages.sort_texts(record, blocks)
        self._inject(injected)
        if typed or images:
            self._out.continue_turn()
            self._prompt(typed, images)

    def _prompt(self, text: str, images: tuple[Image, ...]) -> None:
        if self._spawned:
            self._state.task = self._state.task or title_from(text)
            self._out.context(text)
        else:
            self._out.prompt(text, images=images)

    def _inject(self, texts: list[str]) -> None:
        for text in texts:
            if text.startswith(messages.INTERRUPTED):
                self._out.fail(Failure(Cause.STOPPED_BY_USER, text.strip()))
            else:
                self._out.context(messages.as_shown(text))

    def _attachment(self, record: Json) -> None:
        attachment = required(record, "attachment", dict)
        self._attach(record)
        self._stamp(record)
        kind = attachment.get("type")
        if kind == "queued_command" and attachment.get("commandMode", "prompt") == "prompt":
            blocks = messages.blocks_of(attachment.get("prompt"))
            self._aside(attachment, blocks, self._images(record, blocks))
        elif kind != "prompt_snapshot":
            self._out.context(messages.as_shown(messages.attachment_text(record, attachment)))

    def _images(self, record: Json, content: object) -> tuple[Image, ...]:
        if any(block.get("type") == "image" for block in as_dicts(content)):
            return images_in(record, self._out.place)
        return ()

    # The model's side

    def _copied_assistant(self, record: Json) -> None:
        state = self._state
        if state.copied_replies_read == state.copied_replies:
            raise UnmarkedCopy
        try:
            self._assistant(record)
        finally:
            state.copied_replies_read += 1

    def _assistant(self, record: Json) -> None:
        out = self._out
        message = required(record, "message", dict)
        blocks = messages.blocks_of(message.get("content"))
        model = as_text(message.get("model"))
        self._attach(record)
        self._stamp(record, opens=model != "<synthetic>")
        if record.get("isApiErrorMessage") is True:
            out.fail(api_failure(record, texts_of(blocks), out.time))
        elif model != "<synthetic>":
            out.use_model(model)
            self._spend(message)
            self._reply(blocks, is_last=message.get("stop_reason") != "tool_use")
        elif (text := texts_of(blocks)) != "No response requested.":
            out.context(text)

    def _reply(self, blocks: list[Json], *, is_last: bool) -> None:
        out = self._out
        out.continue_turn()
        spoke = False
        for block in blocks:
            kind = block.get("type")
            if kind == "tool_use":
                call_id, name = required(block, "id", str), required(block, "name", str)
                add_call(out, tools.TOOLBOX, call_id, name, block.get("input"))
                is_last = False
            elif kind == "text":
                out.reply(required(block, "text", str))
                spoke = True
            elif kind == "thinking":
                out.reasoning(as_text(block.get("thinking")))
        if is_last and (spoke or not blocks):
            out.complete()

    def _spend(self, message: Json) -> None:
        """Each block of a reply repeats its usage, and the last one is right."""
        usage, counted = as_dict(message.get("usage")), self._state.tokens
        tokens = sum([as_int(usage.get(name)) or 0 for name in _TOKEN_FIELDS])
        if not tokens:
            return
        reply = as_text(message.get("id"))
        self._out.spend(Tokens(unsorted=tokens - counted.get(reply, 0)))
        if reply:
            counted[reply] = tokens
            if len(counted) > _REMEMBERED_REPLIES:
                del counted[next(iter(counted))]

    def _result(self, record: Json, block: Json) -> None:
        out = self._out
        call_id, content = required(block, "tool_use_id", str), block.get("content")
        output = texts_of(content) if isinstance(content, list) else readable(content)
        if record.get("toolDenialKind") == "interrupted":
            # Made up when a killed thread was resumed, perhaps days later.
            out.time = None
            out.result(call_id, output, Status.UNFINISHED)
            return
        status, fields = tools.outcome(block, as_dict(record.get("toolUseResult")), output)
        if isinstance(content, list):
            fields["images"] = self._images(record, content)
        if persisted := tools.persisted_file(output):
            output = self._persisted(f"{self._project}/{persisted}") or output
        out.result(call_id, output, status, **fields)

    def _persisted(self, path: str) -> str:
        try:
            return self._root.read(path).decode(errors="replace")
        except FileNotFoundError:
            self._state.missing_outputs.append(path.rpartition("/")[2])
            del self._state.missing_outputs[:-_REMEMBERED_OUTPUTS]
        except Unreadable as error:
            self._out.warn(path, str(error))
        except (PermissionError, IsADirectoryError, NotADirectoryError) as error:
            self._out.warn(path, cause_of(error))
        return ""

    # The program's side

    def _system(self, record: Json) -> None:
        self._attach(record)
        self._stamp(record)
        subtype = record.get("subtype")
        if subtype == "compact_boundary":
            self._state.compaction = self._out.divider(Divider.COMPACTION)
        elif subtype == "api_error":
            self._out.context(f"Trying again after an API error\n{readable(record.get('error'))}")
        else:
            self._out.context(messages.as_shown(as_text(record.get("content"))))

    def _summary(self, text: str) -> None:
        position, self._state.compaction = self._state.compaction, None
        if position is None:
            self._out.divider(Divider.COMPACTION, text)
        else:
            self._out.amend(position, text=text, place=self._out.place)
