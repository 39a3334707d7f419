"""What Markdown and HTML exports both say, in plain text that is ready to be shown."""

from collections.abc import Callable

from msgspec import Struct

from backscroll.sharing.report import outcome
from backscroll.text import counted, moment
from backscroll_scanner.model import Divider, Event, Kind, Status, Thread
from backscroll_scanner.readers.registry import READERS

Clean = Callable[[str], str]

LONGEST_MARKDOWN = 100_000  # characters; longer prose is not parsed

_LABELS = {
    Kind.USER: "You",
    Kind.ASSISTANT: "Agent",
    Kind.REASONING: "Reasoning",
    Kind.CONTEXT: "Injected context",
    Kind.TOOL: "Tool",
    Kind.ERROR: "Error",
    Kind.DIVIDER: "Note",
}
_DIVIDERS = {
    Divider.COMPACTION: "Compacted",
    Divider.BRANCH: "Branch changed",
    Divider.ROLLBACK: "Rolled back",
    Divider.GAP: "Gap",
    Divider.FORK: "Forked",
    Divider.TOOLS: "Tools changed",
}
_GIST_CHARACTERS = 100


class Heading(Struct, frozen=True):
    title: str
    facts: dict[str, str]


class Block(Struct, frozen=True):
    """Text to show exactly as it is."""

    text: str
    language: str = "text"
    caption: str = ""  # our own words


class Step(Struct, frozen=True):
    kind: Kind
    label: str  # our own words, as are the notes
    notes: tuple[str, ...]
    name: str  # a tool's
    gist: str
    prose: str  # Markdown
    blocks: tuple[Block, ...]
    images: tuple[str, ...]  # data URLs
    failed: bool


def heading_of(thread: Thread, clean: Clean) -> Heading:
    state = "ending not recorded" if thread.ending_unknown else thread.state
    facts = {
        "Agent": READERS[thread.agent].label,
        "Model": ", ".join(thread.models),
        "Thread": thread.id,
        "Host": thread.host,
        "Folder": thread.cwd,
        "Branch": thread.current_branch,
        "Pull requests": ", ".join(thread.pull_requests),
        "Started": moment(thread.started_at),
        "Last turn": f"{state} ({thread.cause.label})" if thread.cause else state,
    }
    shown = {name: _one_line(clean(value)) for name, value in facts.items() if value}
    return Heading(_one_line(clean(thread.title)) or "Untitled thread", shown)


def step_of(event: Event, clean: Clean, images: tuple[str, ...]) -> Step:
    is_prose = event.kind in (Kind.USER, Kind.ASSISTANT, Kind.REASONING)
    text = clean(event.text or (event.failure.message if event.failure else ""))
    given = clean(event.input)
    blocks = [Block("" if is_prose else text), Block(given)]
    blocks += (
        Block(clean(f"--- {change.path}\n+++ {change.path}\n{change.diff}"), "diff")
        for change in event.changes
        if change.diff
    )
    blocks.append(Block(clean(event.steps), caption="What the sub-agent did"))
    blocks += (Block(clean(event.output)), Block(clean(", ".join(event.tools))))
    return Step(
        kind=event.kind,
        label=_DIVIDERS[event.divider] if event.divider else _LABELS[event.kind],
        notes=_notes(event, len(event.images) - len(images)),
        name=_one_line(clean(event.name)),
        gist=(given or text).lstrip()[:_GIST_CHARACTERS].partition("\n")[0],
        prose=text if is_prose else "",
        blocks=tuple(block for block in blocks if block.text.strip()),
        images=images,
        failed=event.kind is Kind.ERROR or event.status is Status.FAILED,
    )


def _notes(event: Event, images_left_out: int) -> tuple[str, ...]:
    notes = (
        event.kind is Kind.TOOL and event.status is not Status.OK and outcome(event),
        event.outcome_unknown and "outcome unknown",
        event.kind is Kind.USER and event.time and moment(event.time),
        event.failure and event.failure.cause.label,
        event.undone and "undone",
        event.omitted and f"{counted(event.omitted, 'character')} left out",
        images_left_out and f"{counted(images_left_out, 'image')} left out",
    )
    return tuple(note for note in notes if isinstance(note, str))


def _one_line(text: str) -> str:
    return " ".join(text.split())
