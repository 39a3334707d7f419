"""Pi: `sessions/--<folder>--/<time>_<uuid>.jsonl`, a header and then a tree of entries."""

import re
from collections.abc import Iterable
from functools import partial

from msgspec import Struct

from backscroll_scanner.model import (
    Command,
    ResumeHints,
    Thread,
)
from backscroll_scanner.reader_kit.configured import configured_folder, host_path
from backscroll_scanner.reader_kit.lineage import follow_tree
from backscroll_scanner.reader_kit.reader import Entry, Home, Reader
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.tail import records
from backscroll_scanner.reader_kit.values import (
    as_text,
)
from backscroll_scanner.readers.pi.entries import State, parent_file, take

_OWN_NAME = re.compile(r"--.*--|\d{4}-\d\d-\d\dT[\d-]+Z_.+\.jsonl")


class Links(Struct, frozen=True, array_like=True):
    """A fork names its parent by file, and an old file's name holds the wrong id."""

    id: str = ""
    parent_file: str = ""


class PiReader(Reader):
    agent = "pi"
    label = "Pi"
    version = 2

    def roots(self, home: Home) -> Iterable[str]:
        roots = [*filter(None, [home.variable("PI_CODING_AGENT_DIR")]), f"{home.path}/.pi/agent"]
        moved = home.variable("PI_CODING_AGENT_SESSION_DIR")
        if moved and not any(f"{moved}/".startswith(f"{root}/sessions/") for root in roots):
            roots.append(moved)
        return roots

    def recognises(self, root: Root) -> bool:
        return any(_OWN_NAME.fullmatch(each.name) for each in root.list(_sessions_folder(root)))

    def survey(self, root: Root) -> Iterable[Entry]:
        folders = [_sessions_folder(root), configured_folder(root, ".pi/agent", "sessionDir")]
        files = (file for folder in folders if folder is not None for file in root.walk(folder, 2))
        rollouts = {file.name: file for file in files if file.name.endswith(".jsonl")}
        links = {
            name: root.memo([file.path], Links, partial(_links, root, file.path)) or Links()
            for name, file in rollouts.items()
        }
        for name, file in rollouts.items():
            parent = links[name].parent_file
            parent_id = links.get(parent, Links()).id or _id_in_name(parent)
            yield Entry(name.removesuffix(".jsonl"), (file,)).with_side(parent_id)

    def read(self, root: Root, entry: Entry, out: Recorder) -> None:
        rollout = entry.files[0]
        follow_tree(root, rollout, out, State, lambda record: take(record, out), "id", "parentId")
        facts = out.facts
        facts.id = facts.id or _id_in_name(rollout.name)
        facts.resume = ResumeHints(path=host_path(root, rollout.path))
        facts.parent_id = entry.side_as(str) or None

    def resume_command(self, thread: Thread, *, fork: bool = False) -> Command:
        file = thread.resume.path or thread.file
        return Command(("pi", "--fork" if fork else "--session", file), thread.cwd)


def _sessions_folder(root: Root) -> str:
    """The root may also be `.pi`, or the folder of sessions itself."""
    return next((folder for folder in ("sessions", "agent/sessions") if root.stat(folder)), "")


def _id_in_name(name: str) -> str:
    return name.removesuffix(".jsonl").rpartition("_")[2]


def _links(root: Root, path: str) -> Links:
    header = next(records(root, path), {})
    if header.get("type") != "session":
        return Links()
    return Links(as_text(header.get("id")), parent_file(header))


READER = PiReader()
