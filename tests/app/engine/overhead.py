"""Prints what the engine adds to a round. Run it by name: pytest -s tests/app/engine/overhead.py"""

from itertools import pairwise
from statistics import median

import pytest

from tests.support.engine import call, say, sh

ROUNDS = 40


@pytest.mark.usefixtures("each_api")
@pytest.mark.parametrize("earlier_calls", [0, 400, 1400])
def test_time_from_one_request_to_the_next(bench, earlier_calls):
    file = bench.own_thread().prompt("Read the logs.")
    for _ in range(earlier_calls):
        file.command("cat log", "a line of the log\n" * 50)
    file.reply("Done.").end()
    tools = {
        "remember": lambda n: call("remember", key=f"{n}", value=""),
        "shell": lambda n: sh(f": {n}"),
    }
    with bench.talk() as talk:
        for name, step in tools.items():
            bench.script(*map(step, range(ROUNDS)), say("Done."))
            assert talk.say("Go.").reply == "Done."
            gaps = [b["arrived"] - a["time"] for a, b in pairwise(bench.model.requests)]
            print(
                f"\n{bench.provider}, {earlier_calls} calls, {name}: {median(gaps) * 1000:.0f} ms"
            )
