"""Claude Code's control requests, and the model and mode that they set."""

import itertools

from backscroll.live.choices import Choice, Extras, Menu
from backscroll.live.conversation import Listener, Offered
from backscroll.resume.drivers.claude.modes import MODES
from backscroll.resume.drivers.errors import AgentError
from backscroll.resume.drivers.process import LOADING_PATIENCE, AgentProcess
from backscroll_scanner.reader_kit.values import Json, as_dict, as_dicts, as_text


class Control:
    def __init__(self, process: AgentProcess, listener: Listener) -> None:
        self._process, self._listener = process, listener
        self._numbers = itertools.count(1)
        self._models: dict[Choice, str] = {}  # with the model that each stands for
        self._model: str | None = None
        self._mode: str | None = None

    def initialize(self) -> None:
        answer = self._call("initialize", LOADING_PATIENCE)
        for model in as_dicts(answer.get("models")):
            names = (as_text(model.get(key)) for key in ("value", "displayName", "description"))
            self._models[Choice(*names)] = as_text(model.get("resolvedModel"))
        self._mode = as_text(answer.get("current_permission_mode")) or None
        self._offer()

    def choose(self, extras: Extras) -> None:
        if extras.model:
            self._call("set_model", model=extras.model)
        if extras.mode:
            self._call("set_permission_mode", mode=extras.mode)

    def take_status(self, status: Json) -> None:
        """A turn begins by naming both. The mode also changes in one, as a plan is accepted."""
        before = (self._model, self._mode)
        if model := as_text(status.get("model")):
            aliases = [choice.id for choice, meant in self._models.items() if meant == model]
            self._model = aliases[-1] if aliases else model  # the first is only "default"
        self._mode = as_text(status.get("permissionMode")) or self._mode
        if (self._model, self._mode) != before:
            self._offer()

    def request(self, subtype: str, **fields: str) -> str:
        request_id = f"backscroll-{next(self._numbers)}"
        request = {"subtype": subtype, **fields}
        self._process.send(
            {"type": "control_request", "request_id": request_id, "request": request}
        )
        return request_id

    def _call(self, subtype: str, patience: int = 1, **fields: str) -> Json:
        request_id = self.request(subtype, **fields)
        message = self._process.wait_for(
            lambda message: as_dict(message.get("response")).get("request_id") == request_id,
            patience,
        )
        response = as_dict(message["response"])
        if response.get("subtype") == "error":
            raise AgentError(f"Claude Code refused: {as_text(response.get('error'))}")
        return as_dict(response.get("response"))

    def _offer(self) -> None:
        self._listener(Offered(Menu(tuple(self._models), self._model), Menu(MODES, self._mode)))
