"""What `doctor --report` prints. It is built from what is known to be safe, not by masking.

No path, host, user, branch, title or text of a history is in it.
"""

import platform
import re
import sys
from collections import Counter
from importlib.metadata import PackageNotFoundError, version

from backscroll.cli.output import answer
from backscroll.library.library import Library
from backscroll.library.sources import state_of
from backscroll.sharing.contract import Json
from backscroll.system import shell, terminals
from backscroll_scanner.model import Problem, Thread
from backscroll_scanner.sources import wsl
from backscroll_scanner.sources.source import SourceState
from backscroll_scanner.wsl_names import distro_of

_PACKAGES = ("backscroll", "pyside6-essentials", "watchdog")
_AGENT_VERSION = re.compile(r"\d{1,4}(\.\d{1,4}){1,3}")
_AGENT_VERSIONS_SHOWN = 3
_FILE_TYPES = (".jsonl", ".json", ".zst", ".sqlite", ".db", ".toml", ".yaml")
# A cause may quote a file or name a host, so only these parts of one are repeated.
_CAUSES = re.compile(
    "broken (JSON|TOML|YAML)|SQLite|zstd|unexpected content|than the limit|not a regular file"
    "|permission denied|access is denied|used by another process|no such file|not valid UTF-8"
    "|host key|refused the login|SFTP|cannot be reached|does not answer|not mounted|is empty"
    "|is missing|connection is lost|distro is stopped|scanning (failed|process ended)|Polling"
)


def print_bug_report(as_json: bool, no_scan: bool) -> None:
    with Library() as library:
        if not no_scan:
            library.scan()  # its warnings name hosts and paths, and would be pasted too
        report = _report(library)
    answer(as_json, report, "\n".join(_lines(report)))


def _report(library: Library) -> Json:
    threads = library.threads()
    return {
        "system": f"{platform.system()} {platform.release()} {platform.machine()}",
        "python": platform.python_version(),
        "bundle": getattr(sys, "frozen", False),
        **{package: _version_of(package) for package in _PACKAGES},
        "terminals": [name for name in terminals.installed() if terminals.is_known(name)],
        "programs": [name for name in ("git", "ssh", wsl.PROGRAM) if shell.find_program(name)],
        "settings": "broken" if library.settings_trouble else "fine",
        "sources": [_source(state) for state in library.sources()],
        "agents": _agents(threads),
        "skipped_lines": sum(thread.skipped_lines for thread in threads),
        "problems": _counted(Counter(map(_problem, library.problems()))),
        "unread": _counted(Counter(f"kinds of {each.agent}" for each in library.unread())),
    }


def _lines(report: Json) -> list[str]:
    lines = []
    for name, value in report.items():
        first, *rest = (value or ["none"]) if isinstance(value, list) else [value]
        lines += [f"{name:20}{first}", *(f"{'':20}{item}" for item in rest)]
    return lines


def _version_of(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return "unknown"


def _source(state: SourceState) -> str:
    source = state.source
    kind = "home" if source.own else "wsl" if distro_of(source.host) else source.access.value
    reason = state.offline or state.notice
    return f"{kind}: {state_of(state)}" + (f" ({_safe_cause(reason)})" if reason else "")


def _agents(threads: list[Thread]) -> list[str]:
    """The threads come newest first, and so do each agent's versions."""
    lines = []
    for agent, count in Counter(thread.agent for thread in threads).most_common():
        found = (_AGENT_VERSION.match(t.resume.agent_version) for t in threads if t.agent == agent)
        versions = list(dict.fromkeys(match[0] for match in found if match))
        shown = ", ".join(versions[:_AGENT_VERSIONS_SHOWN]) or "unknown"
        lines.append(f"{agent}: {count:,} threads, version {shown}")
    return lines


def _problem(problem: Problem) -> str:
    file_type = next((each for each in _FILE_TYPES if problem.file.endswith(each)), "other file")
    return f"{file_type}: {_safe_cause(problem.cause)}"


def _safe_cause(cause: str) -> str:
    return found[0] if (found := _CAUSES.search(cause)) else "another cause"


def _counted(counts: Counter[str]) -> list[str]:
    return [f"{count:,} x {text}" for text, count in counts.most_common()]
