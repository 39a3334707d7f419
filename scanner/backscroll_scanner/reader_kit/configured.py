"""Finds a folder of histories that an agent's settings have moved."""

import posixpath

from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.values import as_dict, as_int, as_text


def setting(root: Root, *keys: str) -> object:
    """Give a value from the root's `settings.json`. For `survey` only."""

    def look_up() -> str | int | None:
        value = root.document("settings.json")
        for key in keys:
            value = as_dict(value).get(key)
        return as_text(value) or as_int(value)

    return root.memo(["settings.json"], object, look_up, name=".".join(keys))


def configured_folder(root: Root, default_root: str, *keys: str) -> str | None:
    """Give the folder that a setting names, as it is reached from here.

    `default_root` is the root's usual place in a home, by which the home is found.
    """
    folder = as_text(setting(root, *keys)).replace("\\", "/").rstrip("/")
    if root.path.endswith(f"/{default_root}"):
        home = root.path.removesuffix(default_root)
        for name in ("~/", root.origin.path.removesuffix(default_root)):
            if folder.startswith(name):
                return home + folder.removeprefix(name)
    # On a mount, any other path would name a folder of the wrong machine.
    is_absolute = folder.startswith("/") or folder[1:3] == ":/"
    return folder if is_absolute and _is_at_its_own_path(root) else None


def host_path(root: Root, path: str) -> str:
    """Name a file as its own machine names it."""
    if _is_at_its_own_path(root):
        return path
    return posixpath.normpath(f"{root.origin.path}/{posixpath.relpath(path, root.path)}")


def _is_at_its_own_path(root: Root) -> bool:
    return bool(root.env) or root.path == root.origin.path
