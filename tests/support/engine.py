"""Drives the engine as a user would: through `backscroll resume`, or as the window does."""

import asyncio
import json
import multiprocessing
import os
import subprocess
import sys
from pathlib import Path
from queue import SimpleQueue

import psutil

from backscroll.engine.client import EngineConversation, EngineOptions
from backscroll.engine.protocol import Open
from backscroll.live.conversation import ApprovalAsked
from backscroll.storage import folders
from backscroll_scanner.readers.backscroll import READER
from tests.support.histories.backscroll import ThreadFile
from tests.support.histories.codex import Rollout
from tests.support.reading import read_all
from tests.support.resuming import Talk, wait_until

PROVIDERS = ("openai", "openai-chat", "anthropic")
KEY = "sk-dummy-0123456789"
SLEEPER = "sleep 300 & echo $! > pid.new; mv pid.new pid; wait"
BUILTINS = ["shell", "read_file", "edit_file", "remember", "tool_search"]
_CHAT_API = "backscroll.engine.providers.chat"


def call(name, /, **arguments):
    """A step in which the model makes one call, under the id that providers love to reuse."""
    return {"tool_calls": [{"id": "call_0", "name": name, "arguments": arguments}]}


def sh(command, **arguments):
    return call("shell", command=command, **arguments)


def say(text, **step):
    return {"text": text, **step}


def passes_the_probe():
    return [call("get_weather", city="Oslo"), say("Sunny.")]


def closes(text, verdict):
    """The two steps of a checked close."""
    check = say(verdict, has_tools=False, when="ACCEPT or REJECT")
    return [check, say(text, has_tools=False)]


def declared(request):
    tools = (tool.get("function", tool) for tool in request.get("tools", ()))
    return {tool["name"]: tool for tool in tools}


def text_of(request):
    return json.dumps(request, ensure_ascii=False)


def engine_below(process):
    [engine] = [p for p in process.children() if "backscroll.engine.child" in " ".join(p.cmdline())]
    return engine


def sleeper(bench):
    wait_until((bench.folder / "pid").exists)
    return psutil.Process(int((bench.folder / "pid").read_text()))


class Bench:
    """A folder, a scripted model and a scratch home, in which threads are written and resumed."""

    def __init__(self, home, model):
        self.home, self.model, self.provider = home, model, "openai-chat"
        model.thinks = True
        self.seen = []  # the updates of every `turn`
        self.folder = home / "shop"
        self.folder.mkdir()
        self.threads = folders.data_folder() / "threads"

    @property
    def options(self):
        url = self.model.url + ("" if self.provider == "anthropic" else "/v1")
        return EngineOptions(self.provider, "scripted", url)

    @property
    def requests(self):
        """The bodies sent since the script was last loaded."""
        return [request["body"] for request in self.model.requests if request["body"]]

    def script(self, *steps):
        self.model.load(steps)
        self.model.requests.clear()

    def rollout(self, **options):
        return Rollout(self.home / ".codex", **{"cwd": self.folder} | options)

    def own_thread(self, **options):
        return ThreadFile(self.threads, "own", **{"cwd": self.folder, "branch": None} | options)

    def settings(self, text):
        folders.settings_file().parent.mkdir(parents=True, exist_ok=True)
        folders.settings_file().write_text(text)

    def git(self, *arguments):
        argv = ["git", "-c", "user.name=Dev", "-c", "user.email=dev@example.com", *arguments]
        return subprocess.check_output(argv, cwd=self.folder, text=True).strip()

    def records(self, kind=None, thread_id="own"):
        lines = (self.threads / f"{thread_id}.jsonl").read_text().splitlines()
        return [record for record in map(json.loads, lines) if kind in (None, record["type"])]

    def outputs(self, thread_id="own"):
        return [record["output"] for record in self.records("result", thread_id)]

    def reading(self, thread_id="own"):
        return read_all(READER, self.threads)[thread_id]

    def argv(self, thread_id, message=None, *more, approve="all"):
        options = self.options
        return [
            *_backscroll("resume", thread_id, "--with", "engine", "--json", "--approve", approve),
            *(
                "--provider",
                options.provider,
                "--model",
                "scripted",
                "--base-url",
                options.base_url,
            ),
            *(["--message", message] if message else []),
            *more,
        ]

    def run(self, argv, **options):
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True} | options
        return subprocess.run(argv, check=False, **options)

    def resume(self, *arguments, **options):
        """Run the command in a new process, and give its answer."""
        done = self.run(self.argv(*arguments, **options))
        assert done.stdout, done.stderr
        answer = json.loads(done.stdout)
        assert done.returncode == (answer["state"] == "failed" and bool(answer["reply"])), (
            done.stderr
        )
        return answer

    def turn(self, message=None, thread_id="own", *, approve=True):
        """Open the thread afresh and run one turn, in this process, which has the SDKs loaded."""
        opening = Open(self.reading(thread_id).thread, self.options)
        return _run_turn(opening, message, self.seen.append, approve)

    def turn_to_kill(self, message):
        """Start a turn in a fork that has the SDK loaded. Give the process, and its updates."""
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([__name__, "backscroll.engine.open_thread", _CHAT_API])
        updates, sender = context.Pipe(duplex=False)
        opening = Open(self.reading().thread, self.options)
        arguments = (dict(os.environ), opening, message, sender)
        process = context.Process(target=_run_turn_in_fork, args=arguments)
        with sender:
            process.start()
        return process, updates

    def of(self, kind):
        return [update for update in self.seen if isinstance(update, kind)]

    def ask(self, *arguments):
        return json.loads(subprocess.check_output(_backscroll(*arguments, "--json")))

    def add_source(self, *arguments):
        subprocess.check_output(_backscroll("source", "add", *arguments))

    def talk(self, thread=None, **options):
        return EngineTalk(thread or self.reading().thread, self.options, **options)


class EngineTalk(Talk):
    """It approves everything by itself, unless `approve` is None."""

    def __init__(self, thread, options, approve=True):
        self.seen, self._updates, self._approve = [], SimpleQueue(), approve
        self.conversation = EngineConversation(thread, options, self._hear)

    def _hear(self, update):
        if isinstance(update, ApprovalAsked) and self._approve is not None:
            self.conversation.approve(update.id, update.once(allow=self._approve))
        self._updates.put(update)


def _run_turn(opening, message, emit, approve):
    from backscroll.engine.open_thread import OpenThread

    async def answer(question):
        emit(question)
        return approve

    async def run():
        opened = OpenThread(opening, emit, answer)
        try:
            return await opened.answer(message)
        finally:
            await opened.close()

    return asyncio.run(run())


def _run_turn_in_fork(environment, opening, message, sender):
    os.environ.clear()
    os.environ.update(environment)
    _run_turn(opening, message, sender.send, approve=True)


def _backscroll(*arguments):
    return [str(Path(sys.executable).with_name("backscroll")), *arguments]
