"""Puts Backscroll among the user's applications: a desktop entry, or a small `.app` on macOS."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath

import platformdirs
from msgspec import Struct

import backscroll_resources as resources
from backscroll.errors import UserError
from backscroll.storage import atomic

_MARK = "# Written by `backscroll install-launcher`."


class _Launcher(Struct, frozen=True):
    path: Path
    """The desktop entry or the `.app`."""
    marked: Path
    """The executable file whose mark tells this launcher from one that someone else made."""
    files: dict[Path, bytes]

    def is_foreign(self) -> bool:
        if self.marked.is_file():
            return _MARK.encode() not in self.marked.read_bytes()
        return any(path.is_file() for path in self.path.rglob("*"))


def window_command() -> list[str]:
    """Give the argv that opens the window from any folder, whatever PATH holds."""
    if getattr(sys, "frozen", False):
        return [sys.executable]
    return [sys.executable, "-P", "-m", "backscroll"]


def install(command: Sequence[str], platform: str = sys.platform) -> Path:
    if not all(word.isprintable() for word in command):
        raise UserError(f"A launcher cannot hold the path {command[0]!r}. Install elsewhere.")
    launcher = _own_launcher(command, platform)
    for path, content in launcher.files.items():
        with atomic.replacing(path) as file:
            file.write(content)
        path.chmod(0o755 if path == launcher.marked else 0o644)
    return launcher.path


def remove(platform: str = sys.platform) -> Path | None:
    """Give the launcher that was removed, if there was one."""
    if platform == "win32":
        return None
    launcher = _own_launcher(["backscroll"], platform)
    existed = launcher.path.exists()
    for path in reversed(launcher.files):
        path.unlink(missing_ok=True)
        for folder in path.parents:
            if folder.is_relative_to(launcher.path):
                with suppress(OSError):  # it still holds something
                    folder.rmdir()
    return launcher.path if existed else None


def _own_launcher(command: Sequence[str], platform: str) -> _Launcher:
    if platform == "win32":
        raise UserError(_shortcut_advice(command))
    launcher = _app(command) if platform == "darwin" else _desktop_entry(command)
    if launcher.is_foreign():
        raise UserError(f"{launcher.path} was not made by this command, and is left as it is.")
    return launcher


def _desktop_entry(command: Sequence[str]) -> _Launcher:
    shared = platformdirs.user_data_path()
    entry = shared / "applications/backscroll.desktop"
    icon = shared / "icons/hicolor/scalable/apps/backscroll.svg"
    keys = {
        "Type": "Application",
        "Name": "Backscroll",
        "Comment": "Find, read and resume your conversations with coding agents",
        "Exec": _exec_line(command),
        "TryExec": command[0],  # menus hide the entry once Backscroll is uninstalled
        "Icon": str(icon),  # a path, since an icon cache would not know the name yet
        "Terminal": "false",
        "Categories": "Development;",
        "Keywords": "agent;thread;history;resume;",
        "StartupWMClass": "Backscroll",
    }
    lines = [f"{key}={value}".replace("\\", "\\\\") for key, value in keys.items()]
    text = "\n".join(["[Desktop Entry]", *lines, _MARK, ""])
    drawing = resources.path("icons/backscroll.svg").read_bytes()
    return _Launcher(entry, entry, {icon: drawing, entry: os.fsencode(text)})


def _exec_line(command: Sequence[str]) -> str:
    if re.search("[%=]", command[0]):  # desktops accept these only in arguments
        command = ["/bin/sh", "-c", 'exec "$0" "$@"', *command]
    return " ".join(map(_exec_word, command))


def _exec_word(word: str) -> str:
    """Quote as the Desktop Entry Specification asks, which is not as a shell does."""
    if re.fullmatch(r"[\w./-]+", word):
        return word
    return '"' + re.sub(r'["`$\\]', r"\\\g<0>", word).replace("%", "%%") + '"'


def _app(command: Sequence[str]) -> _Launcher:
    import plistlib

    app = Path.home() / "Applications/Backscroll.app"
    script = app / "Contents/MacOS/backscroll"
    properties = {
        "CFBundleExecutable": "backscroll",
        "CFBundleIconFile": "backscroll.icns",
        "CFBundleIdentifier": "app.backscroll.launcher",
        "CFBundleName": "Backscroll",
        "CFBundlePackageType": "APPL",
        # Given only a script, macOS would choose Rosetta on Apple silicon.
        "LSArchitecturePriority": ["arm64", "x86_64"],
        "NSHighResolutionCapable": True,
    }
    icon = resources.path("icons/backscroll.icns").read_bytes()
    files = {
        script: f"#!/bin/sh\n{_MARK}\nexec {shlex.join(command)}\n".encode(),
        app / "Contents/Resources/backscroll.icns": icon,
        app / "Contents/Info.plist": plistlib.dumps(properties),
    }
    return _Launcher(app, script, files)


def _shortcut_advice(command: Sequence[str]) -> str:
    program = PureWindowsPath(command[0])
    if program.name.lower() == "python.exe":
        program = program.with_name("pythonw.exe")  # which opens no console
    return (
        "Backscroll installs no launcher on Windows. Right-click the desktop, choose "
        "New > Shortcut, and give this as its location:\n"
        f"  {subprocess.list2cmdline([str(program), *command[1:]])}"
    )
