import json
from itertools import cycle

import pytest

from backscroll.engine.breaker import Breaker
from backscroll_scanner.model import Status
from backscroll_scanner.readers.backscroll.records import Call, Result

VARIED = "varied"


def halts_at(pattern):
    """Repeat (command, error) pairs, a batch each, and give the number of the one that halts."""
    breaker = Breaker()
    for number, (command, error) in zip(range(1, 50), cycle(pattern), strict=False):
        call = Call(
            "call_0", "shell", json.dumps({"command": command.replace(VARIED, str(number))})
        )
        result = Result(call.id, call.name, Status.FAILED if error else Status.OK, error or "ok")
        breaker.see(call, result, refused=error == "declined", server=None)
        breaker.end_batch()
        if breaker.halt:
            return number
    return None


@pytest.mark.parametrize(
    ("pattern", "halt"),
    [
        ([("make", "error\nin 1 s"), ("make", "error\nin 2 s")], 3),
        ([("make", "one error"), ("make", "another")], 6),
        ([(VARIED, "error")], 6),
        ([("rm x", "declined")], 2),
        ([(VARIED, "declined")], 6),
        ([("curl", "Connection refused")], 8),
        ([("curl", "HTTP 503"), (VARIED, None)], 15),
        ([(VARIED, "Request timed out")], 12),
        ([("make", "error on line 503")], 3),
        ([("gh pr list", "not logged in")], 3),
        ([("ls", None)], 3),
        ([("ls", None), ("ls", None), (VARIED, "error")], None),
        ([("make", "error"), ("make", "error"), (VARIED, None)], None),
    ],
)
def test_a_turn_is_halted_at_its_threshold(pattern, halt):
    assert halts_at(pattern) == halt
