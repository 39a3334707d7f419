from backscroll_scanner import limits
from backscroll_scanner.model import Cause, Status
from backscroll_scanner.reader_kit.recorder import Recorder


def recorded(act):
    deltas = []
    out = Recorder(None, lambda delta, cursor: deltas.append(delta))
    act(out)
    out.flush()
    return deltas[0].events


def test_a_reused_id_is_answered_in_the_current_turn():
    def act(out):
        for _ in range(2):
            out.begin_turn()
            out.call("0", "shell", "ls")
        out.result("0", "a.py", Status.OK)

    first, end, second = recorded(act)
    assert (first.status, end.failure.cause) == (Status.UNFINISHED, Cause.KILLED)
    assert second.output == "a.py"


def test_an_overlong_text_keeps_head_and_tail():
    (event,) = recorded(lambda out: out.reply(f"<{'x' * limits.TEXT_CHARACTERS}>"))
    assert (event.text[0], event.text[-1], event.omitted) == ("<", ">", 2)
