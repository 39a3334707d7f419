"""agentsview, the fastest comparable tool, with its telemetry off and on loopback only."""

import shutil
import socket
import subprocess
import time
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from tests.benchmarks.measuring import environment, measure

VERSION = "0.46.1"
_PORT = 18080
_EVERYTHING = {f"include_{kind}": "true" for kind in ("one_shot", "automated", "children")}


def install(folder):
    program = folder / "peer" / "bin" / "agentsview"
    if not program.exists():
        subprocess.run(["uv", "venv", "-q", folder / "peer"], check=True)
        wanted = f"agentsview=={VERSION}"
        subprocess.run(["uv", "pip", "install", "-q", "-p", folder / "peer", wanted], check=True)
    return program


class Peer:
    """Make one only inside a network namespace of its own."""

    def __init__(self, folder, home):
        assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == []
        self.data = folder / "peer-data"
        self._program = install(folder)
        self._env = environment(
            home,
            AGENTSVIEW_DATA_DIR=str(self.data),
            AGENTSVIEW_TELEMETRY_ENABLED="0",
            AGENTSVIEW_DISABLE_UPDATE_CHECK="1",
            DO_NOT_TRACK="1",
        )

    def scan(self, **options):
        env = self._env | {"AGENTSVIEW_NO_DAEMON": "1"}
        return measure([self._program, "sync"], env, **options)

    def cold_scan(self):
        shutil.rmtree(self.data, ignore_errors=True)
        return self.scan(watch_memory=True)

    def search_times(self, queries):
        options = ["--no-browser", "--no-update-check", "--no-sync", "--port", str(_PORT)]
        fetch = build_opener(ProxyHandler({})).open
        argv = [self._program, "serve", *options]
        with subprocess.Popen(argv, env=self._env, stdout=subprocess.DEVNULL) as server:
            try:
                _wait_for(_PORT)
                for query in queries:
                    parameters = urlencode({"pattern": query, "limit": 50, **_EVERYTHING})
                    began = time.perf_counter()
                    fetch(f"http://127.0.0.1:{_PORT}/api/v1/search/content?{parameters}").read()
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
