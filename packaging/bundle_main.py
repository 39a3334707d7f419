"""The bundle's entry point."""

import os
import sys

from backscroll.cli import main


def restore_environment():
    """Keep the bundle's libraries from the user's programs: ssh, git, terminals and agents."""
    if sys.platform == "linux":
        os.environ.pop("LD_LIBRARY_PATH", None)
        if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
            os.environ["LD_LIBRARY_PATH"] = original
    # Without the _PYI_ variables, each of our own children finds the libraries afresh.
    for name, value in list(os.environ.items()):
        is_bundled_qt = name.startswith(("QT_", "QML")) and value.startswith(sys._MEIPASS)
        if name.startswith("_PYI_") or is_bundled_qt:
            del os.environ[name]


restore_environment()
main()
