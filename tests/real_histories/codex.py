"""Works out a Codex thread from its rollout, for files of one part with turn markers."""

import json
import re
from collections import Counter
from pathlib import Path

NOT_TYPED = ("<codex_delegation>", "PLEASE IMPLEMENT THIS PLAN:", "A previous agent produced")
NO_TITLE = ("<", "The following is", "# Files", "# Context", "## Code review", *NOT_TYPED)
MARKUP = re.compile(
    r'^::[a-z-]+\{|\ue200|<oai-mem-citation>|^\{"(findings|risk_level|outcome)"', re.M
)
REFUSAL = re.compile(
    r"\w+( verification)? failed|collab spawn failed|approval policy is|Script failed"
    r"|\w+ is unavailable|\w+ must be|Full-history forked agents"
)
NUMBERED_HUNK = re.compile(r"@@ -[1-9].* \+[1-9]")
EXIT = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$", re.M)
PRINTED_EXIT = re.compile(
    r'(?<!\\)"(?:exit_code|\w+_exit)": ?(-?\d+)|\bexit=(-?\d+)$|\(exit (\d+)\):$', re.M
)


def differences(shown):
    meta, records = _own_records(shown["file"])
    events = [event for event in shown["events"] if not event.get("undone")]
    own = [event for event in events if not event.get("inherited")]
    calls = [event for event in own if event["kind"] == "tool"]
    spawned = isinstance(meta.get("source"), dict) and "subagent" in meta["source"]
    prompts = [] if spawned else _prompts(records)
    pairs = {
        "ending": ((shown["state"], shown["cause"] == "stopped_by_user"), _ending(records)),
        "prompts": (_texts(own, "user"), prompts),
        "replies": (len(_texts(own, "assistant")), _count_replies(records)),
        "calls": (len(calls), sum(each["type"].endswith("_call") for each in records)),
        "failed calls": (_failed(calls), _failed_calls(records)),
        "changed files": (_changed(calls), _patched(records)),
        "sub-agents": ({call.get("child_id") for call in calls} - {None}, _started(records)),
        "tokens": (shown["usage"], _usage(records)),
        "parent": (shown["parent_id"], _parent(meta, records)),
        "spawned": (shown["spawned"], spawned),
        "markup in replies": (list(filter(MARKUP.search, _texts(own, "assistant"))), []),
        "title is a wrapper": (shown["title"].startswith(NO_TITLE), False),
        "untitled": (bool(prompts) and shown["title"].startswith("Untitled"), False),
    }
    return [
        f"{name}: got {got!r:.200}, want {want!r:.200}"
        for name, (got, want) in pairs.items()
        if got != want
    ]


def _own_records(file):
    """Give the first record, and the payloads that are not copied from a parent."""
    lines = []
    for line in Path(file).read_bytes().split(b"\n"):
        try:
            lines.append(json.loads(line))
        except ValueError:
            continue
    meta = lines[0]["payload"]
    records = [{"type": line["type"]} | line["payload"] for line in lines[1:]]
    records = [each["item"] if each["type"] == "item_completed" else each for each in records]
    if meta.get("forked_from_id"):
        # Ids begin with the time, so the first own turn is the first that is younger than the fork.
        starts = (n for n, each in enumerate(records) if each["type"] == "task_started")
        own = next((n for n in starts if records[n]["turn_id"] >= meta["id"][:13]), len(records))
        records = records[own:]
    return meta, records


def _text(value):
    if isinstance(value, list):
        return "\n".join(part.get("text", "") for part in value)
    return value or ""


def _texts(events, kind):
    return [event["text"].strip() for event in events if event["kind"] == kind]


def _ending(records):
    state, stopped = "completed", False
    for each in records:
        kind = each["type"]
        if kind == "task_complete":
            state, stopped = "failed" if each.get("error") else "completed", False
        elif kind == "turn_aborted":
            state, stopped = "interrupted", True
        elif each.get("phase") == "final_answer":
            state = "completed"
        elif kind in ("task_started", "user_message", "UserMessage") or kind.endswith("_call"):
            state, stopped = "interrupted", False
    return state, stopped


def _prompts(records):
    prompts, reviewing, offered = [], False, ""
    for each in records:
        kind = each["type"]
        if kind.lower().replace("_", "").endswith("reviewmode"):
            reviewing = kind.lower().startswith("entered")
        elif kind in ("user_message", "UserMessage") and not reviewing:
            text = each.get("message") or _text(each.get("content"))
            if not text.startswith(NOT_TYPED):
                prompts.append(re.split("## My request(?: for Codex)?:", text)[-1].strip())
        elif each.get("name") == "request_user_input":
            offered = each["arguments"]
        elif _text(each.get("output")).startswith('{"answers"'):
            for answer in json.loads(each["output"])["answers"].values():
                typed = (text for text in answer["answers"] if text not in offered)
                prompts += [text.removeprefix("user_note: ") for text in typed]
    return prompts


def _count_replies(records):
    texts = (
        each.get("message") or each.get("text") or _text(each.get("content"))
        for each in records
        if each["type"] in ("agent_message", "AgentMessage", "Plan") and "author" not in each
    )
    return sum(bool(re.sub(r"::git-.*", "", text).strip()) for text in texts)


def _failed(calls):
    return [number for number, call in enumerate(calls) if call["status"] == "failed"]


def _failed_calls(records):
    """Give their numbers. What a poll finds out is blamed on the call that it waits for."""
    calls = [each for each in records if each["type"].endswith("_call")]
    number_of = {call.get("call_id"): number for number, call in enumerate(calls)}
    starters, blamed, failed, polled = {}, {}, set(), None
    for each in records:
        call_id = each.get("call_id") or each.get("id") or ""
        # A step of a script has an id of its own, and belongs to the latest call.
        number = blamed[max(blamed)] if call_id.startswith("exec-") else number_of.get(call_id)
        if number is None:
            continue
        call, text = calls[number], _text(each.get("output"))
        if each is call:
            given = str(call.get("arguments") or call.get("input"))
            poll = re.search(r'(?:write_stdin\(|^)\{\s*"?(session|cell)_id"?: ?"?(\d+)', given)
            polled = poll and poll.groups()
            blamed[number] = starters.get(polled, number)
            continue
        if each.get("success") is False or each.get("exit_code") or _mcp_failed(each):
            failed.add(number)
        if REFUSAL.match(text):
            failed.add(blamed[number] if text.startswith("Script") else number)
        head = text if text.startswith("Script") else text.partition("\nOutput:")[0]
        codes = (PRINTED_EXIT if text.startswith(("Script", "{")) else EXIT).findall(head)
        if any(int("".join(code)) for code in codes):
            failed.add(blamed[number])
        for kind, name in re.findall(r'(session|cell)[ _]id[ =":]+(\d+)', head, re.I):
            if (kind.lower(), name) != polled:
                starters[kind.lower(), name] = blamed[number]
    return sorted(failed)


def _mcp_failed(record):
    result = record.get("result") if record["type"] == "mcp_tool_call_end" else {}
    return "Err" in result or bool(result.get("Ok", {}).get("isError"))


def _changed(calls):
    """Only diffs with line numbers, which are those that Codex reported."""
    changes = (change for call in calls for change in call.get("changes", ()))
    return Counter(change["diff"] for change in changes if NUMBERED_HUNK.match(change["diff"]))


def _patched(records):
    return Counter(
        change["unified_diff"]
        for each in records
        if each["type"] in ("patch_apply_end", "FileChange") and each.get("success") is not False
        for change in each["changes"].values()
        if NUMBERED_HUNK.match(change.get("unified_diff", ""))
    )


def _started(records):
    started = {each["agent_thread_id"] for each in records if each.get("kind") == "started"}
    outputs = (_text(each.get("output")) for each in records)
    return started | {
        json.loads(text)["agent_id"] for text in outputs if text.startswith('{"agent_id"')
    }


def _usage(records):
    spent, total = Counter(), None
    for each in records:
        if each["type"] == "token_count" and (info := each.get("info")):
            if info["total_token_usage"] != total:
                spent.update(info["last_token_usage"])
            total = info["total_token_usage"]
    read, written = spent["cached_input_tokens"], spent["cache_write_input_tokens"]
    usage = {"input": spent["input_tokens"] - read - written, "output": spent["output_tokens"]}
    return usage | {"cache_read": read, "cache_write": written} if spent["input_tokens"] else None


def _parent(meta, records):
    first = next((each["message"] for each in records if each["type"] == "user_message"), "")
    named = re.search(r'"parent_thread_id": "(.+?)"', json.dumps(meta)) or re.match(
        r"<codex_delegation>\s*<source_thread_id>(.+?)<", first
    )
    return named[1] if named else meta.get("forked_from_id")
