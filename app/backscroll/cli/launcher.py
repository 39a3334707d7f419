"""`install-launcher`."""

from typing import Annotated

import typer

from backscroll.cli.output import plain


def install_launcher(
    remove: Annotated[bool, typer.Option("--remove", help="Take the launcher away again.")] = False,
) -> None:
    """Add Backscroll to your applications, with its icon."""
    from backscroll import launcher

    if not remove:
        print(plain(f"Installed {launcher.install(launcher.window_command())}"))
    elif removed := launcher.remove():
        print(plain(f"Removed {removed}"))
    else:
        print("No launcher is installed.")
