import json

from backscroll_scanner.model import Cause, Command, Kind, State, Status, Tokens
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


def test_only_the_persons_words_are_prompts(home):
    rollout = Rollout(home, "one")
    rollout.system("slash_command", phase="invocation", rawCommand="/goal Make the totals agree")
    rollout.system("slash_command", phase="invocation", rawCommand="/goal clear")
    rollout.user("A mod's nudge", provenance="mod_prompt")
    call = {"id": "q", "name": "ask_user_question"}
    asked = {"questions": [{"question": "Round how?", "options": [{"label": "Up"}]}]}
    rollout.assistant({"functionCall": call | {"args": asked}})
    output = "User has provided the following answers:\n\n**How**: Up\n**When**: at the\nend"
    parts = [{"functionResponse": call | {"response": {"output": output}}}]
    rollout.link("tool_result", message={"parts": parts})
    rollout.shell("rm a", "cancelled", error="[Operation Cancelled] Reason: User did not allow it")
    rollout.save()
    reading = read_all(READER, home)["one"]
    assert reading.texts(Kind.USER) == ["Make the totals agree", "at the\nend"]
    assert [each.declined for each in reading.live(Kind.TOOL)] == [False, True]


def test_tokens_folders_and_unknown_records(home):
    rollout = Rollout(home, "one")
    rollout.user("Go.")
    counted = {"prompt": 100, "candidates": 7, "cachedContent": 60, "total": 110}
    usage = {f"{kind}TokenCount": count for kind, count in counted.items()}
    rollout.link("assistant", message={"parts": []}, usageMetadata=usage, cwd="/moved")
    rollout.system("file_history_snapshot")
    rollout.system("poem")
    rollout.save()
    thread = read_all(READER, home)["one"].thread
    assert (thread.tokens_by_kind, thread.folders) == (Tokens(40, 10, 60), ("/moved",))
    assert thread.unread == (("system/poem", 1),)
