"""What a WSL distro is called: as a host, `wsl:DISTRO`, and in a Windows path."""

import re

_HOST_PREFIX = "wsl:"
_PATH = re.compile(r"//wsl(?:\.localhost|\$)/([^/]+)(/.*)?", re.IGNORECASE | re.DOTALL)


def wsl_host(distro: str) -> str:
    return _HOST_PREFIX + distro


def distro_of(host: str | None) -> str | None:
    return host.removeprefix(_HOST_PREFIX) if host and host.startswith(_HOST_PREFIX) else None


def split_wsl_path(path: str) -> tuple[str, str] | None:
    """Give the distro that a Windows path leads into, and that distro's name for the path."""
    found = _PATH.fullmatch(path)
    return found and (found[1], found[2] or "/")
