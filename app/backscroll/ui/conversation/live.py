"""One open conversation, and the part of its turn that the index does not have yet."""

from typing import Literal

from msgspec.structs import replace
from PySide6.QtCore import QObject, Qt, Signal

from backscroll.library.library import Library
from backscroll.live.choices import Answers, Extras, Menu, Option, Picture
from backscroll.live.conversation import (
    ApprovalAsked,
    Notice,
    Offered,
    Opened,
    QuestionsAsked,
    Retrying,
    TextDelta,
    TextFinished,
    ToolFinished,
    ToolStarted,
    Trouble,
    TurnEnded,
    TurnStarted,
    Update,
    Withdrawn,
)
from backscroll.live.remedies import Remedy
from backscroll.resume import ways
from backscroll.resume.conversations import open_conversation
from backscroll.resume.drafts import Draft
from backscroll.resume.options import ResumeOptions
from backscroll_scanner.model import Cause, State, Thread

WayHere = Literal["engine", "agent"]
Request = ApprovalAsked | QuestionsAsked


class Live(QObject):
    """It has no widgets, so it goes on while another thread is shown."""

    changed = Signal()
    edited = Signal()  # only the draft changed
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
        self.pictures: tuple[Picture, ...] = ()
        self.model: str | None = None  # chosen, and yet to go with a message
        self.mode: str | None = None
        self.driver = ways.driver_for(thread, options) if way == "agent" else None
        self.offered = Offered(modes=Menu(self.driver.modes if self.driver else ()))
        self.last_sent = Draft()
        self.busy = False
        self.sending = False  # the draft is on its way, and not yet safe in the history
        self.queued = False  # the draft goes once this turn has completed
        self.stopping = False
        self.text = ""
        self.steps: dict[str, ToolStarted] = {}  # those that still run
        self.requests: list[Request] = []  # those that wait for the user
        self.notices: list[str] = []
        self.retrying: Retrying | None = None
        self.ending: TurnEnded | Trouble | None = None
        self._streaming = False
        self._sent = Extras()
        self._unanswered = False  # the message was taken, and nothing has come of it
        self._events_before = thread.events
        self._arrived.connect(self._apply, Qt.ConnectionType.QueuedConnection)
        self.conversation = open_conversation(way, thread, options, self._arrived.emit, library)

    @property
    def trouble(self) -> Trouble | None:
        """A login that lapsed is mended outside of Backscroll, so it is offered remedies too."""
        match self.ending:
            case TurnEnded(reply=str(reply), cause=Cause.AUTH) if self.driver:
                return Trouble(reply, (Remedy.RETRY, Remedy.TERMINAL))
        return self.ending if isinstance(self.ending, Trouble) else None

    @property
    def summary(self) -> str:
        """The reply that Backscroll made from the records, and which is in no history."""
        match self.ending:
            case TurnEnded(reply=str(reply), reply_is_ours=True) if not self.trouble:
                return reply
        return ""

    @property
    def unsent(self) -> Draft:
        return Draft(self.draft, self.pictures, self.way)

    @property
    def folder(self) -> str | None:
        return self.options.folder or self.subject.latest_cwd or self.subject.cwd

    @property
    def has_run(self) -> bool:
        return self.busy or isinstance(self.ending, TurnEnded)

    def edit(self, draft: str) -> None:
        if draft != self.draft:
            self.draft, self.queued = draft, False
            self.edited.emit()

    def restore(self, draft: Draft) -> None:
        self.draft = draft.text
        self.attach(draft.pictures if self.driver else ())

    def attach(self, pictures: tuple[Picture, ...]) -> None:
        self.pictures, self.queued = pictures, False
        self.changed.emit()

    def send(self) -> None:
        if not self.busy:
            self._start(self.draft.strip())
        elif not (self.sending or self.stopping):
            self.queued = True
            self.changed.emit()

    def ask_where_it_stands(self) -> None:
        self._start("")

    def approve(self, asked: ApprovalAsked, option: Option) -> None:
        if self._settle(asked.id):
            self.conversation.approve(asked.id, option)

    def answer(self, asked: QuestionsAsked, answers: Answers | None) -> None:
        if self._settle(asked.id):
            self.conversation.answer(asked.id, answers)

    def stop(self) -> None:
        if self.busy:
            self.stopping, self.queued = True, False
            self.requests.clear()
            self.conversation.stop()
            self.changed.emit()

    def recall_offer(self, earlier: Offered | None) -> None:
        """Take what the agent offered last time, unless it has spoken by now."""
        if earlier and not self.offered.models.choices:
            self.offered = earlier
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

    def _settle(self, request_id: str) -> bool:
        """Say whether it was still waiting."""
        before = len(self.requests)
        self.requests = [each for each in self.requests if each.id != request_id]
        self.changed.emit()
        return len(self.requests) < before

    def _start(self, message: str) -> None:
        self.busy, self.sending = True, bool(message)
        self.text, self.notices, self.ending = "", [], None
        self._events_before = self.subject.events
        self._sent = Extras(self.pictures, self.model, self.mode)
        self.conversation.send(message or None, self._sent)
        self.changed.emit()

    def _turn_is_indexed(self) -> bool:
        return self.subject.events > self._events_before and not self.subject.unfinished

    def _apply(self, update: Update) -> None:
        self.retrying = update if isinstance(update, Retrying) else None
        match update:
            case Opened(key):
                self.landing = key
            case TurnStarted() if self.sending:
                self._hand_over_draft()
            case Offered():
                self.offered = update
            case TextDelta(text):
                self.text = self.text + text if self._streaming else text
                self._streaming, self._unanswered = True, False
                self.streamed.emit()
                return
            case TextFinished(discarded):
                # Finished text stays until the transcript has it, so that it does not blink.
                self.text, self._streaming = "" if discarded else self.text, False
            case ToolStarted():
                self.steps[update.id], self._unanswered = update, False
            case ToolFinished():
                self.steps.pop(update.id, None)
            case ApprovalAsked() | QuestionsAsked() if not self.stopping:
                self.requests.append(update)
            case Withdrawn(request_id):
                self._settle(request_id)
            case Notice(text) if text not in self.notices:
                self.notices.append(text)
            case TurnEnded() | Trouble():
                self._end(update)
        self.heard.emit(update)
        self.changed.emit()

    def _hand_over_draft(self) -> None:
        self.last_sent, self.draft, self.pictures = self.unsent, "", ()
        self.sending, self._unanswered = False, True
        # From here on the agent says what is in force, unless the user has chosen anew.
        if (self.model, self.mode) == (self._sent.model, self._sent.mode):
            self.model = self.mode = None

    def _end(self, ending: TurnEnded | Trouble) -> None:
        self.ending, queued = ending, self.queued
        self.busy = self.sending = self.queued = self.stopping = self._streaming = False
        self.steps.clear()
        self.requests.clear()
        if self.trouble and self._unanswered and not self.unsent:
            self.restore(self.last_sent)
        self._unanswered = False
        completed = isinstance(ending, TurnEnded) and ending.state is State.COMPLETED
        if not completed or self._turn_is_indexed():
            self.text = ""
        if queued and completed and not self.summary:  # a summary is read here or nowhere
            self.send()
