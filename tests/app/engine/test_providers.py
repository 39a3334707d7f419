"""What each provider asks of a client, beyond the rules that the scripted model always holds."""

import pytest

from backscroll.engine.tools.schemas import acceptable
from backscroll_scanner.model import Cause, Kind, State, Tokens
from backscroll_scanner.readers.backscroll.records import Declaration
from tests.support.engine import call, declared, say, sh, text_of

REMEMBER = call("remember", key="k", value="v")


@pytest.fixture(autouse=True)
def thread(bench):
    return bench.own_thread().prompt("Hello").command("ls", "a").reply("So.").end()


def refusal(message):
    return {"status": 400, "error": {"message": message}}


def thoughts(request):
    return text_of(request).count('"type": "thinking"')


def test_thinking_goes_back_until_what_it_is_bound_to_changes(bench, mail):
    bench.provider = "anthropic"
    bench.settings(mail.settings())
    too_long = refusal("prompt is too long")
    search = call("tool_search", query="mail")
    bench.script(REMEMBER, search, sh("seq 3000"), too_long, REMEMBER, say("One."), say("Two."))
    assert bench.turn("Go.").reply == "One."
    bench.settings("")
    assert bench.turn("Again.").reply == "Two."
    assert list(map(thoughts, bench.requests)) == [0, 1, 0, 1, 0, 1, 0]


def test_thinking_that_is_refused_all_the_same_is_left_out(bench):
    bench.provider = "anthropic"
    invalid = refusal("Invalid `signature` in `thinking` block")
    bench.script(REMEMBER, invalid, sh("true"), say("Done."))
    assert bench.turn("Go.").reply == "Done."
    assert list(map(thoughts, bench.requests)) == [0, 1, 0, 1]


def test_a_server_that_wants_all_thinking_back_gets_it(bench, thread):
    bench.provider = "anthropic"
    block = {"type": "thinking", "thinking": "Hm.", "signature": "old"}
    thread.prompt("Why?").reply(
        "So.", reasoning={"author": "anthropic/scripted", "blocks": [block]}
    )
    bench.script(refusal("The `content[].thinking` must be passed back."), say("Done."))
    assert bench.turn("Go.").reply == "Done."
    assert list(map(thoughts, bench.requests)) == [0, 1]


def test_a_replys_limit_leaves_room_for_thinking_and_yields_to_the_models(bench):
    bench.provider = "anthropic"
    bench.script(refusal("max_tokens: 32000 > 8192, which is the maximum allowed"), say("Done."))
    assert bench.turn("Go.").reply == "Done."
    assert [request["max_tokens"] for request in bench.requests] == [32_000, 8192]


def test_each_message_goes_back_in_its_place_with_its_phase(bench):
    bench.provider = "openai"
    content = [{"type": "output_text", "text": "Found."}]
    answer = {"type": "message", "role": "assistant", "content": content, "phase": "final_answer"}
    bench.script(REMEMBER | say("Looking.", items=[answer]), say("Done."))
    bench.turn("Go.")
    assert [(item["type"], item.get("phase")) for item in bench.requests[1]["input"][-5:-1]] == [
        ("reasoning", None),
        ("message", "commentary"),
        ("function_call", None),
        ("message", "final_answer"),
    ]


@pytest.mark.parametrize(
    ("demand", "field"),
    [
        ("The `reasoning_content` in the thinking mode must be passed back.", "reasoning_content"),
        ("Function call is missing a thought_signature in functionCall parts.", "extra_content"),
    ],
)
def test_another_models_calls_get_a_placeholder_only_on_demand(bench, demand, field):
    bench.script(refusal(demand), say("Done."))
    assert bench.turn("Go.").reply == "Done."
    assert [field in text_of(request) for request in bench.requests] == [False, True]
    bench.script(refusal(demand) | {"times": "always"})
    assert demand in bench.turn("Go.").reply


@pytest.mark.parametrize(
    ("provider", "stop", "words"),
    [
        ("anthropic", "refusal", "refused"),
        ("anthropic", "max_tokens", "cut off"),
        ("anthropic", "pause_turn", "cut off"),
        ("openai", "content_filter", "refused"),
        ("openai", "max_output_tokens", "cut off"),
        ("openai-chat", "content_filter", "refused"),
        ("openai-chat", "length", "cut off"),
    ],
)
def test_a_refused_or_cut_reply_fails_its_turn_and_runs_nothing(bench, provider, stop, words):
    bench.provider = provider
    bench.script(say("Half a", stop=stop) | sh("touch never"), say("Whole."))
    ended = bench.turn("Go.")
    assert (ended.state, ended.cause) == (State.FAILED, Cause.PROVIDER_ERROR)
    assert f"{words} ({stop})" in ended.reply
    assert "Half a" in [event.text for event in bench.reading().live(Kind.ASSISTANT)]
    assert bench.turn("Go on.").reply == "Whole."
    assert not (bench.folder / "never").exists()


CACHED = {"cached_tokens": 60, "cache_write_tokens": 30}


@pytest.mark.parametrize(
    ("provider", "usage"),
    [
        ("anthropic", {"cache_read_input_tokens": 60, "cache_creation_input_tokens": 30}),
        ("openai", {"input_tokens": 100, "input_tokens_details": CACHED}),
        ("openai-chat", {"prompt_tokens": 100, "prompt_tokens_details": CACHED}),
    ],
)
def test_tokens_are_recorded_by_kind_beside_an_older_threads_totals(bench, provider, usage):
    bench.provider = provider
    bench.script(say("Done.", usage=usage))
    bench.turn("Go.")
    spent = sum((each.tokens for each in bench.reading().thread.usage), Tokens())
    assert spent == Tokens(10, 5, 60, 30, unsorted=15)


def test_a_declined_call_is_marked_also_in_an_older_thread(bench, thread):
    words = "The user declined this call, so it was not run."
    thread.record("result", id="old", name="shell", status="failed", output=words)
    bench.script(sh("true"), call("read_file", path="missing"), say("Done."))
    bench.turn("Go.", approve=False)
    declined = [event.declined for event in bench.reading().live(Kind.TOOL)]
    assert declined == [False, True, True, False]


@pytest.mark.usefixtures("each_api")
def test_a_recorded_schema_with_a_choice_at_the_top_is_made_acceptable(bench, thread, mail):
    schema = {"anyOf": [{"properties": {"to": {"type": "string"}}}, {"required": ["cc"]}]}
    tool = {"name": "attach", "description": "", "parameters": schema, "server": "mail"}
    thread.record("tools", tools=[tool])
    mail.set_mode("down")
    bench.settings(mail.settings())
    bench.script(call("tool_search", query="attach"), say("Done."))
    assert bench.turn("Go.").reply == "Done."
    assert '"required":["cc"]' in declared(bench.requests[1])["attach"]["description"]


def test_a_flattened_schema_keeps_every_field_and_requires_only_what_all_need():
    kinds = [{"const": "file"}, {"const": "link"}]
    base = {"properties": {"tags": {"type": "array"}}, "required": ["tags"], "$ref": "#/$defs/b"}
    schema = {
        "$defs": {"b": base},
        "allOf": [{"$ref": "#/$defs/b"}],
        "oneOf": [{"properties": {"kind": kind}, "required": ["kind"]} for kind in kinds],
    }
    flat = acceptable(Declaration("attach", "", schema)).parameters
    assert flat["properties"] == {"tags": {"type": "array", "items": {}}, "kind": {"anyOf": kinds}}
    assert flat["required"] == ["tags"]
