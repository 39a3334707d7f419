import threading

from backscroll_scanner.scan import turns
from backscroll_scanner.scan.turns import Turns


def test_a_read_that_is_stuck_is_waited_for_only_once(monkeypatch):
    monkeypatch.setattr(turns, "_PATIENCE_SECONDS", 0.01)
    shared, waits = Turns(enabled=True), []
    stuck = threading.Thread(target=shared.take)
    stuck.start()
    stuck.join()
    wait = shared._changed.wait
    monkeypatch.setattr(shared._changed, "wait", lambda time: waits.append(time) or wait(time))
    with shared:
        assert waits
        waits.clear()
    with shared:
        assert not waits
