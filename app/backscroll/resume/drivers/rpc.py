"""JSON-RPC with an agent's process."""

import itertools

from backscroll.resume.drivers.errors import AgentError
from backscroll.resume.drivers.process import AgentProcess
from backscroll.text import start_of
from backscroll_scanner.reader_kit.values import Json, as_dict, as_text

UNKNOWN_METHOD = -32601


class Refusal(AgentError):
    """The agent answered a request with an error."""

    def __init__(self, label: str, error: Json) -> None:
        self.reason = as_text(error.get("message"))
        # A server in Rust fails to parse a method that it does not know.
        self.is_unknown = error.get("code") == UNKNOWN_METHOD or "unknown variant" in self.reason
        if self.is_unknown:
            super().__init__(f"This {label} is too old; update it: {start_of(self.reason, 80)}")
        else:
            super().__init__(f"{label} refused: {start_of(self.reason, 1000)}")


class JsonRpc:
    """The agent's own requests and notifications come from `process.receive`."""

    def __init__(self, process: AgentProcess) -> None:
        self._process = process
        self._numbers = itertools.count(1)

    def notify(self, method: str) -> None:
        self._process.send({"method": method})

    def request(self, method: str, params: Json) -> int:
        """Do not wait for the answer."""
        number = next(self._numbers)
        self._process.send({"id": number, "method": method, "params": params})
        return number

    def call(self, method: str, params: Json, patience: int = 1) -> Json:
        number = self.request(method, params)
        # The agent numbers its own requests too, so only the method tells them from answers.
        answer = self._process.wait_for(
            lambda message: message.get("id") == number and "method" not in message, patience
        )
        if "error" in answer:
            raise Refusal(self._process.label, as_dict(answer["error"]))
        return as_dict(answer.get("result"))
