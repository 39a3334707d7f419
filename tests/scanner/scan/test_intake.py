import pytest
from msgspec.structs import replace

from backscroll_scanner.index.layout import SEGMENT_SLOTS
from backscroll_scanner.model import Event, Kind
from backscroll_scanner.scan import intake as module
from backscroll_scanner.scan.backlog import Job
from tests.support.indexing import batch_of

SMALL = batch_of("0", [Event(Kind.USER, "Hello")])


class Clock:
    now = 100.0

    def monotonic(self):
        return self.now


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(module, "time", clock := Clock())
    return clock


def wait_after(intake, clock, seconds, batch=SMALL, **job):
    clock.now += seconds
    intake.add(Job(None, None, **job), batch)
    return intake.due_at - clock.now


def test_batches_wait_longer_as_the_work_goes_on_and_not_at_all_after_a_pause(clock):
    intake, waits = module.Intake(), []
    for seconds, more_to_come in [(0, True), (0.25, True), (9, False), (9, True)]:
        waits.append(wait_after(intake, clock, seconds))
        assert len(intake.take(more_to_come=more_to_come)) == 1
    assert waits == [0, 0.25, 1.5, 0]


@pytest.mark.parametrize(
    ("batch", "job", "wait"),
    [
        (SMALL, {}, 0.5),
        (SMALL, {"is_live": True}, 0),
        (replace(SMALL, chunks=SMALL.chunks * SEGMENT_SLOTS), {}, 0),
        (replace(SMALL, chunks=[replace(SMALL.chunks[0], data=bytes(1 << 20))] * 30), {}, 0),
    ],
    ids=["small", "append", "segment", "memory"],
)
def test_only_an_append_or_a_full_load_ends_the_wait_early(clock, batch, job, wait):
    intake = module.Intake()
    wait_after(intake, clock, 0)
    intake.take(more_to_come=True)
    wait_after(intake, clock, 9)
    assert wait_after(intake, clock, 1, batch, **job) == wait
