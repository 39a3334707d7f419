import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.support.command import BACKSCROLL, backscroll
from tests.support.programs import required

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it needs a launcher and shells")

# What each shell runs to load the completion, and to print what it offers for `backscroll ins`.
COMPLETING = {
    "bash": 'eval "$(backscroll completion bash)"; COMP_WORDS=(backscroll ins) COMP_CWORD=1; '
    '_backscroll_completion backscroll; echo "${COMPREPLY[@]}"',
    "fish": "backscroll completion fish | source; complete --do-complete 'backscroll ins'",
    "zsh": "compdef() { :; }; _describe() { echo $completions_with_descriptions; }; "
    'eval "$(backscroll completion zsh)"; words=(backscroll ins) CURRENT=2; _backscroll_completion',
}


def test_the_version_is_the_installed_one():
    assert backscroll("--version").stdout == f"backscroll {version('backscroll')}\n"


def test_the_launcher_is_installed_and_removed(home):
    path = Path(backscroll("install-launcher").stdout.removeprefix("Installed ").strip())
    assert path.is_relative_to(home)
    assert path.exists()

    assert backscroll("install-launcher", "--remove").stdout == f"Removed {path}\n"
    assert not path.exists()
    assert backscroll("install-launcher", "--remove").stdout == "No launcher is installed.\n"


def test_a_launcher_that_cannot_be_written_gives_a_message(home):
    for name in (".local", "Applications"):
        (home / name).touch()

    assert "Could not save" in backscroll("install-launcher", status=1).stderr


@pytest.mark.parametrize("shell", COMPLETING)
def test_a_shell_completes_a_command(shell, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(BACKSCROLL).parent}{os.pathsep}{os.environ['PATH']}")

    offered = subprocess.check_output([required(shell), "-c", COMPLETING[shell]], text=True)
    assert "install-launcher" in offered
    assert "search" not in offered
