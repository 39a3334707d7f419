# The PyInstaller recipe: one folder that needs no Python. See docs/install.md.
import sys
from pathlib import Path

from apsw import sqlite_extra
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

import backscroll_resources as resources

analysis = Analysis(
    [str(Path(SPECPATH, "bundle_main.py"))],
    # Child processes and some commands are imported by name.
    hiddenimports=[*collect_submodules("backscroll"), *collect_submodules("backscroll_scanner")],
    binaries=[(sqlite_extra.path("cksumvfs"), "apsw/sqlite_extra_binaries")],
    datas=[
        *collect_data_files("backscroll_resources"),
        *collect_data_files("apsw", includes=["sqlite_extra.json"]),
        *copy_metadata("backscroll", recursive=True),
    ],
    # What libraries import only if it is there.
    excludes=["hypothesis", "mypy", "pytest", "setuptools", "tkinter"],
)
program = EXE(
    PYZ(analysis.pure),
    analysis.scripts,
    exclude_binaries=True,
    name="backscroll",
    console=sys.platform != "darwin",  # it is the command line too
    upx=False,
)
folder = COLLECT(program, analysis.binaries, analysis.datas, name="backscroll", upx=False)
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Backscroll.app",
        icon=str(resources.path("icons/backscroll.icns")),
        bundle_identifier="app.backscroll",
    )
