import threading

from backscroll_scanner.sources.guard import HangGuard


def test_a_wait_that_never_ends_is_reported():
    hung = threading.Event()
    with HangGuard(hung.set, 0.01):
        assert hung.wait(30)


def test_a_source_that_is_not_asked_is_not_hung():
    hung = threading.Event()
    HangGuard(hung.set, 0.01)
    assert not hung.wait(0.1)
