"""Tells a conversation's own rows from those that compaction and `/branch` copied."""

from collections.abc import Iterator

from backscroll_scanner.reader_kit.values import Json, as_number, as_text

_SUMMARY_MARKS = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]:")
_MERGED_MARK = "[PRIOR CONTEXT"
_SUMMARY_END = "--- END OF CONTEXT SUMMARY"
_BURST_SECONDS = 1e-4  # copies are stamped a microsecond apart; a real row takes a transaction


def summary_in(row: Json) -> str | None:
    """Give the summary that a row holds, without the instructions around it."""
    text = as_text(row["content"]).lstrip()
    if row["role"] == "tool" or not text.startswith((*_SUMMARY_MARKS, _MERGED_MARK)):
        return None
    start = min((at for mark in _SUMMARY_MARKS if (at := text.find(mark)) >= 0), default=0)
    text = text[start:].partition(_SUMMARY_END)[0]
    if text.startswith(_SUMMARY_MARKS[1]):
        return text.removeprefix(_SUMMARY_MARKS[1]).strip()
    return text.partition("\n")[2].strip() or text.strip()


def without_copies(rows: list[Json], *, has_parent: bool) -> Iterator[Json]:
    for number, burst in enumerate(_bursts(_first_occurrences(rows))):
        summaries = [row for row in burst if summary_in(row) is not None]
        # When Hermes reinserts a whole session, nothing is left that its rows could repeat.
        is_original = number == 0 and not has_parent
        yield from summaries if summaries and not is_original else burst


def inherited_count(rows: list[Json], parent_rows: list[Json], forked_at: float) -> int:
    """Count the leading rows that a fork's parent had already, in the same order."""
    originals = (_identity(row) for row in parent_rows if _time(row) <= forked_at)
    return next((n for n, row in enumerate(rows) if _identity(row) not in originals), len(rows))


def _first_occurrences(rows: list[Json]) -> Iterator[Json]:
    seen = set()
    for row in rows:
        if (key := (*_identity(row), row["tool_calls"], row["timestamp"])) not in seen:
            seen.add(key)
            yield row


def _bursts(rows: Iterator[Json]) -> Iterator[list[Json]]:
    burst: list[Json] = []
    for row in rows:
        if burst and abs(_time(row) - _time(burst[-1])) > _BURST_SECONDS:
            yield burst
            burst = []
        burst.append(row)
    yield burst


def _identity(row: Json) -> tuple[object, ...]:
    return row["role"], row["content"] or "", row["tool_call_id"]


def _time(row: Json) -> float:
    return as_number(row["timestamp"]) or 0.0
