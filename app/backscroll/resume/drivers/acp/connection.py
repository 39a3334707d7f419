"""Our side of the child process that speaks ACP."""

import os
from typing import Literal

import msgspec
from msgspec.structs import replace

from backscroll.live.choices import Answers, Extras, Option
from backscroll.live.conversation import (
    ApprovalAsked,
    Listener,
    Notice,
    Offered,
    QuestionsAsked,
    Retrying,
    TextDelta,
    Trouble,
    TurnEnded,
    Withdrawn,
)
from backscroll.resume.drivers.acp import messages
from backscroll.resume.drivers.acp.messages import Dialect, Ended, Loaded, Order, Reply, Report
from backscroll.resume.drivers.driver import Connection
from backscroll.resume.drivers.errors import AgentError, Stopped
from backscroll.resume.drivers.process import LOADING_PATIENCE, AgentProcess
from backscroll.resume.drivers.turn import Approval, Form, Turn
from backscroll.resume.options import ResumeOptions
from backscroll_scanner.children import python_command
from backscroll_scanner.model import Command, Event, Kind, Status, Thread
from backscroll_scanner.reader_kit.values import Json
from backscroll_scanner.readers.registry import READERS


class AcpConnection(Connection):
    def __init__(
        self,
        command: Command,
        dialect: Dialect,
        thread: Thread,
        options: ResumeOptions,
        listener: Listener,
    ) -> None:
        label = READERS[thread.agent].label
        child = Command(tuple(python_command("backscroll.resume.drivers.acp.child")))
        super().__init__(AgentProcess(label, child, None, os.environ), thread, options, listener)
        how: Literal["load", "fork", "new"]
        how = "new" if options.start_in else "fork" if options.fork else "load"
        opening = messages.Open(label, command, thread.host, dialect, how, thread.id)
        self.process.send(_encoded(opening))

    def load(self) -> Thread:
        loaded = self.process.wait_for(lambda m: isinstance(_decoded(m), Loaded), LOADING_PATIENCE)
        return replace(self.thread, id=loaded["thread_id"])

    def new_turn(self) -> Turn:
        return AcpTurn(self.process, self.listener)


class AcpTurn(Turn):
    def _begin(self, message: str, extras: Extras) -> None:
        self._process.send(_encoded(messages.Prompt(message, extras)))

    def _interrupt(self) -> None:
        if not self._taken:
            raise Stopped(self._process.label)
        self._process.send(_encoded(messages.Cancel()))

    def _take(self, received: Json) -> TurnEnded | None:
        match report := _decoded(received):
            case messages.Prompted():
                self._mark_taken()
            case TextDelta(text):
                self._stream(text)
            case messages.Tool(call_id, name, action, given, output, status):
                self._start_tool(call_id, Event(Kind.TOOL, name=name, action=action, input=given))
                if status is not Status.UNFINISHED:
                    self._finish_tool(call_id, status, output)
            case ApprovalAsked(request_id):
                self._ask(Approval(report, lambda option: _decision(request_id, option)))
            case QuestionsAsked(request_id):
                self._ask(Form(report, lambda answers: _answers(request_id, answers)))
            case Withdrawn(request_id):
                self._withdraw(request_id)
            case Retrying(reason):
                self._retry(reason)
            case Offered() | Notice():
                self._listener(report)
            case Ended(cancelled, failure):
                if cancelled:
                    return self._interrupted()
                return self._failed(failure) if failure else self._completed()
        return None


def _decision(request_id: str, option: Option) -> Json:
    return _encoded(Reply(request_id, option.id))


def _answers(request_id: str, answers: Answers | None) -> Json:
    return _encoded(Reply(request_id, answers=list(map(list, answers)) if answers else None))


def _encoded(order: Order) -> Json:
    encoded: Json = msgspec.to_builtins(order)
    return encoded


def _decoded(message: Json) -> Report:
    report: Report = msgspec.convert(message, Report)
    if isinstance(report, Trouble):
        raise AgentError(report.message, *report.remedies)
    return report
