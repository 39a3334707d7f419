"""Groups Claude Code's files into threads."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from msgspec import Struct, field

from backscroll_scanner.reader_kit.configured import setting
from backscroll_scanner.reader_kit.reader import Entry
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.values import as_int
from backscroll_scanner.readers.claude.clues import (
    Clues,
    Opening,
    clues_in,
    names_its_source,
    opening_of,
    summary_of,
)
from backscroll_scanner.readers.claude.kinship import Kinship, kinships
from backscroll_scanner.sources.files import FileInfo

SUBAGENT_PREFIX = "agent-"
SIDE_QUESTION = "aside_question-"
COMPACTION = "acompact-"

_DEPTH = 10


class Side(Struct, array_like=True):
    project: str  # its folder's name
    summary: str
    retention_days: int | None
    kinship: Kinship = field(default_factory=Kinship)
    children: dict[str, str] = {}  # the thread id of each sub-agent that has a file, by agent id
    source_files: dict[str, str] = {}  # the path within the root of each of `kinship.sources`


class _Rollout(Struct):
    file: FileInfo
    session: str  # its own id, or that of a sub-agent's parent; empty if its place does not tell
    side: Side

    @property
    def name(self) -> str:
        return self.file.name.removesuffix(".jsonl")


def entries(root: Root, *, related: bool = True) -> list[Entry]:
    list(root.list("sessions"))  # so that `doctor` names a claim file that cannot be read
    rollouts, side_files = _files(root)
    projects = defaultdict(list)
    for rollout in rollouts:
        if rollout.file.size and not rollout.name.startswith(SUBAGENT_PREFIX):
            projects[rollout.side.project].append(rollout)
    for project in projects.values() if related else ():
        _relate(root, project)
    threads = dict(_named(root, rollouts))
    for name, rollout in threads.items():
        if name.startswith(SUBAGENT_PREFIX) and (parent := threads.get(rollout.session)):
            agent_id = rollout.name.removeprefix(SUBAGENT_PREFIX)
            parent.side.children[agent_id] = name.removeprefix(SUBAGENT_PREFIX)
            if agent_id.startswith((SIDE_QUESTION, COMPACTION)):  # these replay their parent
                rollout.side.source_files[parent.name] = root.relative(parent.file.path)
    return [_entry(name, rollout, side_files) for name, rollout in threads.items()]


def _entry(name: str, rollout: _Rollout, side_files: dict[str, list[FileInfo]]) -> Entry:
    own = side_files.get(rollout.file.path.removesuffix(".jsonl"), [])
    files = (rollout.file, *sorted(own, key=lambda each: each.path))
    return Entry(name, files).with_side(rollout.side)


def _files(root: Root) -> tuple[list[_Rollout], dict[str, list[FileInfo]]]:
    """Give the rollouts, oldest first, and the side files by their rollout's path less `.jsonl`."""
    retention_days = as_int(setting(root, "cleanupPeriodDays"))
    top = root.absolute("projects/")
    rollouts = []
    side_files = defaultdict(list)

    def add(file: FileInfo, project: str, session: str) -> None:
        rollouts.append(_Rollout(file, session, Side(project, "", retention_days, Kinship())))

    for file in root.walk("projects", _DEPTH):
        match file.path.removeprefix(top).split("/"):
            case [project, name] if name.endswith(".jsonl"):
                is_subagent = name.startswith(SUBAGENT_PREFIX)
                add(file, project, "" if is_subagent else name.removesuffix(".jsonl"))
            case [project, session, "subagents", *_, name] if name.startswith(SUBAGENT_PREFIX):
                if name.endswith(".jsonl"):
                    add(file, project, session)
                elif name.endswith(".meta.json"):
                    side_files[file.path.removesuffix(".meta.json")].append(file)
            case [project, session, "tool-results", _]:
                side_files[f"{top}{project}/{session}"].append(file)
    rollouts.sort(key=lambda each: (each.file.mtime, each.file.size, each.file.path))
    return rollouts, side_files


def _relate(root: Root, project: list[_Rollout]) -> None:
    """Note what the threads of one project say about each other."""
    files = {rollout.name: rollout.file for rollout in project}
    clues = {
        name: found
        for name, file in files.items()
        if (found := root.memo([file.path], Clues, partial(clues_in, root, file), name="clues"))
    }
    summaries = {leaf: text for each in clues.values() for leaf, text in each.summaries.items()}

    def is_marked(name: str) -> bool:
        compute = partial(names_its_source, root, files[name])
        return bool(root.memo([files[name].path], bool, compute, name="marked"))

    kin = kinships(dict(sorted(clues.items())), is_marked)
    for rollout in project:
        side = rollout.side
        side.summary = summary_of(clues.get(rollout.name), summaries)
        side.kinship = kin.get(rollout.name, side.kinship)
        side.source_files = {name: root.relative(files[name].path) for name in side.kinship.sources}


def _named(root: Root, rollouts: list[_Rollout]) -> Iterator[tuple[str, _Rollout]]:
    """Name each thread. Of sub-agents that share an id, all but the latest add their parent's."""
    namesakes = defaultdict(list)
    for rollout in rollouts:
        namesakes[rollout.name].append(rollout)
    for name, rivals in sorted(namesakes.items()):
        if len(rivals) > 1:
            for rival in rivals:
                rival.session = rival.session or _session_of(root, rival.file)
        # People copy a project's threads when they move its folder. The later copy went on.
        distinct = [*{rival.session: rival for rival in rivals}.values()]
        for rank, rollout in enumerate(distinct):
            for elder in distinct[:rank]:  # a fork may have taken its parent's sub-agents along
                rollout.side.source_files[elder.session] = root.relative(elder.file.path)
            yield (name if rollout is rivals[-1] else f"{name}@{rollout.session}"), rollout


def _session_of(root: Root, file: FileInfo) -> str:
    opening = root.memo([file.path], Opening, partial(opening_of, root, file), name="opening")
    return opening.session if opening else ""
