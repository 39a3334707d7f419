"""A real sshd on loopback, with throwaway keys, and an `ssh` that knows it as the host `box`."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress

import psutil
import pytest

from tests.support.programs import install, required
from tests.support.resuming import is_gone, wait_until

HOST = "box"


class Sshd:
    """`home` is the home folder on the host, and `bin` holds the `ssh` that reaches it."""

    host = HOST

    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.bin = folder / "bin"
        self.known_hosts = folder / "known_hosts"
        self.authorized_keys = folder / "authorized_keys"
        self._program = shutil.which("sshd", path="/usr/sbin") or required("sshd")
        self._server = None
        self._paused = []
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.home.mkdir(parents=True)
        for name in ("host", "user"):
            subprocess.run(["ssh-keygen", "-qN", "", "-ted25519", "-f", folder / name], check=True)
        self.known_hosts.write_text(f"{HOST} {(folder / 'host.pub').read_text()}")
        self.authorized_keys.write_text((folder / "user.pub").read_text())
        (folder / "banner").write_text("Welcome to the box\n")
        (folder / "server").write_text(
            f"ListenAddress 127.0.0.1:{self.port}\nHostKey {folder}/host\nPidFile {folder}/pid\n"
            f"AuthorizedKeysFile {self.authorized_keys}\nStrictModes no\nPermitUserRC no\n"
            f"Banner {folder}/banner\nSetEnv HOME={self.home}\n"
            f"Subsystem sftp internal-sftp -d {self.home}\n"
        )
        self.route_through(self.port)
        install(self.bin, "ssh", f'exec {required("ssh")} -F {folder}/client "$@"')

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def route_through(self, port):
        """Every host name leads to this port on loopback, so no test can reach another machine."""
        (self.folder / "client").write_text(
            f"Host *\nHostName 127.0.0.1\nPort {port}\nHostKeyAlias {HOST}\n"
            f"IdentityFile {self.folder}/user\nIdentitiesOnly yes\nIdentityAgent none\n"
            f"UserKnownHostsFile {self.known_hosts}\nGlobalKnownHostsFile {os.devnull}\n"
        )

    def start(self):
        if os.getuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)
        (self.folder / "pid").unlink(missing_ok=True)
        self._server = subprocess.Popen(
            [self._program, "-Df", self.folder / "server", "-E", self.folder / "log"]
        )
        wait_until((self.folder / "pid").exists)

    def stop(self):
        """Close the port, and every connection."""
        if self._server:
            self.pause()
            self._kill(self._paused)
            self._server.wait()
            self._server, self._paused = None, []

    def pause(self):
        """Hang: connections stay open, and nothing answers."""
        server = psutil.Process(self._server.pid)
        server.suspend()
        self._paused = [server, *server.children(recursive=True)]
        for process in self._paused:
            with suppress(psutil.NoSuchProcess):
                process.suspend()

    def resume(self):
        while self._paused:
            with suppress(psutil.NoSuchProcess):
                self._paused.pop().resume()

    def drop_connections(self):
        self._kill(psutil.Process(self._server.pid).children(recursive=True))

    @contextmanager
    def mounted(self, point, remote_path=None):
        """Mount a folder of the host with real sshfs, and give the sshfs process."""
        program, unmount = required("sshfs"), required("fusermount")
        point.mkdir(exist_ok=True)
        what = f"{HOST}:{self.home if remote_path is None else remote_path}"
        command = [program, "-f", "-o", f"ssh_command={self.bin}/ssh", what, point]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as sshfs:
            try:
                wait_until(lambda: is_mounted(point) or sshfs.poll() is not None)
                assert sshfs.poll() is None, "sshfs could not mount"
                yield sshfs
            finally:
                sshfs.kill()  # which also frees whatever is stuck on the mount
                sshfs.wait()
                subprocess.run([unmount, "-uqz", point], stderr=subprocess.DEVNULL)

    @staticmethod
    def _kill(processes):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        wait_until(lambda: all(map(is_gone, processes)))


def is_mounted(point):
    if sys.platform != "linux":
        return os.path.ismount(point)
    return any(mount.mountpoint == str(point) for mount in psutil.disk_partitions(all=True))


@pytest.fixture
def sshd(tmp_path_factory, monkeypatch):
    with Sshd(tmp_path_factory.mktemp("sshd")) as server:
        monkeypatch.setenv("PATH", f"{server.bin}{os.pathsep}{os.environ['PATH']}")
        yield server
