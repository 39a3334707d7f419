"""Finds Cursor's threads. One that is both in the database and in a transcript is one entry.

The two stores lie far apart, so `~/.cursor` speaks for the editor's folders too, where it exists.
"""

import re
from collections.abc import Iterator
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from backscroll_scanner import limits
from backscroll_scanner.reader_kit.editors import CURSOR, user_folders
from backscroll_scanner.reader_kit.reader import Entry, Home
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.tail import records
from backscroll_scanner.reader_kit.values import as_dict, as_text
from backscroll_scanner.reader_kit.workspaces import Uri, stored_workspace
from backscroll_scanner.readers.cursor import database
from backscroll_scanner.readers.cursor.changes import Chat, chats_in
from backscroll_scanner.readers.cursor.folders import slug_of
from backscroll_scanner.sources.files import FileInfo

_STATE = "state.vscdb"
_DATABASE = f"globalStorage/{_STATE}"
_TRANSCRIPT = re.compile(
    r"projects/([^/]+)/agent-transcripts/(?:([^/]+)/(subagents/)?)?([^/]+)\.(?:jsonl|txt)"
)
_MOST_REMOTE_BYTES = 256 * limits.MIB  # across a network, each change costs a whole copy


class Side(Struct, frozen=True, array_like=True):
    workspace: Uri = Uri()
    slug: str = ""
    parent_id: str | None = None
    is_of_cli: bool = False
    archived: bool = False
    title: str = ""
    digest: int = 0  # of its rows in the database


def usual_root(home: str) -> str:
    return f"{home}/.cursor"


def holds_threads(root: Root) -> bool:
    if root.stat(_DATABASE):  # every editor of the family has one
        return bool(_chats(root, root.path))
    return root.stat("projects") is not None and bool(_transcripts(root))


def entries(root: Root) -> Iterator[Entry]:
    usual = usual_root(root.home)
    editors = [f for f in user_folders(Home(root.home, root.env), [CURSOR]) if root.stat(f)]
    if root.path in editors and root.stat(usual):
        root.stat(_DATABASE)  # so that it is watched
        return
    is_usual, own = root.is_also_at(usual), [root.path] if root.stat(_DATABASE) else []
    chats: dict[str, tuple[str, Chat]] = {}
    workspaces: dict[str, Uri] = {}
    for folder in own or editors:
        chats |= {chat.id: (f"{folder}/{_DATABASE}", chat) for chat in _chats(root, folder)}
        workspaces |= _workspaces(root, folder)
    slugs = {slug_of(each.path): each for each in workspaces.values()}
    transcripts, cli_folders = _transcripts(root), _cli_folders(root)
    if left := len(cli_folders.keys() - transcripts.keys()):
        root.note_unread("chats/*/*/store.db (the CLI's chats without a transcript)", left)
    for name in dict.fromkeys([*transcripts, *chats]):
        file, side = transcripts.get(name, (None, Side()))
        path, chat = chats.get(name, ("", Chat(name)))
        if path and not (own or is_usual):
            continue  # another root lists it
        known = (chat.workspace, workspaces.get(name), cli_folders.get(name))
        named = (each for each in (*known, slugs.get(slug_of(side.slug))) if each and each.uri_path)
        side = replace(
            side,
            workspace=next(named, Uri()),
            parent_id=side.parent_id or chat.parent_id,
            is_of_cli=name in cli_folders,
            archived=chat.archived,
            title=chat.title,
        )
        if chat.has_bubbles:
            files = (file,) if file and _has_messages(root, file) else ()  # to be kept
            entry = Entry(name, files, database=path, modified_at=chat.active_at)
            yield entry.with_side(replace(side, digest=chat.digest))
        elif file:
            yield Entry(name, (file,)).with_side(side)
        elif chat.has_begun:
            root.note_unread("composerData (chats whose messages are elsewhere, or gone)")


def _chats(root: Root, folder: str) -> list[Chat]:
    path = f"{folder}/{_DATABASE}"
    if (file := root.stat(path)) and file.size > _MOST_REMOTE_BYTES and not root.is_local:
        root.note_unread(f"{_DATABASE} (too large to copy from another machine)")
        return []
    query = partial(chats_in, earlier=root.last_memo(path, list[Chat]) or [])
    return root.database_memo(path, list[Chat], query) or []


def _workspaces(root: Root, folder: str) -> dict[str, Uri]:
    """By the id of each chat that a workspace lists, as older versions do, and by its own name."""
    found: dict[str, Uri] = {}
    for file in root.walk(f"{folder}/workspaceStorage", 2):
        if file.name == "workspace.json":
            workspace = stored_workspace(root, file.folder)
            listed = root.database_memo(
                f"{file.folder}/{_STATE}", database.Listed, database.listed_in_workspace
            )
            found |= dict.fromkeys([file.folder, *(listed.ids if listed else ())], workspace)
            if listed and listed.has_oldest_chats:
                root.note_unread("aichat.chatdata (workspaces with chats of the oldest kind)")
    return found


def _transcripts(root: Root) -> dict[str, tuple[FileInfo, Side]]:
    files = root.walk_through("projects", "*", "agent-transcripts", "*", "subagents")
    found = {}
    for file in sorted(
        files, key=lambda each: (each.name.endswith(".jsonl"), each.size, each.path)
    ):
        if match := _TRANSCRIPT.fullmatch(root.relative(file.path)):
            slug, folder, is_spawned, name = match.groups()
            found[name] = file, Side(slug=slug, parent_id=folder if is_spawned else None)
    return found


def _has_messages(root: Root, file: FileInfo) -> bool:
    """Of a chat in the database, some versions write only the ends of turns to the transcript."""

    def look() -> bool:
        return any("role" in record for record in records(root, file.path))

    return file.name.endswith(".txt") or bool(root.memo([file.path], bool, look))


def _cli_folders(root: Root) -> dict[str, Uri]:
    """A store holds a key, and is never opened. That it exists shows that the CLI can resume."""
    found = {}
    for file in root.walk("chats", 3):
        if file.name == "store.db":
            meta = f"{file.folder}/meta.json"
            folder = root.memo([meta], str, partial(_folder_in, root, meta)) or ""
            found[file.folder.rpartition("/")[2]] = Uri("file", "", folder)
    return found


def _folder_in(root: Root, path: str) -> str:
    return as_text(as_dict(root.document(path)).get("cwd"))
