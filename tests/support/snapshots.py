"""Threads and tool calls made directly, where no history file is needed."""

from backscroll_scanner.model import Event, FileChange, Kind, Origin, State, Status, Thread


def a_thread(cause=None, *, agent="codex", **fields):
    defaults = {
        "key": f"{agent}-1",
        "id": "1",
        "origin": Origin(None, agent, f"/srv/people/dev/.{agent}"),
        "file": "rollout.jsonl",
        "title": "Fix the cart",
        "started_at": 0.0,
        "updated_at": 0.0,
        "modified_at": 0.0,
        "state": cause.state if cause else State.COMPLETED,
        "cause": cause,
    }
    return Thread(**defaults | fields)


def call(name="shell", input="", output="", *, status=Status.OK, changed=None, **fields):
    changes = (FileChange(changed, "@@\n-old\n+new\n"),) if changed else ()
    return Event(
        Kind.TOOL, name=name, input=input, output=output, status=status, changes=changes, **fields
    )
