"""Opens a live conversation, whatever is behind it."""

from typing import Literal

from backscroll.live.conversation import Conversation, Listener
from backscroll.resume.options import ResumeOptions
from backscroll_scanner.model import Thread


def open_conversation(
    way: Literal["engine", "agent"], thread: Thread, options: ResumeOptions, listener: Listener
) -> Conversation:
    """This neither blocks, starts nor writes anything: the first `send` does.

    After a `Trouble`, "retry" is another `send`. For "fork" and "unarchive", close the
    conversation and open one with that option. For "terminal", close it, then hand over.
    """
    if way == "engine":
        from backscroll.engine.client import EngineConversation

        return EngineConversation(thread, options.for_engine(), listener)

    from backscroll.resume.drivers.codex.driver import CodexConversation

    return CodexConversation(thread, options, listener)
