"""The user's own environment. An app started from a dock has a bare PATH, and no profile."""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from backscroll_scanner import process_tree

_SECONDS = 5
# Version managers such as nvm act only in interactive shells. Some profiles never come back from
# one, and csh takes no other flag beside -l.
_FLAGS = ("-lic", "-lc", "-c")
# To a file, as profiles print things; through sh, as shells differ in how they redirect.
_LIST = """/bin/sh -c '/usr/bin/env -0 >"$BACKSCROLL_LISTING"'"""
_OF_THAT_SHELL = {"BACKSCROLL_LISTING", "OLDPWD", "PWD", "SHLVL", "_"}
_SYSTEM_FOLDERS = {"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin"}


def login_environment() -> dict[str, str]:
    """Give our variables, with those that the user's login shell adds, and the PATH of both.

    It runs the user's profile, which can take seconds: keep the result. It never fails.
    """
    if sys.platform == "win32":  # where every program gets the user's variables
        return dict(os.environ)
    profile = _from_login_shell()
    environment = profile | os.environ
    if "PATH" in profile:
        ours = os.get_exec_path()
        chosen = [folder for folder in ours if folder not in _SYSTEM_FOLDERS]  # such as a venv
        folders = dict.fromkeys([*chosen, *os.get_exec_path(profile), *ours])
        environment["PATH"] = os.pathsep.join(filter(None, folders))
    return environment


def _from_login_shell() -> dict[str, str]:
    shell = os.environ.get("SHELL") or "/bin/sh"
    with suppress(OSError), tempfile.TemporaryDirectory() as folder:
        listing = Path(folder, "variables")
        env = os.environ | {"BACKSCROLL_LISTING": str(listing)}
        for flags in _FLAGS:
            with suppress(subprocess.TimeoutExpired):
                # Not in a project's folder, whose files a hook such as direnv would act on.
                process_tree.run((shell, flags, _LIST), _SECONDS, cwd=folder, env=env)
            if listing.exists():
                pairs = (os.fsdecode(e).partition("=") for e in listing.read_bytes().split(b"\0"))
                return {k: v for k, _, v in pairs if k and k not in _OF_THAT_SHELL}
    return {}
