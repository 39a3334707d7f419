"""Which `session_meta` speaks for a thread, and which records a fork only copied."""

import re

from msgspec import Struct

from backscroll_scanner.model import ResumeHints
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.values import Json, as_dict, as_int, as_text, as_time

_TIME_ORDERED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")
_COPY_PAUSE_SECONDS = 0.5


class Identity(Struct, omit_defaults=True):
    settled: bool = False  # the first `session_meta` is behind us, readable or not
    paginated: bool = False
    forked: bool = False
    first_own_ordinal: int | None = None
    copying: bool = False  # within the parent's records that a fork begins with
    copied_at: float | None = None  # the latest one's time, while turn ids cannot tell its end


def take_meta(meta: Json, identity: Identity, out: Recorder, *, leads_file: bool) -> None:
    """The first record says what the thread is. A later one of its own moves only the branch."""
    named = as_text(meta.get("id"))
    if not identity.settled and (leads_file or named in ("", out.facts.id)):
        _describe(meta, identity, out)
        if not meta.get("history_base"):  # a copy of only the last turns lacks the parent's meta
            _begin_copy(identity, out)
    elif named == out.facts.id:
        if identity.copying:
            _end_copy(identity, out)
    else:
        if named:
            _begin_copy(identity, out)
        return
    if isinstance(git := meta.get("git"), dict):
        out.record_branch(as_text(git.get("branch")))
        out.facts.commit = as_text(git.get("commit_hash")) or out.facts.commit


def is_parents_context(record: Json, payload: Json, identity: Identity, out: Recorder) -> bool:
    """Follow a copy to its end. A fork shows what it copied, and a sub-agent does not."""
    if identity.first_own_ordinal is not None:
        ordinal = as_int(record.get("ordinal"))
        return ordinal is not None and ordinal < identity.first_own_ordinal
    turn_id = as_text(payload.get("turn_id")) if payload.get("type") == "task_started" else ""
    if _TIME_ORDERED_ID.match(turn_id) and _TIME_ORDERED_ID.match(out.facts.id):
        # A copied turn keeps its id, which is older than the fork's.
        identity.copied_at = None
        if turn_id[:13] >= out.facts.id[:13]:
            _end_copy(identity, out)
    elif identity.copied_at and out.time:
        # The copy is written in one burst.
        if out.time - identity.copied_at > _COPY_PAUSE_SECONDS:
            _end_copy(identity, out)
        identity.copied_at = out.time
    return identity.copying and out.facts.spawned


def _begin_copy(identity: Identity, out: Recorder) -> None:
    if identity.forked and not out.count and identity.first_own_ordinal is None:
        identity.copying, identity.copied_at = True, out.time
        out.inherit(True)


def _end_copy(identity: Identity, out: Recorder) -> None:
    identity.copying = False
    out.inherit(False)


def _describe(meta: Json, identity: Identity, out: Recorder) -> None:
    facts, source = out.facts, meta.get("source")
    role = as_dict(source).get("subagent") or as_dict(source).get("internal")
    spawn = as_dict(as_dict(role).get("thread_spawn"))
    forked_from = as_text(meta.get("forked_from_id"))
    parent = as_text(meta.get("parent_thread_id")) or as_text(spawn.get("parent_thread_id"))

    identity.settled = True
    identity.paginated = meta.get("history_mode") == "paginated"
    identity.forked = bool(forked_from)
    identity.first_own_ordinal = as_int(meta.get("subagent_history_start_ordinal"))

    facts.id = as_text(meta.get("id")) or facts.id
    facts.cwd = as_text(meta.get("cwd")) or None
    facts.started_at = as_time(meta.get("timestamp")) or out.time
    facts.remote_url = as_text(as_dict(meta.get("git")).get("repository_url")) or None
    facts.parent_id = parent or forked_from or None
    facts.spawned = bool(role)
    facts.headless = source == "exec"
    facts.fallback_title = _task_name(spawn)
    facts.resume = ResumeHints(
        model_provider=as_text(meta.get("model_provider")),
        agent_version=as_text(meta.get("cli_version")),
        obstacle="sub_agent" if spawn and meta.get("multi_agent_version") == "v2" else "",
    )


def _task_name(spawn: Json) -> str:
    task = as_text(spawn.get("agent_path")).rpartition("/")[2]
    nickname = as_text(spawn.get("agent_nickname"))
    return f"{task} ({nickname})" if task and nickname else task
