"""Claude Code: `projects/<slug>/<id>.jsonl`, whose records form a tree."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from backscroll_scanner.model import Command, Origin, Thread
from backscroll_scanner.reader_kit.errors import Rewritten, Unreadable
from backscroll_scanner.reader_kit.lineage import FarParent, Lineage
from backscroll_scanner.reader_kit.reader import Entry, Home, Reader
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.tail import follow, records
from backscroll_scanner.reader_kit.values import as_dict, as_text, embedded
from backscroll_scanner.reader_kit.writers import is_writer_alive, resumable_id
from backscroll_scanner.readers.claude.survey import SUBAGENT_PREFIX, Side, entries
from backscroll_scanner.readers.claude.transcript import (
    State,
    Transcript,
    UnmarkedCopy,
    is_unmarked_copy,
)
from backscroll_scanner.sources.files import slashed

_VARIABLE = "CLAUDE_CONFIG_DIR"
_SLUG = re.compile(r"-|[A-Za-z]--")


class ClaudeReader(Reader):
    agent = "claude"
    label = "Claude Code"
    retention_days = 30

    def roots(self, home: Home) -> Iterable[str]:
        return filter(None, (home.variable(_VARIABLE), f"{home.path}/.claude"))

    def recognises(self, root: Root) -> bool:
        projects = (each for each in root.list("projects") if _SLUG.match(each.name))
        return any(
            file.name.endswith(".jsonl") for project in projects for file in root.list(project.path)
        )

    def survey(self, root: Root) -> Iterable[Entry]:
        return entries(root)

    def read(self, root: Root, entry: Entry, out: Recorder) -> None:
        side, rollout = entry.side_as(Side), entry.files[0]
        project = root.absolute(f"projects/{side.project}")
        if any(file.name in out.state(State).missing_outputs for file in entry.files[1:]):
            raise Rewritten
        while True:
            state = out.state(State)
            _describe(root, entry, side, out)
            try:
                follow(root, rollout, state.tail, out, Transcript(root, project, out).take)
                break
            except FarParent as missed:
                ahead = records(root, rollout.path)
                lineage = state.lineage.expecting(missed, ahead, "uuid", "parentUuid")
                copied_replies = state.copied_replies
            except UnmarkedCopy:
                lineage = Lineage()
                found = sum(map(is_unmarked_copy, records(root, rollout.path)))
                copied_replies = max(found, state.copied_replies + 1)
            out.start_over()
            state = out.state(State)
            state.lineage, state.copied_replies = lineage, copied_replies
        out.facts.title = state.custom_title or state.ai_title or side.summary
        out.facts.fallback_title = out.facts.fallback_title or state.task

    def resume_command(self, thread: Thread, *, fork: bool = False) -> Command:
        argv = ("claude", "--resume", resumable_id(thread), *(("--fork-session",) if fork else ()))
        env = {} if _is_default(thread.origin) else {_VARIABLE: thread.origin.path}
        return Command(argv, thread.cwd, env)

    def is_held(self, thread: Thread) -> bool | None:
        session = thread.parent_id if thread.spawned else thread.id
        try:
            claims = list(Path(thread.origin.path, "sessions").iterdir())
        except OSError:
            return None  # older versions keep no such folder
        return any(_holds(claim, session) for claim in claims if claim.suffix == ".json")


def _describe(root: Root, entry: Entry, side: Side, out: Recorder) -> None:
    """Set the facts that do not come from the rollout's records."""
    facts = out.facts
    facts.spawned = entry.name.startswith(SUBAGENT_PREFIX)
    facts.id = entry.name.removeprefix(SUBAGENT_PREFIX)
    facts.retention_days = side.retention_days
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


def _holds(claim: Path, session: str | None) -> bool:
    try:
        content = embedded(claim.read_bytes()) if claim.is_file() else {}
    except OSError:
        return False
    if not claim.stem.isdecimal() or content.get("sessionId") != session:
        return False
    return is_writer_alive(int(claim.stem), str(claim))


READER = ClaudeReader()
