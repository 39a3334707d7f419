"""Quotes a `Command` for the shell that will run it, here or over ssh, and finds programs."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from backscroll.errors import UserError
from backscroll.system.login import login_environment
from backscroll_scanner import process_tree
from backscroll_scanner.model import Command
from backscroll_scanner.sources import wsl
from backscroll_scanner.sources.ssh import UNATTENDED
from backscroll_scanner.wsl_names import distro_of

APPLICATIONS = ("/Applications", "~/Applications", "/System/Applications/Utilities")

# Where an agent's desktop app for macOS keeps the agent's program, which it puts on no PATH.
_BUNDLED = ("*.app/Contents/Resources/{0}", "*.app/Contents/Resources/{0}-cli/bin/{0}")
# Windows runs a batch file, such as npm's shims, through cmd, which heeds these even when quoted.
_SPECIAL_TO_CMD = re.compile(r'[&|<>^%!"\r\n]')

# The next three pass through the remote user's shell, which may be fish or csh. So they hold
# nothing that any shell heeds inside single quotes: no ', no !, no newline and no \\.
_IN_LOGIN_SHELL = (
    "case ${SHELL##*/} in bash|zsh|ksh|fish) s=$SHELL;; *) s=/bin/sh;; esac; "
    'export BACKSCROLL_RUN="$(printf %b "$0")"; '
    r'exec "$s" -lc "exec /bin/sh -c \"\$BACKSCROLL_RUN\""'
)
_HIDE_STREAMS = " 7<&0 8>&1 9>&2 </dev/null >/dev/null 2>&1"
_RESTORE_STREAMS = "exec <&7 >&8 2>&9 7<&- 8>&- 9>&-; "

# Version managers such as nvm extend PATH only in interactive shells.
_ADD_INTERACTIVE_PATH = 'PATH=$PATH:$("$SHELL" -ic "printenv PATH" </dev/null 2>&1 | grep ^/)'
_WAIT_AFTER_ERROR = '{ printf "\\nEnded with status %s. Press Enter to close. " $?; read -r _; }'


def sh_line(command: Command) -> str:
    """Give one printable line for `sh`, which works from any folder."""
    variables = [f"{name}={_quote(value)}" for name, value in command.env.items()]
    line = _enter(command.cwd) + " ".join([*variables, *map(_quote, command.argv)])
    return line if line.isprintable() else f"""eval "$(printf %b '{_escape(line)}')\""""


def powershell_line(command: Command) -> str:
    """Give the same for PowerShell."""
    steps = [f"$env:{name} = {_powershell_quote(value)}" for name, value in command.env.items()]
    if command.cwd:
        steps.insert(
            0, f"Set-Location -ErrorAction Stop -LiteralPath {_powershell_quote(command.cwd)}"
        )
    if any('"' in word for word in command.argv):
        # PowerShell 5 leaves the escaping of quotes to its caller; this makes 7 do the same.
        steps.append("$PSNativeCommandArgumentPassing = 'Legacy'")
    words = (re.sub(r'(\\*)"', r'\1\1\\"', word) for word in command.argv)
    return "; ".join([*steps, "& " + " ".join(map(_powershell_quote, words))])


def native_line(command: Command) -> str:
    """Give the line that a user of this machine would paste."""
    return powershell_line(command) if sys.platform == "win32" else sh_line(command)


def waiting_after_error(line: str) -> str:
    """Extend a line for `sh`, so that its terminal stays open if it fails."""
    return f"{line} || {_WAIT_AFTER_ERROR}"


def over_ssh(host: str, command: Command, tty: bool = False, tmux: str | None = None) -> list[str]:
    """Give the arguments that run `command` on `host`, in the user's login shell there.

    Without `tty` nothing is asked, and the login scripts can neither read nor write the streams.
    `tmux` names a session to run it in, which is joined instead if it is already there.
    A WSL distro is reached through wsl.exe instead.
    """
    _check(host)
    if tmux:
        session = re.sub(r"[^A-Za-z0-9_-]", "-", tmux)
        pane = _in_login_shell(waiting_after_error(f"({_script(command)})"))
        command = Command(("tmux", "new-session", "-A", "-s", session, *pane))
    if tty:
        options, remote = ["-t"], _in_login_shell(_script(command))
    else:
        options = ["-T", *UNATTENDED]
        remote = _in_login_shell(_RESTORE_STREAMS + _script(command), _HIDE_STREAMS)
    if distro := distro_of(host):
        return wsl.command_in(distro, *remote)
    return ["ssh", *options, *(["--"] if host.startswith("-") else []), host, shlex.join(remote)]


def find_program(name: str) -> str | None:
    """Look on PATH, then ask the login shell: an app started from a dock has a bare PATH."""
    return shutil.which(name, path=path_for(name))


def located(command: Command) -> Command:
    """Give the command with its program's full path, and the PATH that it was found on."""
    name, *arguments = command.argv
    path = path_for(name)
    if not (program := shutil.which(name, path=path)):
        raise UserError(f"The program {name} was not found on this machine.")
    if program.lower().endswith((".bat", ".cmd")):
        for word in filter(_SPECIAL_TO_CMD.search, arguments):
            raise UserError(f"{program} is a batch file, which cannot safely be given {word!r}.")
    return Command(
        (os.path.abspath(program), *arguments), command.cwd, command.env | {"PATH": path}
    )


def path_for(name: str) -> str:
    """Give the PATH to run a program with. It may need its neighbours, as a script needs node."""
    path = os.environ.get("PATH", os.defpath)
    if shutil.which(name, path=path):
        return path
    return os.pathsep.join([login_environment().get("PATH", path), *_bundles_with(name)])


def finding(program: str) -> str:
    """Give a step for `sh` that extends PATH if need be, and fails if `program` is not there."""
    found = f"command -v {_quote(program)} >/dev/null"
    return f"{{ {found} || {{ {_ADD_INTERACTIVE_PATH}; {found}; }}; }}"


def capture(command: Command, seconds: float) -> subprocess.CompletedProcess[str]:
    """Run a short command here, unattended. It may raise `OSError` or `TimeoutExpired`."""
    done = process_tree.run(command.argv, seconds, cwd=command.cwd, env=os.environ | command.env)
    texts = (data.decode(errors="surrogateescape") for data in (done.stdout, done.stderr))
    return subprocess.CompletedProcess(command.argv, done.returncode, *texts)


def _bundles_with(name: str) -> list[str]:
    if not name.isalnum():
        return []
    places = (Path(place).expanduser() for place in APPLICATIONS)
    found = (
        file for p in places for each in _BUNDLED for file in sorted(p.glob(each.format(name)))
    )
    return [str(file.parent) for file in found]


def _script(command: Command) -> str:
    exports = "".join(f"export {name}={_quote(value)} && " for name, value in command.env.items())
    words = " ".join(map(_quote, command.argv))
    return f"{_enter(command.cwd)}{exports}{{ {finding(command.argv[0])}; exec {words}; }}"


def _in_login_shell(script: str, redirections: str = "") -> list[str]:
    return ["/bin/sh", "-c", _IN_LOGIN_SHELL + redirections, _escape(script)]


def _enter(folder: str | None) -> str:
    if not folder:
        return ""
    return f"cd {_quote(folder if folder.startswith('/') else './' + folder)} && "


def _escape(text: str) -> str:
    """Spell for `printf %b` whatever is unprintable, or special inside some shell's quotes."""
    return "".join(
        character
        if character.isprintable() and character not in "'!\\"
        else "".join(f"\\0{byte:03o}" for byte in character.encode(errors="surrogateescape"))
        for character in text
    )


def _quote(word: str) -> str:
    _check(word)
    return shlex.quote(word)


def _powershell_quote(word: str) -> str:
    _check(word)
    # PowerShell takes typographic quotes for quotes too.
    quoted = "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
    if word.isprintable():
        return quoted
    spelled = (
        c if c.isprintable() else f"' + [char]::ConvertFromUtf32({ord(c)}) + '" for c in quoted
    )
    return f"({''.join(spelled)})"


def _check(word: str) -> None:
    # Of the lone surrogates, only those that stand for a file name's raw bytes can be passed on.
    if re.search("[\0\ud800-\udc7f\udd00-\udfff]", word):
        raise UserError(f"{word!r} has a character that no command can hold.")
