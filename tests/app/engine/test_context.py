"""A history is compacted before the model's context is full, and never cut unseen."""

import pytest

from backscroll.live.conversation import Notice
from backscroll_scanner.model import Cause
from tests.support.engine import say, sh, text_of

SIZE = 8000
OLLAMA = {"models": [{"name": "scripted:latest", "context_length": SIZE}]}


@pytest.fixture
def long_thread(bench):
    file = bench.own_thread()
    for number in range(12):
        file.prompt(f"Request {number}.").command("cat log", f"{number} noise " * 700)
        file.reply(f"Answer {number}.").end()


def tokens_sent(bench):
    return [len(text_of(request)) // 4 for request in bench.requests]


@pytest.mark.usefixtures("each_api", "long_thread")
def test_a_long_thread_and_a_growing_turn_never_reach_the_servers_size(bench):
    bench.model.context_tokens = SIZE
    bench.script(*(sh(f"seq {n} 9000") for n in range(4)), say("Done."))
    assert bench.turn("Go on.").reply == "Done."
    assert max(tokens_sent(bench)) < SIZE
    assert "Go on." in text_of(bench.requests[-1])


@pytest.mark.usefixtures("long_thread")
@pytest.mark.parametrize(
    ("pages", "settings", "size"),
    [
        ({"/api/ps": OLLAMA}, "", SIZE),
        ({"/api/ps": {"models": []}}, "", 4096),
        ({"/props": {"default_generation_settings": {"n_ctx": SIZE}}}, "", SIZE),
        ({"/v1/models": {"data": [{"id": "scripted", "max_model_len": SIZE}]}}, "", SIZE),
        ({"/api/ps": OLLAMA}, "[engine]\ncontext_tokens = 16000", 16_000),
    ],
)
def test_a_local_server_is_asked_for_its_size_unless_it_is_set(bench, pages, settings, size):
    bench.model.pages = pages
    bench.settings(settings)
    bench.script(say("Done."))
    bench.turn("Go on.")
    assert size / 5 < tokens_sent(bench)[-1] < size * 0.6


def test_the_providers_own_count_outweighs_the_estimate(bench):
    bench.own_thread().prompt("Look.").command("cat log", "noise " * 900).reply("So.").end()
    bench.model.context_tokens = 100_000
    bench.script(say("One.", usage={"prompt_tokens": 90_000}), say("Two."), say("Three."))
    for _ in range(3):
        bench.turn("Go on.")
    assert len(bench.records("compaction")) == 1


@pytest.mark.usefixtures("long_thread")
@pytest.mark.parametrize(
    ("provider", "step"),
    [
        ("openai", {"status": 429, "error": {"message": "Request too large: Limit 30000"}}),
        ("anthropic", say("Half a", stop="model_context_window_exceeded")),
    ],
)
def test_too_long_in_another_guise_is_compacted_and_not_retried(bench, provider, step):
    bench.provider = provider
    bench.script(step, say("Done."))
    assert bench.turn("Go on.").reply == "Done."
    refused, accepted = tokens_sent(bench)
    assert accepted < refused * 0.6


@pytest.mark.usefixtures("long_thread")
def test_a_size_that_a_refusal_names_is_kept_to_from_then_on(bench):
    too_long = {"status": 400, "error": {"message": "maximum prompt length is 12000"}}
    bench.script(too_long, *(sh(f"seq {n} 9000") for n in range(3)), say("Done."))
    assert bench.turn("Go on.").reply == "Done."
    assert max(tokens_sent(bench)[1:]) < 12_000


def test_a_message_that_cannot_fit_is_not_sent_to_be_cut(bench):
    bench.own_thread().turn("Hello")
    bench.model.pages = {"/api/ps": OLLAMA}
    ended = bench.turn("word " * SIZE)
    assert (ended.cause, bench.requests) == (Cause.CONTEXT_OVERFLOW, [])
    assert "holds 8,000" in ended.reply


@pytest.mark.usefixtures("long_thread")
def test_a_server_that_cuts_in_silence_is_found_out(bench):
    bench.script(say("Done.", usage={"prompt_tokens": 4096}))
    bench.turn("Go on.")
    assert any("only 4,096 tokens" in notice.text for notice in bench.of(Notice))
