"""Explains why Qt cannot start on Linux, where its own message misleads."""

import os
import re
import subprocess
from importlib.util import find_spec
from pathlib import Path

# A library's package on Debian and Ubuntu, and on Fedora, where the name does not give it away.
_PACKAGES = {
    "libEGL": ("libegl1", "mesa-libEGL"),
    "libGL": ("libgl1", "mesa-libGL"),
    "libX11": ("libx11-6", "libX11"),
    "libdbus-1": ("libdbus-1-3", "dbus-libs"),
    "libfontconfig": ("libfontconfig1", "fontconfig"),
    "libfreetype": ("libfreetype6", "freetype"),
    "libglib-2.0": ("libglib2.0-0", "glib2"),
    "libgthread-2.0": ("libglib2.0-0", "glib2"),
    "libxcb-cursor": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-image": ("libxcb-image0", "xcb-util-image"),
    "libxcb-keysyms": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-render-util": ("libxcb-render-util0", "xcb-util-renderutil"),
    "libxcb-util": ("libxcb-util1", "xcb-util"),
}
_MISSING = re.compile(r"^\s*(\S+?)\.so\.(\d+) => not found", re.MULTILINE)
_COMMAND_LINE = "The command line needs no window: see `backscroll --help`."


def explanation(what_qt_said: str) -> str:
    display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if not display and not os.environ.get("QT_QPA_PLATFORM"):
        cause = "There is no display to open a window on: DISPLAY and WAYLAND_DISPLAY are unset."
    elif advice := installation_advice(_linked_libraries()):
        cause = advice
    elif "could not connect to display" in what_qt_said:
        cause = f"The display {display or ''} does not answer."
    else:
        cause = f"The window cannot be opened: {what_qt_said}"
    return f"{cause}\n{_COMMAND_LINE}"


def installation_advice(ldd_output: str) -> str | None:
    missing = dict(_MISSING.findall(ldd_output))
    if not missing:
        return None
    debian, fedora = zip(*(_packages(*library) for library in missing.items()), strict=True)
    return (
        f"The window needs system libraries that are missing: {', '.join(missing)}.\n"
        f"  Debian, Ubuntu: sudo apt install {' '.join(dict.fromkeys(debian))}\n"
        f"  Fedora:         sudo dnf install {' '.join(dict.fromkeys(fedora))}"
    )


def _packages(library: str, version: str) -> tuple[str, str]:
    debian = f"{library.lower()}{'-' * library[-1].isdigit()}{version}"
    fedora = "libxcb" if library.startswith("libxcb") else library
    return _PACKAGES.get(library, (debian, fedora))


def _linked_libraries() -> str:
    package = find_spec("PySide6")
    if package is None or package.origin is None:
        return ""
    plugin = Path(package.origin).with_name("Qt") / "plugins/platforms/libqxcb.so"
    try:
        environment = os.environ | {"LC_ALL": "C"}
        return subprocess.run(
            ["ldd", plugin], capture_output=True, text=True, env=environment
        ).stdout
    except OSError:
        return ""
