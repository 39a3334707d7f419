"""Made-up Qwen Code threads."""

from tests.support.histories.linked import LinkedFile


class Rollout(LinkedFile):
    def __init__(self, root, name, place="chats/", **stamp):
        super().__init__(root / f"projects/-home-dev-shop/{place}{name}.jsonl", name)
        self.stamp = {"sessionId": name, "cwd": "/home/dev/shop", "gitBranch": "main", **stamp}

    def link(self, kind, **fields):
        return super().link(kind, **(self.stamp | fields))

    def user(self, text, **fields):
        return self.link("user", message={"parts": [{"text": text}]}, **fields)

    def assistant(self, *parts):
        usage = {"totalTokenCount": 100}
        return self.link("assistant", message={"parts": parts}, model="qwen", usageMetadata=usage)

    def shell(self, command, status, **response):
        call = {"id": "c", "name": "run_shell_command"}
        self.assistant({"functionCall": call | {"args": {"command": command}}})
        parts = [{"functionResponse": call | {"response": response}}]
        self.link("tool_result", message={"parts": parts}, toolCallResult={"status": status})

    def system(self, subtype, **payload):
        return self.link("system", subtype=subtype, systemPayload=payload)

    def api_error(self, status, prompt_id="id########0"):
        event = {"event.name": "qwen-code.api_error", "error_message": f"{status} Refused"}
        self.system("ui_telemetry", uiEvent=event | {"status_code": status, "prompt_id": prompt_id})

    def turn(self, prompt):
        self.user(prompt)
        return self.assistant({"text": "Hmm.", "thought": True}, {"text": "Done."})


def write(home):
    root = home / ".qwen"
    cart = Rollout(root, "cart")
    cart.user("Why is the total wrong?")
    cart.api_error(500)
    cart.shell("pytest", "error", error="1 failed")
    kept = cart.assistant({"text": "It sums floats."})
    cart.turn("Delete the module.")
    cart.tip = kept
    cart.system("rewind")
    cart.turn("Add a test.")
    cart.system("custom_title", customTitle="Cart total")
    fork = Rollout(root, "fork", "chats/archive/")
    fork.copy(cart, lambda record: record | {"forkedFrom": {"sessionId": "cart"}})
    fork.turn("Try it another way.")
    cart.system("chat_compression", compressedHistory=[{"parts": [{"text": "It was fixed."}]}])
    cart.user("Ship it.")
    cart.api_error(429)
    helper = Rollout(root, "helper", "subagents/cart/agent-", sessionId="cart", isSidechain=True)
    helper.turn("Find each caller.")
    for rollout in (cart, fork, helper):
        rollout.save()
    helper.path.with_suffix(".meta.json").write_text('{"description": "Survey callers"}')
    return root
