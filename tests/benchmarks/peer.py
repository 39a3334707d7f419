"""agentsview, the fastest comparable tool, with its telemetry off and on loopback only."""

import shutil
import socket
import statistics
import subprocess
import sys
import time
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from tests.benchmarks.measuring import environment, measure, megabytes_in, spread

VERSION = "0.46.1"
_EVERYTHING = {f"include_{kind}": "true" for kind in ("one_shot", "automated", "children")}


def install(folder):
    program = folder / "peer" / "bin" / "agentsview"
    if not program.exists():
        subprocess.run(["uv", "venv", "-q", folder / "peer"], check=True)
        wanted = f"agentsview=={VERSION}"
        subprocess.run(["uv", "pip", "install", "-q", "-p", folder / "peer", wanted], check=True)
    return program


def run(folder, home, queries):
    """Call it only inside a network namespace of its own."""
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == []
    program, data = install(folder), folder / "peer-data"
    shutil.rmtree(data, ignore_errors=True)
    env = environment(
        home,
        AGENTSVIEW_DATA_DIR=str(data),
        AGENTSVIEW_TELEMETRY_ENABLED="0",
        AGENTSVIEW_DISABLE_UPDATE_CHECK="1",
        DO_NOT_TRACK="1",
    )
    sync = ([program, "sync"], env | {"AGENTSVIEW_NO_DAEMON": "1"})
    cold = measure(*sync, watch_memory=True)
    return {
        "cold_wall_s": round(cold.wall, 1),
        "cold_cpu_s": round(cold.cpu, 1),
        "peak_mb": round(cold.peak_mb),
        "index_mb": round(megabytes_in(data)),
        "rescan_s": round(statistics.median(measure(*sync).wall for _ in range(7)), 2),
        "first_50_ms": spread(_search_times(program, env, queries)),
    }


def _search_times(program, env, queries):
    port = 18080
    argv = [program, "serve", "--no-browser", "--no-update-check", "--no-sync", "--port", str(port)]
    fetch = build_opener(ProxyHandler({})).open
    with subprocess.Popen(argv, env=env, stdout=sys.stderr) as server:
        try:
            _wait_for(port)
            for query in queries:
                parameters = urlencode({"pattern": query, "limit": 50, **_EVERYTHING})
                began = time.perf_counter()
                fetch(f"http://127.0.0.1:{port}/api/v1/search/content?{parameters}").read()
                yield 1000 * (time.perf_counter() - began)
        finally:
            server.terminate()


def _wait_for(port):
    for _ in range(300):
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise TimeoutError("agentsview did not start")
