"""A sub-agent's events lie in its parent's file. They become steps of the call that began it."""

from backscroll_scanner.reader_kit.recent import remember
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.values import Json, as_dict, as_dicts, as_text
from backscroll_scanner.readers.copilot.state import REMEMBERED, State
from backscroll_scanner.readers.copilot.tools import DELEGATE, describe, outcome_of


def take_step(out: Recorder, kind: str, agent_id: str, data: Json) -> None:
    state = out.state(State)
    if kind == "session.usage_record":
        state.meter.take_record(out, as_dict(data.get("usage")))
    elif kind == "assistant.message":
        state.meter.take_reply(out, data)
    call_id = as_text(data.get("toolCallId"))
    owner = call_id if kind == "subagent.started" else as_text(data.get("parentToolCallId"))
    if (position := state.delegations.get(owner, state.delegations.get(agent_id))) is None:
        return
    if kind == "subagent.started":
        remember(state.delegations, agent_id, position, REMEMBERED)
    elif kind == "assistant.message":
        _message(out, position, data)
    elif kind == "tool.execution_complete":
        outcome, asked = outcome_of(data), state.subagent_edits.pop(call_id, ())
        out.extend(position, steps=outcome.output, changes=() if outcome.failed else asked)
    elif kind == "subagent.failed":
        out.extend(position, steps=as_text(data.get("error")))


def _message(out: Recorder, position: int, data: Json) -> None:
    state, steps = out.state(State), [as_text(data.get("content"))]
    for request in as_dicts(data.get("toolRequests")):
        call_id, name = as_text(request.get("toolCallId")), as_text(request.get("name"))
        call = describe(name, request.get("arguments"), out.facts.latest_cwd)
        steps.append(f"▸ {name}: {call.input}")
        if call.changes:
            remember(state.subagent_edits, call_id, call.changes, REMEMBERED)
        if name == DELEGATE:
            remember(state.delegations, call_id, position, REMEMBERED)
    out.extend(position, steps="\n\n".join(filter(None, steps)))
