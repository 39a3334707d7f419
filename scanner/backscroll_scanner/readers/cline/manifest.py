"""`<id>.json`, which describes a thread. Its copy of the built-in prompt is left where it is."""

from msgspec import Struct

from backscroll_scanner.places import without_login
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.values import as_dict, as_text, as_time


class Manifest(Struct, frozen=True, array_like=True):
    cwd: str | None = None
    title: str = ""
    model: str = ""
    branch: str | None = None
    remote_url: str | None = None
    started_at: float | None = None
    status: str = ""  # "running" and "failed" say nothing: any process that is gone leaves them
    headless: bool = False
    forked_from: str | None = None
    forked_at: float | None = None


def load_manifest(root: Root, path: str) -> Manifest:
    manifest = as_dict(root.document(path))
    metadata = as_dict(manifest.get("metadata"))
    git, fork = as_dict(metadata.get("git")), as_dict(metadata.get("fork"))
    return Manifest(
        cwd=as_text(manifest.get("cwd") or manifest.get("workspace_root")) or None,
        title=as_text(metadata.get("title")),
        model=as_text(manifest.get("model")),
        branch=as_text(git.get("branch")) or None,
        remote_url=without_login(as_text(git.get("url"))) or None,
        started_at=as_time(manifest.get("started_at")),
        status=as_text(manifest.get("status")),
        # A resume updates only the metadata.
        headless=metadata.get("interactive", manifest.get("interactive")) is False,
        forked_from=as_text(fork.get("forkedFromSessionId")) or None,
        forked_at=as_time(fork.get("forkedAt")),
    )
