"""Pi's commands, and the model that they set."""

import itertools

from backscroll.live.choices import Choice, Menu
from backscroll.live.conversation import Listener, Offered
from backscroll.resume.drivers.errors import AgentError
from backscroll.resume.drivers.process import LOADING_PATIENCE, AgentProcess
from backscroll_scanner.reader_kit.values import Json, as_dict, as_dicts, as_text


class Commands:
    def __init__(self, process: AgentProcess, listener: Listener) -> None:
        self._process, self._listener = process, listener
        self._numbers = itertools.count(1)
        self._models: tuple[Choice, ...] = ()

    def initialize(self) -> Json:
        """Give Pi's state."""
        state = self._call({"type": "get_state"}, LOADING_PATIENCE)
        models = as_dicts(self._call({"type": "get_available_models"}).get("models"))
        self._models = tuple(
            Choice(_id_of(each), as_text(each.get("name")) or _id_of(each), _id_of(each))
            for each in models
        )
        self._offer(as_dict(state.get("model")))
        return state

    def set_model(self, name: str) -> None:
        provider, _, model = Menu(self._models).id_of(name).partition("/")
        self._offer(self._call({"type": "set_model", "provider": provider, "modelId": model}))

    def send(self, command: Json) -> str:
        command_id = f"backscroll-{next(self._numbers)}"
        self._process.send({"id": command_id, **command})
        return command_id

    def _call(self, command: Json, patience: int = 1) -> Json:
        command_id = self.send(command)
        return data_of(self._process.wait_for(lambda m: m.get("id") == command_id, patience))

    def _offer(self, current: Json) -> None:
        self._listener(Offered(Menu(self._models, _id_of(current) if current else None)))


def data_of(response: Json) -> Json:
    if not response.get("success"):
        raise AgentError(f"Pi refused: {as_text(response.get('error'))}")
    return as_dict(response.get("data"))


def _id_of(model: Json) -> str:
    return f"{as_text(model.get('provider'))}/{as_text(model.get('id'))}"
