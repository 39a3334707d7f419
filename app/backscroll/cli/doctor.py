"""`doctor`: what was found where, what was skipped and why."""

from collections import Counter

import click

from backscroll.cli.common import flag, json_flag, no_scan_flag, opened
from backscroll.cli.output import answer
from backscroll.library.sources import state_of
from backscroll.sharing.contract import Json, iso_time
from backscroll.storage import folders, logs
from backscroll_scanner.model import Origin
from backscroll_scanner.sources.source import SourceState

_REPORT_HINT = "For a bug report, `backscroll doctor --report` prints this with nothing private."


@click.command()
@flag("--report", "for_bug", help="Print a summary for a bug report, with nothing private.")
@json_flag
@no_scan_flag
def doctor(for_bug: bool, as_json: bool, no_scan: bool) -> None:
    """Say what was found where, and what was skipped and why."""
    if for_bug:
        from backscroll.cli.bug_report import print_bug_report

        print_bug_report(as_json, no_scan)
        return
    with opened(no_scan) as library:
        threads = library.threads()
        counts = Counter(thread.origin for thread in threads)
        report = {
            "settings": str(folders.settings_file()),
            "settings_error": library.settings_trouble,
            "data": str(folders.data_folder()),
            "index": str(folders.cache_folder()),
            "log": str(logs.log_file()),
            "threads": len(threads),
            "skipped_lines": sum(thread.skipped_lines for thread in threads),
            "sources": [_source_json(state, counts) for state in library.sources()],
            "problems": [
                {"file": problem.file, "line": problem.line, "cause": problem.cause}
                for problem in library.problems()
            ],
            "kept": library.keeper.troubles(),
            "unread": [
                {"agent": each.agent, "kind": each.kind, "count": each.count}
                for each in library.unread()
            ],
        }
    answer(as_json, report, "\n".join([*_lines(report), "", _REPORT_HINT]))


def _source_json(state: SourceState, counts: Counter[Origin]) -> Json:
    return {
        "name": state.source.name,
        "host": state.source.host,
        "state": state_of(state),
        "reason": state.offline or state.notice,
        "last_seen": iso_time(state.last_seen),
        "found": [
            {"agent": at.origin.agent, "path": at.path, "threads": counts[at.origin]}
            for at in state.locations
        ],
        "tried": state.tried,
    }


def _lines(report: Json) -> list[str]:
    lines = [f"{name.title():10}{report[name]}" for name in ("settings", "data", "index", "log")]
    for source in report["sources"]:
        reason = f" ({source['reason']})" if source["reason"] else ""
        seen = f", last seen {source['last_seen']}" if source["last_seen"] else ""
        lines += ["", f"{source['name']}: {source['state']}{reason}{seen}"]
        lines += [
            f"  {found['agent']:11}{found['threads']:>7,} threads  {found['path']}"
            for found in source["found"]
        ]
        if source["tried"] and not source["found"]:
            lines += ["  No history was found. Looked in:"]
            lines += [f"    {path}" for path in source["tried"]]
    lines.append("")
    if report["kept"]:
        lines += ["Kept copies:", *(f"  {trouble}" for trouble in report["kept"]), ""]
    if report["unread"]:
        lines.append("Written by an agent, but unknown to this version of Backscroll:")
        lines += [f"  {u['agent']:11}{u['count']:>7,}  {u['kind']}" for u in report["unread"]]
        lines.append("")
    if not report["problems"]:
        return [*lines, "Nothing else was skipped." if report["unread"] else "Nothing was skipped."]
    lines.append(f"Could not be read ({report['skipped_lines']:,} lines skipped in all):")
    for problem in report["problems"]:
        line = f", line {problem['line']}" if problem["line"] else ""
        lines.append(f"  {problem['file']}{line}: {problem['cause']}")
    return lines
