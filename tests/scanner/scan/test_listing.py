"""Threads are listed from their ends first, and read whole afterwards."""

import pytest

from backscroll.library.library import Library
from backscroll_scanner.index.writer import Ticket
from backscroll_scanner.reader_kit.reader import Entry
from backscroll_scanner.scan import listing, messages
from backscroll_scanner.scan.backlog import Backlog, Job
from backscroll_scanner.scan.source_scan import SourceScan
from backscroll_scanner.sources.files import FileInfo
from backscroll_scanner.sources.source import Location
from tests.support.histories import claude
from tests.support.histories.codex import Rollout
from tests.support.indexing import ORIGIN, noise


@pytest.fixture
def rollouts(home, monkeypatch):
    monkeypatch.setattr(listing, "_WORTHWHILE_BYTES", 0)
    long = Rollout(home / ".codex", branch="fix/long").prompt("A long one")
    for number in range(40):
        long.command("cat", noise(20_000, number))
    return long.fail(), Rollout(home / ".codex", branch="fix/short").turn("A short one")


def facts(threads):
    return {(t.key, t.title, t.branch, t.cwd, t.updated_at, t.bytes) for t in threads}


def only_listed(monkeypatch):
    with monkeypatch.context() as patch, Library() as library:
        patch.setattr(SourceScan, "_has_room", lambda *_, **__: False)
        patch.setattr(SourceScan, "is_busy", property(lambda s: not s.surveyed or bool(s._listing)))
        library.scan()
        return library.threads()


def test_a_scan_that_is_cut_short_has_listed_all_and_the_next_reads_them(rollouts, monkeypatch):
    listed = only_listed(monkeypatch)
    assert [(t.complete, t.cause, t.tokens_unknown) for t in listed] == [(False, None, True)] * 2
    with Library() as library:
        library.scan()
        read = library.threads()
    assert facts(listed) == facts(read)
    assert {(t.complete, t.state, t.tool_calls) for t in read} == {
        (True, "failed", 40),
        (True, "completed", 0),
    }


@pytest.mark.parametrize("calls_before", [0, 10, 100])
def test_a_prompt_at_the_end_is_not_taken_for_the_first(home, monkeypatch, calls_before):
    monkeypatch.setattr(listing, "_WORTHWHILE_BYTES", 0)
    rollout = Rollout(home / ".codex")
    for number in range(calls_before):
        rollout.command("cat", noise(2000, number))
    rollout.prompt("The first").command("cat", noise(900_000)).turn("Another").turn("The last")
    assert [thread.title for thread in only_listed(monkeypatch)] == ["The first"]


def test_a_thread_that_is_opened_is_read_next():
    backlog = Backlog()
    for age, name in enumerate(("new", "older", "oldest")):
        entry = Entry(name, (FileInfo(f"/{name}", 1, -age),))
        backlog.add(Job(Location(ORIGIN, "/"), Ticket(1, entry, b"", "")))
    backlog.hurry(ORIGIN, "/oldest")
    assert [job.ticket.entry.name for job in iter(backlog.take, None)] == ["oldest", "new", "older"]


def test_what_has_no_preview_is_read_before_what_is_listed_already(monkeypatch):
    monkeypatch.setattr(listing, "_WORTHWHILE_BYTES", 0)
    backlog, jobs = Backlog(), []
    for age, name in enumerate(("new.jsonl", "long.json", "short.json", "oldest.db")):
        entry = Entry(name, (FileInfo(f"/{name}", 1 if "short" in name else 1 << 20, -age),))
        jobs.append(Job(Location(ORIGIN, "/"), Ticket(1, entry, b"", "")))
        backlog.add(jobs[-1])
    listing.Listing(backlog, local=True).add(jobs)
    order = [job.ticket.entry.name for job in iter(backlog.take, None)]
    assert order == ["long.json", "oldest.db", "new.jsonl", "short.json"]


def test_claude_codes_threads_are_listed_ahead_of_their_survey(home, monkeypatch):
    monkeypatch.setattr(listing, "_WORTHWHILE_BYTES", 0)
    rollout = claude.Rollout(home / ".claude", "one")
    rollout.user("Clean up")
    rollout.save()
    handle, stored = SourceScan._handle, []

    def all_but_the_survey(scan, reply):
        if not isinstance(reply, messages.Surveyed):
            handle(scan, reply)
        if isinstance(reply, messages.Previewed):
            stored.append(reply)

    with monkeypatch.context() as patch, Library() as library:
        patch.setattr(SourceScan, "_handle", all_but_the_survey)
        patch.setattr(SourceScan, "is_busy", property(lambda _: not stored))
        library.scan()
        assert [(each.title, each.complete) for each in library.threads()] == [("Clean up", False)]
    with Library() as library:
        library.scan()
        assert [(each.title, each.complete) for each in library.threads()] == [("Clean up", True)]
