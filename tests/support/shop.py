"""A real repository, and made-up threads that work in it."""

import os
import subprocess

from backscroll.library.library import Library
from tests.support.histories.codex import START, Rollout

HOUR = 3600
ROUNDING = ["def total_in_cents(lines):", "    gross = sum(lines)", "    return round(gross * 100)"]
TAX = ["def tax_rate_for(country):", "    return RATES.get(country, DEFAULT_RATE)"]


class Shop:
    def __init__(self, home):
        self.home, self.folder = home, home / "shop"
        self.folder.mkdir()
        self.git("init", "-qb", "main")
        self.commit("Begin", hour=-1)

    def git(self, *arguments, hour=0, input=None):
        date = f"@{int(START + hour * HOUR)} +0000"
        dates = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        argv = ["git", "-c", "user.name=Dev", "-c", "user.email=dev@example.com", *arguments]
        return subprocess.check_output(
            argv, cwd=self.folder, env=os.environ | dates, input=input, encoding="utf-8"
        ).strip()

    def commit(self, subject, hour):
        self.git("add", ".")
        self.git("commit", "-q", "--allow-empty", "-m", subject, hour=hour)
        return self.git("rev-parse", "HEAD")

    def thread(self, prompt, hour=0, **options):
        options = {"cwd": self.folder, "time": START + hour * HOUR, "remote": None} | options
        return Rollout(self.home / ".codex", **options).begin().prompt(prompt)

    def save(self, name, lines):
        (self.folder / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")

    def write(self, rollout, name, lines):
        """Have the thread add a file."""
        self.save(name, lines)
        added = "".join(f"+{line}\n" for line in lines)
        patch = f"*** Begin Patch\n*** Add File: {name}\n{added}*** End Patch\n"
        rollout.custom_call("apply_patch", patch)
        return rollout.output(f"Exit code: 0\nWall time: 0 seconds\nOutput:\nSuccess.\nA {name}\n")


def scanned():
    library = Library()
    library.scan()
    return library
