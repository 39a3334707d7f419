"""The folders that an editor had open, and the command that opens one of them again."""

import re
from functools import partial
from urllib.parse import quote, unquote

from msgspec import Struct

from backscroll_scanner.model import Command, ResumeHints, Thread
from backscroll_scanner.reader_kit.editors import Editor
from backscroll_scanner.reader_kit.reader import CannotResume
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.values import as_dict, as_text
from backscroll_scanner.wsl_names import distro_of, wsl_host

_URI = re.compile(r"([\w+.-]+)://([^/]*)(.*)", re.DOTALL)
_DRIVE = re.compile(r"/[A-Za-z]:")
# Other hosts are written as hex-encoded JSON, which begins with 7b22.
_SSH_HOST = re.compile(r"ssh-remote\+(?!7b22)(\w[\w.@-]*)")
_SEVERAL_ROOTS = (".code-workspace", "/workspace.json")  # saved, and untitled
_REMOTE = "vscode-remote"


class Uri(Struct, frozen=True, array_like=True):
    """A file or folder, as an editor's URI names it."""

    scheme: str = ""
    authority: str = ""
    uri_path: str = ""

    @classmethod
    def of(cls, uri: object) -> "Uri":
        """Take a URI as a string, or as an object of its parts."""
        if match := _URI.fullmatch(as_text(uri)):
            return cls(*map(unquote, match.groups()))
        parts = as_dict(uri)
        return cls(*(as_text(parts.get(key)) for key in ("scheme", "authority", "path")))

    @property
    def path(self) -> str:
        """As its own system writes it."""
        if self.scheme == "file" and self.authority:
            return f"//{self.authority}{self.uri_path}".replace("/", "\\")
        return (
            self.uri_path[1:].replace("/", "\\") if _DRIVE.match(self.uri_path) else self.uri_path
        )

    @property
    def text(self) -> str:
        return f"{self.scheme}://{quote(self.authority, safe='+@')}{quote(self.uri_path)}"


def stored_workspace(root: Root, storage_folder: str) -> Uri:
    """Give what a folder of `workspaceStorage` belongs to. For `survey` only."""
    path = f"{storage_folder}/workspace.json"
    return root.memo([path], Uri, partial(_workspace_in, root, path)) or Uri()


def note_workspace(out: Recorder, workspace: Uri) -> None:
    """Set the thread's folder and host, and what the editor must be given to open them."""
    if not workspace.uri_path:
        return
    facts, parent = out.facts, workspace.uri_path.rpartition("/")[0]
    has_several_roots = workspace.uri_path.endswith(_SEVERAL_ROOTS)
    if not has_several_roots:
        facts.cwd = workspace.path
    elif workspace.uri_path.endswith(_SEVERAL_ROOTS[0]):
        facts.cwd = Uri(workspace.scheme, workspace.authority, parent).path
    if has_several_roots or workspace.scheme != "file":
        facts.resume = ResumeHints(path=workspace.text)
    if ssh := _SSH_HOST.fullmatch(workspace.authority):
        facts.work_host = ssh[1]
    elif workspace.authority.startswith("wsl+"):
        facts.work_host = wsl_host(workspace.authority.removeprefix("wsl+"))


def opening_command(thread: Thread, editor: Editor, history: str, *, fork: bool) -> Command:
    """Open the thread's folder in the editor. `history` says where that lists its chats."""
    if fork:
        raise CannotResume(f"{editor.label} has no command that forks a chat.")
    uri, folder = thread.resume.path, None if thread.host else thread.cwd
    if thread.host and thread.cwd:
        distro = distro_of(thread.host)
        authority = f"wsl+{distro}" if distro else f"ssh-remote+{thread.host}"
        uri = Uri(_REMOTE, authority, Uri.of(uri).uri_path or thread.cwd).text
    if uri:
        option = "--file-uri" if uri.endswith(_SEVERAL_ROOTS) else "--folder-uri"
        arguments, folder = [option, uri], None
    else:
        arguments = [f"./{folder}" if folder.startswith("-") else folder] if folder else []
    where = f"In {editor.label}, " + ("" if arguments else "open the chat's folder if it had one, ")
    next_step = f"{where}{history} and pick “{thread.title}”."
    return Command((editor.command, *arguments), folder, editor=editor.label, next_step=next_step)


def _workspace_in(root: Root, path: str) -> Uri:
    stored = as_dict(root.document(path))
    return Uri.of(stored.get("folder") or stored.get("workspace"))
