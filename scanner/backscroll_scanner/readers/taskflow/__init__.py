"""SecLab Taskflow Agent: each run is one checkpoint of a workflow, rewritten after every task."""

from collections.abc import Iterable
from functools import cache, partial

from backscroll_scanner.model import Command, Thread
from backscroll_scanner.reader_kit.reader import CannotResume, Entry, Home, Reader
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.text import decoded
from backscroll_scanner.reader_kit.writers import resumable_id
from backscroll_scanner.readers.taskflow.checkpoint import load, wants_present_memory, write
from backscroll_scanner.readers.taskflow.memcache import Memcache, find_memcache
from backscroll_scanner.sources.files import FileInfo

_FOLDER = "seclab-taskflow-agent"
_RUN_ID_DIGITS = 12
_NOT_UTF8 = "some letters are not UTF-8; on Windows, run Taskflow with PYTHONUTF8=1"


class TaskflowReader(Reader):
    agent = "taskflow"
    label = "Taskflow"
    version = 2

    def roots(self, home: Home) -> Iterable[str]:
        local = home.variable("LOCALAPPDATA") or f"{home.path}/AppData/Local"
        parents = (
            home.variable("XDG_DATA_HOME"),
            f"{home.path}/.local/share",
            f"{home.path}/Library/Application Support",
            f"{local}/GitHubSecurityLab",
        )
        return [f"{parent}/{_FOLDER}" for parent in parents if parent]

    def recognises(self, root: Root) -> bool:
        names = (file.name.removesuffix(".json") for file in _checkpoints(root))
        return any(len(n) == _RUN_ID_DIGITS and not n.strip("0123456789abcdef") for n in names)

    def survey(self, root: Root) -> Iterable[Entry]:
        memcache = cache(partial(find_memcache, root))
        for file in _checkpoints(root):
            # Only the runs that show the shared memory are read again when it changes.
            wanted = root.memo([file.path], bool, partial(_wants_present_memory, root, file))
            entry = Entry(file.name.removesuffix(".json"), (file,))
            yield entry.with_side(memcache() if wanted else Memcache())

    def read(self, root: Root, entry: Entry, out: Recorder) -> None:
        run = load(root, entry.file)
        present = entry.side_as(Memcache).contents(root) if wants_present_memory(run) else b""
        out.start_over()
        write(run, entry.file, present, out)
        if "\N{REPLACEMENT CHARACTER}" in decoded(root.read(entry.file)):
            out.warn(entry.file, _NOT_UTF8)

    def resume_command(self, thread: Thread, *, fork: bool = False) -> Command:
        if fork:
            raise CannotResume("Taskflow cannot fork a run. Resume it, or continue in the engine.")
        # The variable would move every tool's data too, so it is set only where it must be.
        parent, _, name = thread.origin.path.rpartition("/")
        usual = parent.endswith(("/.local/share", "/Application Support", "/GitHubSecurityLab"))
        env = {"XDG_DATA_HOME": parent} if name == _FOLDER and not usual else {}
        argv = ("python", "-m", "seclab_taskflow_agent", "--resume", resumable_id(thread))
        return Command(argv, env=env, asks_folder=True)


def _checkpoints(root: Root) -> list[FileInfo]:
    return [f for f in root.list("sessions") if f.name.endswith(".json") and not f.is_folder]


def _wants_present_memory(root: Root, file: FileInfo) -> bool:
    return wants_present_memory(load(root, file.path))


READER = TaskflowReader()
