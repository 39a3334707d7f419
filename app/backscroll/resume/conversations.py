"""Opens a live conversation, whatever is behind it."""

from functools import partial
from typing import TYPE_CHECKING, Literal

from backscroll.live.conversation import Conversation, Listener
from backscroll.resume.options import ResumeOptions
from backscroll_scanner.model import Thread

if TYPE_CHECKING:
    from backscroll.resume.drivers.summaries import Index


def open_conversation(
    way: Literal["engine", "agent"],
    thread: Thread,
    options: ResumeOptions,
    listener: Listener,
    index: "Index",
) -> Conversation:
    """This neither blocks, starts nor writes anything: the first `send` does.

    After a `Trouble`, to retry is to `send` again. For a remedy that changes the options, close
    the conversation and open another. Close it, too, before a terminal gets the thread.
    """
    if way == "engine":
        from backscroll.engine.client import EngineConversation

        return EngineConversation(thread, options.for_engine(), listener)

    from backscroll.resume.agent_conversation import AgentConversation

    if options.start_in and options.brief:
        from backscroll.resume.handover.conversation import Handover

        start = partial(AgentConversation, thread, options, index=index)
        return Handover(thread, options.brief, listener, start)
    return AgentConversation(thread, options, listener, index)
