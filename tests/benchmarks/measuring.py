"""Runs a program in a scratch home, and measures it together with its children."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

PROJECT = Path(__file__).parents[2]
BACKSCROLL = Path(sys.executable).with_name("backscroll")


@dataclass
class Run:
    wall: float
    cpu: float
    peak_mb: float
    output: str


def environment(home, **more):
    return {"HOME": str(home), "PATH": os.defpath, "LANG": "C.UTF-8", **more}


def measure(argv, env, *, watch_memory=False):
    """CPU time is the whole machine's, since that of a killed worker reaches no parent."""
    before, began, peak = _busy_seconds(), time.perf_counter(), 0
    with subprocess.Popen(argv, env=env, stdout=subprocess.PIPE, text=True, cwd=PROJECT) as child:
        while watch_memory and child.poll() is None:
            peak = max(peak, resident_bytes(child.pid))
            with suppress(subprocess.TimeoutExpired):
                child.wait(0.25)  # looking costs CPU, which a scan on both cores would miss
        output = child.communicate()[0]
    if child.returncode:
        raise RuntimeError(f"{argv} ended with status {child.returncode}")
    return Run(time.perf_counter() - began, _busy_seconds() - before, peak / 1e6, output)


def backscroll(home, *arguments, **options):
    return measure([BACKSCROLL, *arguments], environment(home), **options)


def cold_scan(home):
    shutil.rmtree(index_folder(home), ignore_errors=True)
    for file in home.glob(".c[ol]*/**/*.jsonl"):  # both sides start from a warm page cache
        with file.open("rb", buffering=0) as stream:
            while stream.read(1 << 22):
                pass
    return backscroll(home, "scan", watch_memory=True)


def probe(home, module, *arguments, **variables):
    """Run one of the probes beside this file, and give what it found."""
    argv = [sys.executable, "-m", f"tests.benchmarks.{module}", *map(str, arguments)]
    env = environment(home, STARTED=str(time.time()), **variables)
    return json.loads(measure(argv, env).output)


def family(pid):
    with suppress(psutil.Error):
        return [parent := psutil.Process(pid), *parent.children(recursive=True)]
    return []


def resident_bytes(pid):
    total = 0
    for process in family(pid):
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def index_folder(home):
    return home / ".cache" / "backscroll"


def megabytes_in(folder):
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def spread(milliseconds):
    ordered = sorted(milliseconds)
    return {
        "median": round(statistics.median(ordered), 1),
        "p95": round(ordered[min(len(ordered) - 1, int(0.95 * len(ordered)))], 1),
        "worst": round(ordered[-1], 1),
    }


def _busy_seconds():
    times = psutil.cpu_times()
    return times.user + times.nice + times.system
