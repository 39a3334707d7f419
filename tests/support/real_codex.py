"""The real `codex` program, talking to the scripted model on loopback and to nothing else.

from tests.support.real_codex import real_codex  # noqa: F401

def test_something(real_codex):
    thread_id = real_codex.start_thread("Fix the cart", reply="Fixed.")
    real_codex.model.load([escalated("touch done"), {"text": "Touched."}])
"""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest
from codex_cli_bin import bundled_codex_path

from tests.support.programs import install
from tests.support.scripted_model import ScriptedModel

CONFIG = """\
model = "gpt-5.5"
model_provider = "scripted"
approval_policy = "on-request"
sandbox_mode = "read-only"
check_for_update_on_startup = false
cli_auth_credentials_store = "file"
chatgpt_base_url = "{url}"

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

[notice.model_migrations]
"gpt-5.5" = "gpt-6-sol"

[analytics]
enabled = false

[features]
apps = false
daemon_auto_start = false
plugins = false
shell_snapshot = false

[projects.{folder}]
trust_level = "trusted"
"""


def escalated(command):
    """A step of the model whose command needs the user's approval."""
    arguments = {"cmd": command, "sandbox_permissions": "require_escalated", "justification": "Go?"}
    return {"tool_calls": [{"name": "exec_command", "arguments": arguments}]}


def git(folder, *arguments):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    argv = ["git", "-C", folder, *identity, *arguments]
    return subprocess.run(argv, check=True, capture_output=True, text=True).stdout.strip()


def make_repository(folder, branch="main"):
    folder.mkdir(parents=True)
    git(folder, "init", "--initial-branch", branch)
    git(folder, "commit", "--allow-empty", "--message", "Begin")
    return folder


class RealCodex:
    """`root` is its Codex home, `folder` a repository on fix/cart, and `bin` holds the program."""

    def __init__(self, home, model):
        self.model, self.root, self.bin = model, home / ".codex", home / "bin"
        self.folder = make_repository(home / "shop", "fix/cart")
        self.root.mkdir(exist_ok=True)
        config = CONFIG.format(url=model.url, folder=json.dumps(str(self.folder)))
        (self.root / "config.toml").write_text(config)
        # Whatever else it would fetch goes to the scripted model, as a proxy that refuses.
        self.program = install(
            self.bin,
            "codex",
            f"export HTTP_PROXY={model.url} HTTPS_PROXY={model.url} NO_PROXY=127.0.0.1\n"
            f'exec {shlex.quote(str(bundled_codex_path()))} "$@"',
        )

    def run(self, *arguments):
        return subprocess.run(
            [self.program, *arguments],
            cwd=self.folder,
            env=os.environ | {"CODEX_HOME": str(self.root)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )

    def start_thread(
        self, prompt="Why is the cart total wrong?", reply="It rounds twice.", **settings
    ):
        """Have Codex write a thread that asks for approvals, and give its id."""
        self.model.load([{"text": reply}])
        with self.server() as server:
            thread_id = server.call("thread/start", cwd=str(self.folder), **settings)["thread"][
                "id"
            ]
            server.call("turn/start", threadId=thread_id, input=[{"type": "text", "text": prompt}])
            server.wait_for(lambda message: message.get("method") == "turn/completed")
        return thread_id

    def seen_by_exec_resume(self, thread_id):
        """Run `codex exec resume`, and give the history that it sent to the model, as JSON text."""
        self.model.load([{"text": "Still here."}])
        result = self.run("exec", "resume", thread_id, "Are you there?")
        assert result.returncode == 0, result.stderr
        return json.dumps(self.requests()[-1]["input"])

    def requests(self):
        return [entry["body"] for entry in self.model.requests if entry["body"]]

    def rollout(self, thread_id) -> Path:
        (path,) = self.root.rglob(f"rollout-*{thread_id}.jsonl")
        return path

    def server(self):
        """Another client's `codex app-server`. A thread that it resumes is held until it ends."""
        return Server(self)


class Server:
    def __init__(self, codex):
        self.process = subprocess.Popen(
            [codex.program, "app-server"],
            env=os.environ | {"CODEX_HOME": str(codex.root)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        self.call("initialize", clientInfo={"name": "test", "version": "1"})

    def call(self, method, **params):
        request = json.dumps({"id": method, "method": method, "params": params})
        print(request, file=self.process.stdin, flush=True)
        answer = self.wait_for(lambda message: message.get("id") == method)
        assert "result" in answer, answer
        return answer["result"]

    def wait_for(self, wanted):
        return next(filter(wanted, map(json.loads, self.process.stdout)))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate()


@pytest.fixture
def real_codex(home, monkeypatch):
    with ScriptedModel() as model:
        codex = RealCodex(home, model)
        monkeypatch.setenv("CODEX_HOME", str(codex.root))
        monkeypatch.setenv("PATH", f"{codex.bin}{os.pathsep}{os.environ['PATH']}")
        yield codex
