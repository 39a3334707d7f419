"""Names Backscroll's own helper processes, from a checkout, a wheel or a frozen bundle."""

import sys
from importlib import import_module

_FLAG = "--run-module"


def python_command(module: str) -> list[str]:
    """Give the argv that runs a module's `main()`."""
    if getattr(sys, "frozen", False):
        return [sys.executable, _FLAG, module]
    # -P keeps the working folder, which may be anyone's repository, off the import path.
    return [sys.executable, "-P", "-c", f"from {module} import main; main()"]


def run_if_child() -> None:
    """A bundle has no interpreter to start, so its entry point calls this first."""
    if len(sys.argv) == 3 and sys.argv[1] == _FLAG and sys.argv[2].startswith("backscroll"):
        import_module(sys.argv.pop()).main()
        sys.exit()
