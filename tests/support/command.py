"""Runs the real `backscroll` command."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from backscroll.storage import folders
from tests.support.programs import required

BACKSCROLL = str(Path(sys.executable).with_name("backscroll"))


def backscroll(*arguments, status=0, under=(), cwd=None):
    argv = [*under, BACKSCROLL, *map(str, arguments)]
    result = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, cwd=cwd)
    assert "Traceback" not in result.stderr, result.stderr
    assert result.returncode == status, result.stderr
    return result


def answer(*arguments, **options):
    return json.loads(backscroll(*arguments, "--json", **options).stdout)


def titles(*arguments, **options):
    return [thread["title"] for thread in answer(*arguments, **options)]


def write_settings(text):
    path = folders.settings_file()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def in_namespace(setup):
    """Give the start of an argv that runs the rest with mounts and limits of its own."""
    argv = [required("unshare"), "-Urm", "sh", "-ec", f'{setup}; exec "$@"', "sh"]
    if subprocess.run([*argv[:2], "true"], capture_output=True).returncode:
        pytest.skip("this system allows no user namespaces")
    return argv
