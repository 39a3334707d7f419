"""The terminals of macOS: how each is given a script, and which one the user uses."""

import os
import plistlib
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from backscroll.system.shell import APPLICATIONS
from backscroll_scanner.sources.regular import read_regular

_HANDLERS = "~/Library/Preferences/com.apple.LaunchServices/com.apple.launchservices.secure.plist"
_SCRIPT_TYPES = ("public.unix-executable", "com.apple.terminal.shell-script")


class App(Struct, frozen=True):
    bundle_id: str
    opener: tuple[str, ...]  # what precedes the script's path


def _opened(name: str, *arguments: str) -> tuple[str, ...]:
    return ("open", "-na", name, "--args", *arguments) if arguments else ("open", "-a", name)


def _scripted(name: str, *steps: str) -> tuple[str, ...]:
    lines = (
        "on run argv",
        "set launcher to quoted form of (item 1 of argv)",
        f'tell application "{name}"',
        *steps,
        "activate",
        "end tell",
        "end run",
    )
    return ("osascript", "-e", "\n".join(lines))


# Given a file by `open`, iTerm and Ghostty ask each time, and Ghostty copies all its tabs.
APPS = {
    "iTerm": App(
        "com.googlecode.iterm2",
        _scripted("iTerm", "create window with default profile command launcher"),
    ),
    "Ghostty": App(
        "com.mitchellh.ghostty",
        _scripted("Ghostty", "new window with configuration {command:launcher}"),
    ),
    "Warp": App("dev.warp.warp-stable", _opened("Warp")),
    "WezTerm": App("com.github.wez.wezterm", _opened("WezTerm", "start", "--")),
    "kitty": App("net.kovidgoyal.kitty", _opened("kitty", "--")),
    "Alacritty": App("org.alacritty", _opened("Alacritty", "-e")),
    "Terminal": App("com.apple.terminal", _opened("Terminal")),
}


def installed() -> list[str]:
    """First the one that started us, then the one set to run scripts, then one that is open."""
    places = [Path(place).expanduser() for place in APPLICATIONS]
    present = [name for name in APPS if any((p / f"{name}.app").exists() for p in places)]
    chosen = [os.environ.get("__CFBundleIdentifier", "").lower(), *_script_handlers()]  # noqa: SIM112
    by_id = {app.bundle_id: name for name, app in APPS.items()}
    used = [by_id[bundle_id] for bundle_id in chosen if bundle_id in by_id]
    programs = _running_programs()
    used += [name for name in APPS if f"/{name}.app/Contents/MacOS/" in programs]
    return [name for name in dict.fromkeys([*used, "Terminal", *present]) if name in present]


def opener(name: str) -> list[str] | None:
    wanted = name.lower().removesuffix(".app")
    return next((list(app.opener) for each, app in APPS.items() if each.lower() == wanted), None)


def _script_handlers() -> list[str]:
    """What a terminal's "Make Default Terminal" sets."""
    with suppress(Exception):  # plistlib raises many kinds, and a hint is not worth a failure
        handlers = plistlib.loads(read_regular(os.path.expanduser(_HANDLERS)))["LSHandlers"]
        return [
            value.lower()
            for handler in handlers
            if handler.get("LSHandlerContentType") in _SCRIPT_TYPES
            for key, value in handler.items()
            if key.startswith("LSHandlerRole")
        ]
    return []


def _running_programs() -> str:
    import psutil

    return "\n".join(process.info["exe"] or "" for process in psutil.process_iter(["exe"]))
