"""The JSON that scripts rely on. Fields may be added here, but never changed or removed."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from backscroll.library.prices import Cost, Prices
from backscroll_scanner.model import Event, Kind, Thread, Tokens
from backscroll_scanner.places import project_of
from backscroll_scanner.reader_kit.values import parse
from backscroll_scanner.snapshot import Snapshot

Json = dict[str, Any]


def thread_json(thread: Thread, prices: Prices) -> Json:
    project = project_of(thread)
    return {
        "key": thread.key,
        "id": thread.id,
        "agent": thread.agent,
        "host": thread.host,
        "file": thread.file,
        "title": thread.title,
        "cwd": thread.cwd,
        "project": project and project.name,
        "branch": thread.branch,
        "inferred_branch": thread.inferred_branch,
        "branches": thread.branches,
        "parent_id": thread.parent_id,
        "spawned": thread.spawned,
        "archived": thread.archived,
        "offline": thread.offline,
        "starred": thread.starred,
        "kept": thread.kept,
        "tags": thread.tags,
        "state": thread.state,
        "cause": thread.cause,
        "waiting": thread.waiting,
        "asks": thread.asks or None,
        "complete": thread.complete,
        "ending_unknown": thread.ending_unknown,
        "started_at": iso_time(thread.started_at),
        "updated_at": iso_time(thread.updated_at),
        "model": thread.models[-1] if thread.models else None,
        "prompts": thread.prompts,
        "tool_calls": thread.tool_calls,
        "failed_tool_calls": thread.failed_tool_calls,
        "skipped_lines": thread.skipped_lines,
        "tokens": None if thread.tokens_unknown else thread.tokens,
        "usage": usage_json(thread.tokens_by_kind),
        "bytes": thread.bytes,
        "cost_usd": cost_json(prices.cost(thread.usage)),
        "commits": [commit.hash for commit in thread.commits],
        "pull_requests": thread.pull_requests,
    }


def cost_json(cost: Cost) -> float | None:
    return None if cost.usd is None else round(cost.usd, 8)


def usage_json(tokens: Tokens) -> Json | None:
    """None if the kinds are not known, because a history has no count or only a total."""
    if tokens.unsorted or not tokens:
        return None
    return {
        name: getattr(tokens, name) for name in ("input", "output", "cache_read", "cache_write")
    }


def event_json(event: Event) -> Json:
    fields: Json = {"kind": event.kind}
    if event.kind is Kind.TOOL:
        fields |= {"name": event.name, "input": event.input, "output": event.output}
        fields["status"] = event.status
    else:
        fields["text"] = event.text
    optional = {
        "outcome_unknown": event.outcome_unknown or None,
        "declined": event.declined or None,
        "steps": event.steps or None,
        "child_id": event.child_id or None,
        "exit_code": event.exit_code,
        "duration": event.duration,
        "changes": [{"path": each.path, "diff": each.diff} for each in event.changes] or None,
        "divider": event.divider,
        "cause": event.failure and event.failure.cause,
        "tools": event.tools or None,
        "images": len(event.images) or None,
        "omitted": event.omitted or None,
        "inherited": event.inherited or None,
        "undone": event.undone or None,
    }
    fields["time"] = iso_time(event.time)
    return fields | {name: value for name, value in optional.items() if value is not None}


def failure_json(snapshot: Snapshot) -> Json:
    return {
        "cause": snapshot.cause,
        "message": snapshot.message,
        "resets_at": iso_time(snapshot.resets_at),
        "last_prompt": snapshot.last_prompt,
        "tool_log": [event_json(call) for call in snapshot.tool_log],
        "memory": parse(snapshot.memory) if snapshot.memory else {},
        "memory_is_present_state": snapshot.memory_is_present_state,
        "tools": snapshot.tools,
        "files_changed": snapshot.files_changed,
        "branch": snapshot.branch,
        "commit": snapshot.commit,
    }


def transcript_json(
    thread: Thread, events: Iterable[Event], snapshot: Snapshot | None, prices: Prices
) -> Json:
    return thread_json(thread, prices) | {
        "events": [event_json(event) for event in events],
        "failure": snapshot and failure_json(snapshot),
    }


def iso_time(time: float | None) -> str | None:
    if time is None:
        return None
    return datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
