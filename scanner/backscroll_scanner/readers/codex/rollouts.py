"""Reads a thread's rollouts in order: those it builds on, and then its own."""

from msgspec import Struct, field

from backscroll_scanner.model import Divider
from backscroll_scanner.reader_kit.errors import Rewritten, Unreadable
from backscroll_scanner.reader_kit.reader import Entry
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root, file_tag
from backscroll_scanner.reader_kit.tail import Tail, follow
from backscroll_scanner.reader_kit.values import WrongType, as_dict
from backscroll_scanner.readers.codex.imports import link_to_source
from backscroll_scanner.readers.codex.survey import ARCHIVE, Base, Side, first_record
from backscroll_scanner.readers.codex.transcript import Progress, Transcript
from backscroll_scanner.sources.files import FileInfo
from backscroll_scanner.sources.tree import cause_of


class _Part(Struct, array_like=True):
    base: Base
    tail: Tail = field(default_factory=Tail)
    done: bool = False


class _State(Struct):
    main: int | None = None  # the file's tag, which a revert changes
    parts: list[_Part] = []  # the oldest first
    tail: Tail = field(default_factory=Tail)
    progress: Progress = field(default_factory=Progress)


def read_thread(root: Root, entry: Entry, out: Recorder) -> None:
    side = entry.side_as(Side)
    if entry.file.endswith(".json"):
        _read_document(root, entry, out)
        out.facts.title = side.name
        return
    state = out.state(_State)
    bases = side.bases[::-1]
    if state.main is None:
        state.main, state.parts = file_tag(entry.file), [_Part(base) for base in bases]
        out.facts.id = entry.name
    elif state.main != file_tag(entry.file) or tuple(part.base for part in state.parts) != bases:
        raise Rewritten
    _apply_side(root, entry, side, state.progress, out)
    transcript = Transcript(state.progress, out)
    if bases:
        _read_bases(root, entry, state, transcript, out)
    follow(root, entry.files[0], state.tail, out, transcript.take)
    _apply_side(root, entry, side, state.progress, out)


def _apply_side(root: Root, entry: Entry, side: Side, progress: Progress, out: Recorder) -> None:
    out.facts.title = side.name or progress.name
    out.facts.archived = root.relative(entry.file).startswith(f"{ARCHIVE}/")
    if side.imported_from:
        link_to_source(side.imported_from, root.origin.host, out)
    # A paginated thread's later branches are only in the database.
    out.overrule_branch(side.branch, known=progress.identity.paginated and side.branch is not None)


def _read_bases(
    root: Root, entry: Entry, state: _State, transcript: Transcript, out: Recorder
) -> None:
    found = [part for part in reversed(state.parts) if part.base.found]
    files = {part.base: file for part, file in zip(found, entry.files[1:], strict=False)}
    if not state.progress.identity.settled:
        # The thread's own first record speaks for it, although its parent's records come first.
        own = [entry.files[0], *(file for base, file in files.items() if not base.inherited)]
        if (head := first_record(root, own[-1])) and isinstance(head.get("payload"), dict):
            transcript.take({**head, "type": "session_meta"})
    for part in state.parts:
        file = files.get(part.base)
        if not part.done:
            _read_base(root, file, part, transcript, out)
        elif file and part.tail.offset < part.base.end and file.size != part.tail.size:
            raise Rewritten  # what was missing may be there now
    transcript.in_parents_file = False
    if not state.tail.offset:
        out.inherit(False)


def _read_base(
    root: Root, file: FileInfo | None, part: _Part, transcript: Transcript, out: Recorder
) -> None:
    transcript.in_parents_file = part.base.inherited
    out.time = None
    out.inherit(part.base.inherited and file is not None)
    if file:
        try:
            follow(root, file, part.tail, out, transcript.take, stop=part.base.end)
        except Unreadable as error:
            out.warn(file.path, str(error))
        except (PermissionError, FileNotFoundError) as error:
            out.warn(file.path, cause_of(error))
    if file is None or part.tail.offset < part.base.end:
        out.time = None
        lack = "is incomplete" if file else "is missing"
        out.divider(Divider.GAP, f"Earlier history {lack}: rollout {part.base.rollout_id}")
    part.done = True


def _read_document(root: Root, entry: Entry, out: Recorder) -> None:
    document = as_dict(root.document(entry.file))
    if not isinstance(items := document.get("items"), list):
        raise Unreadable('it has no list of "items"', entry.file)
    out.start_over()
    out.facts.id = entry.name
    transcript = Transcript(Progress(), out)
    transcript.take_document(document)
    for number, item in enumerate(items, 1):
        try:
            if not isinstance(item, dict):
                raise WrongType("not a JSON object")
            transcript.take(item)
        except WrongType as error:
            out.skip(entry.file, f"item {number}: {error}")
    out.advance(entry.size)
