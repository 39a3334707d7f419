"""Works out which branch a successful shell command must have ended on."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from itertools import pairwise

PREVIOUS = "-"
DETACHED = ""

_MENTIONS_A_MOVE = re.compile(r"git\b.{0,500}?\b(checkout|switch|branch\s+(-[mM]|--move))\b")
_HERE_DOCUMENT = re.compile(r"<<-?\s*(['\"]?)(\w+)\1([^\n]*)\n.*?(?:^\s*\2$|\Z)", re.S | re.M)
_REDIRECTION = re.compile(r"(?<=\s)(?:\d?>&\d|[\d&]?>>?\s*[\w./-]+)")
_COMMENT = re.compile(r"(?:^|(?<=\s))#[^\n'\"]*$", re.M)
_BRANCH_NAME = re.compile(r"(?!-)(?!.*(\.\.|@\{))[^\s~^:?*\[\\$`]+(?<![./])")
_COMMIT = re.compile(r"[0-9a-f]{7,40}|(FETCH_|ORIG_)HEAD|v?\d+(\.\d+)+|.*[~^]\d*")
_REMOTE_REF = re.compile(r"(origin|upstream|refs|tags)/")
_FILE_LIKE = re.compile(r"\.[A-Za-z]\w{0,9}$|^\.|/$|^(Makefile|Dockerfile|LICENSE|README|HEAD)$")
_SHELLS = {"sh", "bash", "zsh", "dash", "pwsh", "powershell"}
_CREATES = {"-b", "-B", "-c", "-C", "--orphan", "--create", "--force-create"}
_CHANGES_FOLDER = {"cd", "pushd", "chdir", "set-location", "push-location", "sl"}
_FOLDER_OPTIONS = {"/d", "-path", "-literalpath"}
_WINDOWS_FOLDER = re.compile(r"/?[A-Za-z]:[/\\]|\\\\")
# As `C:`, with `\\?\` or a URL's slash before it, and as Git Bash writes it.
_DRIVE = re.compile(r"^(?:(?://\?)?/?([a-z]):|/([a-z]))(?=/|$)")
_EXPANDED_BY_SHELL = re.compile(r"(?:^|/)(?:~|-$)|\$|%\w+%")
_LONGEST_COMMAND = 20_000


def branch_after(command: str, folder: str | None) -> str | None:
    """Give the branch, `PREVIOUS`, `DETACHED`, or None if no move in `folder` is certain."""
    if len(command) > _LONGEST_COMMAND or not _MENTIONS_A_MOVE.search(command):
        return None
    target = None
    here = "."
    for words, proven in simple_commands(command, on_windows=_is_on_windows(folder)):
        program = posixpath.basename(_comparable(words[0], folder)).removesuffix(".exe")
        if program in _CHANGES_FOLDER:
            path = next((word for word in words[1:] if word.lower() not in _FOLDER_OPTIONS), "~")
            here = posixpath.join(here, _comparable(path, folder))
        elif program in _SHELLS and len(words) > 2 and proven:
            inner = branch_after(words[-1], folder) if is_within(here, folder) else None
            target = target if inner is None else inner
        elif program == "git" and proven:
            move = _git_move(words[1:], here, folder)
            target = target if move is None else move
    return target


def is_within(path: str, folder: str | None) -> bool:
    """Say whether a path, which may be relative to `folder`, is certain to lie in it."""
    if path == folder:
        return True
    if _EXPANDED_BY_SHELL.search(path):
        return False
    top = posixpath.normpath(_comparable(folder or ".", folder))
    path = posixpath.normpath(posixpath.join(top, _comparable(path, folder)))
    if top == ".":
        return not path.startswith(("/", ".."))
    return f"{path}/".startswith(top.rstrip("/") + "/")


def _is_on_windows(folder: str | None) -> bool:
    return _WINDOWS_FOLDER.match(folder or "") is not None


def _comparable(path: str, folder: str | None) -> str:
    """Write a path of a Windows thread in one way, as `/c/work`."""
    if not _is_on_windows(folder):
        return path
    return _DRIVE.sub(r"/\1\2", path.replace("\\", "/").lower())


def simple_commands(command: str, *, on_windows: bool) -> Iterator[tuple[list[str], bool]]:
    """Yield each command's words, and whether the line's success vouches for it."""
    plain = _COMMENT.sub("", _HERE_DOCUMENT.sub(r"\3", command.replace("\\\n", " ")))
    lexer = shlex.shlex(_REDIRECTION.sub("", plain), posix=True, punctuation_chars="();&|\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    if on_windows:
        lexer.escape = ""  # a backslash separates folders
    try:
        tokens = list(lexer)
    except ValueError:
        return
    words: list[str] = []
    for at, token in enumerate([*tokens, ";"]):
        if not token or token.strip("();&|\n"):
            if words or not re.match(r"\w+=", token):
                words.append(token)
        elif words:
            # What stands before `||` may have failed, unless another try at git follows.
            yield words, "||" not in token or tokens[at + 1 : at + 2] == ["git"]
            words = []


def _git_move(words: list[str], here: str, folder: str | None) -> str | None:
    while len(words) > 1 and words[0].startswith("-"):
        if words[0] == "-C":
            here = posixpath.join(here, _comparable(words[1], folder))
        elif words[0].startswith(("--git-dir", "--work-tree")):
            return None
        words = words[2:] if words[0] in ("-C", "-c") else words[1:]
    if not words or not is_within(here, folder):
        return None
    verb, arguments = words[0], words[1:]
    options = {word for word in arguments if word.startswith("-") and word != PREVIOUS}
    names = [word for word in arguments if word not in options]
    if verb == "branch" and options & {"-m", "-M", "--move"} and len(names) == 1:
        return _valid(names[0])
    if verb not in ("checkout", "switch") or options & {"-h", "--help", "-p", "--patch"}:
        return None
    for option, name in pairwise(arguments):
        if option in _CREATES:
            return _valid(name)
    if options & {"--detach", "-d"}:
        return DETACHED
    if len(names) != 1 or options & {"--", "--ours", "--theirs"}:
        return None
    if options & {"-t", "--track"}:
        return _valid(names[0].partition("/")[2])
    return _plain_target(verb, names[0])


def _plain_target(verb: str, name: str) -> str | None:
    if name == PREVIOUS:
        return PREVIOUS
    if verb == "checkout":
        if _COMMIT.fullmatch(name) or _REMOTE_REF.match(name):
            return DETACHED
        if _FILE_LIKE.search(name):
            return None
    return _valid(name)


def _valid(name: str) -> str | None:
    return name if _BRANCH_NAME.fullmatch(name) else None
