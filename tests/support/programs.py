"""Small programs that stand in for, or wrap, real ones."""

import os
import shutil
import sys

import pytest


def required(name):
    """Give a system program's path. Without it the test is skipped, except in Linux CI."""
    if not (path := shutil.which(name)):
        is_promised = os.environ.get("CI") and sys.platform == "linux"
        (pytest.fail if is_promised else pytest.skip)(f"{name} is not installed")
    return path


def install(folder, name, script):
    if sys.platform == "win32":
        pytest.skip("its stand-in is a script for sh")
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    return folder / name
