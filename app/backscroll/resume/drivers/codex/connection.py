"""Loads a thread into Codex without setting it to work, and keeps Codex's facts about it true."""

import threading
from contextlib import suppress
from importlib.metadata import version
from typing import Any

from backscroll.git import worktrees
from backscroll.live.conversation import Listener, Notice, Opened
from backscroll.live.remedies import Remedy
from backscroll.resume.drivers.codex import sandbox
from backscroll.resume.drivers.codex.server import AppServer, CodexError, Refusal
from backscroll.resume.options import ResumeOptions
from backscroll.system.machine import Machine, NoAnswer
from backscroll_scanner.model import Thread
from backscroll_scanner.reader_kit.values import Json, as_dict, as_text

_LOADING_PATIENCE = 6  # a long history, and integrations that are slow to start


def held() -> CodexError:
    return CodexError(
        "This thread is open elsewhere. Codex keeps it for about a minute after it quits.",
        Remedy.RETRY,
        Remedy.FORK,
    )


class LoadedThread:
    """Every method blocks, and may raise `CodexError`."""

    def __init__(self, server: AppServer, thread: Thread, listener: Listener) -> None:
        self.server = server
        self.thread_id = thread.id
        self.stop = threading.Event()  # of the turn at hand
        self._origin = thread.origin
        self._machine = Machine(thread.host)
        self._listener = listener
        self._folder = ""
        self._branch: str | None = None
        self._overrides: Json = {}

    @property
    def key(self) -> str:
        return self._origin.key_of(self.thread_id)

    def load(self, options: ResumeOptions) -> None:
        self._call(
            "initialize", clientInfo={"name": "backscroll", "version": version("backscroll")}
        )
        self.server.send({"method": "initialized"})
        stored = as_dict(self._try("thread/read", threadId=self.thread_id).get("thread"))
        self._require_login(stored)
        recorded = self._recorded_sandbox(stored)
        if options.unarchive:
            self._try("thread/unarchive", threadId=self.thread_id)
        loaded = self._load("thread/fork", options) if options.fork else self._resume(options)
        thread = as_dict(loaded.get("thread"))
        self.thread_id = as_text(thread.get("id")) or self.thread_id
        self._folder = as_text(loaded.get("cwd"))
        self._branch = as_text(as_dict(thread.get("gitInfo")).get("branch")) or None
        if recorded and sandbox.differs(recorded, as_dict(loaded.get("sandbox"))):
            self._overrides = {"sandboxPolicy": recorded}
        self._listener(Opened(self.key, self.thread_id))

    def start_turn(self, message: str) -> str:
        content = [{"type": "text", "text": message}]
        started = self._call(
            "turn/start", threadId=self.thread_id, input=content, **self._overrides
        )
        self._overrides = {}
        return as_text(as_dict(started.get("turn")).get("id"))

    def record_branch(self) -> None:
        """Codex does not notice a checkout by itself."""
        with suppress(NoAnswer):
            now = worktrees.branch_in(self._machine, self._folder) if self._folder else None
            if now is not None and (branch := now or None) != self._branch:
                self._try(
                    "thread/metadata/update", threadId=self.thread_id, gitInfo={"branch": branch}
                )
                self._branch = branch

    def pause_goal(self) -> str | None:
        """Pause an active goal, and give what to tell the user."""
        try:
            goal = as_dict(self._call("thread/goal/get", threadId=self.thread_id).get("goal"))
        except Refusal as refusal:
            # A Codex without goals pursues none, and a thread that is not found will not load.
            if refusal.is_unknown or "not found" in refusal.reason or "disabled" in refusal.reason:
                return None
            raise
        if goal.get("status") != "active":
            return None
        self._call("thread/goal/set", threadId=self.thread_id, status="paused")
        return (
            f"Paused the goal “{as_text(goal.get('objective'))}”, so that Codex starts no work by "
            "itself. In Codex's terminal, /goal resume takes it up again."
        )

    def _resume(self, options: ResumeOptions) -> Json:
        paused = self.pause_goal()
        try:
            return self._load("thread/resume", options)
        except CodexError as error:
            if paused and Remedy.FORK in error.remedies:
                # The goal belongs to whoever holds the thread.
                self._try("thread/goal/set", threadId=self.thread_id, status="active")
                paused = None
            raise
        finally:
            if paused:
                self._listener(Notice(paused))

    def _load(self, method: str, options: ResumeOptions) -> Json:
        params: Json = {"threadId": self.thread_id, "excludeTurns": True}
        if options.folder:
            params["cwd"] = options.folder
        try:
            return self.server.call(method, self.stop, _LOADING_PATIENCE, **params)
        except Refusal as refusal:
            if "active writer" in refusal.reason:
                raise held() from refusal
            if "is archived" in refusal.reason:
                raise CodexError("This thread is archived.", Remedy.UNARCHIVE) from refusal
            raise

    def _require_login(self, stored: Json) -> None:
        answer = self._try("account/read")
        logged_out = answer.get("requiresOpenaiAuth") and not answer.get("account")
        # The answer is about the default provider, and the thread may have another.
        if logged_out and stored.get("modelProvider", "openai") == "openai":
            raise CodexError(f"Codex is not logged in on {self._machine.name}. Run `codex login`.")

    def _recorded_sandbox(self, stored: Json) -> Json | None:
        rollout = as_text(stored.get("path"))
        return sandbox.recorded_sandbox(self._machine, rollout) if rollout else None

    def _call(self, method: str, **params: Any) -> Json:
        return self.server.call(method, self.stop, **params)

    def _try(self, method: str, **params: Any) -> Json:
        try:
            return self._call(method, **params)
        except Refusal:
            return {}
