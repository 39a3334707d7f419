"""Times searches in one process, as the window makes them, and checks every planted needle."""

import json
import sys
import time
from itertools import islice
from pathlib import Path

from backscroll.library.library import Library
from backscroll_scanner.index.query import parse
from tests.benchmarks import histories
from tests.benchmarks.measuring import spread


def found(library, text, limit=None, order="newest"):
    hits = library.find(parse(text), order).hits(library.threads())
    return [hit.thread.id for hit in islice(hits, limit)]


def milliseconds(library, text, order="newest"):
    began = time.perf_counter()
    found(library, text, 50, order)
    return 1000 * (time.perf_counter() - began)


def main():
    manifest = json.loads((Path.home() / "corpus-manifest.json").read_text())
    with Library() as library:
        wrong = [
            needle["query"]
            for needle in manifest["needles"]
            if found(library, f'"{needle["query"]}"')
            != ([] if needle["place"] == "instructions" else [needle["thread"]])
        ]
        branches = manifest["branches"]
        wrong += [name for name in branches if found(library, f"branch:{name}") != [branches[name]]]
        if wrong:
            sys.exit(f"Wrong answers for {wrong}")
        texts = histories.queries(Path.home(), manifest)
        times = [milliseconds(library, f'"{text}"') for text in texts]
        report = {
            "needles_right": len(manifest["needles"]),
            "first_50_ms": spread(times),
            "first_50_ms_on_the_peers_queries": spread(times[:10]),
            "best_50_ms": spread(milliseconds(library, text, "best") for text in texts[:100]),
            "branch_filter_ms": spread(
                milliseconds(library, f"branch:{name}") for name in branches
            ),
        }
    print(json.dumps(report))


if __name__ == "__main__":
    main()
