"""The one way to run git, here or on a host. A history names the folder, so it is not trusted.

Nothing that a repository configures is run, and nothing is fetched. Filters are off even where
the user set them up, since Git LFS downloads files and takes programs from the repository.
"""

import re
from subprocess import CompletedProcess

from msgspec import Struct

from backscroll.errors import UserError
from backscroll.system.machine import Machine
from backscroll_scanner.model import Command

_SECONDS = 10
_SETTINGS = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=",
    "submodule.recurse=false",
    "log.showSignature=false",
    *(f"gpg.{kind}program=" for kind in ("", "openpgp.", "x509.", "ssh.")),
)
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "none",  # a partial clone fetches what it lacks
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
}
# A submodule has settings of its own, so git must not look inside one.
_OUTSIDE_SUBMODULES = "--ignore-submodules=dirty"
_PLAIN_DIFF = ("--no-ext-diff", "--no-textconv", "--no-color", "--submodule=short")
# What may be run, with the options that keep it inert. Add a command with a contract test.
_COMMANDS: dict[str, tuple[str, ...]] = {
    "blame": ("--no-textconv",),
    "diff": (*_PLAIN_DIFF, _OUTSIDE_SUBMODULES),
    "log": _PLAIN_DIFF,
    "show": _PLAIN_DIFF,
    "status": (_OUTSIDE_SUBMODULES,),
    "reset": ("--no-recurse-submodules",),
    "cat-file": (),
    "ls-files": (),
    "worktree": (),
}
# These read no file's content, so no driver applies and the settings need not be listed.
_LOOKUPS = {
    *("config", "for-each-ref", "ls-tree", "merge-base"),
    *("rev-list", "rev-parse", "show-ref", "symbolic-ref"),
}
_DRIVER = re.compile(r"filter\..*|merge\..*\.driver|hook\..*\.event", re.DOTALL)


class GitFailed(UserError):
    """Its text is what git said."""


class Git(Struct, frozen=True):
    """Every method blocks, and raises `NoAnswer` if the host is down or the time is up.

    Output is whole, and bytes that are not UTF-8 survive as surrogates. Put `--end-of-options`
    before a revision that comes from a history, and `--` before a path.
    """

    machine: Machine
    folder: str

    def output(self, command: str, *arguments: str, seconds: float = _SECONDS) -> str:
        """Give what git prints, or raise `GitFailed`."""
        result = self.run(command, *arguments, seconds=seconds)
        if result.returncode:
            raise GitFailed(result.stderr.strip() or f"git {command} failed in {self.folder}.")
        return result.stdout

    def run(
        self, command: str, *arguments: str, seconds: float = _SECONDS
    ) -> CompletedProcess[str]:
        """For a question that git answers by its status."""
        options = [word for setting in _SETTINGS for word in ("-c", setting)]
        environment = dict(_ENVIRONMENT)
        if command not in _LOOKUPS:
            arguments = (*_COMMANDS[command], *arguments)
            listing = self.run("config", "--list", "--name-only", "-z", seconds=seconds)
            if listing.returncode:
                return listing
            for name in filter(_DRIVER.fullmatch, dict.fromkeys(listing.stdout.split("\0"))):
                # `-c` would split such a name. A git too old for `--config-env` refuses to run.
                options += [f"--config-env={name}=BLANK"] if "=" in name else ["-c", f"{name}="]
            environment["BLANK"] = ""
        if command == "reset":
            environment["GIT_WORK_TREE"] = "."  # or `core.worktree` chooses what is overwritten
        argv = ("git", "-C", self.folder, "--no-pager", *options, command, *arguments)
        return self.machine.run(Command(argv, env=environment), seconds)
