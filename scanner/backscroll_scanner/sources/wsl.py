"""The Linux distros of a Windows machine. Each is a host.

Any look at a stopped distro's files boots it, so nothing here does.
"""

import subprocess
import sys
from contextlib import suppress

from backscroll_scanner import process_tree
from backscroll_scanner.sources.files import Unreachable
from backscroll_scanner.sources.source import Access, Source
from backscroll_scanner.wsl_names import wsl_host

PROGRAM = "wsl.exe"

_SECONDS = 5
_REGISTRY_KEY = r"Software\Microsoft\Windows\CurrentVersion\Lxss"
_OF_CONTAINER_TOOLS = ("docker-desktop", "rancher-desktop", "podman-")


def sources() -> list[Source]:
    """Give one for each installed distro. A stopped one is offline, and keeps its threads."""
    names = (name for name in _installed() if not name.startswith(_OF_CONTAINER_TOOLS))
    return [Source(f"//wsl.localhost/{n}", Access.MOUNT, wsl_host(n), "/") for n in sorted(names)]


def command_in(distro: str, *argv: str) -> list[str]:
    """Give the arguments that run a program there with no shell between. They boot it."""
    return [PROGRAM, "--distribution", distro, "--cd", "~", "--exec", *argv]


def require_running(distro: str) -> None:
    # It writes UTF-16, or UTF-8 if WSL_UTF8 is set. Distros have ASCII names.
    listing = _ask([PROGRAM, "--list", "--running", "--quiet"]).replace("\0", "")
    if distro.lower() not in map(str.strip, listing.lower().splitlines()):
        raise Unreachable(f"the distro is stopped. Start it with `wsl -d {distro}`.")


def home_in(distro: str) -> str:
    """Give its default user's home folder."""
    require_running(distro)
    if not (home := _ask(command_in(distro, "printenv", "HOME")).strip()).startswith("/"):
        raise Unreachable("the distro does not say where its home folder is.")
    return home


def _ask(argv: list[str]) -> str:
    try:
        done = process_tree.run(argv, _SECONDS)
    except subprocess.TimeoutExpired:
        raise Unreachable(f"{PROGRAM} does not answer.") from None
    except OSError as error:
        raise Unreachable(f"{PROGRAM} could not be run ({error.strerror}).") from error
    return "" if done.returncode else done.stdout.decode(errors="ignore")


def _installed() -> list[str]:
    """From the registry, which costs no process. Without WSL, wsl.exe offers to install it."""
    names: list[str] = []
    if sys.platform == "win32":
        import winreg

        with suppress(OSError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, _REGISTRY_KEY) as key:
            for index in range(winreg.QueryInfoKey(key)[0]):
                with suppress(OSError), winreg.OpenKey(key, winreg.EnumKey(key, index)) as distro:
                    names.append(str(winreg.QueryValueEx(distro, "DistributionName")[0]))
    return names
