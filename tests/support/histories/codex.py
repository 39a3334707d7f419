"""Writes Codex rollouts.

    rollout = Rollout(home / ".codex", cwd="/work/shop", branch="fix/cart")
    rollout.turn("Why is the total wrong?", "It rounds twice.")
    rollout.prompt("Fix it.").command("pytest", "1 failed", exit_code=1).fail("Usage limit")

Each call appends to `rollout.path` at once. `prompt` begins a turn if none is open; `complete`,
`fail` and `abort` end it, and a turn that is left open reads as killed or running.
"""

import base64
import json
import os
import sqlite3
import uuid
from contextlib import closing
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import zstandard

START = datetime(2026, 10, 1, 9, tzinfo=UTC).timestamp()
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)

_serial = count(1)


def new_id(time=START):
    """A version 7 UUID, which sorts by time."""
    serial = next(_serial)
    return str(uuid.UUID(int=int(time * 1000) << 80 | 7 << 76 | 2 << 62 | serial))


def iso(time):
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


class Rollout:
    """`root` is the Codex home. Further keywords go into the first `session_meta`."""

    def __init__(
        self,
        root,
        id=None,
        *,
        cwd="/home/dev/shop",
        branch="main",
        time=START,
        paginated=False,
        remote="https://git.example.com/acme/shop.git",
        model="gpt-5.5",
        suffix="",
        ordinal=0,
        **meta,
    ):
        self.root, self.id = Path(root), id or new_id(time)
        self.cwd, self.time, self.paginated, self.model = str(cwd), time, paginated, model
        self.ordinal, self.total_tokens, self.turn_id = ordinal, 0, None
        self.rollout_id = suffix or self.id
        stamp = iso(time)[:19].replace(":", "-")
        name = f"rollout-{stamp}-{self.id}{suffix and '_' + suffix}.jsonl"
        self.path = self.root / "sessions" / stamp[:10].replace("-", "/") / name
        self.path.parent.mkdir(parents=True, exist_ok=True)
        git = {"commit_hash": "c0ffee" * 6 + "c0de", "branch": branch, "repository_url": remote}
        defaults = {
            "timestamp": iso(time),
            "cwd": self.cwd,
            "originator": "codex-tui",
            "cli_version": "0.177.3" if paginated else "0.142.5",
            "source": "cli",
            "model_provider": "openai",
            "history_mode": "paginated" if paginated else "legacy",
            "git": git if branch else None,
        }
        self.meta(**defaults | meta)

    # Records

    def raw(self, data):
        with self.path.open("ab") as stream:
            stream.write(data)
        return self

    def record(self, kind, payload):
        ordinal = {"ordinal": self.ordinal} if self.paginated else {}
        record = {"timestamp": iso(self.time), **ordinal, "type": kind, "payload": payload}
        self.time, self.ordinal = self.time + 1, self.ordinal + 1
        return self.raw(json.dumps(record, ensure_ascii=False).encode() + b"\n")

    def meta(self, **fields):
        """Append a `session_meta`, by default with this thread's id. None leaves a field out."""
        fields = {"id": self.id} | fields
        return self.record("session_meta", {k: v for k, v in fields.items() if v is not None})

    def event(self, kind, /, **fields):
        return self.record("event_msg", {"type": kind, **fields})

    def item(self, kind, /, **fields):
        return self.record("response_item", {"type": kind, **fields})

    def completed(self, kind, /, **fields):
        return self.event("item_completed", item={"type": kind, **fields})

    # The conversation

    def turn(self, prompt, reply="Done."):
        return self.prompt(prompt).reply(reply).complete()

    def begin(self, cwd=None):
        self.turn_id, self.cwd = new_id(self.time), str(cwd or self.cwd)
        self.event("task_started", turn_id=self.turn_id)
        return self.record("turn_context", {"cwd": self.cwd, "model": self.model})

    def context(self, text, role="user"):
        return self.item("message", role=role, content=[{"type": "input_text", "text": text}])

    def prompt(self, text, image=None):
        if self.turn_id is None:
            self.begin()
        content = [{"type": "input_text", "text": text}]
        if image:
            url = f"data:image/png;base64,{base64.b64encode(image).decode()}"
            content += [
                {"type": "input_text", "text": "<image name=[Image #1]>"},
                {"type": "input_image", "image_url": url},
                {"type": "input_text", "text": "</image>"},
            ]
        self.item("message", role="user", content=content)
        if self.paginated:
            return self.completed("UserMessage", content=[{"type": "text", "text": text}])
        return self.event("user_message", message=text)

    def reasoning(self, text):
        if self.paginated:
            self.completed("Reasoning", summary_text=[text])
        else:
            self.event("agent_reasoning", text=text)
        return self.item("reasoning", summary=[{"type": "summary_text", "text": text}])

    def reply(self, text, phase="final_answer"):
        if self.paginated:
            self.completed("AgentMessage", content=[{"type": "Text", "text": text}], phase=phase)
        else:
            self.event("agent_message", message=text, phase=phase)
        content = [{"type": "output_text", "text": text}]
        return self.item("message", role="assistant", content=content, phase=phase)

    def call(self, name, arguments, **fields):
        """Append a call without its output. Its id is then `call_id`."""
        self.call_id = f"call_{self.ordinal}"
        arguments = json.dumps(arguments)
        return self.item(
            "function_call", name=name, arguments=arguments, call_id=self.call_id, **fields
        )

    def custom_call(self, name, text):
        self.call_id = f"call_{self.ordinal}"
        return self.item("custom_tool_call", name=name, input=text, call_id=self.call_id)

    def output(self, output):
        return self.item("function_call_output", call_id=self.call_id, output=output)

    def command(self, line, output="", exit_code=0):
        """With `output=None` the command never finishes."""
        self.call("exec_command", {"cmd": line})
        if output is None:
            return self
        header = f"Chunk ID: 5e1f\nWall time: 0.2500 seconds\nProcess exited with code {exit_code}"
        return self.output(f"{header}\nOriginal token count: 9\nOutput:\n{output}")

    def script(self, code, *printed, ending="completed"):
        return self.custom_call("exec", code).script_output(*printed, ending=ending)

    def script_output(self, *printed, ending="completed"):
        texts = (f"Script {ending}\nWall time 0.5 seconds\nOutput:\n", *printed)
        return self.output([{"type": "input_text", "text": text} for text in texts])

    def patch(self, path, old="old", new="new"):
        hunk = f"-{old}\n+{new}\n"
        self.custom_call(
            "apply_patch", f"*** Begin Patch\n*** Update File: {path}\n@@\n{hunk}*** End Patch\n"
        )
        changes = {f"{self.cwd}/{path}": {"type": "update", "unified_diff": f"@@ -1 +1 @@\n{hunk}"}}
        if self.paginated:
            self.completed("FileChange", id=self.call_id, status="completed", changes=changes)
        else:
            self.event("patch_apply_end", call_id=self.call_id, success=True, changes=changes)
        return self.output(f"Exit code: 0\nWall time: 0 seconds\nOutput:\nSuccess.\nM {path}\n")

    def tokens(self, used):
        self.total_tokens += used
        total, last = (
            {"input_tokens": n, "output_tokens": 0, "total_tokens": n}
            for n in (self.total_tokens, used)
        )
        return self.event(
            "token_count", info={"total_token_usage": total, "last_token_usage": last}
        )

    def complete(self, **fields):
        turn_id, self.turn_id = self.turn_id, None
        return self.event("task_complete", turn_id=turn_id, **fields)

    def fail(
        self, message="You've hit your usage limit.", info="usage_limit_exceeded", resets_at=0
    ):
        if resets_at:
            window = {"used_percent": 100.0, "resets_at": resets_at}
            self.event("token_count", info=None, rate_limits={"primary": window})
        return self.complete(error={"message": message, "codex_error_info": info})

    def abort(self):
        turn_id, self.turn_id = self.turn_id, None
        return self.event("turn_aborted", turn_id=turn_id, reason="interrupted")

    def compact(self, summary=""):
        return self.record("compacted", {"message": summary, "replacement_history": []})

    def roll_back(self, turns=1):
        return self.event("thread_rolled_back", num_turns=turns)

    def set_branch(self, branch):
        """Record a branch in the rollout, as for a legacy thread. None clears it."""
        return self.meta(git={"branch": branch} if branch else {})

    # Other rollouts

    def mark(self):
        """Name the history so far, as a base for `fork` or `revert`."""
        return {
            "thread_id": self.rollout_id,
            "end_ordinal_exclusive": self.ordinal,
            "end_byte_offset": self.path.stat().st_size,
        }

    def fork(self, **options):
        """By reference if this one is paginated, else by copy."""
        options = {"forked_from_id": self.id} | options
        if self.paginated:
            return self._related(history_base=self.mark(), ordinal=self.ordinal, **options)
        fork = self._related(**options)
        for line in self.path.read_bytes().splitlines():
            copy = json.loads(line) | {"timestamp": iso(fork.time)}
            fork.raw(json.dumps(copy).encode() + b"\n")
        fork.total_tokens = self.total_tokens
        return fork

    def revert(self, mark, **options):
        ordinal, suffix = mark["end_ordinal_exclusive"], new_id(self.time)
        return self._related(self.id, suffix=suffix, history_base=mark, ordinal=ordinal, **options)

    def spawn(self, **options):
        source = {"subagent": {"thread_spawn": {"parent_thread_id": self.id, "depth": 1}}}
        return self._related(**{"source": source, "parent_thread_id": self.id} | options)

    def _related(self, id=None, **options):
        shared = {"cwd": self.cwd, "time": self.time, "paginated": self.paginated}
        return Rollout(self.root, id, **shared | options)

    # Beside the rollout

    def rename(self, name):
        with (self.root / "session_index.jsonl").open("a") as stream:
            stream.write(json.dumps({"id": self.id, "thread_name": name}) + "\n")
        return self

    def store(self, branch, *, name=None, database="state_5.sqlite"):
        """Put the thread's row into the state database, where a paginated thread's branch is."""
        with closing(sqlite3.connect(self.root / database)) as connection, connection:
            connection.execute(
                "CREATE TABLE IF NOT EXISTS threads (id UNIQUE, rollout_path, git_branch, name)"
            )
            row = (self.id, str(self.path), branch, name)
            connection.execute("REPLACE INTO threads VALUES (?, ?, ?, ?)", row)
        return self

    def archive(self):
        (self.root / "archived_sessions").mkdir(exist_ok=True)
        self.path = self.path.rename(self.root / "archived_sessions" / self.path.name)
        return self

    def compress(self):
        plain, self.path = self.path, self.path.with_suffix(".jsonl.zst")
        self.path.write_bytes(zstandard.compress(plain.read_bytes()))
        plain.unlink()
        return self

    def age(self):
        """Date the file as its last record, so that an open turn does not look as if running."""
        os.utime(self.path, (self.time, self.time))
        return self


def write(home):
    root = home / ".codex"
    cart = Rollout(root, new_id(), branch="main").begin().context("Be brief.", "developer")
    cart.prompt("Why is the cart total wrong?", image=PNG).reasoning("**Looking at rounding**")
    cart.command("git checkout -b fix/cart").command("pytest", "1 failed", exit_code=1)
    cart.patch("cart.py", "round(a) + round(b)", "round(a + b)").tokens(120)
    cart.reply("It rounded twice — fixed ✓").complete().set_branch("fix/cart")
    cart.turn("Rewrite it all.", "Rewritten.").roll_back().rename("Cart total")
    cart.fork(branch="spike/decimal").prompt("Use decimals.").command("sleep 99", None).abort()
    cart.spawn(time=cart.time + 60).turn("Count the callers.", "There are three.")

    search = Rollout(root, branch="main", time=START + 86_400, paginated=True)
    search.turn("Add a search box.", "Added.").compact("A search box was added.")
    search.fork(branch="spike/fuzzy").turn("Make it fuzzy.", "It is fuzzy now.")
    search.prompt("Test it.").command("npm test", "ok").fail(resets_at=int(START) + 90_000)
    search.store("feat/search")
    return root
