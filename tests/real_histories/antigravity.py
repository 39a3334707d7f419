"""Holds an Antigravity thread, as shown, against its raw file. It uses no reader."""

import json
from contextlib import suppress
from pathlib import Path

from tests.real_histories._shown import compared, live


def differences(shown):
    steps = _live_steps(Path(shown["file"]))
    inputs = [step["content"] for step in steps if step["type"] == "USER_INPUT"]
    typed = [text.split("<USER_REQUEST>")[1].split("</USER_REQUEST>")[0] for text in inputs]
    replies = [step for step in steps if step["type"] == "PLANNER_RESPONSE"]
    want = {
        "prompts": list(filter(None, map(str.strip, typed))),
        "replies": [text for step in replies if (text := step.get("content", "").strip())],
        "calls": [call["name"] for step in replies for call in step.get("tool_calls", [])],
        "is interrupted": False,
    }
    got = {
        "prompts": [event["text"] for event in live(shown, "user")],
        "replies": [event["text"].strip() for event in live(shown, "assistant")],
        "calls": [event["name"] for event in live(shown, "tool")],
        "is interrupted": shown["state"] == "interrupted",
    }
    return compared(got, want)


def _live_steps(path):
    steps = []
    for line in dict.fromkeys(path.read_text("utf-8", "replace").split("\n")):
        with suppress(ValueError):
            step = json.loads(line)
            if step["type"] == "USER_INPUT":
                steps = [each for each in steps if each["step_index"] < step["step_index"]]
            steps.append(step)
    return sorted(steps, key=lambda step: step["step_index"])
