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

from tests.benchmarks import churn, frame, histories, peer
from tests.benchmarks.measuring import (
    backscroll,
    cold_scan,
    index_folder,
    megabytes_in,
    probe,
    spread,
)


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


def median(values, digits=2):
    return round(statistics.median(values), digits)


def summary(cold_scans, index):
    walls = [run.wall for run in cold_scans]
    return {
        "cold_wall_s": median(walls, 1),
        "cold_wall_range_s": [round(min(walls), 1), round(max(walls), 1)],
        "cold_cpu_s": median([run.cpu for run in cold_scans], 1),
        "peak_mb": round(max(run.peak_mb for run in cold_scans)),
        "index_mb": round(megabytes_in(index)),
    }


def indexed(home):
    report = summary([cold_scan(home)], index_folder(home))
    history = megabytes_in(home) - report["index_mb"]
    return report | {"mb_per_s": round(history / report["cold_wall_s"])}


def listing(home):
    return backscroll(home, "list", "--limit", "20")


def started(home):
    """The first start, which is not counted, saves the first page."""
    starts = [window(home, "start") for _ in range(10)][1:]
    return {name: median(each[name] for each in starts) for name in starts[0]}


def searched(home):
    return probe(home, "search_probe") | {"start": started(home)}


def beside_peer(home, other, runs):
    """The two take turns, since a shared machine's speed drifts."""
    ours, theirs = zip(*[(cold_scan(home), other.cold_scan()) for _ in range(runs)], strict=True)
    return summary(ours, index_folder(home)), summary(theirs, other.data)


def first_scan(folder, home):
    ours, theirs = beside_peer(home, peer.Peer(folder, home), runs=3)
    return {"backscroll": ours | probe(home, "listing_probe"), "peer": theirs}


def measure_side_by_side(folder):
    home, manifest = histories.codex_history(folder, "typical")
    other = peer.Peer(folder, home)
    ours, theirs = beside_peer(home, other, runs=5)
    rescans = [(listing(home).wall, other.scan().wall) for _ in range(15)]
    list_s, rescan_s = map(median, zip(*rescans, strict=True))
    first_50 = spread(other.search_times(histories.queries(home, manifest)[:10]))
    return {
        "backscroll": ours | {"list_s": list_s} | searched(home),
        "peer": theirs | {"rescan_s": rescan_s, "first_50_ms": first_50},
    }


def measure_home(folder):
    """Any home folder, linked to or laid out as FOLDER/home. Its index goes into its `.cache`."""
    return first_scan(folder, (folder / "home").resolve())


def measure_small(folder):
    return first_scan(folder, histories.codex_history(folder, "small")[0])


def measure_window(folder):
    home, _ = histories.codex_history(folder, "typical")
    shutil.rmtree(index_folder(home), ignore_errors=True)
    report = window(home, "indexing") | window(home, "appending", "typing")
    return report | {"start": started(home)}


def measure_idle(folder):
    return window(histories.codex_history(folder, "typical")[0], "idling")


def measure_claude(folder):
    return first_scan(folder, histories.claude_history(folder))


def measure_many(folder):
    home, _ = histories.codex_history(folder, "many")
    return indexed(home) | searched(home) | {"list_s": median(listing(home).wall for _ in range(7))}


def measure_frame(folder):
    home = frame.history(folder)
    with screen() as display:
        report = probe(home, "frame", DISPLAY=display)
    return report | {"start": started(home)}


def measure_giant(folder):
    home, _ = histories.codex_history(folder, "giant")
    return indexed(home) | window(home, "opening") | window(home, "appending")


PARTS = {
    "peer": measure_side_by_side,
    "home": measure_home,
    "small": measure_small,
    "window": measure_window,
    "idle": measure_idle,
    "claude": measure_claude,
    "many": measure_many,
    "frame": measure_frame,
    "giant": measure_giant,
    "churn": churn.run,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the histories are made, and reused")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    arguments = parser.parse_args()
    folder = arguments.folder.absolute()
    parts = arguments.parts or [part for part in PARTS if part != "home"]
    if {"peer", "home", "small", "claude"} & set(parts) and not os.environ.get("LOOPBACK_ONLY"):
        peer.install(folder)
        inside = ["sh", "-c", 'ip link set lo up && LOOPBACK_ONLY=1 exec "$@"', "sh"]
        os.execvp("unshare", ["unshare", "-rn", *inside, sys.executable, *sys.orig_argv[1:]])
    for part in parts:
        print(part, json.dumps(PARTS[part](folder)), flush=True)


if __name__ == "__main__":
    main()
