"""Made-up Copilot CLI threads."""

from tests.support.histories.linked import LinkedFile


class Rollout(LinkedFile):
    id_field = "id"
    parent_field = "parentId"

    def __init__(self, root, name):
        super().__init__(root / "session-state" / name / "events.jsonl", name)

    def event(self, kind, /, **data):
        self.link(kind, data=data)

    def enter(self, kind, branch):
        self.event(kind, context={"cwd": "/home/dev/shop", "branch": branch, "headCommit": "abc"})

    def say(self, text, *requests):
        self.event("session.usage_record", usage={"inputTokens": 90, "outputTokens": 10})
        self.event("assistant.message", content=text, model="gpt", toolRequests=requests)

    def call(self, name, arguments):
        self.say("", {"toolCallId": "c", "name": name, "arguments": arguments})

    def result(self, text, **data):
        result = {"content": text}
        self.event("tool.execution_complete", toolCallId="c", success=True, result=result, **data)


def write(home):
    root = home / ".copilot"
    cart = Rollout(root, "cart")
    cart.enter("session.start", "main")
    cart.event("session.binary_asset", assetId="shot", mimeType="image/png", data="AAAA")
    cart.event("user.message", content="Why is it wrong?", attachments=[{"assetId": "shot"}])
    cart.event("user.message", content="Use the cart skill.", source="skill-cart")
    cart.call("bash", {"command": "pytest"})
    cart.link("assistant.message", data={"content": "A sub-agent's reply."}, agentId="helper")
    cart.result("1 failed", shellExecution={"exitCode": 1})
    cart.call("apply_patch", "*** Begin Patch\n*** Update File: a.py\n@@\n-a\n+b\n*** End Patch")
    cart.result("Modified 1 file")
    cart.say("It sums floats.")
    cart.event("session.compaction_complete", success=True, summaryContent="It was fixed.")
    fork = Rollout(root, "fork")
    fork.copy(cart)
    fork.event("session.info", infoType="fork", message='Forked from "a (b)" (cart) as "c" (fork).')
    fork.event("user.message", content="Try it another way.")
    fork.say("Done.")
    cart.event("session.info", infoType="fork", message='Forked this session into "c" (fork).')
    cart.enter("session.resume", "fix/cart")
    cart.event("user.message", content="Ship it.")
    cart.event("session.error", errorType="quota", message="No requests left", statusCode=429)
    cart.save()
    fork.save()
    cart.path.with_name("workspace.yaml").write_text("id: cart\nname: 'Cart: it''s wrong'\n")
    return root
