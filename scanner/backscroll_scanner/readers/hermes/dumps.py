"""Request dumps, the only record of a provider's errors and of the declared tools."""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime

from backscroll_scanner.model import Failure
from backscroll_scanner.reader_kit.causes import cause_of_error
from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.values import Json, as_dict, as_dicts, as_int, as_text, as_time
from backscroll_scanner.readers.hermes.store import SessionRow
from backscroll_scanner.sources.files import FileInfo

_NAME = re.compile(r"request_dump_(.+)_(\d{8}_\d{6})_(\d{6})\.json")
_ZONE_STEP = 900  # every zone is a whole number of quarter hours from UTC
_WIDEST_ZONE = 14 * 3600


def dumps_by_session(root: Root, folder: str) -> dict[str, list[FileInfo]]:
    found: dict[str, list[FileInfo]] = {}
    for file in sorted(root.list(f"{folder}/sessions"), key=lambda file: file.path):
        if match := _NAME.fullmatch(file.name):
            found.setdefault(match[1], []).append(file)
    return found


class Dumps:
    def __init__(
        self, root: Root, out: Recorder, session: SessionRow, files: list[FileInfo]
    ) -> None:
        self._root, self._out = root, out
        self._timed = [(_written_at(file, session), file.path) for file in files]

    def failure_between(self, start: float, stop: float) -> tuple[float, Failure] | None:
        """Give the last error in a span, and its time."""
        for time, path in reversed(self._timed):
            if start <= time < stop and (failure := self._failure(path)):
                return time, failure
        return None

    def _failure(self, path: str) -> Failure | None:
        try:
            dump = as_dict(self._root.document(path))
        except (Unreadable, FileNotFoundError) as error:
            self._out.warn(path, str(error))
            return None
        if not (error_record := as_dict(dump.get("error"))):  # a debugging dump
            return None
        message = as_text(error_record.get("message")) or as_text(dump.get("reason"))
        body = as_dict(as_dict(dump.get("request")).get("body"))
        return Failure(
            cause_of_error(message, as_int(error_record.get("status_code"))),
            message,
            resets_at=as_time(as_dict(error_record.get("body")).get("resets_at")),
            tools=tuple(filter(None, map(_tool_name, as_dicts(body.get("tools"))))),
        )


def _tool_name(tool: Json) -> str:
    return as_text((as_dict(tool.get("function")) or tool).get("name"))


def _written_at(file: FileInfo, session: SessionRow) -> float:
    """A dump is stamped in its machine's zone, which is not recorded and may not be ours."""
    match = _NAME.fullmatch(file.name)
    if not match or (stamp := _as_if_utc(match[2])) is None:
        return file.mtime
    stamp += int(match[3]) / 1e6
    started_at = session.started_at or 0.0
    # Unless the file was copied since, it was modified at the stamped moment.
    offset = round((stamp - file.mtime) / _ZONE_STEP) * _ZONE_STEP
    if file.mtime >= started_at and abs(stamp - offset - file.mtime) < 1:
        return stamp - offset if abs(offset) <= _WIDEST_ZONE else file.mtime
    # A session's id is the local time shortly before its start.
    if (named_at := _as_if_utc(session.id[:15])) is not None:
        offset = math.ceil((named_at - started_at - 60) / _ZONE_STEP) * _ZONE_STEP
        if abs(offset) <= _WIDEST_ZONE:
            return stamp - offset
    return file.mtime


def _as_if_utc(stamp: str) -> float | None:
    with suppress(ValueError):
        return datetime.strptime(stamp, "%Y%m%d_%H%M%S").replace(tzinfo=UTC).timestamp()
    return None
