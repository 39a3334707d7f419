"""OpenAI's Codex."""

from collections.abc import Iterable

from backscroll_scanner.model import Command, Thread
from backscroll_scanner.reader_kit.reader import CannotResume, Entry, Home, Reader
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.readers.codex import locks
from backscroll_scanner.readers.codex.rollouts import read_thread
from backscroll_scanner.readers.codex.survey import entries_in, rollouts_in


class CodexReader(Reader):
    agent = "codex"
    label = "Codex"
    question_tools = ("request_user_input",)
    version = 3

    def roots(self, home: Home) -> Iterable[str]:
        return filter(None, (home.variable("CODEX_HOME"), f"{home.path}/.codex"))

    def recognises(self, root: Root) -> bool:
        return any(rollouts_in(root))

    def survey(self, root: Root) -> Iterable[Entry]:
        return entries_in(root)

    def read(self, root: Root, entry: Entry, out: Recorder) -> None:
        read_thread(root, entry, out)

    def resume_command(self, thread: Thread, *, fork: bool = False) -> Command:
        obstacle = thread.resume.obstacle
        if obstacle == "old_format":
            raise CannotResume(
                "Today's Codex cannot open a thread in this early format. "
                "Continue it in Backscroll's engine instead."
            )
        if obstacle == "sub_agent" and not fork:
            raise CannotResume(
                f"Codex cannot resume this sub-agent. Resume its parent, {thread.parent_id}."
            )
        operands = ("--", thread.id) if thread.id.startswith("-") else (thread.id,)
        return Command(
            ("codex", "fork" if fork else "resume", *operands),
            cwd=thread.latest_cwd or thread.cwd,
            env={"CODEX_HOME": thread.origin.path},
        )

    def integrations_file(self, thread: Thread) -> str | None:
        return f"{thread.origin.path}/config.toml"

    def is_held(self, thread: Thread) -> bool | None:
        return locks.is_held(thread)


READER = CodexReader()
