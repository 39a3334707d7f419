"""Words for where a turn stands."""

from backscroll.live.conversation import TurnEnded
from backscroll.text import start_of
from backscroll.ui.conversation.live import Live
from backscroll.ui.widgets.excerpt import one_line
from backscroll_scanner.model import State

_SHOWN_STEPS = 4
_SHOWN_CHARACTERS = 160


def status_of(live: Live) -> str:
    if live.stopping:
        return "Stopping…"
    if live.approvals:
        return "Waiting for your approval"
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


def steps_of(live: Live) -> str:
    """Give a line for each tool that runs. While an approval waits, that says more."""
    steps = [] if live.approvals else list(live.steps.values())
    lines = [f"{step.name}  {_brief(step.input)}" for step in steps[:_SHOWN_STEPS]]
    if more := steps[_SHOWN_STEPS:]:
        lines.append(f"and {len(more)} more")
    return "\n".join(lines)


def _brief(text: str) -> str:
    return start_of(one_line(text), _SHOWN_CHARACTERS)
