"""`branch`, `changes` and `blame`. Their work is imported late, so other commands start sooner."""

import os
import sys

import click

from backscroll.cli.common import flag, json_flag, no_scan_flag, opened, thread_argument
from backscroll.cli.output import plain, print_json, warn
from backscroll.library.prices import NOT_A_BILL
from backscroll.text import moment


@click.command()
@click.argument("name")
@click.option("--project", help="Keep to this project.")
@json_flag
@no_scan_flag
def branch(name: str, project: str | None, as_json: bool, no_scan: bool) -> None:
    """Tell what was done on a branch: its threads, commits, files and cost."""
    from backscroll.provenance.branch import stories_of
    from backscroll.provenance.wording import story_text
    from backscroll.sharing.provenance_json import story_json

    with opened(no_scan) as library:
        stories = stories_of(library, name, project)
    if as_json:
        print_json([story_json(story, library.prices) for story in stories])
        return
    if not stories:
        warn(f"No thread worked on a branch {name!r}{f' of {project!r}' if project else ''}.")
    for story in stories:
        print(plain(story_text(story)), end="\n\n")
    if any(story.cost.usd for story in stories):
        warn(NOT_A_BILL)


@click.command()
@thread_argument
@flag("--patch", help="Print the edits as a patch.")
@json_flag
@no_scan_flag
def changes(name: str, patch: bool, as_json: bool, no_scan: bool) -> None:
    """List the files that a thread and its sub-agents changed."""
    from backscroll.provenance.changes import SHELL_EDITS, changes_of, patch_of
    from backscroll.provenance.wording import file_line
    from backscroll.sharing.provenance_json import changed_file_json

    with opened(no_scan) as library:
        files = changes_of(library, library.thread(name), library.threads())
    if as_json:
        print_json([changed_file_json(file) for file in files])
        return
    if patch:
        text = patch_of(files)
        print(plain(text) if sys.stdout.isatty() else text, end="")
    else:
        for file in files:
            print(plain(file_line(file)))
    warn(SHELL_EDITS if files else f"This thread recorded no edit. {SHELL_EDITS}")


@click.command()
@click.argument("target", metavar="COMMIT|FILE:LINE")
@click.option("--repo", metavar="DIR", help="The repository, if not the working folder's.")
@json_flag
@no_scan_flag
def blame(target: str, repo: str | None, as_json: bool, no_scan: bool) -> None:
    """Find the threads that made a commit or a line, the likeliest first."""
    from backscroll.provenance import lookup
    from backscroll.provenance.wording import WHEN
    from backscroll.sharing.provenance_json import finding_json

    folder = os.path.abspath(os.path.expanduser(repo or "."))
    with opened(no_scan) as library:
        findings = lookup.blame(library, library.threads(), target, folder, insist=bool(repo))
    if as_json:
        print_json([finding_json(finding, library.prices) for finding in findings])
        return
    if not findings:
        print("None: no thread is known to have made it.")
    for finding in findings:
        thread = finding.thread
        click.secho(plain(f"{moment(thread.updated_at, WHEN)}  {thread.title}"), bold=True)
        print(plain(f"    {thread.id} · {thread.agent} · {finding.evidence}: {finding.reason}"))
