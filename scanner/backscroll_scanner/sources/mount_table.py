"""Which network file system a path is on. Reading the table never touches a mount."""

import os
import posixpath
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from backscroll_scanner.sources.files import slashed
from backscroll_scanner.sources.ssh import split_address
from backscroll_scanner.wsl_names import split_wsl_path, wsl_host

_ADDRESSED_KINDS = ("fuse.sshfs", "fuse", "macfuse", "osxfuse", "nfs", "nfs4")  # as HOST:PATH
_OTHER_KINDS = ("fuse.", "cifs", "smb", "afp", "webdav", "9p", "drvfs", "virtiofs", "ceph")
_UNC_SHARE = re.compile(r"//[^/?.][^/]*/[^/]+")


class Mount(Struct, frozen=True):
    point: str
    name: str  # what is mounted, such as `dev@box:/home/dev`
    kind: str
    device: str = ""  # Linux only; it differs from that of any earlier mount still in use

    def address_of(self, path: str) -> tuple[str, str] | None:
        """Give the host, and its name for a path. That is relative if the mount's was."""
        if inside := split_wsl_path(path):
            return wsl_host(inside[0]), inside[1]
        address = split_address(self.name.removeprefix("sshfs#"))
        if not address or self.kind not in _ADDRESSED_KINDS:
            return None
        host, top = address
        return host, posixpath.normpath(posixpath.join(top, path[len(self.point) :].lstrip("/")))

    def is_named(self, name: str) -> bool:
        return self.name.rstrip("/") == name.rstrip("/")


def network_mount(path: str) -> Mount | None:
    """`path` is absolute, and has no links in it."""
    if share := _UNC_SHARE.match(path):
        return Mount(share[0], share[0], "smb")
    nearest = Mount("", "", "")
    for mount in _mounts():  # of two at one point, the later is on top
        if f"{path}/".startswith(f"{mount.point}/") and len(mount.point) >= len(nearest.point):
            nearest = mount
    is_network = nearest.kind in _ADDRESSED_KINDS or nearest.kind.startswith(_OTHER_KINDS)
    return nearest if is_network and nearest.point else None


def parse_mountinfo(text: str) -> Iterator[Mount]:
    for line in filter(None, text.split("\n")):
        head, _, tail = line.partition(" - ")
        _, _, device, inner, point, *_ = head.split(" ")
        kind, name, *_ = tail.split(" ")
        if inner != "/":  # a bind mount of a folder within
            name = name + inner[1:] if name.endswith((":", "/")) else name + inner
        yield Mount(_unescape(point).rstrip("/"), _unescape(name), kind, device)


def _mounts() -> Iterator[Mount]:
    if sys.platform == "linux":
        yield from parse_mountinfo(os.fsdecode(Path("/proc/self/mountinfo").read_bytes()))
    else:
        import psutil

        for row in psutil.disk_partitions(all=True):
            kind = "smb" if "remote" in row.opts.split(",") else row.fstype  # a mapped drive
            yield Mount(slashed(row.mountpoint).rstrip("/"), row.device, kind)


def _unescape(field: str) -> str:
    if "\\" not in field:
        return field
    return re.sub(r"\\([0-7]{3})", lambda found: chr(int(found[1], 8)), field)
