"""Each tier of polling finds what it is there for, with the clock sped up."""

import os
import time

import pytest

from backscroll_scanner.scan import polling
from backscroll_scanner.scan.survey import Roots, Surveyor
from backscroll_scanner.sources.files import LocalFiles
from backscroll_scanner.sources.source import Source
from tests.support.histories import claude
from tests.support.histories.codex import START, Rollout

DAY = 86400
# One round each, and no time for a second.
APPEND_SECONDS = 2.5
NEW_THREAD_SECONDS = 7.3


def write_claude_thread(home, name):
    rollout = claude.Rollout(home / ".claude", name)
    rollout.turn("Hello")
    rollout.save()


class CountedFiles(LocalFiles):
    looks = 0

    def list(self, folder):
        self.looks += 1
        return super().list(folder)

    def stat(self, path):
        self.looks += 1
        return super().stat(path)


class Polled:
    """A home of one thread a day, and a clock that moves only while the poller waits."""

    def __init__(self, home, monkeypatch):
        self.now = 0.0
        self.rollouts = [
            Rollout(home / ".codex", time=START - day * DAY).turn("Hello") for day in range(150)
        ]
        write_claude_thread(home, "first")
        for path in (home / ".claude").rglob("*"):
            os.utime(path, (0, 0))
        for rollout in reversed(self.rollouts):
            for path in (rollout.path, *rollout.path.parents[:3]):
                os.utime(path, (rollout.time, rollout.time))
        self.files = CountedFiles()
        self.surveyor = Surveyor(Roots(Source(str(home)), self.files), [])
        self.surveyor.survey()
        monkeypatch.setattr(polling, "time", self)
        self.poller = polling.Poller(self.surveyor)
        monkeypatch.setattr(self.poller._nudged, "wait", self._pass_time)
        self.poller.wait()

    def monotonic(self):
        return self.now

    def time(self):
        return time.time()

    def _pass_time(self, seconds):
        if self.poller._nudged.is_set():
            return True
        self.now += max(0, seconds)
        return False

    def news_within(self, seconds):
        """Give the names of the first threads that change or go, if that is in time."""
        end = self.now + seconds
        while self.now < end:
            findings = self.surveyor.survey(self.poller.wait()).findings
            names = {entry.name for each in findings for entry, _ in each.changed}
            if names := names.union(*(each.gone or () for each in findings)):
                return names if self.now <= end else set()
        return set()


@pytest.fixture
def polled(home, monkeypatch):
    return Polled(home, monkeypatch)


def test_an_append_to_an_active_rollout_is_found_in_one_round(polled):
    for _ in range(5):
        rollout = polled.rollouts[0].turn("More")
        assert polled.news_within(APPEND_SECONDS) == {rollout.id}


@pytest.mark.parametrize("days_later", [0, 1, 40, 400])
def test_a_new_thread_is_found_in_a_new_folder_too(polled, home, days_later):
    rollout = Rollout(home / ".codex", time=START + days_later * DAY).turn("New")
    assert polled.news_within(NEW_THREAD_SECONDS) == {rollout.id}


def test_a_new_thread_is_found_in_an_old_project(polled, home):
    write_claude_thread(home, "second")
    assert len(polled.news_within(NEW_THREAD_SECONDS)) == 1


def test_an_old_thread_is_found_by_the_sweep_and_is_then_active(polled):
    rollout = polled.rollouts[90].turn("Resumed")
    assert polled.news_within(200) == {rollout.id}
    rollout.turn("More")
    assert polled.news_within(APPEND_SECONDS) == {rollout.id}


def test_a_nudge_finds_anything_at_once(polled):
    polled.rollouts[90].path.unlink()
    polled.poller.nudge()
    assert polled.news_within(2) == {polled.rollouts[90].id}


def test_an_idle_source_costs_a_few_looks_a_second(polled, home):
    (home / ".codex/log.txt").touch()
    polled.poller.wait()
    polled.files.looks, began = 0, polled.now
    (home / ".codex/log.txt").write_text("none of our business")
    assert polled.poller.wait() == set()
    assert polled.files.looks / (polled.now - began) < 20
