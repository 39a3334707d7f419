"""One open conversation, and the part of its turn that the index does not have yet."""

from typing import Literal

from msgspec.structs import replace
from PySide6.QtCore import QObject, Qt, Signal

from backscroll.library.library import Library
from backscroll.live.choices import Option
from backscroll.live.conversation import (
    ApprovalAsked,
    Notice,
    Opened,
    Retrying,
    TextDelta,
    TextFinished,
    ToolFinished,
    ToolStarted,
    Trouble,
    TurnEnded,
    TurnStarted,
    Update,
)
from backscroll.resume.conversations import open_conversation
from backscroll.resume.options import ResumeOptions
from backscroll_scanner.model import State, Thread

WayHere = Literal["engine", "agent"]


class Live(QObject):
    """It has no widgets, so it goes on while another thread is shown."""

    changed = Signal()
    streamed = Signal()  # only the text grew
    heard = Signal(object)  # any other `Update`, once it has been applied
    _arrived = Signal(object)

    def __init__(
        self,
        thread: Thread,
        way: WayHere,
        options: ResumeOptions,
        library: Library,
        parent: QObject,
    ) -> None:
        super().__init__(parent)
        self.subject, self.way, self.options = thread, way, options
        self.landing = thread.key  # of the thread that turns land in, which may be a new one
        self.draft = ""
        self.last_message = ""
        self.busy = False
        self.sending = False  # the draft is on its way, and not yet safe in the history
        self.queued = False  # the draft goes once this turn has completed
        self.stopping = False
        self.text = ""
        self.steps: dict[str, ToolStarted] = {}  # those that still run
        self.approvals: list[ApprovalAsked] = []
        self.notices: list[str] = []
        self.retrying: Retrying | None = None
        self.ending: TurnEnded | Trouble | None = None
        self._streaming = False
        self._events_before = thread.events
        self._arrived.connect(self._apply, Qt.ConnectionType.QueuedConnection)
        self.conversation = open_conversation(way, thread, options, self._arrived.emit, library)

    @property
    def summary(self) -> str:
        """The reply that Backscroll made from the records, and which is in no history."""
        ending = self.ending
        return (
            (ending.reply or "") if isinstance(ending, TurnEnded) and ending.reply_is_ours else ""
        )

    @property
    def has_run(self) -> bool:
        return self.busy or isinstance(self.ending, TurnEnded)

    def edit(self, draft: str) -> None:
        if draft != self.draft:
            self.draft, self.queued = draft, False

    def send(self) -> None:
        if not self.busy:
            self._start(self.draft.strip())
        elif not (self.sending or self.stopping):
            self.queued = True
            self.changed.emit()

    def ask_where_it_stands(self) -> None:
        self._start("")

    def answer(self, asked: ApprovalAsked, option: Option) -> None:
        if asked in self.approvals:
            self.approvals.remove(asked)
            self.conversation.approve(asked.id, option)
            self.changed.emit()

    def stop(self) -> None:
        if self.busy:
            self.stopping, self.queued = True, False
            self.approvals.clear()
            self.conversation.stop()
            self.changed.emit()

    def catch_up(self, thread: Thread) -> None:
        """Take the landing thread as the index now has it."""
        grew = thread.events != self.subject.events
        if thread.key != self.subject.key:
            self.options = replace(self.options, fork=False, start_in=None)  # it has begun
            self._events_before = 0
        self.subject = thread
        if not self._streaming and (grew or self._turn_is_indexed()):
            self.text = ""
        self.changed.emit()

    def _start(self, message: str) -> None:
        self.busy, self.sending = True, bool(message)
        self.text, self.notices, self.ending = "", [], None
        self._events_before = self.subject.events
        self.conversation.send(message or None)
        self.changed.emit()

    def _turn_is_indexed(self) -> bool:
        return self.subject.events > self._events_before and not self.subject.unfinished

    def _apply(self, update: Update) -> None:
        self.retrying = update if isinstance(update, Retrying) else None
        match update:
            case Opened(key):
                self.landing = key
            case TurnStarted() if self.sending:
                self.last_message, self.draft, self.sending = self.draft, "", False
            case TextDelta(text):
                self.text = self.text + text if self._streaming else text
                self._streaming = True
                self.streamed.emit()
                return
            case TextFinished(discarded):
                # Finished text stays until the transcript has it, so that it does not blink.
                self.text, self._streaming = "" if discarded else self.text, False
            case ToolStarted():
                self.steps[update.id] = update
            case ToolFinished():
                self.steps.pop(update.id, None)
            case ApprovalAsked() if not self.stopping:
                self.approvals.append(update)
            case Notice(text) if text not in self.notices:
                self.notices.append(text)
            case TurnEnded() | Trouble():
                self._end(update)
        self.heard.emit(update)
        self.changed.emit()

    def _end(self, ending: TurnEnded | Trouble) -> None:
        self.ending, queued = ending, self.queued
        self.busy = self.sending = self.queued = self.stopping = self._streaming = False
        self.steps.clear()
        self.approvals.clear()
        completed = isinstance(ending, TurnEnded) and ending.state is State.COMPLETED
        if not completed or self._turn_is_indexed():
            self.text = ""
        if queued and completed and not self.summary:  # a summary is read here or nowhere
            self.send()
