"""For agents that record a provider's error in the same way whether or not they try again."""

from msgspec import Struct

from backscroll_scanner.model import Failure
from backscroll_scanner.reader_kit.recorder import Recorder


class Retries(Struct, array_like=True):
    """An error ends its turn, until the turn is seen to go on. Make a new one for each turn."""

    last_error: int | None = None

    def fail(self, out: Recorder, failure: Failure) -> None:
        self.go_on(out)
        self.last_error = out.fail(failure)

    def go_on(self, out: Recorder) -> None:
        if self.last_error is not None:
            out.amend(self.last_error, failure=None)
            self.last_error = None
