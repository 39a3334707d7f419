"""A resume in another agent: choose it, see the brief, pass the usual checks, send."""

from functools import partial

from PySide6.QtCore import QObject

from backscroll.live.conversation import TurnEnded
from backscroll.resume.drivers.registry import DRIVERS
from backscroll.resume.handover import targets
from backscroll.resume.options import ResumeOptions
from backscroll.system.machine import workplace
from backscroll.ui.conversation.panel import ConversationPanel
from backscroll.ui.resume.attempt import Attempt
from backscroll.ui.resume.handover_question import HandoverChoice, HandoverQuestion
from backscroll.ui.resume.questions import Question
from backscroll_scanner.model import Origin, State
from backscroll_scanner.readers.registry import READERS


class HandoverAttempt(Attempt):
    _choice: HandoverChoice

    def hand_over(self) -> None:
        self._run(partial(targets.installed, self._thread), self._offer)

    def _offer(self, agents: list[str]) -> None:
        thread = self._thread
        if agents:
            self._ask(HandoverQuestion(self._state, thread, agents, self._take, self._window))
            return
        others = ", ".join(READERS[agent].label for agent in DRIVERS if agent != thread.agent)
        question = Question(f"No other agent was found on {workplace(thread).name}", self._window)
        question.add_text(f"These can take a thread over: {others}.")
        question.add_answer("Look again", self.hand_over)
        question.add_answer("Use Backscroll's engine", partial(self.resume, "engine"))
        self._ask(question)

    def _take(self, choice: HandoverChoice) -> None:
        def begin(origin: Origin) -> None:
            self._way, self._options = "agent", ResumeOptions(start_in=origin, brief=choice.brief)
            self._release()

        self._choice = choice
        self._run(partial(targets.origin_for, self._thread, choice.agent), begin)

    def _go(self) -> None:
        super()._go()
        live = self._panel.conversations.of(self._thread.key)
        if live and live.options.brief:
            live.edit(self._choice.message)
            live.send()
            if self._choice.in_terminal:
                _TerminalWhenReady(self._panel, self._choice.brief)


class _TerminalWhenReady(QObject):
    """It knows its conversation by the brief, since a remedy such as trust opens that anew."""

    def __init__(self, panel: ConversationPanel, brief: str) -> None:
        super().__init__(panel)
        self._panel, self._brief = panel, brief
        panel.conversations.changed.connect(self._look)

    def _look(self) -> None:
        for live in self._panel.conversations.all:
            is_indexed = live.options.brief is self._brief and not live.options.start_in
            if is_indexed and isinstance(live.ending, TurnEnded):
                self._panel.conversations.changed.disconnect(self._look)
                self.deleteLater()
                if live.ending.state is State.COMPLETED:
                    self._panel.terminal_requested.emit(live.subject, live.options)
                return
