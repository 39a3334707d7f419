"""Why a conversation with an agent cannot go on."""

import logging

from backscroll.errors import UserError
from backscroll.live.conversation import Trouble
from backscroll.live.remedies import Remedy

_log = logging.getLogger(__name__)


class AgentError(UserError):
    def __init__(self, message: str, *remedies: Remedy) -> None:
        super().__init__(message)
        self.remedies = remedies or (Remedy.RETRY, Remedy.TERMINAL)

    @staticmethod
    def of(error: Exception, label: str) -> "AgentError":
        if isinstance(error, AgentError):
            return error
        if isinstance(error, UserError | OSError):
            return AgentError(str(error))
        _log.error("The driver for %s failed", label, exc_info=error)
        return AgentError(f"Backscroll could not follow {label}: {error!r}")

    @property
    def trouble(self) -> Trouble:
        return Trouble(str(self), self.remedies)


class Stopped(AgentError):
    def __init__(self, label: str) -> None:
        super().__init__(f"Stopped before {label} took the message.", Remedy.RETRY)


class OpenElsewhere(AgentError):
    def __init__(self, *, can_fork: bool) -> None:
        super().__init__(
            "This thread is open elsewhere. An agent may keep it for a minute after it quits.",
            *((Remedy.RETRY, Remedy.FORK) if can_fork else (Remedy.RETRY,)),
        )
