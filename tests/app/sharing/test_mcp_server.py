"""Drives `backscroll mcp` over stdio with the SDK's own client."""

import json
import os
import sys

import anyio
from mcp import Client, StdioServerParameters

from tests.support.histories.codex import Rollout
from tests.support.keeping import SECRET, TAIL


def converse(conversation):
    async def run():
        arguments = ["-c", "from backscroll.cli import main; main()", "mcp"]
        server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        async with Client(server) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                text = result.content[0].text
                assert TAIL[-8:] not in text
                assert os.environ["HOME"] not in text
                return text if result.is_error else json.loads(text)

            await conversation(client, call)

    anyio.run(run)


def test_an_agent_searches_reads_and_sees_why_a_thread_failed(home):
    healthy = [Rollout(home / ".codex").turn(f"Tune kiln {number}") for number in range(3)]
    failed = Rollout(home / ".codex").begin().prompt("Deploy")
    failed.command("env", f"{SECRET} zebra {home}/shop").patch("keys.py", new=SECRET)
    failed.command("git commit", f"[main 1234abc] Use {SECRET}").fail(message=f"Refused {SECRET}")

    async def conversation(client, call):
        tools = (await client.list_tools()).tools
        assert [tool.annotations.read_only_hint for tool in tools] == [True] * 7

        first = await call("search_threads", query="kiln", limit=2)
        rest = await call("search_threads", query="kiln", offset=first["next_offset"])
        found = [thread["id"] for thread in first["threads"] + rest["threads"]]
        assert (sorted(found), rest["next_offset"]) == (sorted(each.id for each in healthy), None)

        (hit,) = (await call("search_threads", query="zebra is:failed"))["threads"]
        assert "[masked] zebra ~/shop" in hit["snippet"]
        page = await call("read_thread", thread=hit["key"], start=hit["position"], limit=1)
        assert [event["input"] for event in page["events"]] == ["env"]

        assert "Refused [masked]" in (await call("failure_snapshot", thread=failed.id))["report"]
        assert (await call("failure_snapshot", thread=healthy[0].id))["cause"] is None
        (maker,) = (await call("blame", target="1234abc"))["threads"]
        assert (maker["id"], maker["evidence"]) == (failed.id, "hash")
        assert "Use [masked]" in (await call("branch_story", name="main"))["story"]
        assert "+[masked]" in (await call("thread_changes", thread=failed.id))["patch"]
        assert "nonesuch" in await call("read_thread", thread="nonesuch")
        assert "limit" in await call("read_thread", thread=failed.id, limit=0)

    converse(conversation)


def test_pages_are_short_and_add_up_to_the_whole(home):
    rollout = Rollout(home / ".codex").begin().prompt("Go")
    output = "".join(f"line {number}\n" for number in range(6000))
    for _ in range(20):
        rollout.command("cat", output)

    async def conversation(_, call):
        positions, start = [], 0
        while start is not None:
            page = await call("read_thread", thread=rollout.id, start=start)
            assert len(json.dumps(page)) < 30_000
            positions += [event["position"] for event in page["events"]]
            start = page["next_start"]
        assert positions == list(range(21))
        (last,) = (await call("read_thread", thread=rollout.id, start=-1))["events"]
        assert (last["position"], last["clipped"]) == (20, True)

        text, offset = "", 0
        while offset is not None:
            page = await call("read_event", thread=rollout.id, position=20, offset=offset)
            text, offset = text + page["text"], page["next_offset"]
        assert text.strip() == f"cat\n{output}".strip()

    converse(conversation)
