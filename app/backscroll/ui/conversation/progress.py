"""Words for where a turn stands."""

from backscroll.live.conversation import ApprovalAsked, TurnEnded
from backscroll.text import start_of
from backscroll.ui.conversation.live import Live, Request
from backscroll.ui.widgets.excerpt import one_line
from backscroll.ui.window_state import Activity
from backscroll_scanner.model import State

_SHOWN_STEPS = 4
_SHOWN_CHARACTERS = 160


def status_of(live: Live) -> str:
    if live.stopping:
        return "Stopping…"
    if live.requests:
        return waiting_for(live.requests[0])
    if retrying := live.retrying:
        pause = f" in {retrying.seconds:.0f} s" if retrying.seconds >= 1 else ""
        return f"Trying again{pause} (attempt {retrying.attempt}): {_brief(retrying.reason)}"
    if live.queued:
        return "Working… Your message goes when this turn is finished."
    if live.busy:
        return "Sending…" if live.sending else "Working…"
    match live.ending:
        case TurnEnded(cause=cause) if cause:
            return f"{cause.label}. Send a message to go on."
        case TurnEnded(state=State.RUNNING):
            return "This thread is running elsewhere."
    return "Your message starts a fork of this thread." if live.options.fork else ""


def waiting_for(request: Request) -> str:
    return f"Waiting for your {'approval' if isinstance(request, ApprovalAsked) else 'answer'}"


def activity_of(live: Live) -> Activity:
    if live.requests:
        return "approval" if isinstance(live.requests[0], ApprovalAsked) else "question"
    return "working" if live.busy else "open"


def notices_of(live: Live) -> str:
    caution = live.driver.caution if live.driver and not live.last_sent else ""
    return "\n".join(filter(None, (caution, *live.notices)))


def steps_of(live: Live) -> str:
    """Give a line for each tool that runs. While a request waits, that says more."""
    steps = [] if live.requests else list(live.steps.values())
    lines = [f"{step.name}  {_brief(step.input)}" for step in steps[:_SHOWN_STEPS]]
    if more := steps[_SHOWN_STEPS:]:
        lines.append(f"and {len(more)} more")
    return "\n".join(lines)


def _brief(text: str) -> str:
    return start_of(one_line(text), _SHOWN_CHARACTERS)
