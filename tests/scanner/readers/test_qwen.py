import json

from backscroll_scanner.model import Cause, Command, Kind, State, Status
from backscroll_scanner.readers.qwen import READER
from tests.support.histories.qwen import Rollout, write
from tests.support.reading import read_all


def test_a_rewind_undoes_its_turn(home):
    cart = read_all(READER, write(home))["cart"]
    assert cart.texts(Kind.USER) == ["Why is the total wrong?", "Add a test.", "Ship it."]
    assert (cart.thread.title, cart.live(Kind.TOOL)[0].status) == ("Cart total", Status.FAILED)


def test_an_api_error_fails_a_turn_only_if_no_reply_follows(home):
    errors = read_all(READER, write(home))["cart"].live(Kind.ERROR)
    assert [error.failure and error.failure.cause for error in errors] == [None, Cause.RATE_LIMIT]


def test_errors_of_subagents_and_of_later_requests_fail_nothing(home):
    rollout = Rollout(home, "one")
    rollout.user("Go.")
    rollout.api_error(500, prompt_id="one#helper#0")
    rollout.assistant({"text": "Done."})
    rollout.api_error(500)
    rollout.save()
    reading = read_all(READER, home)["one"]
    assert (reading.thread.state, reading.live(Kind.ERROR)) == (State.COMPLETED, [])


def test_a_cancelled_tool_interrupts_the_turn(home):
    rollout = Rollout(home, "one")
    rollout.user("Go.")
    rollout.shell("sleep 99", "cancelled", error="Cancelled")
    rollout.save()
    assert read_all(READER, home)["one"].thread.cause is Cause.STOPPED_BY_USER


def test_forks_and_subagents_name_their_parent(home):
    threads = read_all(READER, write(home))
    fork, helper = threads["fork"].thread, threads["helper"].thread
    assert (fork.parent_id, fork.tokens, fork.archived) == ("cart", 100, True)
    assert (helper.parent_id, helper.spawned, helper.title) == ("cart", True, "Survey callers")


def test_a_folder_named_in_the_settings_is_read_and_resumed_from(home):
    write(home).rename(home / "runs")
    (home / ".qwen").mkdir()
    settings = {"advanced": {"runtimeOutputDir": "~/runs"}}
    (home / ".qwen/settings.json").write_text(json.dumps(settings))
    command = READER.resume_command(read_all(READER, home / ".qwen")["cart"].thread)
    env = {"QWEN_RUNTIME_DIR": str(home / "runs")}
    assert command == Command(("qwen", "--resume", "cart"), "/home/dev/shop", env)
