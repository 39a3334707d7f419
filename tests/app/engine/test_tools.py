"""The built-in tools: approval, limits, and calls that make no sense."""

import psutil
import pytest

from backscroll.live.choices import APPROVE
from backscroll.live.conversation import ApprovalAsked, ToolFinished
from backscroll_scanner.model import State, Status
from tests.support.engine import call, say, sh
from tests.support.resuming import is_gone


@pytest.fixture(autouse=True)
def thread(bench):
    bench.own_thread().turn("Hello")


def test_only_reads_inside_the_folder_run_unasked(bench):
    (bench.folder / "inside").write_text("plain")
    secret = bench.home / "secret"
    secret.write_text("hidden")
    (bench.folder / "link").symlink_to(secret)
    bench.script(
        sh("touch made"),
        call("edit_file", path="inside", old_text="plain", new_text="changed"),
        call("read_file", path="inside"),
        call("read_file", path="link"),
        call("read_file", path="../secret"),
        call("edit_file", path="link", old_text="hid", new_text=""),
        say("Declined."),
    )
    assert bench.turn("Go.", approve=False).reply == "Declined."
    command, edit, *outside = bench.of(ApprovalAsked)
    assert command.detail == "touch made"
    assert edit.is_diff
    assert "\n-plain\n" in edit.detail
    assert "\n+changed\n" in edit.detail
    assert [ask.detail for ask in outside] == [str(secret.resolve())] * 3
    assert [output for output in bench.outputs() if "declined" not in output] == ["plain"]
    assert sorted(path.name for path in bench.folder.iterdir()) == ["inside", "link"]


def test_an_edit_changes_only_what_it_names(bench):
    script = bench.folder / "run.sh"
    script.write_bytes(b"caf\xe9\r\none\r\ntwo\r\ntwo\r\n")
    script.chmod(0o755)
    bench.script(
        call("edit_file", path="run.sh", old_text="two", new_text="2"),
        call("edit_file", path="run.sh", old_text="one\ntwo", new_text="1\n2"),
        call("edit_file", path="new/file.txt", new_text="Fresh"),
        say("Edited."),
    )
    bench.turn("Go.")
    assert "occurs 2 times" in bench.outputs()[0]
    assert script.read_bytes() == b"caf\xe9\r\n1\r\n2\r\ntwo\r\n"
    assert script.stat().st_mode & 0o777 == 0o755
    assert (bench.folder / "new/file.txt").read_text() == "Fresh"


def test_a_file_that_changes_during_approval_is_not_overwritten(bench):
    (file := bench.folder / "notes").write_text("old")
    bench.script(call("edit_file", path="notes", new_text="the model's"), say("So."))
    with bench.talk(approve=None) as talk:
        approval = talk.say("Go.", until=ApprovalAsked)
        file.write_text("the user's")
        talk.conversation.approve(approval.id, APPROVE)
        talk.until()
    assert file.read_text() == "the user's"


def test_a_long_file_is_read_in_parts_and_a_pipe_not_at_all(bench):
    (bench.folder / "long").write_text("".join(f"{n:099}\n" for n in range(1, 401)))
    reads = [{"path": "long"}, {"path": "long", "start_line": 301}, {"path": "pipe"}]
    bench.script(sh("mkfifo pipe"), *(call("read_file", **read) for read in reads), say("Read."))
    bench.turn("Go.")
    _, first, second, pipe = bench.outputs()
    assert first.endswith("0300\n[… the file goes on at start_line 301 …]")
    assert second == "".join(f"{n:099}\n" for n in range(301, 401))
    assert "not a regular file" in pipe


@pytest.mark.usefixtures("each_api")
def test_senseless_calls_get_an_error_each_and_the_turn_goes_on(bench):
    broken = {
        "invalid: broken JSON": {"name": "shell", "arguments": '{"command": "touch x'},
        "not a JSON object": {"name": "shell", "arguments": "[1]"},
        "missing required field `command`": {"name": "shell", "arguments": {"cmd": "touch x"}},
        "Unknown tool exec.command": {"name": "exec.command", "arguments": {}},
        "null byte": {"name": "read_file", "arguments": {"path": "a\0b"}},
    }
    bench.script({"tool_calls": [{"id": "same", **each} for each in broken.values()]}, say("Oh."))
    assert bench.turn("Go.").reply == "Oh."
    assert all(error in output for error, output in zip(broken, bench.outputs(), strict=True))
    assert bench.reading().thread.failed_tool_calls == len(broken)


def test_endless_commands_are_ended_with_all_that_they_started(bench):
    bench.script(
        sh("trap '' TERM; sleep 300 & echo $!; wait", timeout_seconds=2),
        sh("sleep 300 & echo $!"),
        sh("yes"),
        sh("cat; printf 'bad \\377 byte'"),
        say("Ended."),
    )
    assert bench.turn("Go.").state is State.COMPLETED
    hung, background, flood, odd = bench.outputs()
    assert "timed out after 2 seconds" in hung
    assert "more than the limit of 128 MiB" in flood
    assert len(flood) < 31_000
    assert odd == "bad \ufffd byte"
    statuses = [update.status for update in bench.of(ToolFinished)]
    assert statuses == [Status.FAILED, Status.OK, Status.FAILED, Status.OK]
    for pid in (int(hung.split()[0]), int(background)):
        assert not psutil.pid_exists(pid) or is_gone(psutil.Process(pid))
