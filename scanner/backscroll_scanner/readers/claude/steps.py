"""A sub-agent's steps inside its parent's file, which become part of the call that started it.

1.0 writes them as sidechain records. Early 2.1 writes them inside `progress` records, besides the
sub-agent's own file.
"""

from backscroll_scanner.model import Action, FileChange
from backscroll_scanner.reader_kit.recent import remember
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.values import Json, as_dict, as_dicts, as_text, texts_of
from backscroll_scanner.readers.claude import results, tools
from backscroll_scanner.readers.claude.clues import text_digest
from backscroll_scanner.readers.claude.edits import change_in
from backscroll_scanner.readers.claude.rollout import Rollout
from backscroll_scanner.readers.claude.state import State

_REMEMBERED_STEPS = 32


class Steps:
    def __init__(self, rollout: Rollout, out: Recorder) -> None:
        self._rollout = rollout
        self._out = out
        self._state = out.state(State).calls

    def progress(self, record: Json, data: Json) -> None:
        state, agent_id = self._state, as_text(data.get("agentId"))
        position = state.tasks.get(as_text(record.get("parentToolUseID")))
        if position is None:
            return
        if child_id := self._rollout.side.children.get(agent_id):
            self._out.amend(position, child_id=child_id)
            return
        if agent_id not in state.inlined:
            state.inlined = [*state.inlined[-_REMEMBERED_STEPS:], agent_id]
        self._take(position, _step_in(record))

    def sidechain(self, record: Json) -> None:
        """Nothing names the call, but the first step repeats its prompt."""
        state = self._state
        position = state.sidechains.get(as_text(record.get("parentUuid")))
        if position is None:
            prompt = text_digest(texts_of(as_dict(record.get("message")).get("content")))
            position = state.prompts.get(prompt, max(state.prompts.values(), default=None))
        if position is not None:
            remember(state.sidechains, as_text(record.get("uuid")), position, _REMEMBERED_STEPS)
            self._take(position, record)

    def _take(self, position: int, step: Json) -> None:
        for block in _blocks_of(step):
            kind, text, changes = block.get("type"), "", tuple[FileChange, ...]()
            if kind == "tool_use":
                text = self._call(block)
            elif kind == "tool_result":
                details = as_dict(step.get("toolUseResult"))
                text = results.output_of(block.get("content"), details)
                changes = self._changes(block, details)
            elif kind == "text" and step.get("type") == "assistant":
                text = as_text(block.get("text"))
            if text or changes:
                self._out.extend(position, steps=text, changes=changes)

    def _call(self, block: Json) -> str:
        name = as_text(block.get("name"))
        call = tools.describe(name, block.get("input"))
        if call.action is Action.EDIT and (place := self._out.place):
            remember(self._state.step_edits, as_text(block.get("id")), place, _REMEMBERED_STEPS)
        return f"▸ {name}: {call.input}"

    def _changes(self, result: Json, details: Json) -> tuple[FileChange, ...]:
        call_id = as_text(result.get("tool_use_id"))
        place = self._state.step_edits.pop(call_id, None)
        if place is None or result.get("is_error") is True:
            return ()
        if change := change_in(details):
            return (change,)
        for block in _blocks_of(_step_in(self._rollout.record_at(place))):
            if block.get("id") == call_id:
                return tools.describe(as_text(block.get("name")), block.get("input")).changes
        return ()


def _step_in(record: Json) -> Json:
    return as_dict(as_dict(record.get("data")).get("message")) or record


def _blocks_of(step: Json) -> list[Json]:
    return as_dicts(as_dict(step.get("message")).get("content"))
