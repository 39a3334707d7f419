"""Claude Code: `projects/<slug>/<id>.jsonl`, whose records form a tree."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress

from msgspec import msgpack

from backscroll_scanner.model import Command, Origin, Thread, Waiting
from backscroll_scanner.reader_kit.errors import Rewritten, Unreadable
from backscroll_scanner.reader_kit.lineage import FarParent, Lineage
from backscroll_scanner.reader_kit.reader import Entry, Home, Reader
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.tail import follow, records
from backscroll_scanner.reader_kit.values import as_dict, as_text
from backscroll_scanner.reader_kit.writers import live_claims, resumable_id
from backscroll_scanner.readers.claude.clues import digest, is_copied_reply
from backscroll_scanner.readers.claude.copies import UnmarkedCopy
from backscroll_scanner.readers.claude.rollout import Rollout
from backscroll_scanner.readers.claude.state import State
from backscroll_scanner.readers.claude.survey import COMPACTION, SUBAGENT_PREFIX, Side, entries
from backscroll_scanner.readers.claude.transcript import Transcript
from backscroll_scanner.sources.files import slashed

_VARIABLE = "CLAUDE_CONFIG_DIR"
_SLUG = re.compile(r"-|[A-Za-z]--")
_WAITS = {"permission prompt": Waiting.APPROVAL, "input needed": Waiting.QUESTION}
# Sub-agents that Claude Code starts by itself, always with the same long prompt.
_CHORES = {COMPACTION: "Summary for compaction", "aprompt_suggestion-": "Prompt suggestion"}


class ClaudeReader(Reader):
    agent = "claude"
    label = "Claude Code"
    version = 2
    retention_days = 30
    question_tools = ("AskUserQuestion",)
    announces_waiting = True

    def roots(self, home: Home) -> Iterable[str]:
        return filter(None, (home.variable(_VARIABLE), f"{home.path}/.claude"))

    def recognises(self, root: Root) -> bool:
        projects = (each for each in root.list("projects") if _SLUG.match(each.name))
        return any(
            file.name.endswith(".jsonl") for project in projects for file in root.list(project.path)
        )

    def survey(self, root: Root) -> Iterable[Entry]:
        return entries(root)

    def glance(self, root: Root) -> Iterable[Entry]:
        return entries(root, related=False)

    def read(self, root: Root, entry: Entry, out: Recorder) -> None:
        side, file = entry.side_as(Side), entry.files[0]
        rollout = Rollout(root, file.path, side)
        if _is_outdated(out.state(State), entry, side):
            raise Rewritten
        while True:
            state = out.state(State)
            _describe(root, entry, side, out)
            try:
                follow(root, file, state.tail, out, Transcript(rollout, out).take)
                break
            except FarParent as missed:
                ahead = records(root, file.path)
                lineage = state.lineage.expecting(missed, ahead, "uuid", "parentUuid")
                copied_replies = state.copies.replies
            except UnmarkedCopy:
                lineage = Lineage()
                found = sum(map(is_copied_reply, records(root, file.path)))
                copied_replies = max(found, state.copies.replies + 1)
            out.start_over()
            state = out.state(State)
            state.lineage, state.copies.replies = lineage, copied_replies
        out.facts.title = state.custom_title or state.ai_title or side.summary or state.summary
        out.facts.fallback_title = out.facts.fallback_title or state.task

    def resume_command(self, thread: Thread, *, fork: bool = False) -> Command:
        argv = ("claude", "--resume", resumable_id(thread), *(("--fork-session",) if fork else ()))
        env = {} if _is_default(thread.origin) else {_VARIABLE: thread.origin.path}
        return Command(argv, thread.cwd, env)

    def is_held(self, thread: Thread) -> bool | None:
        claims = live_claims(thread.origin.path, thread.parent_id if thread.spawned else thread.id)
        return None if claims is None else bool(claims)  # older versions make none

    def waits_for(self, thread: Thread) -> Waiting | None:
        for claim in live_claims(thread.origin.path, thread.id) or ():
            if claim.get("status") == "waiting":
                return _WAITS.get(as_text(claim.get("waitingFor")))
        return None


def _is_outdated(state: State, entry: Entry, side: Side) -> bool:
    """Say whether other files have changed what the records read so far mean."""
    newest, side_files = state.side_files
    return bool(state.tail.offset) and (
        state.kin != _kin_digest(side)
        or side_files != _files_digest(entry, newest)
        or any(file.name in state.calls.missing_outputs for file in entry.files[1:])
        or any(agent_id in side.children for agent_id in state.calls.inlined)
    )


def _kin_digest(side: Side) -> int:
    renamed = [thread_id for agent_id, thread_id in side.children.items() if thread_id != agent_id]
    return digest(msgpack.encode((side.kinship, sorted(side.source_files), renamed)))


def _files_digest(entry: Entry, newest: float) -> int:
    """A side file that is edited gets newer and so drops out, while a new one changes nothing."""
    known = (file for file in entry.files[1:] if file.mtime <= newest)
    return digest(msgpack.encode([(file.name, file.size, file.mtime) for file in known]))


def _describe(root: Root, entry: Entry, side: Side, out: Recorder) -> None:
    """Set the facts that do not come from the rollout's records."""
    facts, state = out.facts, out.state(State)
    newest = max((file.mtime for file in entry.files[1:]), default=0.0)
    state.kin, state.side_files = _kin_digest(side), (newest, _files_digest(entry, newest))
    facts.spawned = entry.name.startswith(SUBAGENT_PREFIX)
    facts.id = entry.name.removeprefix(SUBAGENT_PREFIX)
    facts.retention_days = side.retention_days
    facts.parent_id = facts.parent_id or side.kinship.parent or None
    for prefix, title in _CHORES.items():
        if facts.id.startswith(prefix):
            facts.fallback_title = title
    for file in entry.files[1:]:
        if file.name.endswith(".meta.json"):
            with suppress(Unreadable, OSError):
                facts.fallback_title = as_text(as_dict(root.document(file.path)).get("description"))


def _is_default(origin: Origin) -> bool:
    """Naming even the default folder makes Claude Code look elsewhere for its login."""
    if origin.host is not None:
        return origin.path.endswith("/.claude")
    default = slashed(os.path.realpath(os.path.expanduser("~/.claude")))
    return origin.path == default and not os.environ.get(_VARIABLE)


READER = ClaudeReader()
