"""Recognises a command that commits, and the commits that its output names."""

import re
from collections.abc import Iterator

_GIT_COMMIT = re.compile(
    # In quotes it is only text, as for grep, unless a shell or a script's call is given it.
    r"""(?:(?<!['"`\w-])|(?:-\w*c|-Command|cmd"?:|command"?:) *['"`])git(?:\.exe)?"""
    r"""(?: +-[Cc] +(?:"[^"\n]*"|'[^'\n]*'|[^\s"'])+| +--[\w=/.-]+)* +(?:commit|revert)(?![\w-])"""
)
# A script may print the output as JSON, where `\n` ends a line.
_SUMMARY = re.compile(
    r'(?:^|\\n|")\[(\S{1,255}|detached HEAD)(?: \([^)\n]{1,40}\))? ([0-9a-f]{7,64})\] (.*)', re.M
)
_LOG_LINE = re.compile(r"^([0-9a-f]{7,64}) (?:\(HEAD[^)\n]*\) )?(.{8,})", re.M)
_QUOTING = re.compile(r"""[\\'"`]""")
_NOTHING_COMMITTED = re.compile(r"^(?:nothing|no changes) (?:added )?to commit", re.M)
_SUBJECT_CHARACTERS = 200


def makes_commit(command: str) -> bool:
    return ("commit" in command or "revert" in command) and bool(_GIT_COMMIT.search(command))


def gives_subject(command: str, subject: str) -> bool:
    """Say whether a line of the commit message in a command is this one, however it is quoted."""
    wanted = re.escape(_QUOTING.sub("", subject).strip())
    plain = _QUOTING.sub("", command.replace("\\n", "\n"))
    ending = r"[ \t]*(?:$|[\r;&|)>,}]|-|2>)"
    return bool(wanted and re.search(rf"(?:^|[\s=$]|-m){wanted}{ending}", plain, re.M))


def commits_in(output: str, command: str) -> Iterator[tuple[str, str, str]]:
    """Yield the hash, subject and branch (if it is told) of each commit that a command made."""
    summaries = list(_SUMMARY.finditer(output))
    for match in summaries:
        branch, name, subject = match.groups()
        if not match[0].startswith("["):
            subject = subject.partition("\\n")[0]
        subject = subject.strip()[:_SUBJECT_CHARACTERS]
        if "cherry-pick" not in command or gives_subject(command, subject):
            yield name, subject, "" if branch == "detached HEAD" else branch
    if not summaries and not _NOTHING_COMMITTED.search(output):
        # A quiet commit is often followed by `git log --oneline`, which lists the newest first.
        line = _LOG_LINE.search(output)
        if line and gives_subject(command, line[2]):
            yield line[1], line[2].strip()[:_SUBJECT_CHARACTERS], ""
