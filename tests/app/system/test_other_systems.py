"""Terminals and programs on macOS and Windows, through stand-ins and recorded arguments."""

import base64
import os
import plistlib
from pathlib import Path
from types import SimpleNamespace

import pytest

from backscroll.errors import UserError
from backscroll.system import mac_terminals, shell, terminals
from backscroll_scanner.model import Command
from tests.support.programs import install


@pytest.fixture
def applications(home, monkeypatch):
    for name in ("iTerm", "Ghostty", "Warp", "Terminal"):
        (home / f"Applications/{name}.app").mkdir(parents=True)
    for module in (mac_terminals, shell):
        monkeypatch.setattr(module, "APPLICATIONS", ["~/Applications"])
    monkeypatch.setattr(mac_terminals, "_running_programs", str)
    return home / "Applications"


def started_on(platform, monkeypatch, command, terminal):
    started = []

    def record(argv, **options):
        started.append((argv, options))
        return SimpleNamespace(wait=lambda seconds=None: 0)

    monkeypatch.setattr(terminals, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(terminals, "subprocess", SimpleNamespace(Popen=record, DEVNULL=-3))
    terminals.launch(command, terminal)
    return started[0]


@pytest.mark.usefixtures("applications")
def test_the_default_on_a_mac_is_the_terminal_in_use(monkeypatch):
    assert mac_terminals.installed() == ["Terminal", "iTerm", "Ghostty", "Warp"]
    running = "/Applications/Warp.app/Contents/MacOS/stable"
    monkeypatch.setattr(mac_terminals, "_running_programs", lambda: running)
    handlers = Path(mac_terminals._HANDLERS).expanduser()
    handlers.parent.mkdir(parents=True)
    handlers.write_bytes(b"bplist00 damaged")
    assert mac_terminals.installed()[0] == "Warp"
    handler = {
        "LSHandlerContentType": "public.unix-executable",
        "LSHandlerRoleShell": "com.googlecode.iterm2",
    }
    handlers.write_bytes(plistlib.dumps({"LSHandlers": [handler]}, fmt=plistlib.FMT_BINARY))
    assert mac_terminals.installed()[0] == "iTerm"
    monkeypatch.setenv("__CFBundleIdentifier", "com.mitchellh.ghostty")
    assert mac_terminals.installed() == ["Ghostty", "iTerm", "Warp", "Terminal"]


@pytest.mark.parametrize(
    ("terminal", "start"),
    [
        ("warp", "open -a Warp "),
        ("Terminal.app", "open -a Terminal "),
        ("iTerm", "osascript -e on run argv"),
        ("Ghostty", "osascript -e on run argv"),
    ],
)
def test_a_mac_terminal_gets_the_script_as_an_argument(monkeypatch, terminal, start):
    argv, _ = started_on("darwin", monkeypatch, Command(("git", "status")), terminal)
    assert " ".join(argv).startswith(start)
    assert "git status" in Path(argv[-1]).read_text()
    assert argv[-1] not in " ".join(argv[:-1])


@pytest.mark.parametrize("place", ["Resources", "Resources/agentx-cli/bin"])
def test_a_program_is_found_inside_its_desktop_app(applications, place):
    (folder := applications / "Desk.app/Contents" / place).mkdir(parents=True)
    assert shell.find_program("agentx") is None
    program = install(folder, "agentx", "")
    assert shell.find_program("agentx") == str(program)


def test_a_windows_console_gets_no_handle_and_the_located_shim(home, monkeypatch):
    shim = install(home / "bin", "agent.cmd", "")
    install(home / "bin", "conhost", "")
    monkeypatch.setenv("PATH", f"{shim.parent}:{os.defpath}")
    argv, options = started_on("win32", monkeypatch, Command(("agent.cmd", "7")), "conhost")
    assert (argv[0], options) == ("powershell", {"creationflags": 0x10})
    assert f"& '{shim}' '7'" in base64.b64decode(argv[-1]).decode("utf-16-le")
    with pytest.raises(UserError, match="batch file"):
        shell.located(Command(("agent.cmd", "7&calc")))
