"""Which ways there are to resume a thread, and which one the user prefers."""

import uuid
from collections.abc import Iterable
from contextlib import suppress

from msgspec import Struct

from backscroll.resume.drivers.driver import Driver
from backscroll.resume.drivers.registry import DRIVERS
from backscroll.resume.options import ResumeOptions
from backscroll.storage import settings
from backscroll.storage.settings import Settings, Way
from backscroll_scanner.model import Thread
from backscroll_scanner.reader_kit.reader import CannotResume
from backscroll_scanner.readers.registry import READERS

ENGINE_AGENT = "backscroll"


class Offer(Struct, frozen=True):
    way: Way
    label: str
    summary: str  # what it needs, and where the turn lands
    obstacle: str | None = None  # why this thread cannot take it
    opens_editor: bool = False  # in place of a terminal


def ways_for(thread: Thread, *, fork: bool = False) -> list[Offer]:
    """Give each way that the thread's agent has, the most convenient first."""
    needs_model = "Needs an API key or a local model."
    if thread.agent == ENGINE_AGENT:
        summary = f"{needs_model} The turn lands in this thread."
        terminal = Offer("terminal", "In a terminal", summary, _obstacle(thread, fork))
        return [Offer("engine", "Here", summary), terminal]
    agent = READERS[thread.agent].label
    installed = f"Needs {agent} on {thread.host}" if thread.host else f"Needs {agent} installed"
    lands = f"The turn lands in {agent}'s own history."
    obstacle = _obstacle(thread, fork)
    offers = [
        _editor_offer(thread, obstacle)
        or Offer("terminal", "In a terminal", f"{installed}. {lands}", obstacle),
        Offer(
            "engine",
            "Here, with Backscroll's engine",
            f"{needs_model} The turn lands in a new thread, linked to this one.",
        ),
    ]
    if driver := DRIVERS.get(thread.agent):
        summary = f"{installed}, and uses its login. {lands} {driver.caution}".rstrip()
        if fork and not driver.can_fork:
            obstacle = obstacle or f"{agent} can fork a thread only in a terminal."
        offers.insert(0, Offer("agent", f"Here, with {agent}", summary, obstacle))
    return offers


def remembered_way(thread: Thread, chosen: Settings) -> Way | None:
    """Give what a click on Resume does, or None if the user has to be asked."""
    if thread.agent == ENGINE_AGENT:
        return "engine"
    open_ways = [offer.way for offer in ways_for(thread) if not offer.obstacle]
    way = chosen.resume.ways.get(thread.agent)
    return way if way in open_ways else None


def remember_way(thread: Thread, way: Way) -> Settings:
    """Make it the way for all threads of this agent. It blocks."""
    return settings.change(("resume", "ways", thread.agent), way)


def driver_for(thread: Thread, options: ResumeOptions) -> Driver:
    """Give the driver that the way "agent" takes."""
    return DRIVERS[(options.start_in or thread.origin).agent]


def driven_thread(thread: Thread, options: ResumeOptions) -> Thread:
    """Give the thread that the driver gets: this one, or a blank one in its folder."""
    if not (origin := options.start_in):
        return thread
    thread_id, folder = str(uuid.uuid4()), thread.latest_cwd or thread.cwd
    key = origin.key_of(thread_id)
    return Thread(key, thread_id, origin, "", "", 0, 0, 0, cwd=folder, latest_cwd=folder)


def continuations(thread: Thread, threads: Iterable[Thread]) -> list[Thread]:
    """Give the engine's threads that go on from this one, the newest first."""
    found = (t for t in threads if t.agent == ENGINE_AGENT and t.parent_key == thread.key)
    return sorted(found, key=lambda t: t.updated_at, reverse=True)


def _editor_offer(thread: Thread, obstacle: str | None) -> Offer | None:
    with suppress(CannotResume):
        if (command := READERS[thread.agent].resume_command(thread)).editor:
            summary = f"Starts the editor. {command.next_step}"
            return Offer("terminal", f"In {command.editor}", summary, obstacle, opens_editor=True)
    return None


def _obstacle(thread: Thread, fork: bool) -> str | None:
    try:
        READERS[thread.agent].resume_command(thread, fork=fork)
    except CannotResume as error:
        return str(error)
    return None
