"""Groups Claude Code's files into threads."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from msgspec import Struct

from backscroll_scanner.reader_kit.configured import setting
from backscroll_scanner.reader_kit.reader import Entry
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.values import as_int
from backscroll_scanner.readers.claude.summaries import Clues, clues_in, summary_of
from backscroll_scanner.sources.files import FileInfo

SUBAGENT_PREFIX = "agent-"


class Side(Struct, frozen=True, array_like=True):
    project: str  # its folder's name
    summary: str
    retention_days: int | None


class _Project(Struct):
    rollouts: list[FileInfo] = []
    side_files: dict[str, list[FileInfo]] = {}  # by the rollout's path without `.jsonl`


def entries(root: Root) -> list[Entry]:
    retention_days = as_int(setting(root, "cleanupPeriodDays"))
    found: dict[str, Entry] = {}
    for name, project in _projects(root).items():
        for file, summary in _summarised(root, project.rollouts):
            side_files = project.side_files.get(file.path.removesuffix(".jsonl"), [])
            files = (file, *sorted(side_files, key=lambda each: each.path))
            entry = Entry(file.name.removesuffix(".jsonl"), files)
            # People copy a project's threads when they move its folder. The later copy went on.
            rival = found.get(entry.name)
            if rival is None or _recency(rival.files[0]) < _recency(file):
                found[entry.name] = entry.with_side(Side(name, summary, retention_days))
    return list(found.values())


def _projects(root: Root) -> dict[str, _Project]:
    top = root.absolute("projects/")
    projects: dict[str, _Project] = defaultdict(_Project)
    for file in root.walk("projects", 4):
        match file.path.removeprefix(top).split("/"):
            case [project, name] | [project, _, "subagents", name] if name.endswith(".jsonl"):
                if name.startswith(SUBAGENT_PREFIX) or file.folder == top + project:
                    projects[project].rollouts.append(file)
            case [project, _, "subagents", name] if name.endswith(".meta.json"):
                owner = file.path.removesuffix(".meta.json")
                projects[project].side_files[owner] = [file]
            case [project, thread, "tool-results", _]:
                projects[project].side_files.setdefault(f"{top}{project}/{thread}", []).append(file)
    return projects


def _summarised(root: Root, rollouts: list[FileInfo]) -> Iterator[tuple[FileInfo, str]]:
    clues = {
        file.path: root.memo([file.path], Clues, partial(clues_in, root, file))
        for file in sorted(rollouts, key=_recency)
        if file.size and not file.name.startswith(SUBAGENT_PREFIX)
    }
    summaries = {
        leaf: summary for each in clues.values() if each for leaf, summary in each.summaries.items()
    }
    for file in rollouts:
        yield file, summary_of(clues.get(file.path), summaries)


def _recency(file: FileInfo) -> tuple[float, int, str]:
    return file.mtime, file.size, file.path
