"""What a Claude Code thread should show, worked out from the whole of its raw file."""

import json
import re
from collections import Counter
from functools import cache
from pathlib import Path

KINDS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
GENERATED = re.compile(
    r"<(command-name|local-command|bash-|\w+-notification|teammate-message)|\[Request interrupted"
    r"|Operation stopped by hook|Stop hook feedback|This session is being continued"
)
NOTES = re.compile(r"<(ide_\w+|system-reminder)>.*?</\1>", re.S)
REASON = re.compile(r"The user doesn't.*?(?:the user said:|reason for the rejection:)(.*)", re.S)


def differences(shown):
    file = Path(shown["file"])
    everything = load(file)
    records = [r for r in everything if shown["spawned"] or not r.get("isSidechain")]
    events = shown["events"]
    calls = [event for event in events if event["kind"] == "tool"]
    typed = [] if shown["spawned"] else prompts(records)
    found = {
        "ending": ((shown["state"], shown["cause"]), ending(records, file)),
        "prompts": (
            Counter(words(e["text"]) for e in events if e["kind"] == "user" and e["text"]),
            Counter(typed),
        ),
        "calls": (
            Counter((c["name"], c["status"]) for c in calls),
            Counter(outcomes(records, file)),
        ),
        "tokens": (shown["tokens"] or 0, tokens(records, file, shown["parent_id"])),
        "parent": (shown["parent_id"] in parents(records, file), True),
        "title": (is_fit_title(shown, records, typed), True),
        "JSON": (
            [c["name"] for c in calls if c["input"][:1] == "{" and c["name"][:4] != "mcp_"],
            [],
        ),
        "kills": (sum(e.get("cause") == "killed" for e in events), kills(records)),
    }
    return [describe(name, *pair) for name, pair in found.items() if pair[0] != pair[1]]


def describe(name, got, wanted):
    if isinstance(got, Counter):
        got, wanted = list(got - wanted), list(wanted - got)
    return f"{name}: shows {got!s:.300}, but the file has {wanted!s:.300}"


def load(file):
    """Give the records, and those that were written twice only once."""
    records = {}
    for number, line in enumerate(file.read_bytes().splitlines()):
        try:
            record = json.loads(line)
        except ValueError:
            continue
        records.setdefault(record.get("uuid") or number, record)
    return list(records.values())


def blocks(record, kind):
    content = record.get("message", {}).get("content") or []
    if isinstance(content, str):
        content = [{"type": "text", "text": content}]
    return [block for block in content if block["type"] == kind]


def flat(content):
    if isinstance(content, list):
        return "\n".join(block.get("text", "") for block in content)
    return content or ""


def text(record):
    return flat(blocks(record, "text"))


def words(text):
    return " ".join(text.split())


def tag(text, name):
    match = re.search(f"<{name}>(.*?)</{name}>", text, re.S)
    return match[1] if match else ""


def is_plan(record):
    said = text(record)
    return said.startswith("Implement the following plan:") and "exiting plan mode" in said


def typed_in(said):
    said = NOTES.sub("", said).strip()
    if said.startswith("<command-message>") or tag(said, "command-name") == "/goal":
        return words(f"{tag(said, 'command-name')} {tag(said, 'command-args')}")
    return "" if GENERATED.match(said) else words(said)


def opens_turn(record):
    is_message = record["type"] == "user" and not record.get("isMeta")
    return is_message and bool(typed_in(text(record)))


def prompts(records):
    typed, queued = [], []
    for record in records:
        if opens_turn(record) and not is_plan(record):
            typed.append(typed_in(text(record)))
        if record.get("attachment", {}).get("type") == "queued_command":
            typed.append(typed_in(flat(record["attachment"]["prompt"])))
        if record.get("operation") == "enqueue":
            queued.append(typed_in(flat(record.get("content"))))
        if record.get("operation") == "popAll" and words(record["content"]) in queued:
            queued.remove(words(record["content"]))
        for result in blocks(record, "tool_result"):
            reason = REASON.match(flat(result.get("content")))
            if reason and "wants to clarify" not in reason[1]:
                typed.append(words(reason[1]))
        details = record.get("toolUseResult")
        if isinstance(details, dict) and "answers" in details:
            labels = {o["label"] for q in details["questions"] for o in q["options"]}
            for answer in details["answers"].values():
                if answer not in labels and not set(answer.split(", ")) <= labels:
                    typed.append(words(answer))
    # What was queued and is nowhere else was handed to a running turn.
    if any(record.get("operation") == "remove" for record in records):
        typed += [said for said in queued if said not in typed and not said.startswith("/")]
    return [said for said in typed if said]


@cache
def neighbours(folder):
    """Give the first message and the last record of conversation of each thread in a folder."""
    found = {}
    for file in folder.glob("*.jsonl"):
        talk = [r for r in load(file) if "message" in r and not r.get("isMeta")]
        if talk:
            found[file.stem] = talk[0], talk[-1]
    return found


def began(first, last):
    """Whether a thread's first message is the plan that another's last record left."""
    same_minute = first["timestamp"][:16] == last["timestamp"][:16]
    named = last["sessionId"] in text(first) or last["sessionId"] == first["sessionId"]
    return is_plan(first) and (named or (same_minute and first.get("slug") == last.get("slug")))


def plan_went_on(file):
    threads = neighbours(file.parent)
    others = [first for name, (first, _) in threads.items() if name != file.stem]
    return file.stem in threads and any(began(first, threads[file.stem][1]) for first in others)


def outcomes(records, file):
    results = {b["tool_use_id"]: (r, b) for r in records for b in blocks(r, "tool_result")}
    said = (
        text(r) + flat(r.get("content")) + flat(r.get("attachment", {}).get("prompt"))
        for r in records
        if r["type"] != "assistant"
    )
    failures = [report for report in said if tag(report, "status") == "failed"]
    failed = {tag(report, name) for report in failures for name in ("task-id", "tool-use-id")} - {
        ""
    }
    calls = [block for record in records for block in blocks(record, "tool_use")]
    for call in calls:
        record, result = results.pop(call["id"], ({}, None))
        details = record.get("toolUseResult")
        details = details if isinstance(details, dict) else {}
        names = {
            call["id"],
            details.get("backgroundTaskId"),
            details.get("agentId"),
            details.get("taskId"),
        }
        if result is None or record.get("toolDenialKind") == "interrupted":
            yield call["name"], "unfinished"
        elif call is calls[-1] and call["name"] == "ExitPlanMode" and plan_went_on(file):
            yield call["name"], "ok"
        else:
            yield call["name"], "failed" if result.get("is_error") or names & failed else "ok"
    for _, result in results.values():
        yield "tool", "failed" if result.get("is_error") else "ok"


def endings(records):
    """Yield each record with how the thread stands after it."""
    state = "completed"
    for record in records:
        said = text(record)
        is_marker = record.get("subtype") in ("turn_duration", "stop_hook_summary")
        is_marker |= record.get("data", {}).get("hookEvent") == "Stop"
        if record.get("isApiErrorMessage"):
            state = "failed"
        elif record["type"] == "assistant" and record["message"]["model"] != "<synthetic>":
            stop = record["message"].get("stop_reason")
            is_last = (said and stop != "tool_use") or stop == "end_turn"
            state = "completed" if is_last and not blocks(record, "tool_use") else "killed"
        elif said.startswith("[Request interrupted"):
            state = "stopped_by_user"
        elif opens_turn(record) and not blocks(record, "tool_result"):
            state = "killed"
        elif state == "killed" and (
            is_marker or record.get("toolEndsTurn") or said.startswith("Operation stopped by hook")
        ):
            state = "completed"
        yield record, state


def kills(records):
    """Count the turns that had no end when the next began."""
    count, before = 0, "completed"
    for record, state in endings(records):
        count += before == "killed" and opens_turn(record) and not blocks(record, "tool_result")
        before = state
    return count


def ending(records, file):
    state = [state for _, state in endings(records)][-1]
    if state == "completed" or (state == "stopped_by_user" and plan_went_on(file)):
        return "completed", None
    if state != "failed":
        return "interrupted", state
    error = [text(record) for record in records if record.get("isApiErrorMessage")][-1]
    causes = {"login": "auth", "too long": "context_overflow", "limit": "usage_limit"}
    return "failed", next((causes[word] for word in causes if word in error), "provider_error")


def tokens(records, file, parent):
    source = file.with_name(f"{parent}.jsonl")
    copied = {r.get("uuid") for r in load(source)} if source.exists() else ()
    usages = {
        record["message"]["id"]: record["message"].get("usage") or {}
        for record in records
        if record["type"] == "assistant"
        and record["uuid"] not in copied
        and record["message"]["model"] != "<synthetic>"
    }
    steps = [step for usage in usages.values() for step in usage.get("iterations") or []]
    advice = [step for step in steps if step["type"] == "advisor_message"]
    return sum(usage.get(kind) or 0 for usage in [*usages.values(), *advice] for kind in KINDS)


def parents(records, file):
    """Give each right answer. None stands for no parent."""
    if file.name.startswith("agent-"):
        return {record.get("sessionId") for record in records}
    threads = neighbours(file.parent)
    if file.stem not in threads:
        return {None}
    first, last = threads[file.stem]
    found = {
        name
        for name, (other_first, other_last) in threads.items()
        if name != file.stem
        and (
            began(first, other_last)
            or (
                other_first["uuid"] == first["uuid"] and other_last["timestamp"] < last["timestamp"]
            )
        )
    }
    if is_plan(first):
        found |= {*re.findall(r"/([0-9a-f-]{36})\.jsonl", text(first)), first["sessionId"]}
    return found - {file.stem} or {None}


@cache
def summaries(folder):
    found = (record for file in folder.glob("*.jsonl") for record in load(file))
    return [(r["leafUuid"], r["summary"]) for r in found if r["type"] == "summary"]


def is_fit_title(shown, records, typed):
    title = shown["title"].removesuffix("…")
    for key in ("customTitle", "aiTitle"):
        if given := [record[key] for record in records if key in record]:
            return words(given[-1]).startswith(title)
    if shown["spawned"]:
        return not title.startswith("<")
    uuids = {record.get("uuid") for record in records}
    if given := [said for leaf, said in summaries(Path(shown["file"]).parent) if leaf in uuids]:
        return any(words(said).startswith(title) for said in given)
    first = next(filter(opens_turn, records), None)
    if first and is_plan(first):
        return f"# {title}" in words(text(first))
    return any(title in said for said in typed) or (not typed and title == "Untitled thread")
