import json

import pytest

from backscroll_scanner.model import Cause, Kind, State, Tokens
from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.readers.taskflow import READER
from tests.support.histories import taskflow
from tests.support.histories.taskflow import FAILED, add_run, remember
from tests.support.reading import Follower, read_all


def read(root, **fields):
    add_run(root, "run", **fields)
    return read_all(READER, root)["run"]


def failure_of(reading):
    return next(event.failure for event in reversed(reading.events) if event.failure)


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        ("Required task 'rate_limit' did not complete", Cause.TASK_FAILED),
        ("Task 'rate_limit': no such file", Cause.TASK_FAILED),
        ("Task 'fire': Error code: 401 - bad key", Cause.AUTH),
        ("", Cause.KILLED),
    ],
)
def test_the_cause_comes_from_the_recorded_error(tmp_path, error, cause):
    assert read(tmp_path, finished=False, error=error).thread.cause is cause


def test_a_resumed_run_has_recovered(tmp_path):
    reading = read(tmp_path, **FAILED, total_tasks=1)
    assert reading.thread.state is State.COMPLETED
    assert failure_of(reading).message == FAILED["error"]


def test_snapshots_stand_in_for_results_and_for_the_live_memory(home):
    reading = read_all(READER, taskflow.write(home))["cccccccccccc"]
    assert [(call.name, call.output) for call in reading.live(Kind.TOOL)] == [("kiln", "door open")]
    failure = failure_of(reading)
    assert (json.loads(failure.memory), failure.memory_is_present_state) == ({"cone": 6}, False)


def test_cumulative_results_of_the_older_layout_count_once(tmp_path):
    one, two = (json.dumps({"type": "text", "text": text}) for text in "12")
    tasks = [{"tool_results": [one]}, {"tool_results": [one, two]}]
    reading = read(tmp_path, result_snapshot={}, completed_tasks=tasks)
    assert [call.output for call in reading.live(Kind.TOOL)] == ["1", "2"]


def test_a_run_that_just_ends_offers_the_folded_memory_and_may_be_running(tmp_path):
    pairs = {"list": [[1], 2], "text": ["a", "b"], "sum": [1, 2.5], "_log:mixed": ["a", 1]}
    remember(tmp_path, *((key, value) for key, values in pairs.items() for value in values))
    reading = read(tmp_path, finished=False)
    failure = failure_of(reading)
    folded = {"list": [1, 2], "text": "ab", "sum": 3.5, "_log:mixed": ["a", 1]}
    assert (json.loads(failure.memory), failure.memory_is_present_state) == (folded, True)
    assert reading.thread.unfinished


def test_changed_memory_costs_only_the_runs_that_show_it(home):
    follower = Follower(READER, root := taskflow.write(home))
    follower.scan()
    remember(root, ("cone", 10))
    assert json.loads(failure_of(follower.scan()["bbbbbbbbbbbb"]).memory)["cone"] == 10
    assert follower.reread == ["bbbbbbbbbbbb"]


def test_a_moved_dictionary_file_keeps_its_last_good_reading(tmp_path, home):
    add_run(tmp_path, "run", **FAILED)
    follower = Follower(READER, tmp_path, {"MEMCACHE_STATE_DIR": str(home)})
    for text in ('{"cone":6}', '{"co'):
        (home / "memory.json").write_text(text)
        assert failure_of(follower.scan()["run"]).memory == b'{"cone":6}'


def test_a_half_written_checkpoint_is_refused(tmp_path):
    path = add_run(tmp_path, "run")
    path.write_bytes(path.read_bytes()[:99])
    with pytest.raises(Unreadable, match="broken JSON"):
        read_all(READER, tmp_path)


def test_a_checkpoint_that_is_not_utf8_loses_only_those_letters_and_says_so(tmp_path):
    path = add_run(tmp_path, "run", prompt="Café noir")
    path.write_bytes(path.read_text("utf-8").encode("cp1252"))
    reading = read_all(READER, tmp_path)["run"]
    assert reading.texts(Kind.USER) == ["Caf\ufffd noir"]
    assert "PYTHONUTF8=1" in reading.problems[0].cause


@pytest.mark.parametrize("depth", [600, 50_000])
def test_deep_nesting_costs_only_what_is_past_the_limit(tmp_path, depth):
    path = add_run(tmp_path, "run", **FAILED, memcache_snapshot={"deep": "DEEP", "after": '"]'})
    path.write_text(path.read_text().replace('"DEEP"', "[" * depth + "]" * depth))
    memory = failure_of(read_all(READER, tmp_path)["run"]).memory
    assert b"nested deeper" in memory
    assert json.loads(memory)["after"] == '"]'


def test_a_huge_snapshot_is_kept_whole(tmp_path):
    memory = {str(number): "x" * 1_000_000 for number in range(50)}
    assert (
        json.loads(failure_of(read(tmp_path, **FAILED, memcache_snapshot=memory)).memory) == memory
    )


def test_resume_asks_for_the_folder(tmp_path):
    command = READER.resume_command(read(tmp_path / "seclab-taskflow-agent", **FAILED).thread)
    assert command.argv == ("python", "-m", "seclab_taskflow_agent", "--resume", "run")
    assert (command.asks_folder, command.env) == (True, {"XDG_DATA_HOME": str(tmp_path)})


def test_tokens_are_counted_by_kind_and_outcomes_are_unknown(tmp_path):
    usage = {"input_tokens": 100, "output_tokens": 10, "cache_read_tokens": 60}
    results = {"results": [{"tool_name": "weigh", "text": "12 kg"}]}
    reading = read(tmp_path, completed_tasks=[{"usage": usage}], result_snapshot=results)
    assert reading.thread.tokens_by_kind == Tokens(40, 10, 60)
    assert reading.live(Kind.TOOL)[0].outcome_unknown
