"""Writes the engine's thread files as plain JSON, so that tests hold the format still."""

import json

START = 1_790_845_200.0


class ThreadFile:
    """Each call appends to `path` at once. Further keywords go into the first record."""

    def __init__(self, root, id, *, cwd="/home/dev/shop", branch="main", **identity):
        root.mkdir(parents=True, exist_ok=True)
        self.id, self.path, self.time = id, root / f"{id}.jsonl", START
        self._identity = {"version": 1, "id": id, "cwd": str(cwd), "branch": branch, **identity}
        self.record("thread", **self._identity).record("prefix", text="You are a coding agent.")

    def record(self, kind, /, **fields):
        self.time += 1
        with self.path.open("a") as file:
            print(json.dumps({"type": kind, "time": self.time, **fields}), file=file)
        return self

    def prompt(self, text):
        return self.record("turn_start", provider="openai", model="small").record("user", text=text)

    def command(self, line, output="", exit_code=0):
        """With `output=None` the command never finishes."""
        call = {"id": f"call_{self.time:.0f}", "name": "shell"}
        arguments = json.dumps({"command": line})
        calls = [{**call, "arguments": arguments, "input": line, "action": "run"}]
        self.record("assistant", calls=calls, tokens=10).record("call_start", id=call["id"])
        if output is None:
            return self
        status = "failed" if exit_code else "ok"
        return self.record("result", **call, status=status, output=output, exit_code=exit_code)

    def reply(self, text, **fields):
        return self.record("assistant", text=text, tokens=5, **fields)

    def end(self, **snapshot):
        return self.record("turn_end", **snapshot)

    def turn(self, prompt, reply="Done."):
        return self.prompt(prompt).reply(reply).end()

    def move(self, **place):
        return self.record("thread", **self._identity | place)


def write(home):
    root = home / ".local/share/backscroll/threads"
    parent = {"parent_id": "first", "parent_origin": [None, "codex", "/home/dev/.codex"]}
    cart = ThreadFile(root, "cart", title="Cart total", **parent)
    cart.record("user", text="Why is the total wrong?", inherited=True)
    cart.reply("It rounds twice.", inherited=True).record("note", text="The tools are new.")
    cart.prompt("Fix it.").command("git checkout -b fix/cart").move(branch="fix/cart")
    cart.reply("Fixed ✓").end()
    cart.record("compaction", summary="The cart was fixed.", kept=[])
    log = [{"name": "shell", "input": "pytest", "output": "1 failed", "status": "failed"}]
    cart.prompt("Test it.").command("pytest", "1 failed", exit_code=1)
    cart.end(
        cause="usage_limit",
        error="Out of credit",
        memory={"suspect": "round()"},
        tool_log=log,
        files_changed=["cart.py"],
        commit="c0ffee",
    )
    ThreadFile(root, "deploy").prompt("Deploy.").command("make deploy", None)
    return root
