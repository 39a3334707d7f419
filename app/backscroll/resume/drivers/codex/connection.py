"""Loads a thread into Codex without setting it to work, and keeps Codex's facts about it true."""

from contextlib import suppress
from importlib.metadata import version

from msgspec.structs import replace

from backscroll.git import worktrees
from backscroll.live.choices import Choice, Extras, Menu
from backscroll.live.conversation import Listener, Notice, Offered
from backscroll.live.remedies import Remedy
from backscroll.resume.drivers.codex import sandbox
from backscroll.resume.drivers.codex.turn import CodexTurn
from backscroll.resume.drivers.driver import Connection
from backscroll.resume.drivers.errors import AgentError, OpenElsewhere
from backscroll.resume.drivers.process import LOADING_PATIENCE, AgentProcess
from backscroll.resume.drivers.rpc import JsonRpc, Refusal
from backscroll.resume.handoff import agent_command
from backscroll.resume.options import ResumeOptions
from backscroll.system.machine import Machine, NoAnswer
from backscroll_scanner.model import Thread
from backscroll_scanner.reader_kit.values import Json, as_dict, as_dicts, as_text


class CodexConnection(Connection):
    def __init__(self, thread: Thread, options: ResumeOptions, listener: Listener) -> None:
        command = agent_command(thread, options)
        command = replace(command, argv=(command.argv[0], "app-server"))
        super().__init__(AgentProcess("Codex", command, thread.host), thread, options, listener)
        self._rpc, self._machine = JsonRpc(self.process), Machine(thread.host)
        self._id = thread.id
        self._folder = command.cwd or ""
        self._branch: str | None = None
        self._overrides: Json = {}  # for the first turn
        self._offered = Offered()

    def load(self) -> Thread:
        client = {"name": "backscroll", "version": version("backscroll")}
        self._rpc.call("initialize", {"clientInfo": client})
        self._rpc.notify("initialized")
        loaded = self._start() if self.options.start_in else self._reopen()
        thread = as_dict(loaded.get("thread"))
        self._id = as_text(thread.get("id")) or self._id
        self._folder = as_text(loaded.get("cwd"))
        self._branch = as_text(as_dict(thread.get("gitInfo")).get("branch")) or None
        policy = self._overrides.get("sandboxPolicy") or as_dict(loaded.get("sandbox"))
        modes = sandbox.modes(policy, loaded.get("approvalPolicy"))
        self._offered = Offered(self._models(as_text(loaded.get("model"))), modes)
        self.listener(self._offered)
        return replace(self.thread, id=self._id)

    def new_turn(self) -> CodexTurn:
        overrides, self._overrides = self._overrides, {}
        return CodexTurn(self.process, self.listener, self._rpc, self._id, overrides, self._offer)

    def after_turn(self) -> bool:
        """The turn is over whatever happens here; the next one will meet any trouble."""
        with suppress(AgentError):
            paused = self._pause_goal()  # the turn may have set one
            self._record_branch()
            if not paused:
                return True
            self.listener(Notice(paused))
        return False

    def _offer(self, chosen: Extras) -> None:
        if chosen.model or chosen.mode:
            models, modes = self._offered.models, self._offered.modes
            self._offered = Offered(models.at(chosen.model), modes.at(chosen.mode))
            self.listener(self._offered)

    def _start(self) -> Json:
        self._require_login({})
        return self._rpc.call("thread/start", {"cwd": self._folder}, LOADING_PATIENCE)

    def _reopen(self) -> Json:
        stored = as_dict(self._try("thread/read", threadId=self._id).get("thread"))
        self._require_login(stored)
        rollout = as_text(stored.get("path"))
        recorded = sandbox.recorded_sandbox(self._machine, rollout) if rollout else None
        if self.options.unarchive:
            self._try("thread/unarchive", threadId=self._id)
        loaded = self._load("thread/fork") if self.options.fork else self._resume()
        if recorded and sandbox.differs(recorded, as_dict(loaded.get("sandbox"))):
            self._overrides = {"sandboxPolicy": recorded}
        return loaded

    def _resume(self) -> Json:
        paused = self._pause_goal()
        try:
            return self._load("thread/resume")
        except OpenElsewhere:
            if paused:  # the goal belongs to whoever holds the thread
                self._try("thread/goal/set", threadId=self._id, status="active")
                paused = None
            raise
        finally:
            if paused:
                self.listener(Notice(paused))

    def _load(self, method: str) -> Json:
        params: Json = {"threadId": self._id, "excludeTurns": True}
        if self.options.folder:
            params["cwd"] = self.options.folder
        try:
            return self._rpc.call(method, params, LOADING_PATIENCE)
        except Refusal as refusal:
            if "active writer" in refusal.reason:
                raise OpenElsewhere(can_fork=True) from refusal
            if "is archived" in refusal.reason:
                raise AgentError("This thread is archived.", Remedy.UNARCHIVE) from refusal
            raise

    def _require_login(self, stored: Json) -> None:
        answer = self._try("account/read")
        logged_out = answer.get("requiresOpenaiAuth") and not answer.get("account")
        # The answer is about the default provider, and the thread may have another.
        if logged_out and stored.get("modelProvider", "openai") == "openai":
            raise AgentError(f"Codex is not logged in on {self._machine.name}. Run `codex login`.")

    def _models(self, current: str) -> Menu:
        choices = (
            Choice(*(as_text(model.get(key)) for key in ("model", "displayName", "description")))
            for model in as_dicts(self._try("model/list").get("data"))
        )
        return Menu(tuple(choices), current or None)

    def _record_branch(self) -> None:
        """Codex does not notice a checkout by itself."""
        with suppress(NoAnswer):
            now = worktrees.branch_in(self._machine, self._folder) if self._folder else None
            if now is not None and (branch := now or None) != self._branch:
                self._try("thread/metadata/update", threadId=self._id, gitInfo={"branch": branch})
                self._branch = branch

    def _pause_goal(self) -> str | None:
        """Pause an active goal, and give what to tell the user."""
        try:
            goal = as_dict(self._rpc.call("thread/goal/get", {"threadId": self._id}).get("goal"))
        except Refusal as refusal:
            # A Codex without goals pursues none, and a thread that is not found will not load.
            if refusal.is_unknown or "not found" in refusal.reason or "disabled" in refusal.reason:
                return None
            raise
        if goal.get("status") != "active":
            return None
        self._rpc.call("thread/goal/set", {"threadId": self._id, "status": "paused"})
        return (
            f"Paused the goal “{as_text(goal.get('objective'))}”, so that Codex starts no work by "
            "itself. In Codex's terminal, /goal resume takes it up again."
        )

    def _try(self, method: str, **params: object) -> Json:
        try:
            return self._rpc.call(method, params)
        except Refusal:
            return {}
