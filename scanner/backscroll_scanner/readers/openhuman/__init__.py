"""OpenHuman: a thread spans the transcripts that share its id, in any of several workspaces."""

from collections.abc import Iterable

from msgspec import Struct, field

from backscroll_scanner.model import Command, Thread
from backscroll_scanner.reader_kit.errors import Rewritten, Unreadable
from backscroll_scanner.reader_kit.reader import CannotResume, Entry, Home, Reader
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.tail import Tail, follow
from backscroll_scanner.readers.openhuman.transcript import Progress, Transcript
from backscroll_scanner.readers.openhuman.workspaces import (
    Side,
    is_workspace,
    threads_in,
    workspaces,
)
from backscroll_scanner.sources.files import FileInfo


class _State(Struct):
    tails: dict[str, Tail] = {}  # by file name, oldest first
    progress: Progress = field(default_factory=Progress)


class OpenHumanReader(Reader):
    agent = "openhuman"
    label = "OpenHuman"
    version = 2

    def roots(self, home: Home) -> Iterable[str]:
        usual = [f"{home.path}/.openhuman", f"{home.path}/.openhuman-staging"]
        moved = home.variable("OPENHUMAN_WORKSPACE")
        covered = tuple(f"{root}/{inside}/" for root in usual for inside in ("users", "workspace"))
        return [moved, *usual] if moved and not f"{moved}/".startswith(covered) else usual

    def recognises(self, root: Root) -> bool:
        return any(is_workspace(root, folder) for folder in workspaces(root))

    def survey(self, root: Root) -> Iterable[Entry]:
        newest: dict[str, Entry] = {}
        for workspace in workspaces(root):
            for entry in threads_in(root, workspace):
                if entry.name not in newest or entry.mtime > newest[entry.name].mtime:
                    newest[entry.name] = entry
        return newest.values()

    def read(self, root: Root, entry: Entry, out: Recorder) -> None:
        side, state = entry.side_as(Side), out.state(_State)
        rollouts = entry.files[: side.rollouts][::-1]
        bubbles = entry.files[side.rollouts :]
        _check_only_latest_grew(rollouts, state.tails)
        facts = out.facts
        facts.title, facts.archived = side.title, side.deleted
        facts.parent_id, facts.spawned = side.parent_id, side.spawned
        transcript = Transcript(root, out, state.progress, bubbles)
        for file in rollouts[max(0, len(state.tails) - 1) :]:
            if file.name not in state.tails:
                transcript.expect_copies()
            tail = state.tails.setdefault(file.name, Tail())
            try:
                follow(root, file, tail, out, transcript.take)
            except Rewritten:
                torn = not file.size or (side.rewritten_whole and _is_torn(root, file))
                if torn and file.size != tail.size:
                    raise Unreadable("caught while it was being rewritten", file.path) from None
                raise

    def resume_command(self, thread: Thread, *, fork: bool = False) -> Command:
        raise CannotResume(
            "OpenHuman has no command that resumes a thread. "
            "Open it in the OpenHuman app, or continue it in the engine."
        )


def _check_only_latest_grew(rollouts: tuple[FileInfo, ...], tails: dict[str, Tail]) -> None:
    if [file.name for file in rollouts[: len(tails)]] != list(tails):
        raise Rewritten
    for file in rollouts[: max(0, len(tails) - 1)]:
        if (file.size, file.mtime) != (tails[file.name].size, tails[file.name].mtime):
            raise Rewritten


def _is_torn(root: Root, file: FileInfo) -> bool:
    with root.open(file.path) as stream:
        stream.seek(file.size - 1)
        return stream.read(1) not in (b"\n", b"}")


READER = OpenHumanReader()
