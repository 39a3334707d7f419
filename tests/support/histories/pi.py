"""Made-up Pi threads."""

from tests.support.histories.linked import START, LinkedFile, iso


class Rollout(LinkedFile):
    id_field = "id"
    parent_field = "parentId"

    def __init__(self, root, name, started=START, **header):
        file = f"sessions/--home-dev-shop--/2026-09-21T14-13-20-000Z_file-{name}.jsonl"
        super().__init__(root / file, name)
        usual = {"type": "session", "id": name, "timestamp": iso(started), "cwd": "/home/dev/shop"}
        self.records.append(usual | header)

    def message(self, role, content, **fields):
        return self.link("message", message={"role": role, "content": content, **fields})

    def assistant(self, reason, *blocks, **fields):
        usage = {"totalTokens": 100}
        return self.message("assistant", blocks, stopReason=reason, usage=usage, **fields)

    def tool(self, name, output, failed=False, **arguments):
        call = {"type": "toolCall", "id": "c", "name": name, "arguments": arguments}
        self.assistant("toolUse", call)
        content = [{"type": "text", "text": output}]
        self.message("toolResult", content, toolCallId="c", toolName=name, isError=failed)

    def turn(self, prompt):
        self.message("user", prompt)
        return self.assistant("stop", {"type": "text", "text": "Done."})


def write(home):
    root = home / ".pi/agent"
    cart = Rollout(root, "cart")
    cart.message("system", "", toolsAdded=[{"name": "bash"}, {"name": "edit"}])
    cart.message("user", '<file name="/a">\ntotal\n</file>\nWhy is the total wrong?')
    cart.tool("bash", "", command="git switch -c fix/cart")
    cart.tool("bash", "1 failed\n\nCommand exited with code 1", failed=True, command="pytest")
    cart.tool("edit", "Edited", path="cart.py", edits=[{"oldText": "a", "newText": "b"}])
    kept = cart.turn("Round half up.")
    cart.turn("Delete the module.")
    cart.tip = kept
    cart.link("branch_summary", summary="Deleting was a mistake.")
    cart.link("session_info", name="Cart total")
    parent = f"C:\\Users\\dev\\.pi\\agent\\sessions\\--home-dev-shop--\\{cart.path.name}"
    fork = Rollout(root, "fork", cart.clock + 30, parentSession=parent)
    fork.copy(cart)
    del fork.records[1]  # the parent's header
    fork.turn("Try it another way.")
    cart.link("compaction", summary="It was fixed.")
    cart.message("user", "Ship it.")
    cart.assistant("error", errorMessage="401: Invalid key")
    cart.save()
    fork.save()
    return root
