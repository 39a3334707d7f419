"""The system's `ssh`: which hosts it knows, how it runs unattended, and why it gave up."""

import glob
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from backscroll_scanner.sources.regular import read_regular

_DEEPEST_INCLUDE = 8
_BAD_HOST_KEY = re.compile("Host key verification failed")
_REFUSED_LOGIN = re.compile(r"Permission denied \(|Too many authentication failures")

# With nobody to answer, ssh must refuse a password prompt and an unknown host key.
UNATTENDED = (
    "-oBatchMode=yes",
    "-oStrictHostKeyChecking=yes",  # batch mode alone still heeds the user's accept-new
    "-oConnectTimeout=8",
    "-oServerAliveInterval=15",
    "-oClearAllForwardings=yes",
    "-oRemoteCommand=none",
    "-oPermitLocalCommand=no",
)


def sftp_command(host: str) -> list[str]:
    # As a master, it could come to carry the user's own sessions.
    return ["ssh", "-aTx", *UNATTENDED, "-oControlMaster=no", "-s", "--", host, "sftp"]


def split_address(text: str) -> tuple[str, str] | None:
    """Split `[USER@]HOST:[PATH]` as scp does. A local path gives None."""
    if os.path.splitdrive(text)[0]:
        return None
    found = re.fullmatch(r"([^/:]*@)?(?:\[([^/\]]+)\]|([^/:]+)):(.*)", text, re.DOTALL)
    return found and ((found[1] or "") + (found[2] or found[3]), found[4])


def join_address(host: str, path: str) -> str:
    user, at, name = host.rpartition("@")
    return f"{user}{at}[{name}]:{path}" if ":" in name and "[" not in name else f"{host}:{path}"


def explain(host: str, complaints: str) -> str:
    """Turn what ssh printed before it ended into a cause and a next step."""
    reason = complaints.strip().rpartition("\n")[2].strip().rstrip(".") or "the connection closed"
    login = f"`ssh {shlex.quote(host)}`"
    if _BAD_HOST_KEY.search(complaints):
        return (
            f"the host key of {host} is unknown or has changed. "
            f"Run {login} once in a terminal, and check the key there."
        )
    if _REFUSED_LOGIN.search(complaints):
        return (
            f"{host} refused the login (permission denied). Backscroll uses no passwords: "
            "load your key with ssh-add, or install it there with ssh-copy-id."
        )
    if "subsystem request failed" in complaints:
        return f"{host} offers no SFTP. Enable `Subsystem sftp` in its sshd_config."
    return f"{host} cannot be reached ({reason}). Check that {login} works."


def wants_a_person(complaints: str) -> bool:
    """Say whether the host is up, and someone at a terminal might get in."""
    return bool(_BAD_HOST_KEY.search(complaints) or _REFUSED_LOGIN.search(complaints))


def configured_hosts() -> list[str]:
    """Give the names in `~/.ssh/config` and what it includes, without patterns."""
    folder = Path.home() / ".ssh"
    return list(dict.fromkeys(_hosts_in(folder / "config", folder, _DEEPEST_INCLUDE)))


def _hosts_in(file: Path, folder: Path, depth: int) -> Iterator[str]:
    for keyword, words in _statements(file):
        if keyword == "host":
            yield from (word for word in words if word and not re.search(r"[*?!]", word))
        elif keyword == "include" and depth:
            for word in words:
                for name in sorted(glob.glob(os.path.expanduser(word), root_dir=folder)):
                    yield from _hosts_in(folder / name, folder, depth - 1)


def _statements(file: Path) -> Iterator[tuple[str, list[str]]]:
    try:
        text = read_regular(file).decode(errors="replace")
    except OSError:
        return
    for keyword, rest in re.findall(r"(?im)^[ \t]*(host|include)[ \t=]+(.*)$", text):
        try:
            yield keyword.lower(), shlex.split(rest, comments=True)
        except ValueError:  # an unclosed quote, which ssh itself will report
            continue
