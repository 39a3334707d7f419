import base64
import os
import subprocess

import pytest
from msgspec.structs import replace

from backscroll.errors import UserError
from backscroll.resume import handoff
from backscroll.resume.options import ResumeOptions
from backscroll.storage import folders
from backscroll.storage.settings import ResumeSettings, Settings
from backscroll.system import terminals
from backscroll_scanner.model import Command, Origin
from tests.support.programs import install
from tests.support.resuming import Terminal, wait_until, written_thread

NOTE_ARGUMENTS = 'printf "%s\\n" "$@" >"$HOME/draft"; /bin/mv "$HOME/draft" "$HOME/arguments"'


@pytest.fixture
def programs(home, monkeypatch):
    """The only folder on PATH, so that no real terminal opens."""
    folder = home / "bin"
    install(folder, "codex", 'echo "$PWD|$CODEX_HOME|$*"; exit ${STATUS:-0}')
    install(folder, "rm", 'exec /bin/rm "$@"')
    monkeypatch.setenv("PATH", str(folder))
    return folder


def opened(home, thread, terminal=None, **options):
    chosen = Settings(resume=ResumeSettings(terminal))
    handoff.open_in_terminal(thread, ResumeOptions(**options), chosen)
    wait_until((home / "arguments").exists)
    return (home / "arguments").read_text().splitlines()


@pytest.mark.parametrize(
    ("program", "setting", "flags"),
    [
        ("xterm", None, ["-e"]),
        ("gnome-terminal", None, ["--"]),
        ("wezterm", "wezterm", ["start", "--"]),
        ("mine", "mine", ["-e"]),
        ("mine", "mine --title 'My work' -x", ["--title", "My work", "-x"]),
    ],
)
def test_the_terminal_is_given_a_script_that_resumes(home, programs, program, setting, flags):
    install(programs, program, NOTE_ARGUMENTS)
    folder = home / "it's $HOME"
    folder.mkdir()
    thread = written_thread(home, cwd=folder)
    *given, script = opened(home, thread, setting)
    assert given == flags
    output = subprocess.check_output([script], text=True, env={"PATH": os.defpath})
    assert output == f"{folder}|{home}/.codex|resume {thread.id}\n"
    assert not os.path.exists(script)


def test_the_terminal_stays_open_after_an_error(home, programs, monkeypatch):
    install(programs, "xterm", NOTE_ARGUMENTS)
    script = opened(home, written_thread(home, cwd=home), fork=True)[-1]
    monkeypatch.setenv("STATUS", "3")
    monkeypatch.setenv("PATH", os.defpath)
    with Terminal([script]) as terminal:
        terminal.expect("Ended with status 3. Press Enter")
        assert terminal.process.poll() is None
        terminal.type("\n")
        terminal.process.wait()


def test_the_users_variable_names_the_default_terminal(programs, monkeypatch):
    for name in ("xterm", "konsole", "mine"):
        install(programs, name, "")
    monkeypatch.setenv("TERMINAL", "mine")
    assert terminals.installed() == ["mine", "konsole", "xterm"]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        (None, "No terminal was found"),
        ("absent", "absent was not found"),
        ("a 'b", "is no command line"),
        (" ", "is no command line"),
        ("broken", "cannot open display"),
    ],
)
def test_a_terminal_that_cannot_open_is_explained(programs, setting, message):
    install(programs, "broken", "echo cannot open display >&2; exit 1")
    with pytest.raises(UserError, match=message):
        terminals.launch(Command(("codex",)), setting)
    assert not list(folders.cache_folder().glob("resume-*"))


def test_windows_terminal_gets_no_semicolon_to_split_at():
    *_, encoded = terminals.powershell_arguments(Command(("codex", "a;b"), "C:\\shop"))
    assert ";" not in encoded
    assert "& 'codex' 'a;b'" in base64.b64decode(encoded).decode("utf-16-le")


def test_a_copied_command_names_the_host_and_runs_there(home, programs):
    install(programs, "ssh", 'echo "$1 $2"; exec /bin/sh -c "$3"')
    (home / ".profile").write_text(f"PATH={programs}:$PATH")
    thread = replace(written_thread(home, cwd=home), origin=Origin("my box", "codex", "/far"))
    line = handoff.command_line(thread, ResumeOptions(fork=True), Settings())
    output = subprocess.check_output(["/bin/sh", "-c", line], cwd="/", text=True)
    assert output == f"-t my box\n{home}|/far|fork {thread.id}\n"
