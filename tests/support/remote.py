"""A source on the loopback host, reached by SFTP in one run of a test and by sshfs in another."""

from contextlib import ExitStack

import pytest

from tests.support.histories.codex import Rollout


class Remote:
    def __init__(self, sshd, mount_point):
        self.sshd = sshd
        self.mount_point = mount_point  # None for SFTP
        self.home = sshd.home / "it's $(a) home"
        self.address = str(mount_point or f"{sshd.host}:{self.home.name}")
        self.sshfs = None
        self._mount = ExitStack()
        self.home.mkdir()

    def rollout(self, **options):
        return Rollout(self.home / ".codex", **options).turn("Why is the total wrong?")

    def mount(self):
        """Mount anew, which also empties sshfs's cache."""
        self.unmount()
        if self.mount_point:
            mounting = self.sshd.mounted(self.mount_point, self.home.name)
            self.sshfs = self._mount.enter_context(mounting)

    def unmount(self):
        self._mount.close()


@pytest.fixture(params=["sftp", "sshfs"])
def remote(request, sshd, tmp_path):
    remote = Remote(sshd, tmp_path / "a mount" if request.param == "sshfs" else None)
    remote.mount()
    yield remote
    remote.unmount()
