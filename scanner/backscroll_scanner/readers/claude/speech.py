"""Records what is said in the person's name: prompts, and all that is injected among them."""

from backscroll_scanner.model import Cause, Failure, Image, Kind
from backscroll_scanner.reader_kit.images import images_in
from backscroll_scanner.reader_kit.plans import plan_heading
from backscroll_scanner.reader_kit.recorder import Recorder, title_from
from backscroll_scanner.reader_kit.values import Json, as_time
from backscroll_scanner.readers.claude import messages
from backscroll_scanner.readers.claude.calls import Calls
from backscroll_scanner.readers.claude.rollout import Rollout
from backscroll_scanner.readers.claude.state import State
from backscroll_scanner.readers.claude.survey import SIDE_QUESTION

_SENT_TOGETHER_SECONDS = 0.5


class Speech:
    def __init__(self, rollout: Rollout, out: Recorder, calls: Calls) -> None:
        self._rollout = rollout
        self._out = out
        self._calls = calls
        self._state = out.state(State)

    def begin_turn(self) -> None:
        """Messages that waited in the queue are sent together, and so share a turn."""
        out, state = self._out, self._state
        if state.calls.told_to_stop and out.turn_is_open:
            now, out.time = out.time, None
            out.fail(Failure(Cause.STOPPED_BY_USER))
            out.time = now
        since, state.unanswered_since = state.unanswered_since, out.time
        is_together = since and out.time and abs(out.time - since) < _SENT_TOGETHER_SECONDS
        if not (is_together and out.turn_is_open):
            out.begin_turn()
        state.calls.told_to_stop = state.calls.plan_went_on = False
        state.queue.note_turn()

    def prompt(self, record: Json, text: str, images: tuple[Image, ...]) -> None:
        out, state = self._out, self._state
        is_asked_by_agent = out.facts.spawned and not out.facts.id.startswith(SIDE_QUESTION)
        if out.facts.spawned and state.copies.inheriting:
            out.context(text)
        elif is_asked_by_agent:
            state.task = state.task or title_from(messages.as_title(text))
            out.context(text)
        elif plan := messages.handed_over_plan(record, text):
            out.suggest_title(plan_heading(plan.text))
            out.add(Kind.ASSISTANT, plan.text)  # the model wrote it, in the thread before
            self.interject(plan.feedback)
        else:
            out.suggest_title(messages.as_title(text))
            out.prompt(text, images=images)

    def interject(self, text: str) -> None:
        """Take words that were typed into a dialog. They begin no turn, and title nothing."""
        if text:
            self._out.add(Kind.USER, text)

    def aside(self, record: Json, blocks: list[Json], images: tuple[Image, ...] = ()) -> None:
        """Take what was said in the middle of a turn."""
        typed, injected = messages.sort_texts(record, blocks)
        self.inject(injected)
        if typed or images:
            self._out.continue_turn()
            self.prompt(record, typed, images)

    def deliver_queued(self) -> None:
        """Take the messages that were handed to the turn, of which only the queue has a record."""
        if not self._state.queue.handed:
            return
        out = self._out
        time, place = out.time, out.place
        for out.place in self._state.queue.deliver():
            record = self._rollout.record_at(out.place)
            out.time = as_time(record.get("timestamp"))
            blocks = messages.blocks_of(record.get("content") or "")
            self.aside(record, blocks, self.images(record, blocks))
        out.time, out.place = time, place

    def inject(self, texts: list[str]) -> None:
        out, state = self._out, self._state
        for text in texts:
            if text.startswith(messages.REPORTS):
                self._calls.report(text)
            elif not text.startswith(messages.INTERRUPTED):
                self.notice(text)
            elif not state.calls.plan_went_on:
                out.fail(Failure(Cause.STOPPED_BY_USER, text.strip()))

    def notice(self, text: str) -> None:
        out, state, shown = self._out, self._state, messages.as_shown(text)
        out.context(shown)
        if text.startswith(messages.FROM_AGENTS):
            state.task = state.task or title_from(shown.removeprefix(messages.FROM_AGENTS[-1]))
        # A hook or a command has dealt with the prompt, so no answer is owed.
        is_dealt_with = text.startswith((messages.HOOK_REFUSAL, messages.COMMAND_OUTPUT))
        if is_dealt_with and state.unanswered_since and out.turn_is_open:
            out.complete()

    def images(self, record: Json, blocks: list[Json]) -> tuple[Image, ...]:
        if messages.has_image(blocks):
            return images_in(record, self._out.place)
        return ()
