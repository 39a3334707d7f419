"""Made-up Claude Code threads."""

from backscroll_scanner.readers.claude import READER
from tests.support.histories.linked import LinkedFile
from tests.support.reading import read_all

PROJECT = "projects/-home-dev-shop"
REFUSAL = "The user doesn't want to proceed with this tool use."
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}


class Rollout(LinkedFile):
    def __init__(self, root, name, file=None, **stamp):
        super().__init__(root / PROJECT / f"{file or name}.jsonl", name)
        usual = {"cwd": "/home/dev/shop", "gitBranch": "main", "version": "2.1.358"}
        self.stamp = {"sessionId": name, "isSidechain": False, **usual, **stamp}

    def link(self, kind, **fields):
        return super().link(kind, **(self.stamp | fields))

    def note(self, kind, **fields):
        self.records.append({"type": kind, **fields})

    def queue(self, operation, content=None):
        self.note("queue-operation", operation=operation, content=content)

    def attach(self, kind, **fields):
        return self.link("attachment", attachment={"type": kind, **fields})

    def read(self):
        self.save()
        return read_all(READER, self.path.parents[2])[self.name]

    def user(self, content, **fields):
        return self.link("user", message={"role": "user", "content": content}, **fields)

    def assistant(self, block, reply=None, usage=None, model="opus", **fields):
        message = {
            "id": reply or f"reply-{self.name}-{len(self.records)}",
            "model": model,
            "content": [block],
            "stop_reason": None,
            "usage": usage or {"input_tokens": 90, "output_tokens": 10},
        }
        return self.link("assistant", message=message, **fields)

    def say(self, text, **fields):
        return self.assistant({"type": "text", "text": text}, **fields)

    def call(self, call_id, name, **arguments):
        return self.assistant({"type": "tool_use", "id": call_id, "name": name, "input": arguments})

    def result(self, call_id, content, is_error=False, **fields):
        block = {"type": "tool_result", "tool_use_id": call_id, "content": content}
        return self.user([block | {"is_error": is_error}], **fields)

    def turn(self, prompt, reply="Done."):
        self.user(prompt)
        return self.say(reply)

    def api_error(self, text, **fields):
        return self.say(text, model="<synthetic>", isApiErrorMessage=True, **fields)

    def fork(self, root, name, *, marked):
        def copied(record):
            record = record | {"sessionId": name}
            if record["type"] == "assistant":
                record["requestSessionId"] = self.name
            return record | ({"forkedFrom": {"sessionId": self.name}} if marked else {})

        fork = Rollout(root, name, gitBranch=self.stamp["gitBranch"])
        fork.copy(self, copied)
        return fork


def write(home):
    root = home / ".claude"
    cart = Rollout(root, "cart")
    cart.note("api-request-shape", shape={"tools": [{"name": "Bash"}, {"name": "Edit"}]})
    cart.user([IMAGE, {"type": "text", "text": "Why is the total wrong?"}])
    cart.link("attachment", attachment={"type": "date"}, rendered=[{"content": "It is Monday."}])
    first_call = cart.call("a", "Bash", command="pytest")
    cart.call("b", "Edit", file_path="cart.py", old_string="float", new_string="Decimal")
    hunk = {"oldStart": 7, "oldLines": 1, "newStart": 7, "newLines": 1, "lines": ["-a", "+b"]}
    cart.result("b", "Updated", toolUseResult={"filePath": "cart.py", "structuredPatch": [hunk]})
    cart.tip = first_call
    cart.result("a", "Exit code 1\n1 failed", is_error=True)
    queued = {"type": "queued_command", "commandMode": "prompt", "prompt": "Round half up."}
    cart.link("attachment", attachment=queued)
    kept = cart.say("It sums floats.")
    cart.turn("Delete the module.")
    cart.tip = kept
    cart.stamp["gitBranch"] = "fix/cart"
    cart.turn("Add a test.")
    forks = [cart.fork(root, "branched", marked=True), cart.fork(root, "copied", marked=False)]
    for fork in forks:
        fork.turn("Try it another way.")
    cart.tip = None
    cart.link("system", subtype="compact_boundary", content="Conversation compacted")
    cart.user("The total was fixed.", isCompactSummary=True)
    cart.user("Ship it.")
    cart.api_error("API Error: 529 Overloaded", apiErrorStatus=529)
    cart.note("ai-title", aiTitle="Cart total")

    helper = Rollout(root, "a1", "cart/subagents/agent-a1", sessionId="cart", isSidechain=True)
    helper.turn("Find each caller.", "There are two.")
    for rollout in (cart, *forks, helper):
        rollout.save()
    helper.path.with_suffix(".meta.json").write_text('{"description": "Survey callers"}')
    return root
