"""The steps from a click to a resumed thread: choose a way, release, check, mend, go."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from msgspec.structs import replace
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QInputDialog, QWidget

from backscroll.git import worktrees
from backscroll.live.remedies import Remedy
from backscroll.resume import checks, handoff, ways
from backscroll.resume.findings import Finding, Obstacle
from backscroll.resume.options import ResumeOptions
from backscroll.storage.settings import Way
from backscroll.system.machine import workplace
from backscroll.ui import background
from backscroll.ui.conversation.panel import ConversationPanel
from backscroll.ui.resume.questions import FindingsQuestion, Question, WayQuestion
from backscroll.ui.window_state import WindowState
from backscroll_scanner.model import State, Thread
from backscroll_scanner.readers.registry import READERS

T = TypeVar("T")


class Attempt(QObject):
    """It keeps to its own thread, whatever the user selects meanwhile."""

    ended = Signal()

    def __init__(
        self,
        state: WindowState,
        panel: ConversationPanel,
        thread: Thread,
        options: ResumeOptions,
        parent: QWidget,
    ) -> None:
        super().__init__(parent)
        self._state, self._panel, self._window = state, panel, parent.window()
        self._thread, self._options = thread, options
        self._way: Way = "terminal"
        self._terminal: str | None = None
        self._only_copy = False
        self._last_turn_was_ours = False

    def resume(self, way: Way | None, terminal: str | None = None) -> None:
        """Without a way, the user is asked for one."""
        if way is None:
            self._ask_way()
            return
        self._way, self._terminal, self._only_copy = way, terminal, False
        live = self._panel.conversations.of(self._thread.key)
        if live and live.way == way and not self._options.fork:
            self._panel.focus_composer()
            self.ended.emit()
        elif way == "engine" and (earlier := self._continuation()):
            self._offer_continuation(earlier)
        else:
            self._release()

    def copy_command(self) -> None:
        self._only_copy = True
        self._check()

    def _ask_way(self) -> None:
        agent = self._thread.agent

        def take(way: Way, remember: bool) -> None:
            if remember:
                self._state.change_setting(("resume", "ways", agent), way)
            self.resume(way)

        # What one odd thread forces on the user must not become the usual way.
        offers = ways.ways_for(self._thread)
        is_free = not any(offer.obstacle for offer in offers)
        remember = is_free and agent not in self._state.library.settings.resume.ways
        self._ask(WayQuestion(READERS[agent].label, offers, take, self._window, remember=remember))

    def _continuation(self) -> Thread | None:
        return next(iter(ways.continuations(self._thread, self._state.threads.values())), None)

    def _offer_continuation(self, earlier: Thread) -> None:
        def go_there() -> None:
            self._thread = earlier
            self._state.thread_requested.emit(earlier.key)
            self.resume("engine")

        question = Question("You have continued this thread before", self._window)
        question.add_text(f"It goes on in “{earlier.title}”. A new continuation leaves that out.")
        question.add_answer("Go on there", go_there)
        question.add_answer("Start a new one", self._release)
        self._ask(question)

    def _release(self) -> None:
        """Our own conversation would hold the thread against its next owner."""
        conversations, key = self._panel.conversations, self._thread.key
        live = conversations.of(key)
        release = partial(conversations.release, key, self._check)
        self._last_turn_was_ours = bool(live and live.has_run and live.landing == key)
        if self._options.fork and self._way == "terminal":
            self._check()  # a copy takes nothing from us
        elif live and live.busy:
            question = Question("A turn is still running here", self._window)
            question.add_text("It has to stop first. Its finished steps are kept.")
            question.add_answer("Stop it and go on", release)
            self._ask(question)
        elif self._way == "engine":
            self._check()  # it only reads the thread, so ours stays until the checks are passed
        else:
            release()

    def _check(self) -> None:
        self._check_thread(self._state.threads.get(self._thread.key, self._thread))

    def _check_thread(self, thread: Thread) -> None:
        if self._last_turn_was_ours and thread.state is State.RUNNING:
            thread = replace(thread, state=State.INTERRUPTED)  # the index has yet to hear of it
        self._thread, options = thread, self._options
        if self._only_copy:
            self._run(lambda: checks.check_command(thread, options), self._heed_before_copying)
        else:
            self._run(lambda: checks.check(thread, self._way, options), self._heed)

    def _heed(self, findings: list[Finding]) -> None:
        if not findings:
            self._go()
        elif findings[0].obstacle is Obstacle.NO_MODEL:
            self._set_up_model()
        else:
            self._ask(FindingsQuestion(findings, self._mend, self._go, self._window))

    def _heed_before_copying(self, findings: list[Finding]) -> None:
        if any(finding.blocking for finding in findings):
            self._heed(findings)
            return
        chosen = self._state.library.settings
        line = partial(handoff.command_line, self._thread, self._options, chosen)
        warnings = [finding.message for finding in findings]
        if next_step := handoff.agent_command(self._thread, self._options).next_step:
            warnings.append(next_step)
        if self._panel.conversations.of(self._thread.key):
            warnings.append("Close the conversation here before you run it.")

        def copy(text: str) -> None:
            QApplication.clipboard().setText(text)
            self._end(" ".join(["Copied the command.", *warnings]))

        self._run(line, copy)

    def _mend(self, remedy: Remedy, target: str) -> None:
        match remedy:
            case Remedy.RETRY:
                self._state.nudge()
                self._check()
            case Remedy.USE_FOLDER:
                self._check_with(folder=target)
            case Remedy.CHOOSE_FOLDER:
                self._choose_folder()
            case Remedy.RECREATE_WORKTREE:
                self._state.tell("Recreating the worktree…")
                self._run(
                    partial(worktrees.recreate_worktree, self._thread), lambda _: self._check()
                )
            case Remedy.FORK:
                self._check_with(fork=True)
            case Remedy.UNARCHIVE:
                self._check_with(unarchive=True)
            case Remedy.RESTORE:
                self._run(self._restore, self._check_thread)
            case Remedy.SET_UP_MODEL:
                self._set_up_model()
            case Remedy.ENGINE:
                self._options = replace(self._options, fork=False)
                self.resume("engine")
            case Remedy.TERMINAL:
                self.resume("terminal")

    def _check_with(self, **changes: object) -> None:
        self._options = replace(self._options, **changes)
        self._check()

    def _choose_folder(self) -> None:
        dialog: QInputDialog | QFileDialog
        if host := workplace(self._thread).host:
            dialog = QInputDialog(self._window)
            dialog.setLabelText("The folder's full path:")
            dialog.setTextValue(self._thread.repository or "")
            chosen = dialog.textValueSelected
        else:
            dialog = QFileDialog(self._window, fileMode=QFileDialog.FileMode.Directory)
            dialog.setOption(QFileDialog.Option.ShowDirsOnly)
            chosen = dialog.fileSelected
        chosen.connect(lambda folder: self._check_with(folder=folder or None))
        dialog.setWindowTitle(f"Choose a folder on {host}" if host else "Choose a folder")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._ask(dialog)

    def _restore(self) -> Thread:
        self._state.library.keeper.restore(self._thread)
        self._state.library.nudge()
        return replace(self._thread, kept=False)  # as the index will soon have it

    def _set_up_model(self) -> None:
        from backscroll.ui.conversation.model_dialog import ModelDialog

        dialog = ModelDialog(self._state, self._window)
        dialog.accepted.connect(self._check)
        self._ask(dialog)

    def _go(self) -> None:
        if self._way != "terminal":
            self._panel.open(self._thread, self._way, self._options)
            self.ended.emit()
            return
        chosen = self._state.library.settings
        self._run(
            partial(handoff.open_in_terminal, self._thread, self._options, chosen, self._terminal),
            self._end,
        )

    def _ask(self, dialog: QDialog) -> None:
        dialog.rejected.connect(self.ended)
        dialog.open()

    def _run(self, function: Callable[[], T], then: Callable[[T], object]) -> None:
        background.run(self, function, then, self._fail)

    def _fail(self, error: Exception) -> None:
        self._state.complain(error)
        self.ended.emit()

    def _end(self, message: str) -> None:
        self._state.tell(message)
        self.ended.emit()
