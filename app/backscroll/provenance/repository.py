"""What a repository on this machine says of a commit, a line or a branch. All of it blocks."""

import codecs
import os
import re
import time
from collections import defaultdict
from pathlib import Path

from msgspec import Struct

from backscroll.errors import UserError
from backscroll.git.guarded import Git, GitFailed
from backscroll.system.machine import Machine
from backscroll.text import counted
from backscroll_scanner.limits import MIB
from backscroll_scanner.sources.regular import read_regular

_FORMAT = "--format=%H%x00%at%x00%ct%x00%s%x00%b%x00"
_PLAIN = ("--no-notes", "--encoding=UTF-8")
_PATCH = (
    *("--patch", "--unified=0", "--find-renames", "--diff-merges=off", "--root"),
    *("--no-relative", "--src-prefix=a/", "--dst-prefix=b/"),
)
_SECONDS = 30
_FILE_BYTES = 64 * MIB
_SNIFFED = 8000  # as git does, to tell a binary file
_LINES_AROUND = 6
_BLAMED_LINE = re.compile(
    r"^([0-9a-f]{40,64}) \d+ (\d+).*\n(?:[^\t].*\n)*?filename (.*)\n\t(.*)", re.MULTILINE
)
_USUAL_TRUNKS = ("origin/HEAD", "main", "master", "origin/main", "origin/master")


class NotFound(UserError):
    """There is no such repository, commit or file."""


class GitCommit(Struct, frozen=True):
    hash: str  # empty for what is not committed yet
    authored_at: float
    committed_at: float
    subject: str = ""
    body: str = ""
    added: dict[str, list[str]] = {}  # lines, by path
    removed: list[str] = []


class GitLine(Struct, frozen=True):
    commit: GitCommit  # that last changed it
    path: str  # in that commit
    text: str
    neighbours: list[str]  # the lines around it that came with the same commit


class GitBranch(Struct, frozen=True):
    tip: str | None  # None if it is gone
    worktree: str  # where it is checked out, if anywhere
    trunk: str | None  # the tip of the default branch
    is_trunk: bool


class Repository:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._git = Git(Machine(), folder)

    def commit(self, name: str) -> GitCommit:
        """Take a hash or any other name of a commit."""
        found = self._git.run("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
        if found.returncode == 0:
            return self._show(found.stdout.strip(), *_PATCH)
        self.require()
        if re.fullmatch(r"[0-9a-fA-F]{4,}", name):
            alike = self._git.run("rev-parse", f"--disambiguate={name}").stdout.split()
            if len(alike) > 1:
                listed = ", ".join(each[:12] for each in alike[:5])
                raise UserError(f"The hash {name} is ambiguous: it begins {listed}. Give more.")
        if os.path.isfile(os.path.join(self.folder, name)):
            raise UserError(f"{name} is a file. Name a line of it, as in {name}:12.")
        raise NotFound(f"There is no commit {name!r} in {self.folder}.")

    def line(self, path: str, number: int) -> GitLine:
        """Take a path that is absolute, or relative to the folder."""
        file = Path(self.folder, path)
        if file.parent.is_dir() and file.parent != Path(self.folder):  # it may be in a submodule
            return Repository(str(file.parent)).line(file.name, number)
        self.require()
        path = os.path.relpath(file, self.folder).replace(os.sep, "/")
        whole = self._git.output("rev-parse", "--show-prefix").rstrip("\n") + path
        revision = () if file.exists() else ("HEAD",)
        lines = self._lines_of(file, whole)
        if not 1 <= number <= len(lines):
            raise UserError(f"{file} has {counted(len(lines), 'line')}, so no line {number}.")
        first, last = max(1, number - _LINES_AROUND), min(len(lines), number + _LINES_AROUND)
        options = ("--line-porcelain", "-w", "--ignore-revs-file=", f"-L{first},{last}")
        blamed = self._git.run("blame", *options, *revision, "--", path, seconds=_SECONDS)
        found = _BLAMED_LINE.findall(blamed.stdout)
        rows = {int(at): (name, then, text) for name, at, then, text in found}
        uncommitted = GitCommit("", time.time(), time.time())
        if number not in rows:
            if self._git.run("cat-file", "-e", f"HEAD:{whole}").returncode == 0:
                raise GitFailed(blamed.stderr.strip())
            return GitLine(uncommitted, whole, lines[number - 1], lines[first - 1 : last])
        name, then, text = rows[number]
        commit = self._show(name, "--no-patch") if name.strip("0") else uncommitted
        neighbours = [row[2] for row in rows.values() if row[0] == name]
        return GitLine(commit, _unquoted(then), text, neighbours)

    def branch(self, name: str) -> GitBranch:
        layout = "--format=%(refname)%00%(objectname)%00%(worktreepath)%00%(symref)"
        listing = self._git.output("for-each-ref", layout, "refs/heads", "refs/remotes")
        rows = (line.split("\0") for line in listing.split("\n") if line.count("\0") == 3)
        refs = {ref.split("/", 2)[2]: rest for ref, *rest in rows}
        trunk = next((each for each in _USUAL_TRUNKS if each in refs), "")
        if trunk:
            trunk = (refs[trunk][2] or trunk).rpartition("origin/")[2]
        own, base = (refs.get(each) or refs.get(f"origin/{each}") for each in (name, trunk))
        tip, worktree = own[:2] if own else (None, "")
        return GitBranch(tip, worktree or "", base[0] if base else None, name == trunk)

    def log(self, tip: str, *limits: str) -> list[GitCommit]:
        """Give commits without their lines, the newest first."""
        fields = self._git.output("log", *_PLAIN, _FORMAT, tip, *limits, "--").split("\0")
        return [_commit_of(fields[at : at + 5]) for at in range(0, len(fields) - 1, 5)]

    def require(self) -> None:
        if not os.path.isdir(self.folder):
            raise NotFound(f"There is no folder {self.folder}.")
        if (result := self._git.run("rev-parse", "--git-dir")).returncode:
            cause = result.stderr.strip().removeprefix("fatal: ")
            if "not a git repository" in cause:
                raise NotFound(f"{self.folder} is not a git repository.")
            raise GitFailed(f"Git cannot read {self.folder}: {cause}")

    def _show(self, name: str, *options: str) -> GitCommit:
        shown = self._git.output("show", *_PLAIN, _FORMAT, *options, name, "--", seconds=_SECONDS)
        *fields, patch = shown.split("\0", 5)
        return _commit_of(fields, patch)

    def _lines_of(self, file: Path, path: str) -> list[str]:
        """A file that is not checked out is read from the latest commit."""
        if file.exists():
            if not file.is_file():
                raise UserError(f"{file} is not a regular file.")
            if file.stat().st_size > _FILE_BYTES:
                raise UserError(f"{file} is larger than {_FILE_BYTES // MIB} MiB.")
            text = read_regular(file).decode(errors="replace")
        elif (blob := self._git.run("cat-file", "blob", f"HEAD:{path}")).returncode == 0:
            text = blob.stdout
        else:
            raise NotFound(f"There is no file {file}.")
        if "\0" in text[:_SNIFFED]:
            raise UserError(f"{file} is a binary file, which has no lines.")
        return text.removesuffix("\n").split("\n") if text else []


def _commit_of(fields: list[str], patch: str = "") -> GitCommit:
    name, authored, committed, subject, body = fields
    added, removed = defaultdict(list), []
    for section in patch.split("\ndiff --git ")[1:]:
        head, _, hunks = section.partition("\n@@")
        path = _unquoted(head.rpartition("\n+++ ")[2].rstrip("\t")).removeprefix("b/")
        for line in hunks.split("\n")[1:]:
            if line.startswith("+"):
                added[path].append(line[1:])
            elif line.startswith("-"):
                removed.append(line[1:])
    times = float(authored or 0), float(committed or 0)
    return GitCommit(name.strip(), *times, subject, body, dict(added), removed)


def _unquoted(path: str) -> str:
    """Git writes an unusual path as a string of C."""
    if not path.startswith('"'):
        return path
    escaped = path[1:-1].encode(errors="surrogateescape")
    return codecs.decode(escaped, "unicode_escape").encode("latin-1").decode(errors="replace")
