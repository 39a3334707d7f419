"""What Codex keeps beside its rollouts: names, and the state database."""

import posixpath
import re
import sqlite3
import tomllib

from msgspec import Struct

from backscroll_scanner.reader_kit.database import columns_of
from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.tail import records
from backscroll_scanner.reader_kit.text import decoded
from backscroll_scanner.reader_kit.values import as_text
from backscroll_scanner.sources.files import slashed

NAMES = "session_index.jsonl"

_SETTINGS = "config.toml"
_DATABASE = re.compile(r"state_(\d+)\.sqlite")
_COLUMNS = ("id", "rollout_path", "git_branch", "name", "title", "first_user_message")


class Row(Struct, frozen=True, array_like=True, gc=False):
    """A thread in the state database."""

    rollout_name: str = ""
    name: str = ""
    branch: str | None = None  # empty if it is on none, None if that is not stored


def thread_names(root: Root) -> dict[str, str]:
    def read() -> dict[str, str]:
        return {
            record["id"]: record["thread_name"]
            for record in records(root, NAMES)
            if isinstance(record.get("id"), str) and isinstance(record.get("thread_name"), str)
        }

    return root.memo([NAMES], dict[str, str], read) or {}


def thread_rows(root: Root) -> dict[str, Row]:
    path = _newest_database(root, _database_folder(root)) or _newest_database(root, "")
    return (root.database_memo(path, dict[str, Row], _read_rows) if path else None) or {}


def _newest_database(root: Root, folder: str) -> str | None:
    matches = ((_DATABASE.fullmatch(file.name), file.path) for file in root.list(folder))
    return max(((int(match[1]), path) for match, path in matches if match), default=(0, None))[1]


def _database_folder(root: Root) -> str:
    setting = root.memo([_SETTINGS], str, lambda: _sqlite_home_setting(root))
    folder = slashed(setting or root.env.get("CODEX_SQLITE_HOME", "").strip())
    if not folder:
        return ""
    there = root.origin.path
    if folder.startswith("~/"):
        folder = slashed(root.env.get("HOME") or posixpath.dirname(there)) + folder[1:]
    if root.path != there and folder.startswith("/") and there.startswith("/") and root.origin.host:
        folder = posixpath.relpath(folder, there)  # a mount shows the host's paths elsewhere
    return posixpath.normpath(root.absolute(folder))


def _sqlite_home_setting(root: Root) -> str:
    try:
        settings = tomllib.loads(decoded(root.read(_SETTINGS)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Unreadable(f"broken TOML: {error}") from None
    return as_text(settings.get("sqlite_home")).replace("\0", "")


def _read_rows(connection: sqlite3.Connection) -> dict[str, Row]:
    present = columns_of(connection, "threads")
    if "id" not in present:
        return {}
    wanted = ", ".join(name if name in present else "NULL" for name in _COLUMNS)
    rows = {}
    for row in connection.execute(f"SELECT {wanted} FROM threads"):
        thread_id, path, branch, name, title, first_prompt = map(as_text, row)
        # `title` repeats the first prompt unless a legacy thread was renamed.
        renamed = title if first_prompt and title not in first_prompt else ""
        rows[thread_id] = Row(
            path.replace("\\", "/").rpartition("/")[2].removesuffix(".zst"),
            name or renamed,
            branch if "git_branch" in present else None,
        )
    return rows
