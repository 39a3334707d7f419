"""The histories that are measured, made once and then reused."""

import json
import random
import sys
from pathlib import Path

from tests.benchmarks import claude_corpus, codex_corpus

LONG_LINE = 50_000_000
SHAPES = {
    "small": (400, 200, 0),
    "typical": (1000, 500, 0),
    "many": (20_000, 5000, 0),
    "giant": (1, 0.1, 2000),
}


def codex_history(folder, shape):
    """Give the home and its manifest."""
    home = folder / shape
    manifest = home / "corpus-manifest.json"
    if not manifest.exists():
        written = codex_corpus.generate(home, *SHAPES[shape], seed=1)
        if shape == "giant":
            _add_long_line(home / written["threads"][-1]["file"])
        manifest.write_text(json.dumps(written))
    return home, json.loads(manifest.read_text())


def claude_history(folder):
    home = folder / "claude"
    if not home.exists():
        claude_corpus.generate(home, 400, 200, seed=1)
    return home


def append_reply(file, text):
    _append(file, "event_msg", {"type": "agent_message", "message": text})


def queries(home, manifest):
    """Fragments of real text of 3 to 24 characters, and the kinds of query that are hardest."""
    chance, fragments = random.Random(1), []
    while len(fragments) < 495:
        thread = chance.choice(manifest["threads"])
        with (home / thread["file"]).open("rb") as file:
            file.seek(chance.randrange(thread["bytes"]))
            file.readline()
            line = file.readline()
        if b'"function_call_output"' in line or b'"agent_message"' in line:
            payload = json.loads(line)["payload"]
            text = (payload.get("message") or payload["output"].partition("Output:\n")[2]) + " "
            start = chance.randrange(len(text))
            fragment = text[start : start + chance.randint(3, 24)].split("\n")[0].strip()
            if len(fragment) >= 3 and '"' not in fragment:
                fragments.append(fragment)
    return ["error", "the file is not", "timeout retry", "zqacneedle", "数据库", *fragments]


def _add_long_line(file):
    call = {"type": "function_call", "name": "exec_command", "call_id": "long"}
    _append(file, "response_item", call | {"arguments": '{"cmd": "cat build.log"}'})
    output = ("compiling module 42 of the build\n" * (LONG_LINE // 34)) + "zqlonglineend"
    result = {"type": "function_call_output", "call_id": "long", "output": output}
    _append(file, "response_item", result)
    append_reply(file, "The build log is long.")


def _append(file, kind, payload):
    record = {"timestamp": "2026-12-01T00:00:00Z", "type": kind, "payload": payload}
    with file.open("a") as stream:
        stream.write(json.dumps(record) + "\n")


if __name__ == "__main__":
    for name in sys.argv[2:]:
        codex_history(Path(sys.argv[1]), name)
