"""Measures Backscroll beside its peer, and at scale. Needs Linux, Xvfb and 15 GB of disk.

uv run --group test python -m tests.benchmarks FOLDER [PART ...]
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.benchmarks import churn, histories, peer
from tests.benchmarks.measuring import backscroll, cold_scan, index_folder, megabytes_in, probe


@contextmanager
def screen():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()


def window(home, *scenes):
    with screen() as display:
        return probe(home, "window_probe", *scenes, DISPLAY=display)


def indexed(home):
    run = cold_scan(home)
    history = megabytes_in(home) - megabytes_in(index_folder(home))
    return {
        "cold_wall_s": round(run.wall, 1),
        "cold_cpu_s": round(run.cpu, 1),
        "mb_per_s": round(history / run.wall),
        "peak_mb": round(run.peak_mb),
        "index_mb": round(megabytes_in(index_folder(home))),
    }


def searched(home):
    listings = [backscroll(home, "list", "--limit", "20").wall for _ in range(7)]
    starts = [window(home, "start")["first_rows_s"] for _ in range(5)]
    return probe(home, "search_probe") | {
        "list_s": round(statistics.median(listings), 2),
        "start_s": statistics.median(starts),
    }


def measure_typical(folder):
    home, _ = histories.codex_history(folder, "typical")
    return indexed(home) | searched(home)


def measure_window(folder):
    home, _ = histories.codex_history(folder, "typical")
    shutil.rmtree(index_folder(home), ignore_errors=True)
    return window(home, "indexing") | window(home, "appending", "typing")


def measure_idle(folder):
    return window(histories.codex_history(folder, "typical")[0], "idling")


def measure_peer(folder):
    home, manifest = histories.codex_history(folder, "typical")
    return peer.run(folder, home, histories.queries(home, manifest)[:10])


def measure_claude(folder):
    return indexed(histories.claude_history(folder))


def measure_many(folder):
    home, _ = histories.codex_history(folder, "many")
    return indexed(home) | searched(home)


def measure_giant(folder):
    home, _ = histories.codex_history(folder, "giant")
    return indexed(home) | window(home, "opening") | window(home, "appending")


PARTS = {
    "typical": measure_typical,
    "peer": measure_peer,
    "window": measure_window,
    "idle": measure_idle,
    "claude": measure_claude,
    "many": measure_many,
    "giant": measure_giant,
    "churn": churn.run,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the histories are made, and reused")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    arguments = parser.parse_args()
    folder, parts = arguments.folder.absolute(), arguments.parts or list(PARTS)
    if "peer" in parts and not os.environ.get("LOOPBACK_ONLY"):
        peer.install(folder)
        inside = ["sh", "-c", 'ip link set lo up && LOOPBACK_ONLY=1 exec "$@"', "sh"]
        os.execvp("unshare", ["unshare", "-rn", *inside, sys.executable, *sys.orig_argv[1:]])
    for part in parts:
        print(part, json.dumps(PARTS[part](folder)), flush=True)


if __name__ == "__main__":
    main()
