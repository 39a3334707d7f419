"""Batches that wait to be committed together."""

import time

from backscroll_scanner.index.batch import Batch
from backscroll_scanner.index.layout import SEGMENT_BYTES
from backscroll_scanner.scan.backlog import Job

_LONGEST_WAIT_SECONDS = 1.5
_PREVIEW_SECONDS = 0.2
_MOST_BYTES = 4 * SEGMENT_BYTES  # what has no signatures, such as instructions, takes memory too


class Intake:
    """A commit that brings a whole segment of signatures costs the index a third less.

    The first rows should show at once, so batches may wait only as long as the work has gone on.
    """

    def __init__(self) -> None:
        self._batches: list[tuple[Job, Batch]] = []
        self._signature_bytes = self._bytes = 0
        self._busy_since: float | None = None
        self.due_at: float | None = None

    def add(self, job: Job, batch: Batch, *, is_listing: bool = False) -> None:
        """A commit would hold up the last previews, so while those are due it waits a little."""
        now = time.monotonic()
        self._batches.append((job, batch))
        self._signature_bytes += sum(len(chunk.signatures) for chunk in batch.chunks)
        self._bytes += sum(len(chunk.signatures) + len(chunk.data) for chunk in batch.chunks)
        self._busy_since = self._busy_since or now
        if job.is_live or self._signature_bytes >= SEGMENT_BYTES or self._bytes >= _MOST_BYTES:
            self.due_at = now
        elif self.due_at is None:
            wait = max(now - self._busy_since, _PREVIEW_SECONDS * is_listing)
            self.due_at = now + min(wait, _LONGEST_WAIT_SECONDS)

    def take(self, *, more_to_come: bool) -> list[tuple[Job, Batch]]:
        batches, self._batches = self._batches, []
        self._signature_bytes, self._bytes, self.due_at = 0, 0, None
        self._busy_since = self._busy_since if more_to_come else None
        return batches
