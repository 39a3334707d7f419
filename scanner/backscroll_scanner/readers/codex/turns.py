"""Follows where turns begin, how they end, and which ones were rolled back."""

from msgspec import Struct

from backscroll_scanner.model import Divider, Failure, Kind
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.values import Json, as_text
from backscroll_scanner.readers.codex.failures import abort_of, ends_turn, failure_of

_REMEMBERED_PROMPTS = 1000


class Turns(Struct, omit_defaults=True):
    marked: bool = False  # the turn began with a marker, so it should end with one
    awaits_marker: bool = False
    failed: bool = False
    unprompted_since: int | None = None  # where the turn began, until it has a prompt
    prompts: list[int] = []  # where a rollback of each would cut

    def begin(self, out: Recorder, *, marked: bool) -> None:
        out.begin_turn()
        self.marked = self.awaits_marker = marked
        self.failed, self.unprompted_since = False, out.count

    def note_prompt(self, out: Recorder) -> None:
        self.carry_on(out)
        self.prompts.append(out.count if self.unprompted_since is None else self.unprompted_since)
        del self.prompts[:-_REMEMBERED_PROMPTS]
        self.unprompted_since = None

    def note_reply(self, phase: object, out: Recorder) -> None:
        """A final answer ends a turn well, even if the file stops short of the end marker."""
        if phase == "final_answer" or (not self.marked and phase != "commentary"):
            out.complete()

    def carry_on(self, out: Recorder) -> None:
        """The model is still at work, whatever seemed to end its turn."""
        if self.failed or self.awaits_marker or not self.marked:
            self.failed = False
            out.continue_turn()

    def complete(self, event: Json, resets_at: float | None, out: Recorder) -> None:
        self.awaits_marker = False
        if self.failed:
            return
        if error := event.get("error"):
            details = error if isinstance(error, dict) else {"message": error}
            self._fail(failure_of(details, resets_at, out.time), out)
        else:
            out.complete()

    def abort(self, event: Json, out: Recorder) -> None:
        self.awaits_marker = False
        if not self.failed:
            self._fail(abort_of(event), out)

    def take_error(self, error: Json, resets_at: float | None, out: Recorder) -> None:
        if ends_turn(error) and (out.turn_is_open or not self.marked):
            self._fail(failure_of(error, resets_at, out.time), out)
        else:
            out.add(Kind.ERROR, as_text(error.get("message")))

    def roll_back(self, count: int, out: Recorder) -> None:
        count = min(count, len(self.prompts))
        if count > 0:
            out.undo(self.prompts[-count])
            del self.prompts[-count:]
            self.awaits_marker = False
            turns = "1 turn" if count == 1 else f"{count} turns"
            out.divider(Divider.ROLLBACK, f"Rolled back {turns}")

    def _fail(self, failure: Failure, out: Recorder) -> None:
        self.failed = True
        out.fail(failure)
