"""Times a first scan until every thread is listed, and best match on the threads' own titles."""

import json
import shutil
import time

from backscroll.library.library import Library
from backscroll.storage import folders
from tests.benchmarks.measuring import spread
from tests.benchmarks.search_probe import milliseconds


def main():
    shutil.rmtree(folders.cache_folder(), ignore_errors=True)
    began, counts = time.perf_counter(), []
    with Library() as library:
        library.scan(lambda _: counts.append((len(library.threads()), time.perf_counter() - began)))
        whole, threads = time.perf_counter() - began, library.threads()
        queries = [" ".join(thread.title.split()[2:5]) for thread in threads[:100]]
        report = {
            "threads": len(threads),
            "all_listed_s": round(next(at for count, at in counts if count >= len(threads)), 2),
            "all_read_s": round(whole, 1),
            "best_50_ms": spread(milliseconds(library, text, "best") for text in queries if text),
        }
    print(json.dumps(report))


if __name__ == "__main__":
    main()
