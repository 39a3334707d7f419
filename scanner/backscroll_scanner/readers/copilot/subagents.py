"""A sub-agent's events lie in its parent's file. They become steps of the call that began it."""

from backscroll_scanner.model import Event
from backscroll_scanner.reader_kit.cursor import Cursor, Facts
from backscroll_scanner.reader_kit.recent import remember
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.values import Json, as_dict, as_dicts, as_text
from backscroll_scanner.readers.copilot.state import REMEMBERED, State
from backscroll_scanner.readers.copilot.tools import DELEGATE, add_request, outcome_of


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
        call_id, call = as_text(request.get("toolCallId")), _as_call(request, out.facts.latest_cwd)
        steps.append(f"▸ {call.name}: {call.input}")
        if call.changes:
            remember(state.subagent_edits, call_id, call.changes, REMEMBERED)
        if call.name == DELEGATE:
            remember(state.delegations, call_id, position, REMEMBERED)
    out.extend(position, steps="\n\n".join(filter(None, steps)))


def _as_call(request: Json, folder: str | None) -> Event:
    """Record a request on the side, so that it reads as the parent's own calls do."""
    events: list[Event] = []
    aside = Recorder(Cursor(Facts(latest_cwd=folder)), lambda delta, _: events.extend(delta.events))
    add_request(aside, "", as_text(request.get("name")), request.get("arguments"))
    aside.flush()
    return events[0]
