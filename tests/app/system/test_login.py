import os
import sys

import pytest

from backscroll.system import login
from tests.support.programs import install, required

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no login shell")

DOCK_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"
SH = 'echo Welcome; export PATH="/brew/bin:$PATH" KEY="a=b c" MINE=theirs'
PROFILES = {
    "bash": (".bash_profile", SH),
    "zsh": (".zshrc", SH),
    "fish": (".config/fish/config.fish", "set -x PATH /brew/bin $PATH; set -x KEY 'a=b c'"),
    "tcsh": (".tcshrc", "setenv PATH /brew/bin:$PATH; setenv KEY 'a=b c'\n"),
}


@pytest.mark.parametrize("shell", PROFILES)
def test_an_app_from_the_dock_gets_the_profiles_path_and_variables(shell, home, monkeypatch):
    name, text = PROFILES[shell]
    (home / name).parent.mkdir(parents=True, exist_ok=True)
    (home / name).write_text(text)
    monkeypatch.setattr(login, "_SECONDS", 60)
    monkeypatch.setenv("SHELL", required(shell))
    monkeypatch.setenv("PATH", f"/venv/bin:{DOCK_PATH}")
    monkeypatch.setenv("MINE", "ours")
    found = login.login_environment()
    assert found["PATH"].startswith("/venv/bin:/brew/bin:")
    assert (found["KEY"], found["MINE"]) == ("a=b c", "ours")
    assert not {"PWD", "BACKSCROLL_LISTING"} & found.keys()


@pytest.mark.parametrize("script", [None, "exit 1", "exec tail -f /dev/null"])
def test_a_shell_that_is_missing_fails_or_hangs_changes_nothing(script, home, monkeypatch):
    monkeypatch.setattr(login, "_SECONDS", 0.1)
    monkeypatch.setenv("SHELL", str(install(home, "shell", script) if script else home / "none"))
    assert login.login_environment() == dict(os.environ)
