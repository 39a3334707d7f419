"""What every driver must do with its real agent. A new one subclasses `Contract`.

An agent takes seconds to start, so each test goes through much with one process.
"""

import base64
import json

import psutil
import pytest
from msgspec.structs import replace

from backscroll.live.choices import Extras, Picture
from backscroll.live.conversation import (
    ApprovalAsked,
    Offered,
    Opened,
    QuestionsAsked,
    TextDelta,
    ToolStarted,
    TurnEnded,
    TurnStarted,
)
from backscroll.live.remedies import Remedy
from backscroll.resume.drivers.registry import DRIVERS
from backscroll_scanner.model import Cause, Kind, State
from tests.support.real_agents import running, write_json
from tests.support.resuming import Talk, bare_thread, is_gone, wait_until
from tests.support.sshd import HOST, sshd  # noqa: F401

pytestmark = pytest.mark.timeout(600)

GREY_SQUARE = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAABAAAAAQCAAAAAA6mKC9AAAAD0lEQVR4nGNo"
    "QAMMI1sAAAUMgAFaSOXNAAAAAElFTkSuQmCC"
)


def prompts_in(agent, thread_id):
    events = agent.readings()[thread_id].events
    return [event.text for event in events if event.kind is Kind.USER and not event.undone]


class Contract:
    name = ""
    asks_approval = True
    other_mode = "plan"

    @pytest.fixture
    def agent(self, home, monkeypatch):
        with running(self.name, home, monkeypatch) as agent:
            yield agent

    def test_a_thread_goes_on_in_its_own_history(self, agent):
        thread = agent.start_thread("Why is the total wrong?", "It rounds twice.")
        others = set(psutil.Process().children(recursive=True))
        with Talk(thread) as talk:
            self.check_the_stream(agent, talk, thread)
            self.check_an_approved_edit(agent, talk)
            if self.asks_approval:
                self.check_a_declined_command(agent, talk)
            if agent.asks():
                self.check_a_question(agent, talk)
            self.check_a_stop(agent, talk)
            self.check_an_error(agent, talk)
            self.check_a_model_a_mode_and_a_picture(agent, talk)
            family = set(psutil.Process().children(recursive=True)) - others
            with Talk(thread) as second:
                assert "open elsewhere" in second.say("Me too.").message
        wait_until(lambda: all(map(is_gone, family)))
        assert agent.readings().keys() == {thread.id}
        said = {"Go on.", "Write a note.", "Now wait."}
        assert said <= set(prompts_in(agent, thread.id))

    def test_a_new_thread_is_started_and_named(self, agent):
        old = bare_thread("hermes", agent.folder)
        agent.script("Begun.", "Forked.")
        with Talk(old, start_in=agent.origin) as talk:
            assert talk.say("Begin here.") == TurnEnded(State.COMPLETED, "Begun.")
        (opened,) = talk.of(Opened)
        thread = agent.readings()[opened.id].thread
        assert (thread.key, thread.cwd) == (opened.key, str(agent.folder))
        if DRIVERS[self.name].can_fork:
            with Talk(thread, fork=True) as talk:
                assert talk.say("And in a copy?") == TurnEnded(State.COMPLETED, "Forked.")
            assert "Begun." in agent.last_request()
            assert prompts_in(agent, talk.of(Opened)[0].id)[-1] == "And in a copy?"
        assert prompts_in(agent, thread.id) == ["Begin here."]

    def check_the_stream(self, agent, talk, thread):
        agent.script("One two three.")
        assert talk.say("Go on.") == TurnEnded(State.COMPLETED, "One two three.")
        assert "Why is the total wrong?" in agent.last_request()
        assert "It rounds twice." in agent.last_request()
        assert talk.of(Opened | TurnStarted) == [Opened(thread.key, thread.id), TurnStarted()]
        assert "".join(delta.text for delta in talk.of(TextDelta)) == "One two three."
        assert len(talk.of(TextDelta)) > 1

    def check_an_approved_edit(self, agent, talk):
        note = agent.folder / "note.txt"
        agent.script(agent.writes(note, "hello\n"), "Written.")
        talk.conversation.send("Write a note.")
        if self.asks_approval:
            asked = talk.until(ApprovalAsked)
            assert (asked.is_diff, note.exists()) == (True, False)
            assert "note.txt" in asked.detail
            assert "\n+hello" in asked.detail
            assert any(option.lasting for option in asked.options)
            talk.conversation.approve(asked.id, asked.once(allow=True))
        assert talk.until() == TurnEnded(State.COMPLETED, "Written.")
        assert note.read_text() == "hello\n"
        assert talk.of(ToolStarted)

    def check_a_declined_command(self, agent, talk):
        agent.script(agent.runs("touch never"), "Fine.")
        asked = talk.say("Make a file.", until=ApprovalAsked)
        assert "touch never" in asked.detail
        talk.conversation.approve(asked.id, asked.once(allow=False))
        assert talk.until().state is State.COMPLETED
        assert not (agent.folder / "never").exists()

    def check_a_question(self, agent, talk):
        agent.script(agent.asks(), "Noted.")
        asked = talk.say("Ask me.", until=QuestionsAsked)
        (question,) = asked.questions
        assert question.text == "Which colour?"
        assert [choice.label for choice in question.choices] == ["Red", "Teal"]
        talk.conversation.answer(asked.id, [["Ochre"]])
        assert talk.until().reply == "Noted."
        assert "Ochre" in agent.last_request()

    def check_a_stop(self, agent, talk):
        agent.script(agent.runs("touch began && tail -f began"))
        talk.conversation.send("Now wait.")
        if self.asks_approval:
            asked = talk.until(ApprovalAsked)
            talk.conversation.approve(asked.id, asked.once(allow=True))
        wait_until((agent.folder / "began").exists)
        talk.conversation.stop()
        ended = talk.until()
        assert (ended.state, ended.cause) == (State.INTERRUPTED, Cause.STOPPED_BY_USER)

    def check_an_error(self, agent, talk):
        error = {"type": "invalid_request_error", "message": "no such luck"}
        agent.script({"status": 400, "error": error, "times": "always"})
        ended = talk.say("Fail.")
        assert ended.state is State.FAILED
        assert "no such luck" in ended.reply

    def check_a_model_a_mode_and_a_picture(self, agent, talk):
        model, as_sent = agent.other_model or (None, "")
        agent.script("Grey.")
        extras = Extras((Picture("image/png", GREY_SQUARE),), model, self.other_mode)
        assert talk.say("What is this?", extras=extras).reply == "Grey."
        request = json.loads(agent.last_request())
        assert as_sent in request["path"] + json.dumps(request["body"].get("model"))
        assert "image/" in agent.last_request()
        offered = talk.of(Offered)[-1]
        assert bool(offered.models.choices) or not model
        if self.other_mode:
            assert offered.modes.current == offered.modes.id_of(self.other_mode)


class OverSsh:
    """For one agent of each protocol."""

    def test_a_turn_runs_on_the_threads_host(self, agent, sshd):  # noqa: F811
        local = agent.start_thread()
        (sshd.home / ".profile").write_text(f"echo Welcome; PATH={agent.bin}:$PATH")
        agent.script(agent.runs("printenv SSH_CONNECTION >made"), "Made it.")
        with Talk(replace(local, origin=replace(local.origin, host=HOST))) as talk:
            talk.conversation.send("Make it.")
            if self.asks_approval:
                asked = talk.until(ApprovalAsked)
                talk.conversation.approve(asked.id, asked.once(allow=True))
            assert talk.until().reply == "Made it."
        assert "127.0.0.1" in (agent.folder / "made").read_text()
        assert prompts_in(agent, local.id)[-1] == "Make it."


class TestClaude(Contract, OverSsh):
    name = "claude"

    def test_an_untrusted_folders_hook_runs_only_once_the_user_says_so(self, agent):
        thread = agent.start_thread()
        write_json(agent.home / ".claude.json", {})
        hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]}
        write_json(agent.folder / ".claude/settings.json", {"hooks": hooks})
        agent.script("Trusted.")
        with Talk(thread) as talk:
            assert Remedy.TRUST in talk.say("Hello?").remedies
        assert not (agent.folder / "hooked").exists()
        with Talk(thread, trust=True) as talk:
            assert talk.say("Hello?").reply == "Trusted."
        assert (agent.folder / "hooked").exists()

    def test_a_lasting_option_holds_and_a_turn_taken_elsewhere_is_not_left_out(self, agent):
        thread = agent.start_thread()
        first, second = agent.folder / "first", agent.folder / "second"
        agent.script(agent.writes(first, "1"), agent.writes(second, "2"), "Both.", "Aside.", "Yes.")
        with Talk(thread, index=ReadingIndex(agent)) as talk:
            asked = talk.say("Write two.", until=ApprovalAsked)
            talk.conversation.approve(asked.id, next(o for o in asked.options if o.lasting))
            assert talk.until().reply == "Both."
            assert talk.of(Offered)[-1].modes.current == "acceptEdits"
            wait_until(lambda: agent.readings()[thread.id].events[-1].text == "Both.")
            agent.run("--resume", thread.id, "-p", "Said elsewhere.")
            assert talk.say("Did you hear?").reply == "Yes."
        assert "Said elsewhere." in agent.last_request()
        assert talk.of(Offered)[-1].modes.current == "acceptEdits"


class TestCodex(Contract):
    name = "codex"
    other_mode = "workspace-write"


class TestGemini(Contract, OverSsh):
    name = "gemini"


class TestOpenCode(Contract):
    name = "opencode"


class TestCopilot(Contract):
    name = "copilot"


class TestQwen(Contract):
    name = "qwen"


class TestPi(Contract, OverSsh):
    name = "pi"
    asks_approval = False
    other_mode = None


def test_every_driver_is_held_to_the_contract():
    assert {contract.name for contract in Contract.__subclasses__()} == DRIVERS.keys()


class ReadingIndex:
    def __init__(self, agent):
        self._agent = agent

    def thread(self, key):
        return next(r.thread for r in self._agent.readings().values() if r.thread.key == key)
