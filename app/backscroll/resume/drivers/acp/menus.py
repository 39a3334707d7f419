"""An ACP session's models and modes. Agents offer them as config options, or in an older way."""

from collections.abc import Iterator, Sequence
from typing import Literal

from acp import schema

from backscroll.live.choices import Choice, Menu
from backscroll.live.conversation import Offered
from backscroll_scanner.reader_kit.values import Json, as_dict, as_dicts, as_text

Setting = Literal["model", "mode"]


class Menus:
    def __init__(self) -> None:
        self._menus: dict[Setting, Menu] = {"model": Menu(), "mode": Menu()}
        self._option_ids: dict[Setting, str] = {}

    @property
    def offered(self) -> Offered:
        return Offered(self._menus["model"], self._menus["mode"])

    def take_session(self, answer: Json) -> None:
        session = schema.LoadSessionResponse.model_validate(answer)
        if modes := session.modes:
            choices = (Choice(m.id, m.name, m.description or "") for m in modes.available_modes)
            self._menus["mode"] = Menu(tuple(choices), modes.current_mode_id)
        if models := as_dict(answer.get("models")):
            choices = (
                Choice(*(as_text(model.get(key)) for key in ("modelId", "name", "description")))
                for model in as_dicts(models.get("availableModels"))
            )
            self._menus["model"] = Menu(tuple(choices), as_text(models.get("currentModelId")))
        self.take_options(session.config_options or ())

    def take_options(self, options: Sequence[object]) -> None:
        selects = [each for each in options if isinstance(each, schema.SessionConfigOptionSelect)]
        for setting in self._menus:
            if option := next((o for o in selects if (o.category or o.id) == setting), None):
                self._menus[setting] = Menu(tuple(_choices_of(option)), option.current_value)
                self._option_ids[setting] = option.id

    def now_at(self, setting: Setting, value: str) -> Offered:
        self._menus[setting] = self._menus[setting].at(value)
        return self.offered

    def choose(self, setting: Setting, name: str, session_id: str) -> tuple[str, Json]:
        """Give the request that makes it so."""
        value = self._menus[setting].id_of(name)
        self.now_at(setting, value)
        if option_id := self._option_ids.get(setting):
            params = {"sessionId": session_id, "configId": option_id, "value": value}
            return "session/set_config_option", params
        return f"session/set_{setting}", {"sessionId": session_id, f"{setting}Id": value}


def _choices_of(option: schema.SessionConfigOptionSelect) -> Iterator[Choice]:
    for entry in option.options:
        for each in (
            entry.options if isinstance(entry, schema.SessionConfigSelectGroup) else [entry]
        ):
            yield Choice(each.value, each.name, each.description or "")
