"""Turns a cursor into the thread's row."""

from backscroll_scanner.model import Cause, State, Thread, Usage
from backscroll_scanner.reader_kit.cursor import Cursor
from backscroll_scanner.reader_kit.reader import Entry
from backscroll_scanner.reader_kit.recorder import title_from
from backscroll_scanner.reader_kit.root import Root

UNTITLED = "Untitled thread"


def summarise(root: Root, entry: Entry, cursor: Cursor) -> Thread | None:
    """Give the row without its counts of events, which the index keeps; None if it is no thread."""
    facts, trail = cursor.facts, cursor.branches
    if facts.hidden or not (cursor.count or facts.started_at):
        return None
    turn = cursor.turns[-1] if cursor.turns else None
    unfinished = turn is not None and not turn.ended
    was_killed = unfinished and not facts.may_lack_ending
    cause = Cause.KILLED if was_killed else turn.cause if turn else None
    ending_unknown = turn is not None and cause is None and (turn.ending_unknown or unfinished)
    first_prompt = cursor.first_prompt[1] if cursor.first_prompt else ""
    started_at = facts.started_at or cursor.first_time or entry.mtime
    thread_id = facts.id or entry.name
    return Thread(
        key=root.origin.key_of(thread_id),
        id=thread_id,
        origin=root.origin,
        file=entry.file,
        title=title_from(facts.title)
        or first_prompt
        or title_from(facts.fallback_title)
        or UNTITLED,
        started_at=started_at,
        updated_at=cursor.last_time or started_at,
        modified_at=entry.mtime,
        state=cause.state if cause else State.COMPLETED,
        cause=cause,
        unfinished=unfinished,
        silent=turn is not None and cause is None and not (turn.replied or ending_unknown),
        ending_unknown=ending_unknown,
        tokens_unknown=facts.may_lack_tokens and not cursor.usage,
        cwd=facts.cwd,
        latest_cwd=facts.latest_cwd or facts.cwd,
        folders=tuple(facts.folders),
        work_host=facts.work_host,
        branch=trail.current,
        branches=trail.recorded_history,
        inferred_branch=trail.inferred,
        inferred_branches=trail.inferred_history,
        stints=tuple(cursor.stints) if len(cursor.stints) > 1 else (),
        commit=facts.commit,
        commits=tuple(cursor.commits),
        remote_url=facts.remote_url,
        models=tuple(cursor.models),
        pull_requests=tuple(facts.pull_requests),
        parent_id=facts.parent_id,
        parent_origin=facts.parent_origin,
        spawned=facts.spawned,
        archived=facts.archived,
        headless=facts.headless,
        skipped_lines=cursor.skipped_lines,
        events=cursor.count,
        usage=tuple(Usage(*bucket, n) for bucket, n in cursor.usage.items() if n.total > 0),
        tools=(cursor.tools or ()) if unfinished else (),
        unread=tuple(cursor.unread.items()),
        bytes=entry.own_size,
        retention_days=facts.retention_days,
        approval_pending=unfinished and bool(facts.open_approvals),
        resume=facts.resume,
    )
