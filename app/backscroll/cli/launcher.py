"""`install-launcher` and `completion`."""

import click

from backscroll.cli.common import flag
from backscroll.cli.output import plain


@click.command()
@flag("--remove", help="Take the launcher away again.")
def install_launcher(remove: bool) -> None:
    """Add Backscroll to your applications, with its icon."""
    from backscroll.system import launcher

    if not remove:
        print(plain(f"Installed {launcher.install(launcher.window_command())}"))
    elif removed := launcher.remove():
        print(plain(f"Removed {removed}"))
    else:
        print("No launcher is installed.")


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish", "powershell"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print a shell's completion script."""
    from click.shell_completion import shell_complete

    commands = context.find_root().command
    shell_complete(commands, {}, "backscroll", "_BACKSCROLL_COMPLETE", f"{shell}_source")
