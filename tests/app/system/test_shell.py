import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from backscroll.errors import UserError
from backscroll.system import shell
from backscroll_scanner.model import Command
from tests.support.programs import install, required
from tests.support.resuming import Terminal

PIECES = [*"a '\"\\!$`;&|*~#%{}()=\n\t\ré\x1b\u202e\udcff", "$(touch ran)", "\\0041", "-n", "\\c"]
words = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
REPORT = "import json, os, sys; print(json.dumps([os.getcwd(), os.environ['V'], sys.argv[1:]]))"


def survives(run, word):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve() / f"-{word}"
        folder.mkdir()
        command = Command((sys.executable, "-ISc", REPORT, word, "-x"), str(folder), {"V": word})
        output = subprocess.run(run(command), cwd=scratch, capture_output=True, check=True).stdout
        assert json.loads(output) == [str(folder), word, [word, "-x"]]
        assert list(Path(scratch).rglob("ran")) == []


def on_host(command, login_shell="/bin/sh", **options):
    """What sshd does with the command that ssh sends it."""
    remote = shell.over_ssh("box", command, **options)[-1]
    return ["env", f"SHELL={login_shell}", login_shell, "-c", remote]


@given(words)
@example("ends with a newline\n")
def test_any_text_survives_one_printable_line(word):
    def run(command):
        line = shell.sh_line(command)
        assert line.isprintable()
        return ["sh", "-c", line]

    survives(run, word)


@pytest.mark.parametrize("name", ["sh", "bash", "zsh", "fish", "tcsh"])
@settings(max_examples=8)
@given(word=words, tty=st.booleans())
@example(word="".join(PIECES), tty=True)
@example(word="".join(PIECES), tty=False)
def test_any_text_survives_the_remote_users_shell(name, word, tty):
    login_shell = required(name)
    survives(lambda command: on_host(command, login_shell, tty=tty), word)


def test_a_plain_command_reads_as_one_would_type_it():
    command = Command(("tool", "resume", "42"), "/work/my shop", {"TOOL_HOME": "/t"})
    assert shell.sh_line(command) == "cd '/work/my shop' && TOOL_HOME=/t tool resume 42"
    assert shell.over_ssh("box", command, tty=True)[:3] == ["ssh", "-t", "box"]


def test_a_host_with_a_leading_dash_is_no_option():
    assert shell.over_ssh("-V", Command(("true",)))[-3:-1] == ["--", "-V"]


@pytest.mark.parametrize("word", ["a\0b", "\ud800"])
def test_what_no_command_can_hold_is_refused(word):
    with pytest.raises(UserError, match="no command can hold"):
        shell.sh_line(Command(("echo", word)))


def test_nothing_runs_if_the_remote_folder_is_gone(home):
    command = Command(("touch", str(home / "ran")), str(home / "gone"))
    result = subprocess.run(on_host(command), capture_output=True, text=True)
    assert result.returncode != 0
    assert "gone" in result.stderr
    assert not (home / "ran").exists()


def test_login_scripts_give_their_path_but_stay_out_of_the_streams(home):
    install(home / "tools", "shout", "tr a-z A-Z; exit 3")
    (home / ".profile").write_text('echo hello; echo hm >&2; read -r _; PATH="$HOME/tools:$PATH"')
    result = subprocess.run(on_host(Command(("shout",))), input=b"a\nb\n", capture_output=True)
    assert (result.returncode, result.stdout, result.stderr) == (3, b"A\nB\n", b"")


@pytest.mark.parametrize("file", [".profile", ".bashrc"])
def test_a_program_is_found_through_the_login_shell(home, monkeypatch, file):
    program = install(home / "tools", "agent-x", "echo found")
    (home / ".bash_profile").write_text(". ~/.profile; case $- in *i*) . ~/.bashrc; esac")
    (home / file).write_text('echo hello; PATH="$HOME/tools:$PATH"')
    bash = required("bash")
    monkeypatch.setenv("SHELL", bash)
    assert shell.find_program("agent-x") == str(program)
    assert shell.find_program("agent-y") is None
    remote = subprocess.run(on_host(Command(("agent-x",)), bash), capture_output=True)
    assert remote.stdout == b"found\n"


def test_tmux_runs_the_command_once_and_is_joined_the_second_time(home, monkeypatch):
    tmux = required("tmux")
    script = 'echo "$0" >>runs; echo "working in $PWD"; read -r _; exit 4'
    command = Command(("sh", "-c", script, "$(x) #{pid};"), str(home))
    argv = on_host(command, tty=True, tmux="my.thread")
    with tempfile.TemporaryDirectory() as sockets:
        monkeypatch.setenv("TMUX_TMPDIR", sockets)
        try:
            with Terminal(argv) as first:
                first.expect(f"working in {home}")
                with Terminal(argv) as second:
                    second.expect("working in")
                    second.type("\n")
                    second.expect("Ended with status 4")
        finally:
            subprocess.run([tmux, "-S", f"{sockets}/tmux-{os.getuid()}/default", "kill-server"])
    assert (home / "runs").read_text() == "$(x) #{pid};\n"


def test_powershell_takes_every_word_literally():
    command = Command(("tool", "it’s $(x)", "a\nb", 'say "hi"'), "C:\\it's [1]", {"V": "$y"})
    assert shell.powershell_line(command).split("; ") == [
        "Set-Location -ErrorAction Stop -LiteralPath 'C:\\it''s [1]'",
        "$env:V = '$y'",
        "$PSNativeCommandArgumentPassing = 'Legacy'",
        "& 'tool' 'it’’s $(x)' ('a' + [char]::ConvertFromUtf32(10) + 'b') 'say \\\"hi\\\"'",
    ]
