"""Holds what `show --json` gives against the raw files of any home folder.

    python -m tests.real_histories HOME [AGENT ...]

Each agent's module here works out the right answers by itself, with no code of Backscroll's.
"""

import json
import os
import sys
import tempfile
from collections import Counter
from importlib import import_module
from pathlib import Path

from backscroll.library.library import Library
from backscroll.sharing.contract import transcript_json

CHECKED = sorted(file.stem for file in Path(__file__).parent.glob("[!_]*.py"))


def shown(library, thread):
    value = transcript_json(
        thread, library.events(thread), library.snapshot(thread), library.prices
    )
    return json.loads(json.dumps(value))


def main(home, *agents):
    right, total = Counter(), Counter()
    with tempfile.TemporaryDirectory() as scratch:
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(HOME=str(Path(home).resolve()), PATH=path)
        for kind in ("CACHE", "CONFIG", "DATA", "STATE"):
            os.environ[f"XDG_{kind}_HOME"] = f"{scratch}/{kind}"
        with Library() as library:
            library.scan()
            for thread in library.threads():
                if thread.agent in (agents or CHECKED):
                    check = import_module(f"{__package__}.{thread.agent}")
                    differences = check.differences(shown(library, thread))
                    total[thread.agent] += 1
                    right[thread.agent] += not differences
                    for difference in differences:
                        print(f"{thread.agent} {thread.id}: {difference}")
            for unread in library.unread():
                print(f"{unread.agent}: {unread.count} unread of the kind {unread.kind}")
    for agent in sorted(total):
        print(f"{agent}: {right[agent]} of {total[agent]} threads are wholly right")
    return right != total


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
