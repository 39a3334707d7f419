"""`show`: a transcript, and its failure snapshot."""

import textwrap

import click

from backscroll.cli.common import json_flag, no_scan_flag, opened, thread_argument
from backscroll.cli.output import plain, print_json, warn
from backscroll.sharing.contract import iso_time, transcript_json
from backscroll.sharing.report import NO_REPLY, failure_report
from backscroll_scanner.model import Event, Kind, Thread
from backscroll_scanner.snapshot import build as build_snapshot

_PAGE = 1000
_SPEAKERS = {Kind.USER: "You", Kind.ASSISTANT: "Agent", Kind.REASONING: "Thinking"}


@click.command()
@thread_argument
@json_flag
@no_scan_flag
def show(name: str, as_json: bool, no_scan: bool) -> None:
    """Print a transcript, and its failure snapshot."""
    with opened(no_scan) as library:
        thread = library.thread(name)
        if not thread.complete:
            warn("This thread has not been read to its end yet; `backscroll scan` does that.")
        with library.transcript(thread, required=True) as transcript:
            outline = transcript.outline()
            snapshot = build_snapshot(thread, outline, transcript.events, None)
            if as_json:
                print_json(transcript_json(thread, transcript.events(), snapshot, library.prices))
                return
            pages = range(0, len(outline), _PAGE)
            for start in pages:  # so that damage is met before anything is printed
                transcript.events(start, start + _PAGE)
            _print_heading(thread, library.threads())
            for start in pages:
                for event in transcript.events(start, start + _PAGE):
                    _print_event(event)
        if snapshot:
            print("\n" + plain(failure_report(thread, snapshot)))
        elif thread.silent:
            print(f"\n{NO_REPLY}")


def _print_heading(thread: Thread, threads: list[Thread]) -> None:
    children = (each for each in threads if each.parent_id == thread.id and not each.spawned)
    click.secho(plain(thread.title), bold=True)
    facts = {
        "id": thread.id,
        "agent": thread.agent,
        "host": thread.host,
        "folder": thread.cwd,
        "branch": thread.branch,
        "inferred": thread.inferred_branch,
        "updated": iso_time(thread.updated_at),
        "state": "not recorded" if thread.ending_unknown else thread.state,
        "commits": " ".join(commit.hash for commit in thread.commits),
        "parent": thread.parent_id,
        "goes on": " ".join(each.id for each in children if each.parent_key == thread.key),
        "pulls": " ".join(thread.pull_requests),
        "skipped": thread.skipped_lines and f"{thread.skipped_lines} unreadable lines",
    }
    for name, value in facts.items():
        if value:
            print(plain(f"{name:9}{value}"))


def _print_event(event: Event) -> None:
    heading, body = _described(event)
    print()
    click.secho(plain(heading + " (undone)" * event.undone), bold=True)
    if body.strip():
        print(textwrap.indent(plain(body.rstrip()), "  "))


def _described(event: Event) -> tuple[str, str]:
    match event.kind:
        case Kind.TOOL:
            status = None if event.outcome_unknown else event.status
            outcome = "declined" if event.declined else status or "outcome unknown"
            body = "\n".join(filter(None, (event.input, event.steps, event.output)))
            return f"{event.name} [{outcome}]", body
        case Kind.CONTEXT:
            return f"Injected text ({len(event.text):,} characters)", ""
        case Kind.ERROR:
            return event.failure.cause.label if event.failure else "Error", event.text
        case Kind.DIVIDER:
            return f"── {event.divider} ──", event.text
    return _SPEAKERS[event.kind], event.text
