"""Opens a terminal window on a command."""

import base64
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from msgspec.structs import replace

from backscroll.errors import UserError
from backscroll.storage import atomic, folders
from backscroll.system import mac_terminals, shell
from backscroll_scanner.model import Command

# By name, what precedes the command to run. The first that is installed is the default.
_LINUX = {
    "xdg-terminal-exec": "",
    "x-terminal-emulator": "-e",
    "ghostty": "-e",
    "kitty": "",
    "wezterm": "start --",
    "alacritty": "-e",
    "ptyxis": "--new-window --",
    "gnome-terminal": "--",
    "kgx": "--",
    "konsole": "-e",
    "xfce4-terminal": "-x",
    "mate-terminal": "-x",
    "terminator": "-x",
    "tilix": "-e",
    "qterminal": "-e",
    "lxterminal": "-e",
    "foot": "",
    "urxvt": "-e",
    "xterm": "-e",
}
_CONSOLE = "conhost"  # the plain console window, or whatever the user made the default for it
_WINDOWS = {"wt": "new-tab", "wezterm": "start --", "alacritty": "-e", _CONSOLE: ""}

_CREATE_NEW_CONSOLE = 0x10
_SECONDS_TO_FAIL = 0.5
_SECONDS_TO_BE_ALLOWED = 60  # macOS asks once whether we may script a terminal


def installed() -> list[str]:
    """Name the known terminals on this machine, the default first. It blocks."""
    if sys.platform == "darwin":
        return mac_terminals.installed()
    names = dict.fromkeys([os.environ.get("TERMINAL", ""), *_programs()])
    return [name for name in names if name and shutil.which(name)]


def is_known(name: str) -> bool:
    return name in _programs() or name in mac_terminals.APPS


def launch(command: Command, terminal: str | None = None) -> None:
    """Open a known terminal, or any by its command line. It outlives us. This blocks."""
    if not (terminal := terminal or next(iter(installed()), None)):
        raise UserError(
            f"No terminal was found. Set `terminal` under [resume] in {folders.settings_file()}, "
            "or copy the command."
        )
    opener = _opener(terminal)
    if sys.platform == "win32":
        # Given a bare name, PowerShell picks npm's `.ps1` shim, which its default policy refuses.
        command = replace(command, argv=shell.located(command).argv)
        if Path(opener[0]).stem.lower() == _CONSOLE:
            _start_in_console(powershell_arguments(command))
        else:
            _start([*opener, *powershell_arguments(command)])
    else:
        script = _write_script(command)
        try:
            _start([*opener, str(script)])
        except UserError:
            script.unlink(missing_ok=True)
            raise


def launch_window(command: Command) -> None:
    """Start a program that opens a window of its own. It outlives us. This blocks."""
    found = shell.located(command)
    _start(list(found.argv), "program", {**os.environ, **found.env})


def powershell_arguments(command: Command) -> list[str]:
    """Encode the command, since Windows Terminal would split it at each semicolon."""
    script = (
        f"try {{ {shell.powershell_line(command)}; $failed = $LASTEXITCODE }} "
        "catch { $_; $failed = 1 }; if ($failed) { Read-Host 'Press Enter to close' }"
    )
    return ["powershell", "-EncodedCommand", base64.b64encode(script.encode("utf-16-le")).decode()]


def _programs() -> dict[str, str]:
    return _WINDOWS if sys.platform == "win32" else _LINUX


def _opener(terminal: str) -> list[str]:
    if sys.platform == "darwin" and (known := mac_terminals.opener(terminal)):
        return known
    try:
        words = shlex.split(terminal.replace("\\", "/") if sys.platform == "win32" else terminal)
        name, *arguments = words
    except ValueError as error:
        raise UserError(f"The terminal setting {terminal!r} is no command line.") from error
    if not (program := shell.find_program(os.path.expanduser(name))):
        raise UserError(f"The terminal {name} was not found.")
    return [program, *(arguments or _programs().get(Path(name).stem, "-e").split())]


def _write_script(command: Command) -> Path:
    """Every terminal can run a file, whereas each quotes, splits or expands arguments its way."""
    # A terminal that is already running has a PATH of its own.
    path = shlex.quote(shell.path_for(command.argv[0]))
    line = shell.waiting_after_error(shell.sh_line(command))
    text = f'#!/bin/sh\nrm -f "$0"\nexport PATH={path}:"$PATH"\n{line}\n'
    folder = folders.cache_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        descriptor, name = tempfile.mkstemp(".command", "resume-", folder)
        with os.fdopen(descriptor, "wb") as file:
            file.write(os.fsencode(text))
        os.chmod(name, 0o700)
    except OSError as error:
        raise atomic.cannot_save(folder, error) from error
    return Path(name)


def _start_in_console(argv: list[str]) -> None:
    """With none of its streams redirected: given any handle, the console host shows no window."""
    try:
        process = subprocess.Popen(argv, creationflags=_CREATE_NEW_CONSOLE)
    except OSError as error:
        raise UserError(f"{argv[0]} did not start: {error.strerror}") from error
    threading.Thread(target=process.wait, name="terminal", daemon=True).start()


def _start(argv: list[str], kind: str = "terminal", env: dict[str, str] | None = None) -> None:
    with tempfile.TemporaryFile() as errors:
        try:
            process = subprocess.Popen(
                argv,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                env=env,
                start_new_session=True,
            )
            status = process.wait(
                _SECONDS_TO_BE_ALLOWED if argv[0] == "osascript" else _SECONDS_TO_FAIL
            )
        except OSError as error:
            raise UserError(f"The {kind} {argv[0]} did not start: {error.strerror}") from error
        except subprocess.TimeoutExpired:
            threading.Thread(target=process.wait, name="terminal", daemon=True).start()
            return
        if status:
            errors.seek(0)
            reason = errors.read(2000).decode(errors="replace").strip() or f"status {status}"
            raise UserError(f"The {kind} {argv[0]} did not start: {reason}")
