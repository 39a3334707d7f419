"""Ties a process, and all that it starts, to the life of this one, however this one ends.

On Windows the tie is a job object. Elsewhere it is a shell that waits for the end of a pipe
which only we hold. A daemon that has left both its session and its parent is not followed there.
"""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from backscroll_scanner.children import python_command

if TYPE_CHECKING:
    import psutil

GRACE_SECONDS = 1.0
"""How long a process gets to tidy up once it is asked to end, as git removes its lock files."""

if sys.platform == "win32":
    import ctypes

    import win32api
    import win32con
    import win32job

    NO_CONSOLE = subprocess.CREATE_NO_WINDOW
    # A console of its own also keeps our Ctrl+C from it. It is suspended until it is in the job.
    CREATION_FLAGS = NO_CONSOLE | win32con.CREATE_SUSPENDED

    class Tether:
        def __init__(self, pid: int) -> None:
            self._job = win32job.CreateJobObject(None, "")
            kind = win32job.JobObjectExtendedLimitInformation
            limits = win32job.QueryInformationJobObject(self._job, kind)
            flags = win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
            limits["BasicLimitInformation"]["LimitFlags"] = flags
            win32job.SetInformationJobObject(self._job, kind, limits)
            process = win32api.OpenProcess(win32con.PROCESS_ALL_ACCESS, False, pid)
            try:
                win32job.AssignProcessToJobObject(self._job, process)
            finally:
                ctypes.windll.ntdll.NtResumeProcess(int(process))

        def gather(self) -> None:
            """A job loses track of nothing."""

        def terminate(self) -> None:
            """Windows has no way to ask."""
            self.kill()

        def kill(self) -> None:
            win32job.TerminateJobObject(self._job, 1)

else:
    NO_CONSOLE = CREATION_FLAGS = 0

    # Python is started only if there is something left to end.
    _GUARD = 'read -r _; kill -s 0 -- "-$BACKSCROLL_TREE" && exec "$@"'

    class _Tree:
        def __init__(self, pid: int) -> None:
            self._leader = pid
            self._members: set[psutil.Process] = set()
            self._killed = False

        def gather(self) -> None:
            """Note who belongs to it now: once a parent ends, its children cannot be traced."""
            if self._killed:
                return
            import psutil

            found: set[psutil.Process] = set()
            for pid in psutil.pids():
                with suppress(OSError, psutil.Error):
                    if os.getsid(pid) == self._leader and psutil.Process(pid) not in found:
                        member = psutil.Process(pid)
                        found.update([member], member.children(recursive=True))
            self._members |= found

        def terminate(self) -> None:
            """Ask them all to end."""
            self.gather()
            self._signal_members(signal.SIGTERM)

        def kill(self) -> None:
            """Kill its process group, and all who were gathered. It waits for none of them."""
            if not self._killed:  # or the number may be another's by now
                self._killed = True
                with suppress(OSError):
                    os.killpg(self._leader, signal.SIGKILL)
                self._signal_members(signal.SIGKILL)

        def _signal_members(self, number: int) -> None:
            for member in tuple(self._members):
                import psutil

                with suppress(psutil.Error):
                    member.send_signal(number)

    class Tether(_Tree):
        """For a process started with `start_new_session` and `CREATION_FLAGS`. End with `kill`."""

        def __init__(self, pid: int) -> None:
            super().__init__(pid)
            self._guard = subprocess.Popen(
                ["/bin/sh", "-c", _GUARD, "sh", *python_command(__name__)],
                cwd="/",
                env=os.environ | {"BACKSCROLL_TREE": str(pid)},
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # out of reach of whatever kills our own group
            )

        def kill(self) -> None:
            super().kill()
            self._guard.kill()
            self._guard.wait()
            if self._guard.stdin:
                self._guard.stdin.close()

    def main() -> None:
        """End the tree of an owner that is gone. Most end by themselves, as their input has."""
        tree = _Tree(int(os.environ["BACKSCROLL_TREE"]))
        tree.gather()
        time.sleep(GRACE_SECONDS)
        tree.terminate()
        time.sleep(GRACE_SECONDS)
        tree.kill()
