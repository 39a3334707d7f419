from tests.support.command import answer, backscroll
from tests.support.histories.codex import Rollout, new_id


def test_a_transcript_has_its_events_and_its_failure(home):
    rollout = Rollout(home / ".codex").turn("Wrong way").roll_back()
    rollout.prompt("Test it").reasoning("Hmm").command("pytest", "1 failed", exit_code=1)
    rollout.patch("cart.py").fail("No quota left")
    shown = answer("show", rollout.id)
    live = [event for event in shown["events"] if not event.get("undone")]
    kinds = [event["kind"] for event in live]
    assert kinds == ["divider", "user", "reasoning", "tool", "tool", "error"]
    assert (shown["events"][0]["text"], shown["events"][0]["undone"]) == ("Wrong way", True)
    call = {"name": "exec_command", "input": "pytest", "output": "1 failed", "status": "failed"}
    assert live[3].items() >= call.items()
    failure = shown["failure"]
    assert (shown["state"], shown["prompts"], failure["cause"]) == ("failed", 1, "usage_limit")
    assert (failure["message"], failure["last_prompt"]) == ("No quota left", "Test it")
    assert (failure["tool_log"], failure["memory"], failure["branch"]) == (live[3:5], {}, "main")
    assert [path.rpartition("/")[2] for path in failure["files_changed"]] == ["cart.py"]
    text = backscroll("show", rollout.id).stdout
    assert all(each in text for each in ("Test it", "1 failed", "No quota left", "(undone)"))

    rollout.turn("Again")
    assert answer("show", rollout.id)["failure"] is None


def test_a_thread_is_named_by_key_id_or_an_unambiguous_prefix(home):
    one, other = (
        Rollout(home / ".codex", start + new_id()[3:]).turn("Go") for start in ("abc", "abd")
    )
    key = answer("show", "abc")["key"]
    assert answer("show", key)["id"] == one.id
    candidates = backscroll("show", "ab", status=1).stderr
    assert all(each in candidates for each in (key, one.id, other.id))
    missing = backscroll("show", "zz", "--json", status=1)
    assert (missing.stdout, "zz" in missing.stderr) == ("", True)


def test_a_history_cannot_drive_the_terminal(home):
    text = "a\x1b]0;title\x07\x1b[2J\x9b\r\u202eb"
    rollout = Rollout(home / ".codex", cwd=text, branch=text).prompt(text).command(text, text)
    rollout.fail(text)
    for arguments in (["show", rollout.id], ["search", "title"]):
        output = backscroll(*arguments).stdout
        assert "title" in output
        assert not set(output) & set("\x1b\x07\x9b\u202e")
    assert answer("show", rollout.id)["events"][0]["text"] == text
