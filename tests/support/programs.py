"""Small programs that stand in for, or wrap, real ones."""

import os
import shutil

import pytest


def required(name):
    """Give a system program's path. Without it the test is skipped, except in CI."""
    if not (path := shutil.which(name)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


def install(folder, name, script):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    return folder / name
