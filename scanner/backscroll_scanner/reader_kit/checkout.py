"""Works out which branch a successful shell command must have ended on."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from itertools import pairwise

PREVIOUS = "-"
DETACHED = ""

_MENTIONS_A_MOVE = re.compile(r"\bgit\b.{0,500}?\b(checkout|switch|branch\s+(-[mM]|--move))\b")
_HERE_DOCUMENT = re.compile(r"<<-?\s*(['\"]?)(\w+)\1([^\n]*)\n.*?(?:^\s*\2$|\Z)", re.S | re.M)
_REDIRECTION = re.compile(r"(?<=\s)(?:\d?>&\d|[\d&]?>>?\s*[\w./-]+)")
_COMMENT = re.compile(r"(?:^|(?<=\s))#[^\n'\"]*$", re.M)
_BRANCH_NAME = re.compile(r"(?!-)(?!.*(\.\.|@\{))[^\s~^:?*\[\\$`]+(?<![./])")
_COMMIT = re.compile(r"[0-9a-f]{7,40}|(FETCH_|ORIG_)HEAD|v?\d+(\.\d+)+|.*[~^]\d*")
_REMOTE_REF = re.compile(r"(origin|upstream|refs|tags)/")
_FILE_LIKE = re.compile(r"\.[A-Za-z]\w{0,9}$|^\.|/$|^(Makefile|Dockerfile|LICENSE|README|HEAD)$")
_SHELLS = {"sh", "bash", "zsh", "dash"}
_CREATES = {"-b", "-B", "-c", "-C", "--orphan", "--create", "--force-create"}
_LONGEST_COMMAND = 20_000


def branch_after(command: str, folder: str | None) -> str | None:
    """Give the branch, `PREVIOUS`, `DETACHED`, or None if no move in `folder` is certain."""
    if len(command) > _LONGEST_COMMAND or not _MENTIONS_A_MOVE.search(command):
        return None
    target = None
    here = folder or "."
    for words, proven in _simple_commands(command):
        if words[0] in ("cd", "pushd") and len(words) > 1:
            here = posixpath.join(here, words[1])
        elif posixpath.basename(words[0]) in _SHELLS and len(words) > 2 and proven:
            inner = branch_after(words[-1], folder) if is_within(here, folder) else None
            target = target if inner is None else inner
        elif posixpath.basename(words[0]) == "git" and proven:
            move = _git_move(words[1:], here, folder)
            target = target if move is None else move
    return target


def is_within(path: str, folder: str | None) -> bool:
    path, folder = posixpath.normpath(path), posixpath.normpath(folder or ".")
    if "~" in path or "$" in path:
        return False
    if folder == ".":
        return not path.startswith(("/", ".."))
    return f"{path}/".startswith(folder.rstrip("/") + "/")


def _simple_commands(command: str) -> Iterator[tuple[list[str], bool]]:
    """Yield each command's words, and whether the line's success vouches for it."""
    plain = _COMMENT.sub("", _HERE_DOCUMENT.sub(r"\3", command.replace("\\\n", " ")))
    lexer = shlex.shlex(_REDIRECTION.sub("", plain), posix=True, punctuation_chars="();&|\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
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
            here = posixpath.join(here, words[1])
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
