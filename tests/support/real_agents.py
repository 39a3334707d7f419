"""The real agents, each with a dummy key, talking to the scripted model and to nothing else.

`.ci/install-agents` installs them. A test of one that is not on PATH is skipped.

    with running("claude", home, monkeypatch) as agent:
        thread = agent.start_thread("Fix the cart", reply="Fixed.")
        agent.script(agent.runs("touch done"), "Touched.")
"""

import json
import os
import shlex
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from backscroll_scanner.model import Origin
from backscroll_scanner.readers.registry import READERS
from tests.support.programs import install
from tests.support.reading import read_all
from tests.support.real_codex import RealCodex, escalated, make_repository
from tests.support.scripted_model import ScriptedModel

KEY = "dummy-key-for-the-scripted-model"
QUESTION = {
    "question": "Which colour?",
    "header": "Colour",
    "options": [{"label": "Red", "description": "warm"}, {"label": "Teal", "description": "cool"}],
}


def call(name, **arguments):
    return {"tool_calls": [{"name": name, "arguments": arguments}]}


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))


class RealAgent:
    """`root` holds its histories, `folder` is a repository that it trusts, `bin` its program."""

    name = ""
    root_in_home = ""
    one_turn = ("-p",)  # what comes before a prompt on its command line
    other_model = None  # as the driver names it, and as the provider gets it

    def __init__(self, home, model):
        if not (real := shutil.which(self.name)):
            pytest.skip(f"{self.name} is not installed; .ci/install-agents installs it")
        self.home, self.model = home, model
        self.root, self.bin = home / self.root_in_home, home / "bin"
        self.folder = home / "my shop"
        if not self.folder.exists():
            make_repository(self.folder, "fix/cart")
        # Whatever else it would fetch goes to the scripted model, as a proxy that refuses.
        variables = {"HTTPS_PROXY": model.url, "NO_PROXY": "127.0.0.1", "DO_NOT_TRACK": "1"}
        variables |= {"HOME": str(home), "PATH": os.environ["PATH"], **self.configure()}
        exports = " ".join(f"{name}={shlex.quote(value)}" for name, value in variables.items())
        script = f'export {exports}\nexec {shlex.quote(real)} "$@"'
        self.program = install(self.bin, self.name, script)

    def configure(self):
        """Write its settings, and give its environment."""
        raise NotImplementedError

    @property
    def origin(self):
        return Origin(None, self.name, str(self.root))

    def script(self, *steps):
        """A string is a reply. Requests without tools, as for a title, take none of the steps."""
        steps = ({"text": step} if isinstance(step, str) else step for step in steps)
        aside = {"text": '{"title": "Cart", "next_speaker": "user"}', "times": "always"}
        self.model.load([*({"has_tools": True} | s for s in steps), aside | {"has_tools": False}])

    def last_request(self):
        """Give the last request that declared tools, with its address, as JSON text."""
        asked = (
            each for each in reversed(self.model.requests) if (each["body"] or {}).get("tools")
        )
        return json.dumps(next(asked))

    def start_thread(self, prompt="Why is the cart total wrong?", reply="It rounds twice."):
        """Have the agent's own command line write a thread."""
        self.script(reply)
        known = self.readings()
        self.run(*self.one_turn, prompt)
        (thread_id,) = self.readings().keys() - known.keys()
        return self.readings()[thread_id].thread

    def run(self, *arguments):
        done = subprocess.run(
            [self.program, *arguments],
            cwd=self.folder,
            env=os.environ | {"PWD": str(self.folder)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr

    def readings(self):
        return read_all(READERS[self.name], self.root) if self.root.exists() else {}

    def runs(self, command):
        """Give a step in which the model runs a command."""
        return call("bash", command=command, description="Run it")

    def writes(self, path, text):
        return call("write_file", file_path=str(path), content=text)

    def asks(self):
        """Give a step in which the model asks `QUESTION`, if the agent has a tool for that."""
        return


class Claude(RealAgent):
    name, root_in_home = "claude", ".claude"
    other_model = ("sonnet", "claude-sonnet")

    def configure(self):
        write_json(self.root / "settings.json", {"permissions": {"defaultMode": "default"}})
        trusted = {str(self.folder): {"hasTrustDialogAccepted": True}}
        write_json(self.home / ".claude.json", {"projects": trusted})
        return {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
        }

    def runs(self, command):
        return call("Bash", command=command, description="Run it")

    def writes(self, path, text):
        return call("Write", file_path=str(path), content=text)

    def asks(self):
        return call("AskUserQuestion", questions=[QUESTION | {"multiSelect": False}])


class Codex(RealAgent):
    name, root_in_home = "codex", ".codex"
    other_model = ("gpt-5.4", "gpt-5.4")

    def __init__(self, home, model):
        self.codex = RealCodex(home, model)
        self.home, self.model = home, model
        self.root, self.bin, self.folder = self.codex.root, self.codex.bin, self.codex.folder
        config = self.root / "config.toml"
        asking = "[features]\ndefault_mode_request_user_input = true"
        config.write_text(config.read_text().replace("[features]", asking))

    def start_thread(self, *arguments, **options):
        thread_id = self.codex.start_thread(*arguments, **options)
        return self.readings()[thread_id].thread

    def runs(self, command):
        return escalated(command)

    def writes(self, path, text):
        patch = f"*** Begin Patch\n*** Add File: {path}\n+{text}*** End Patch\n"
        return {"tool_calls": [{"name": "apply_patch", "input": patch}]}

    def asks(self):
        return call("request_user_input", questions=[QUESTION | {"id": "colour"}])


_QUIET = {"privacy": {"usageStatisticsEnabled": False}, "general": {"enableAutoUpdate": False}}


class Gemini(RealAgent):
    name, root_in_home = "gemini", ".gemini"
    other_model = ("gemini-3-flash-preview", "flash")

    def configure(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"},
            "tools": {"useRipgrep": False},
        }
        write_json(self.root / "settings.json", _QUIET | settings)
        write_json(self.root / "trustedFolders.json", {str(self.folder): "TRUST_FOLDER"})
        return {
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_API_KEY": KEY,
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def runs(self, command):
        return call("run_shell_command", command=command, description="Run it")


class Qwen(RealAgent):
    name, root_in_home = "qwen", ".qwen"

    def configure(self):
        settings = {
            "security": {"auth": {"selectedType": "openai"}},
            "memory": {"enableManagedAutoMemory": False},
            "ui": {"enableFollowupSuggestions": False},
        }
        write_json(self.root / "settings.json", _QUIET | settings)
        return {
            "OPENAI_BASE_URL": f"{self.model.url}/v1",
            "OPENAI_API_KEY": KEY,
            "OPENAI_MODEL": "qwen3-vl-plus",
            "QWEN_CODE_NO_RELAUNCH": "true",
        }

    def runs(self, command):
        return call("run_shell_command", command=command, is_background=False)

    def asks(self):
        return call("ask_user_question", questions=[QUESTION | {"multiSelect": False}])


class OpenCode(RealAgent):
    name, root_in_home = "opencode", ".local/share/opencode"
    one_turn = ("run",)
    other_model = ("local/second", '"second"')

    def configure(self):
        seeing = {"modalities": {"input": ["text", "image"], "output": ["text"]}}
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": KEY},
            "models": {"first": seeing, "second": seeing},
        }
        settings = {"model": "local/first", "small_model": "local/first", "snapshot": False}
        settings |= {"provider": {"local": provider}, "permission": {"edit": "ask", "bash": "ask"}}
        write_json(self.home / ".config/opencode/opencode.json", settings)
        off = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        return {"OPENCODE_PURE": "1", **{f"OPENCODE_DISABLE_{name}": "1" for name in off}}

    def writes(self, path, text):
        return call("write", filePath=str(path), content=text)


class Copilot(RealAgent):
    name, root_in_home = "copilot", ".copilot"

    def configure(self):
        write_json(self.root / "config.json", {"trustedFolders": [str(self.folder)]})
        return {
            "COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1",
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_MODEL": "gpt-4.1",
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
        }

    def writes(self, path, text):
        return call("create", path=str(path), file_text=text)


class Pi(RealAgent):
    name, root_in_home = "pi", ".pi/agent"
    other_model = ("local/second", '"second"')

    def configure(self):
        provider = {
            "baseUrl": f"{self.model.url}/v1",
            "api": "openai-completions",
            "apiKey": KEY,
            "models": [{"id": name, "input": ["text", "image"]} for name in ("first", "second")],
        }
        write_json(self.root / "models.json", {"providers": {"local": provider}})
        write_json(
            self.root / "settings.json", {"defaultProvider": "local", "defaultModel": "first"}
        )
        return {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}

    def writes(self, path, text):
        return call("write", path=str(path), content=text)


AGENTS = {kind.name: kind for kind in (Claude, Codex, Gemini, Qwen, OpenCode, Copilot, Pi)}


@contextmanager
def running(name, home, monkeypatch):
    """Give the agent with a model of its own, and put it on PATH."""
    with ScriptedModel() as model:
        agent = AGENTS[name](home, model)
        monkeypatch.setenv("PATH", f"{agent.bin}{os.pathsep}{os.environ['PATH']}")
        yield agent
