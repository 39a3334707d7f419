import os
import signal
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from backscroll.library.library import Library
from backscroll_scanner.index.query import parse
from backscroll_scanner.index.writer import Ticket
from backscroll_scanner.readers.codex import READER
from backscroll_scanner.scan import messages
from backscroll_scanner.scan.jobs import Jobs
from backscroll_scanner.scan.source_scan import SourceScan
from backscroll_scanner.scan.survey import Roots, Surveyor
from backscroll_scanner.sources.files import LocalFiles
from backscroll_scanner.sources.source import Source
from tests.support.command import BACKSCROLL, answer, backscroll, write_settings
from tests.support.histories.codex import START, Rollout
from tests.support.indexing import Index, index_path, noise, run_sql
from tests.support.reading import read_all

STEPS = [
    lambda rollout: rollout.turn("Ask", "Answer"),
    lambda rollout: rollout.prompt("Naïve 日本"),
    lambda rollout: rollout.command("git checkout -b fix/a"),
    lambda rollout: rollout.command("cat", noise(30_000), exit_code=1),
    lambda rollout: rollout.command("sleep", None).reasoning(noise(20_000)).output("late"),
    lambda rollout: rollout.patch("cart.py"),
    lambda rollout: rollout.raw(b"{broken\n").tokens(7),
    lambda rollout: rollout.set_branch("other"),
    Rollout.roll_back,
    Rollout.compact,
    Rollout.fail,
    Rollout.abort,
]


@pytest.fixture
def library():
    with Library() as library:
        yield library


def read_into(index, home):
    """Do a worker's part in this process."""
    roots = Roots(Source(str(home)), LocalFiles())
    (findings,) = Surveyor(roots, []).survey().findings
    ((entry, stamp),) = findings.changed
    ticket = Ticket(index.root, entry, stamp, "")
    jobs = Jobs(roots, lambda done: index.writer.commit([(ticket, done.batch)]), tool_output=True)
    jobs.read(messages.Read(1, findings.location, entry, index.writer.begin(ticket), 0))


def revisions(library):
    return {thread.id: thread.revision for thread in library.threads()}


def large_history(home, threads):
    rollouts = [Rollout(home / ".codex", time=START + 100 * number) for number in range(threads)]
    for rollout in rollouts:
        for number in range(20):
            rollout.prompt("Go").command("cat", noise(300_000, number)).complete()
        rollout.age()
    return rollouts


@settings(max_examples=25)
@given(st.lists(st.sampled_from(STEPS), min_size=4, max_size=12), st.randoms(use_true_random=True))
def test_appends_through_the_index_equal_a_whole_read(tmp_path_factory, steps, chance):
    home = tmp_path_factory.mktemp("history")
    rollout = Rollout(home / ".codex", paginated=chance.random() < 0.5)
    for step in steps:
        step(rollout)
    data = rollout.path.read_bytes()
    ends = [at + 1 for at, byte in enumerate(data) if byte == ord("\n")]
    cuts = [*chance.choices(ends, k=8), *chance.choices(range(len(data)), k=3), len(data)]
    with Index(home / "cache") as index:
        for cut in sorted(set(cuts)):
            rollout.path.write_bytes(data[:cut])
            read_into(index, home)
        (thread,) = index.view.threads()
        whole = read_all(READER, rollout.root)[rollout.id]
        assert index.view.events(thread) == whole.events
        assert replace(thread, row=0, revision=0) == whole.thread
        assert index.view.problems() == whole.problems


def test_newest_threads_come_first_and_progress_is_in_bytes(home, library):
    rollouts = [Rollout(home / ".codex", time=START + n * 60).turn("Go").age() for n in range(30)]
    statuses = []
    library.scan(statuses.append)
    order = sorted(library.threads(), key=lambda thread: thread.revision)
    assert {thread.id for thread in order[:2]} & {rollout.id for rollout in rollouts[-2:]}
    done = [status.done_bytes for status in statuses if status.total_bytes]
    assert done == sorted(done)
    assert done[-1] == sum(rollout.path.stat().st_size for rollout in rollouts)


def test_only_a_change_or_a_new_reader_has_a_thread_read_again(home, library, monkeypatch):
    same, grown = (Rollout(home / ".codex").turn("Go") for _ in range(2))
    library.scan()
    before = revisions(library)
    grown.turn("More")
    library.scan()
    assert [name for name, now in revisions(library).items() if now != before[name]] == [grown.id]

    # A change that no look at the file's size and time can show.
    status = same.path.stat()
    same.path.write_bytes(same.path.read_bytes().replace(b'"Go"', b'"No"'))
    os.utime(same.path, ns=(status.st_atime_ns, status.st_mtime_ns))
    library.scan()
    assert library.thread(same.id).title == "Go"
    monkeypatch.setattr(type(READER), "version", READER.version + 1)
    library.scan()
    assert (library.thread(same.id).title, library.thread(same.id).prompts) == ("No", 1)


def test_a_bad_file_is_tried_again_only_when_it_changes(home, library):
    rollout = Rollout(home / ".codex").turn("Mended").compress()
    good = rollout.path.read_bytes()

    def write(data, time):
        rollout.path.write_bytes(data)
        os.utime(rollout.path, (time, time))
        library.scan()
        return len(library.threads()), len(library.problems())

    assert write(b"x" * len(good), START) == (0, 1)
    assert write(good, START) == (0, 1)
    assert write(good, START + 1) == (1, 0)
    assert write(b"x" * len(good), START + 2) == (1, 1)  # its last good reading stays


SCAN_UNTIL_KILLED = """
import os, signal
from backscroll.library.library import Library

library = Library()
has_read = lambda: any(thread.events for thread in library.threads())
library.scan(lambda status: has_read() and os.kill(os.getpid(), signal.SIGKILL))
"""


def test_a_killed_scan_keeps_what_it_finished(home, library):
    large_history(home, threads=5)
    assert subprocess.call([sys.executable, "-c", SCAN_UNTIL_KILLED]) == -signal.SIGKILL
    assert sorted(bool(thread.events) for thread in library.threads()) == [False] * 4 + [True]
    kept = run_sql("SELECT id FROM chunks WHERE weight > 100000")
    library.scan()
    assert [thread.tool_calls for thread in library.threads()] == [20] * 5
    assert set() < set(kept) < set(run_sql("SELECT id FROM chunks"))


def test_scans_at_once_all_give_the_whole_answer(home):
    large_history(home, threads=3)
    argv = [BACKSCROLL, "list", "--json"]
    scans = [subprocess.Popen(argv, stdout=subprocess.PIPE) for _ in range(3)]
    outputs = {scan.communicate()[0] for scan in scans}
    assert [scan.returncode for scan in scans] == [0] * 3
    assert outputs == {backscroll("list", "--json").stdout.encode()}
    assert [thread["tool_calls"] for thread in answer("list", "--no-scan")] == [20] * 3


def test_a_slow_scan_does_not_drop_a_thread_that_a_quicker_one_found(home, library, monkeypatch):
    Rollout(home / ".codex").turn("Old")
    library.scan()
    take_findings = SourceScan._take_findings

    def overtaken(*arguments):
        Rollout(home / ".codex").turn("New")
        backscroll("scan")
        return take_findings(*arguments)

    monkeypatch.setattr(SourceScan, "_take_findings", overtaken)
    library.scan()
    assert {thread.title for thread in library.threads()} == {"Old", "New"}


@pytest.mark.parametrize(
    "damage",
    [
        lambda: index_path().write_bytes(b"no database" * 999),
        lambda: os.truncate(index_path(), 9000),
        lambda: run_sql("DROP TABLE chunks"),
        lambda: run_sql("UPDATE threads SET summary = x'c1'"),
        lambda: run_sql("UPDATE chunks SET data = x'00'"),
        lambda: run_sql("UPDATE memos SET data = x'c1'"),
        lambda: run_sql("UPDATE sources SET state = x'c1'"),
    ],
    ids=["header", "cut", "table", "summary", "chunk", "memo", "source"],
)
def test_a_damaged_index_is_rebuilt(home, damage):
    Rollout(home / ".codex").turn("Go", "A needle")
    expected = answer("search", "needle")
    damage()
    assert answer("search", "needle") == expected != []


def test_tool_output_can_be_left_out_and_brought_back(home, library):
    rollout = Rollout(home / ".codex").prompt("Go").command("make", None)
    output = f"head {noise(2000)} needle {noise(2000)} tail"

    def found(word):
        library.reload_settings()
        library.scan()
        return len(list(library.find(parse(word)).hits(library.threads())))

    write_settings("[index]\ntool_output = false")
    assert found("make") == 1
    rollout.output(output).command("again", output)
    assert (found("needle"), found("head tail")) == (0, 1)
    thread = library.thread(rollout.id)
    late = next(event for event in library.events(thread) if event.omitted)
    assert library.fetching.whole_text(thread, late) == output
    write_settings("[index]\ntool_output = flase")
    with Library() as misled:
        misled.scan()
        assert revisions(misled) == {thread.id: thread.revision}
    write_settings("")
    assert found("needle") == 1
