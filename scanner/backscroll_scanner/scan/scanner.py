"""Scans all sources, each on a thread of its own, so that one cannot hold up another."""

import logging
import threading
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from backscroll_scanner.index.reader import IndexReader
from backscroll_scanner.index.store import IndexDamaged, IndexTrouble, Store
from backscroll_scanner.index.writer import Writer, root_identities
from backscroll_scanner.model import Thread
from backscroll_scanner.scan.source_scan import SourceScan
from backscroll_scanner.scan.status import ScanStatus
from backscroll_scanner.sources.files import Unreachable
from backscroll_scanner.sources.source import Source, SourceState

log = logging.getLogger(__name__)

_FIRST_PAUSE_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 15.0
_STUCK_WORKERS_TOLERATED = 2


class Scanner:
    def __init__(
        self,
        store: Store,
        sources: Sequence[Source],
        listener: Callable[[ScanStatus], None],
        *,
        tool_output: bool | None = True,  # None: as last time
        watch: bool = False,
    ) -> None:
        self._writer, self._index = Writer(store), IndexReader(store)
        self._sources = sources
        self._listener = listener
        self._tool_output = tool_output
        self._watch = watch
        self._scans: dict[Source, SourceScan | None] = dict.fromkeys(sources)
        self._resting: set[Source] = set()
        self._troubles: dict[Source, str] = {}
        self._stopped = False
        self._wake = {source: threading.Event() for source in sources}
        self._threads = [
            threading.Thread(target=self._scan, args=(source,), daemon=True) for source in sources
        ]

    @property
    def status(self) -> ScanStatus:
        working = [each for source, each in self._scans.items() if source not in self._resting]
        backlogs = [scan.backlog for scan in working if scan]
        return ScanStatus(
            sum(backlog.done_bytes for backlog in backlogs),
            sum(backlog.total_bytes for backlog in backlogs),
            any(scan is None or scan.is_busy for scan in working),
            next(iter(self._troubles.copy().values()), None),
        )

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def wait(self) -> None:
        for thread in self._threads:
            thread.join()

    def nudge(self) -> None:
        """Look at everything now, offline sources included."""
        for source, scan in self._scans.items():
            self._wake[source].set()
            if scan:
                scan.nudge()

    def hurry(self, thread: Thread) -> None:
        for scan in filter(None, list(self._scans.values())):
            scan.hurry(thread)

    def stop(self) -> None:
        """What was finished stays. This waits for one transaction at most."""
        self._stopped = True
        for source, scan in self._scans.items():
            self._wake[source].set()
            if scan:
                scan.stop()
        self.wait()

    def forget_other_sources(self) -> None:
        """Drop the threads of sources that the user has removed."""
        names = {source.name for source in self._sources}
        for state in self._index.sources():
            if state.source.name not in names:
                self._writer.drop_source(state.source.name)
                self._writer.drop_roots(root_identities(state))

    def _scan(self, source: Source) -> None:
        pause, rebuilt = _FIRST_PAUSE_SECONDS, False
        ended: list[SourceScan] = []
        while not self._stopped:
            ended = [each for each in ended if any(worker.is_alive for worker in each.workers)]
            try:
                if len(ended) < _STUCK_WORKERS_TOLERATED:
                    self._run_scan(source, ended)
            except IndexTrouble as error:
                # Only damage to a new index that is not yet whole is worth a message.
                was_whole = self._watch and bool(ended) and not ended[-1].is_busy
                if isinstance(error, IndexDamaged) and (was_whole or not rebuilt):
                    rebuilt = True
                    continue
                self._troubles[source] = str(error)
            except Exception as error:  # or the scan would look busy for ever
                log.exception("Scanning %s failed", source.name)
                self._troubles[source] = f"Scanning {source.name} failed: {error!r}"
            if ended and ended[-1].surveyed and source not in self._troubles:
                pause = _FIRST_PAUSE_SECONDS
            self._resting.add(source)
            self._notify()
            if not self._watch:
                return
            self._wake[source].wait(pause)
            self._wake[source].clear()
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    def _run_scan(self, source: Source, ended: list[SourceScan]) -> None:
        def changed() -> None:
            self._resting.discard(source)
            self._troubles.pop(source, None)
            self._notify()

        saved = (state for state in self._index.sources() if state.source.name == source.name)
        state = replace(next(saved, SourceState(source)), source=source)
        tool_output = state.tool_output if self._tool_output is None else self._tool_output
        scan = self._scans[source] = SourceScan(
            self._writer, state, tool_output=tool_output, watch=self._watch, changed=changed
        )
        ended.append(scan)
        try:
            if not self._stopped:
                scan.run()
        except (Unreachable, OSError) as error:
            self._writer.save_source(replace(scan.state, offline=str(error)))

    def _notify(self) -> None:
        if not self._stopped:
            self._listener(self.status)
