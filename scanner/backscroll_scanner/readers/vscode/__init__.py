"""VS Code's Copilot Chat: a file for each chat, in the storage of its workspace.

Every scan loads this file, so what only reading needs is imported when there is something to read.
"""

import io
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from backscroll_scanner.model import Command, Place, Thread
from backscroll_scanner.reader_kit.editors import VSCODE_BUILDS, user_folders
from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.reader import CannotResume, Entry, Home, Reader
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.values import as_int, as_list, dump
from backscroll_scanner.reader_kit.workspaces import (
    Uri,
    note_workspace,
    opening_command,
    stored_workspace,
)
from backscroll_scanner.readers.vscode.session import load_session
from backscroll_scanner.sources.files import FileInfo

_WORKSPACES = "workspaceStorage"
_CHATS = "chatSessions"
_WITHOUT_WORKSPACE = "globalStorage/emptyWindowChatSessions"


class VSCodeReader(Reader):
    agent = "vscode"
    label = "VS Code"

    def roots(self, home: Home) -> Iterable[str]:
        return user_folders(home, VSCODE_BUILDS)

    def recognises(self, root: Root) -> bool:
        return bool(root.stat(_WORKSPACES) or root.stat(_WITHOUT_WORKSPACE)) and any(_files(root))

    def survey(self, root: Root) -> Iterable[Entry]:
        # An upgrade leaves the older format behind, and saving a workspace copies its chats.
        files = sorted(_files(root), key=lambda f: (f.name.endswith(".jsonl"), f.mtime, f.path))
        for name, file in {file.name.rpartition(".")[0]: file for file in files}.items():
            storage = file.folder.removesuffix(f"/{_CHATS}")
            workspace = Uri() if storage == file.folder else stored_workspace(root, storage)
            yield Entry(name, (file,)).with_side(workspace)

    def read(self, root: Root, entry: Entry, out: Recorder) -> None:
        from backscroll_scanner.readers.vscode.transcript import Transcript

        out.start_over()
        session = load_session(root, entry.file, out)
        note_workspace(out, entry.side_as(Uri))
        Transcript(out, entry.file).write(session)

    def record(self, root: Root, entry: Entry, place: Place) -> bytes:
        """Give one request, since the whole file also holds the unsent draft."""
        unheard = Recorder(None, lambda *_: None)
        requests = as_list(load_session(root, entry.file, unheard).get("requests"))
        if (number := as_int(place.row)) is None or not 0 <= number < len(requests):
            raise Unreadable("VS Code has since removed this request")
        return dump(requests[number])

    def to_keep(self, path: str, original: BinaryIO) -> BinaryIO:
        from backscroll_scanner.readers.vscode.drafts import without_drafts

        return io.BytesIO(without_drafts(original.read(), is_log=path.endswith(".jsonl")))

    def resume_command(self, thread: Thread, *, fork: bool = False) -> Command:
        names = thread.origin.path.split("/")[-3:]
        servers = [build for build in VSCODE_BUILDS if names[0] in build.servers]
        if thread.host and not servers:
            raise CannotResume(f"This chat opens only in the VS Code that runs on {thread.host}.")
        builds = (*servers, *(build for build in VSCODE_BUILDS if build.name in names))
        editor = next(iter(builds), VSCODE_BUILDS[0])
        return opening_command(thread, editor, "run “Chat: Show Chats”", fork=fork)


def _files(root: Root) -> Iterator[FileInfo]:
    stored = root.walk_through(_WORKSPACES, "*", _CHATS)
    in_workspaces = [file for file in stored if file.folder.endswith(f"/{_CHATS}")]
    for file in (*in_workspaces, *root.walk(_WITHOUT_WORKSPACE, 1)):
        if file.name.endswith((".json", ".jsonl")):
            yield file


READER = VSCodeReader()
