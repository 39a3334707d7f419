"""The watcher, under a stand-in for FSEvents that says nothing at all."""

import os

import pytest
from watchdog.events import EventsLostEvent

from backscroll_scanner.scan import silent_changes, watching
from backscroll_scanner.scan.survey import Roots, Surveyor
from backscroll_scanner.sources.files import LocalFiles, slashed
from backscroll_scanner.sources.source import Source
from tests.support.histories import claude
from tests.support.histories.codex import START, Rollout

DAY = 86_400


class Silent:
    """It is the observer, and a clock that moves only while the watcher waits."""

    def __init__(self, home, monkeypatch):
        self.now, self.watches = 0.0, {}
        self.rollouts = [
            Rollout(home / ".codex", time=START - day * DAY).turn("Hello") for day in range(120)
        ]
        for rollout in reversed(self.rollouts):
            for path in (rollout.path, *rollout.path.parents[:3]):
                os.utime(path, (rollout.time, rollout.time))
        monkeypatch.setattr(watching, "Observer", lambda: self)
        monkeypatch.setattr(watching, "time", self)
        monkeypatch.setattr(watching, "_HAS_FLAT_WATCHES", False)
        monkeypatch.setattr(silent_changes, "_OTHERS_IN_TURN", 4)
        self.surveyor = Surveyor(Roots(Source(slashed(home), own=True), LocalFiles()), [])
        self.surveyor.survey()
        self.watcher = watching.Watcher(self.surveyor)
        queued = self.watcher._next_paths
        self.watcher._next_paths = lambda deadline: queued(0) or self._pass_time(deadline)
        self.surveyor.survey(self.watcher.wait())

    def start(self):
        pass

    def schedule(self, handler, folder, *, recursive, event_filter, **_):
        self.watches[folder] = event_filter
        return folder

    def unschedule(self, folder):
        del self.watches[folder]

    def monotonic(self):
        return self.now

    def _pass_time(self, deadline):
        self.now = deadline
        return set()

    def news_within(self, seconds):
        end = self.now + seconds
        while self.now < end:
            findings = self.surveyor.survey(self.watcher.wait()).findings
            if names := {entry.name for each in findings for entry, _ in each.changed}:
                return names if self.now <= end else set()
        return set()


@pytest.fixture
def silent(home, monkeypatch):
    return Silent(home, monkeypatch)


def test_appends_and_new_threads_show_within_two_seconds(silent, home):
    for later in (0, 1, 400):
        rollout = Rollout(home / ".codex", time=START + later * DAY).turn("New")
        assert silent.news_within(2) == {rollout.id}
        rollout.turn("More")
        assert silent.news_within(2) == {rollout.id}


def test_an_old_thread_that_an_agent_takes_up_is_polled_at_once(silent, home):
    rollout = silent.rollouts[110]
    (locks := home / ".codex/thread-writer-locks").mkdir()
    (locks / f"{rollout.id}.lock").touch()
    rollout.turn("Resumed")
    assert silent.news_within(2) == {rollout.id}


def test_any_other_file_has_its_turn(silent):
    rollout = silent.rollouts[110].turn("Resumed")
    assert silent.news_within(60) == {rollout.id}


def test_a_new_agent_is_found_though_only_trees_of_histories_are_watched(silent, home):
    assert list(silent.watches) == [slashed(home / ".codex/sessions")]
    rollout = claude.Rollout(home / ".claude", "first")
    rollout.turn("Hello")
    rollout.save()
    assert len(silent.news_within(2)) == 1


def test_idling_opens_no_file_and_reports_nothing(silent, home, monkeypatch):
    monkeypatch.setattr(LocalFiles, "open", lambda _, path: pytest.fail(f"{path} was opened"))
    (home / "unrelated").touch()
    assert silent.watcher.wait() is None
    assert silent.now >= watching._FULL_LOOK_SECONDS


def test_lost_events_cause_a_whole_survey(silent):
    ((folder, wanted),) = silent.watches.items()
    assert EventsLostEvent in wanted
    rollout = silent.rollouts[110].turn("Resumed")
    silent.watcher.dispatch(EventsLostEvent(folder))
    assert silent.news_within(0.1) == {rollout.id}
