"""Writes a synthetic Claude Code history, with the records and proportions of version 2.1."""

import random
import uuid
from pathlib import Path

from tests.support.histories.claude import Rollout

SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
PROMPT_BYTES = 50_000  # the built-in prompt, which each thread stores three times


def generate(home: Path, threads: int, megabytes: float, seed: int) -> None:
    """Write about that much under `home`. A thread takes at least 150 KB, as real ones do."""
    chance = random.Random(seed)
    words = ["".join(chance.choices(SYLLABLES, k=chance.randint(1, 4))) for _ in range(20_000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    prose = " ".join(chance.choices(words, weights, k=400_000))
    shares = [chance.lognormvariate(0, 1) for _ in range(threads)]
    bytes_per_share = megabytes * 1e6 / sum(shares)
    for share in shares:
        thread = _Thread(home / ".claude", chance, prose)
        thread.turn()
        while thread.size < share * bytes_per_share:
            thread.turn()
        thread.save()


class _Thread(Rollout):
    def __init__(self, root, chance, prose):
        name = str(uuid.UUID(int=chance.getrandbits(128)))
        branch = f"fix/ticket-{chance.randrange(500)}"
        super().__init__(root, name, gitBranch=branch, userType="external", entrypoint="cli")
        self.chance, self.prose, self.size = chance, prose, 0
        self.clock += chance.randrange(30 * 86_400)
        tools = [{"name": tool} for tool in ("Bash", "Read", "Edit")]
        self.note("api-request-shape", shape={"system": prose[:PROMPT_BYTES], "tools": tools})
        snapshot = {"type": "prompt_snapshot", "systemPrompt": [prose[:PROMPT_BYTES]]}
        for _ in range(2):
            self.link("attachment", attachment=snapshot)

    def text(self, typical):
        length = min(30_000, int(typical * self.chance.lognormvariate(0, 1)) + 1)
        start = self.chance.randrange(len(self.prose) - length)
        return "\n".join(self.prose[at : at + 70] for at in range(start, start + length, 70))

    def turn(self):
        before = len(self.records) if self.size else 0
        self.user(prompt := self.text(120))
        self.note("last-prompt", lastPrompt=prompt, leafUuid=self.tip)
        for _ in range(self.chance.randint(1, 12)):
            self.step()
        self.say(self.text(500))
        self.link("system", subtype="turn_duration", durationMs=9000)
        self.size += len(str(self.records[before:]))

    def assistant(self, block, **fields):
        usage = {
            "input_tokens": self.chance.randrange(2000),
            "cache_creation_input_tokens": 0,
            "cache_read_input_tokens": 40_000,
            "output_tokens": self.chance.randrange(900),
            "output_tokens_details": {"thinking_tokens": 0},
            "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0},
            "cache_creation": {"ephemeral_1h_input_tokens": 0, "ephemeral_5m_input_tokens": 0},
            "service_tier": "standard",
        }
        self.note("api-request", params={"max_tokens": 128_000}, requestDigest=self.text(400))
        return super().assistant(block, usage=usage, requestId=f"req_{self.tip}", **fields)

    def step(self):
        call_id, path = f"toolu_{self.chance.getrandbits(96):x}", f"src/{self.text(8)[:12]}.py"
        if self.chance.random() < 0.3:
            self.assistant({"type": "thinking", "thinking": self.text(400), "signature": "s" * 400})
        (tool,) = self.chance.choices(("Bash", "Read", "Edit"), (5, 3, 2))
        if tool == "Bash":
            arguments, output = {"command": f"pytest {path}"}, self.text(800)
            details = {"stdout": output, "stderr": "", "interrupted": False}
        elif tool == "Read":
            arguments, output = {"file_path": path}, self.text(3000)
            details = {"type": "text", "file": {"filePath": path, "content": output}}
        else:
            old, new, output = self.text(200), self.text(300), f"The file {path} has been updated."
            arguments = {"file_path": path, "old_string": old, "new_string": new}
            lines = [f"-{line}" for line in old.split("\n")] + [f"+{x}" for x in new.split("\n")]
            hunks = [{"oldStart": 1, "newStart": 1, "lines": lines}]
            details = {"filePath": path, "originalFile": self.text(4000), "structuredPatch": hunks}
        self.call(call_id, tool, **arguments)
        self.note("call-started", toolUseId=call_id, name=tool, input=arguments)
        self.result(call_id, output, toolUseResult=details)
        self.note("api-request-blob", message=self.records[-1]["message"])
