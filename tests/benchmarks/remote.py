"""Measures how live a remote source is, over a link with a 30 ms round trip.

python -m tests.benchmarks.remote [sftp] [sshfs]
"""

import asyncio
import os
import random
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from backscroll.library import sources
from backscroll.library.library import Library
from tests.support.histories.codex import Rollout
from tests.support.sshd import Sshd

THREADS = 1000
DAYS = 300
ACTIVE = 10
ONE_WAY_SECONDS = 0.015
APPENDS = 20
NEW_THREADS = 4
IDLE_SECONDS = 60

traffic = Counter()


def start_relay(target):
    """Give a port on loopback that leads to another, with a delay each way."""
    loop = asyncio.new_event_loop()

    async def carry(reader, writer):
        late = asyncio.Queue()

        async def deliver():
            while (parcel := await late.get()) is not None:
                await asyncio.sleep(parcel[0] - loop.time())
                writer.write(parcel[1])
            writer.close()

        delivery = loop.create_task(deliver())
        with suppress(OSError):
            while data := await reader.read(1 << 16):
                traffic["bytes"] += len(data)
                late.put_nowait((loop.time() + ONE_WAY_SECONDS, data))
        late.put_nowait(None)
        await delivery

    async def serve(near_reader, near_writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", target)
        await asyncio.gather(carry(near_reader, far_writer), carry(far_reader, near_writer))

    server = loop.run_until_complete(asyncio.start_server(serve, "127.0.0.1", 0))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return server.sockets[0].getsockname()[1]


def write_history(root):
    """Give the active rollouts."""
    now = time.time()
    for number in range(THREADS - ACTIVE):
        then = now - (1 + number % DAYS) * 86400
        path = Rollout(root, time=then).turn("Why is the total wrong?", "It rounds. " * 500).path
        for each in (path, *path.parents[:3]):
            os.utime(each, (then, then))
    return [Rollout(root, time=now).turn("Fix it.", "Done. " * 50_000) for _ in range(ACTIVE)]


def seconds_until(condition):
    began = time.monotonic()
    while not condition():
        time.sleep(0.02)
    return time.monotonic() - began


def cpu_seconds(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def measure(library, root, active, sshfs):
    prompts = {}

    def hear(_):
        prompts.update({thread.id: thread.prompts for thread in library.threads()})

    library.watch(hear)
    print(f"  first scan   {seconds_until(lambda: len(prompts) == THREADS):.1f} s")
    pauses, appends, arrivals = random.Random(0), [], []
    for number in range(APPENDS):
        time.sleep(pauses.uniform(0, 2))
        rollout = active[number % ACTIVE].turn("More.")
        before = prompts[rollout.id]
        appends.append(seconds_until(lambda r=rollout, n=before: prompts[r.id] > n))
    print(f"  append       median {statistics.median(appends):.1f} s, worst {max(appends):.1f} s")
    for number in range(NEW_THREADS):  # every other one begins a new day's folder
        rollout = Rollout(root, time=time.time() + (number + 1) // 2 * 86400).turn("New.")
        arrivals.append(seconds_until(lambda r=rollout: r.id in prompts))
    print(f"  new thread   median {statistics.median(arrivals):.1f} s, worst {max(arrivals):.1f} s")

    workers = [each for each in psutil.Process().children() if "scan.worker" in str(each.cmdline())]
    groups = {"workers": workers, "ssh": [ssh for each in workers for ssh in each.children()]}
    if sshfs:
        groups["sshfs"] = [psutil.Process(sshfs.pid), *psutil.Process(sshfs.pid).children()]
    before = {name: cpu_seconds(group) for name, group in groups.items()}
    traffic.clear()
    time.sleep(IDLE_SECONDS)
    print(f"  idle         {traffic['bytes'] / IDLE_SECONDS / 1000:.0f} kB/s on the link")
    for name, group in groups.items():
        if group:
            share = (cpu_seconds(group) - before[name]) / IDLE_SECONDS
            print(f"  idle         {share:.2%} of a core in {name}")


def run(way):
    print(way)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        sshd = stack.enter_context(Sshd(folder / "host"))
        sshd.route_through(start_relay(sshd.port))
        active = write_history(sshd.home / ".codex")
        os.environ.clear()
        os.environ.update(HOME=str(folder / "home"), PATH=f"{sshd.bin}:{os.defpath}")
        (folder / "home").mkdir()
        sshfs = stack.enter_context(sshd.mounted(folder / "mount")) if way == "sshfs" else None
        sources.add(str(folder / "mount") if sshfs else f"{sshd.host}:")
        with Library() as library:
            measure(library, sshd.home / ".codex", active, sshfs)
        with Library() as library:
            print(f"  later scan   {seconds_until(lambda: library.scan() == []):.1f} s")


if __name__ == "__main__":
    for each in sys.argv[1:] or ("sftp", "sshfs"):
        run(each)
