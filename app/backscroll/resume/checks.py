"""The one set of checks that comes before every way of resuming. They change nothing."""

import posixpath
from collections.abc import Iterator

from backscroll.errors import UserError
from backscroll.git import worktrees
from backscroll.live.remedies import Remedy
from backscroll.resume.drivers.holders import is_open_elsewhere
from backscroll.resume.drivers.registry import DRIVERS
from backscroll.resume.findings import Finding, Obstacle
from backscroll.resume.handoff import agent_command
from backscroll.resume.options import ResumeOptions
from backscroll.resume.ways import driven_thread, ways_for
from backscroll.storage.settings import Way
from backscroll.system.machine import LoginRefused, Machine, NoAnswer, workplace
from backscroll_scanner.model import State, Thread
from backscroll_scanner.readers.registry import READERS


def check(thread: Thread, way: Way, options: ResumeOptions) -> list[Finding]:
    """Give what differs from then, blocking findings first. Usually there are none. It blocks."""
    if not options.start_in and (refusal := _refusal(thread, way, options)):
        return [refusal]
    reads_only_the_index = way == "engine" or options.start_in
    if thread.offline and (thread.host or not reads_only_the_index):
        return [_offline(f"{thread.host or thread.origin.path} is offline.")]
    findings: list[Finding] = []
    try:
        _require_ssh(thread)
        findings += _check_thread(thread, way, options)
        findings += _check_means(thread, way, options)
        findings += _check_folder(thread, way, options)
    except NoAnswer as error:
        # In a terminal, the user can type the password or look at the host key.
        if not (way == "terminal" and isinstance(error, LoginRefused)):
            return [_offline(str(error))]
    return sorted(findings, key=lambda finding: not finding.blocking)


def check_command(thread: Thread, options: ResumeOptions) -> list[Finding]:
    """Check only what would make a copied command wrong. It blocks, but asks no host."""
    if refusal := _refusal(thread, "terminal", options):
        return [refusal]
    if thread.host and not agent_command(thread, options).asks_folder:
        return []
    return list(_check_folder(thread, "terminal", options))


def _refusal(thread: Thread, way: Way, options: ResumeOptions) -> Finding | None:
    if way == "engine":
        return None
    label = READERS[thread.agent].label
    offers = {offer.way: offer for offer in ways_for(thread, fork=options.fork)}
    if way not in offers:
        message = f"Backscroll cannot drive {label}. Use a terminal or the engine."
        remedies = (Remedy.TERMINAL, Remedy.ENGINE)
        return Finding(Obstacle.NOT_RESUMABLE, message, remedies)
    if obstacle := offers[way].obstacle:
        return Finding(Obstacle.NOT_RESUMABLE, obstacle, (Remedy.ENGINE,))
    if thread.kept:
        message = f"{label} no longer has this thread. Restore Backscroll's copy first."
        return Finding(Obstacle.ORIGINAL_GONE, message, (Remedy.RESTORE, Remedy.ENGINE))
    return None


def _offline(message: str) -> Finding:
    return Finding(Obstacle.OFFLINE, message, (Remedy.RETRY,), then="Reachable", now="Offline")


def _check_thread(thread: Thread, way: Way, options: ResumeOptions) -> Iterator[Finding]:
    if options.start_in:
        if thread.state is State.RUNNING:
            message = "This thread seems to be running, so two agents would work in its folder."
            yield Finding(Obstacle.OPEN_ELSEWHERE, message, (Remedy.RETRY,), blocking=False)
        return
    if way == "agent" and thread.archived and not options.unarchive:
        remedies = (Remedy.UNARCHIVE,)
        yield Finding(Obstacle.ARCHIVED, "This thread is archived.", remedies)
    if options.fork:
        return
    # The engine only reads another agent's thread, so an idle writer is no concern of its.
    held = way != "engine" and is_open_elsewhere(thread)
    if not (held or thread.state is State.RUNNING):
        return
    able = {offer.way for offer in ways_for(thread, fork=True) if not offer.obstacle}
    can_fork = way != "engine" and way in able
    # An agent that locks its threads settles the doubt itself. Any other would write twice.
    is_unsafe = way == "agent" and (held or not DRIVERS[thread.agent].locks_threads)
    yield Finding(
        Obstacle.OPEN_ELSEWHERE,
        "This thread is open elsewhere." if held else "This thread seems to be running elsewhere.",
        (Remedy.RETRY, Remedy.FORK) if can_fork else (Remedy.RETRY,),
        blocking=is_unsafe,
    )


def _require_ssh(thread: Thread) -> None:
    there = workplace(thread)
    if there.host and Machine().lacks_program(there.client):
        raise NoAnswer(
            f"{there.host} cannot be reached, because {there.client} is not installed here."
        )


def _check_means(thread: Thread, way: Way, options: ResumeOptions) -> Iterator[Finding]:
    if way == "engine":
        yield from _check_model(options)
        return
    thread = driven_thread(thread, options)
    command = agent_command(thread, options)
    machine, program = Machine(None if command.editor else thread.host), command.argv[0]
    if machine.lacks_program(program):
        message = f"The program {program} was not found on {machine.name}."
        remedies = (Remedy.RETRY,) if options.start_in else (Remedy.RETRY, Remedy.ENGINE)
        yield Finding(Obstacle.PROGRAM_MISSING, message, remedies, then=program, now="Not found")
    elif driver := DRIVERS.get(thread.agent):
        yield from driver.check(thread)


def _check_model(options: ResumeOptions) -> Iterator[Finding]:
    from backscroll.engine.endpoint import choose_endpoint

    try:
        choose_endpoint(options.for_engine())
    except UserError as error:
        yield Finding(Obstacle.NO_MODEL, str(error), (Remedy.SET_UP_MODEL,))


def _check_folder(thread: Thread, way: Way, options: ResumeOptions) -> Iterator[Finding]:
    if way == "terminal":
        command = agent_command(thread, options)
        folder, needed = (None, True) if command.asks_folder else (command.cwd, False)
    elif way == "agent":
        folder, needed = agent_command(thread, options).cwd, True
    else:
        folder, needed = options.folder or thread.latest_cwd or thread.cwd, True
    if not folder:
        if way == "engine" and not workplace(thread).host:
            message = "This thread records no folder, so its tools will act in an empty one."
            yield Finding(Obstacle.FOLDER_GONE, message, (Remedy.CHOOSE_FOLDER,), blocking=False)
        elif needed:
            yield Finding(
                Obstacle.FOLDER_GONE, "This thread records no folder.", (Remedy.CHOOSE_FOLDER,)
            )
    elif (machine := workplace(thread)).lacks_folder(folder):
        where = f" on {machine.host}" if machine.host else ""
        message = f"The folder {folder} does not exist{where}."
        gone = Finding(Obstacle.FOLDER_GONE, message, (Remedy.CHOOSE_FOLDER,), folder, "Missing")
        yield gone if options.folder else _with_other_folder(gone, thread, folder)
    else:
        yield from _check_branch(thread, folder)


def _check_branch(thread: Thread, folder: str) -> Iterator[Finding]:
    if not (then := thread.current_branch):
        return
    now = worktrees.branch_in(workplace(thread), folder)
    if now is not None and now != then:
        now = now or "a detached HEAD"
        message = f"This thread was on the branch {then}, but its folder is now on {now}."
        moved = Finding(Obstacle.OTHER_BRANCH, message, (), then, now, blocking=False)
        holder = _branch_holder(thread, folder, folder)
        yield moved.offering(Remedy.USE_FOLDER, holder) if holder else moved


def _with_other_folder(gone: Finding, thread: Thread, lost: str) -> Finding:
    if not thread.repository:
        return gone
    if holder := _branch_holder(thread, thread.repository, lost):
        return gone.offering(Remedy.USE_FOLDER, holder)
    if start := worktrees.starting_point(thread):
        return gone.offering(Remedy.RECREATE_WORKTREE, start)
    return gone


def _branch_holder(thread: Thread, repository: str, folder: str) -> str | None:
    """Give the worktree that has the thread's branch, and in it the place that `folder` was."""
    machine, branch = workplace(thread), thread.current_branch
    if not (branch and (holder := worktrees.worktree_holding(machine, repository, branch))):
        return None
    if thread.worktree and folder.startswith(f"{thread.worktree}/"):
        inner = posixpath.join(holder, folder.removeprefix(f"{thread.worktree}/"))
        holder = holder if machine.lacks_folder(inner) else inner
    return holder
