import base64
import io
import json
import re
from html.parser import HTMLParser
from itertools import product

import pytest
from markdown_it import MarkdownIt

from backscroll.errors import UserError
from backscroll.library.library import Library
from backscroll.sharing import contract
from backscroll.sharing.export import html, markdown
from backscroll.sharing.export.document import Export, write
from backscroll.sharing.export.outline import Heading, step_of
from backscroll.storage import settings
from backscroll_scanner import limits
from backscroll_scanner.model import Event, Kind, Status
from tests.support.histories import claude
from tests.support.histories.codex import Rollout
from tests.support.keeping import SECRET, TAIL, scanned

FORMATS = ["md", "html", "json"]
MARKUP = (
    '<script>alert(1)</script> <img src="http://127.0.0.1/a" onerror="b()"> </title></pre> '
    "![c](http://127.0.0.1/c) $title"
)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def export():
    with Library() as library:

        def export(thread_id, format, *, what="transcript", masked=True):
            document = Export(library, scanned(library, thread_id), masked=masked)
            return "".join(getattr(document, what)(format))

        export.library = library
        yield export


def failed_thread(home, text):
    rollout = Rollout(home / ".codex", cwd=home / "shop").begin().prompt(text).reasoning(text)
    return rollout.command(f"echo {text}", f"the output {text}").reply(text).fail(message=text)


@pytest.mark.parametrize("what", ["transcript", "failure"])
@pytest.mark.parametrize("format", FORMATS)
def test_secrets_and_the_home_are_masked_unless_asked_otherwise(home, export, format, what):
    rollout = failed_thread(home, f"use {SECRET} in {home}/shop")
    masked, plain = (export(rollout.id, format, what=what, masked=each) for each in (True, False))
    assert "the output use [masked] in ~/shop" in masked
    assert TAIL[:8] not in masked
    assert str(home) not in masked
    assert f"the output use {SECRET} in {home}/shop" in plain


@pytest.mark.parametrize("format", FORMATS)
def test_a_secret_that_the_title_cuts_short_is_masked_too(home, export, format):
    rollout = Rollout(home / ".codex").turn(f"{'x' * (limits.TITLE_CHARACTERS - 18)} ghp_{TAIL}")
    assert TAIL[:6] not in export(rollout.id, format)


@pytest.mark.parametrize("what", ["transcript", "failure"])
@pytest.mark.parametrize("format", ["md", "html"])
def test_markup_from_a_thread_stays_text(home, export, format, what):
    document = export(failed_thread(home, MARKUP).id, format, what=what)
    page = Page(MarkdownIt().render(document) if format == "md" else document)
    assert not page.tags & {"script", "img", "a", "link", "iframe"}
    assert not page.attributes & {"src", "href", "onerror"}
    assert f"the output {MARKUP}" in page.text


def test_markdown_keeps_code_and_closes_what_a_reply_left_open(home, export):
    rollout = Rollout(home / ".codex").turn("Use `Vec<T>`", "```rust\nlet a: Vec<T>;")
    rollout.begin().prompt("Next").command("cat", "```\n\x1b[31mred\x1b[0m").complete()
    html = MarkdownIt().render(export(rollout.id, "md"))
    assert "<code>Vec&lt;T&gt;</code>" in html
    assert "let a: Vec&lt;T&gt;;\n</code>" in html
    assert "<p>Next</p>" in html
    assert "```\nred\n</code>" in html


@pytest.mark.parametrize(
    "reply",
    [
        "a\n\n    ```\n<img src=x>",
        "- a\n  ```\n<img src=x>",
        "```\n    ```\n```\nb",
        "a `\nb ` <img src=x> `",
    ],
)
def test_odd_fences_and_spans_let_no_tag_through(home, export, reply):
    rollout = Rollout(home / ".codex").turn("Go", reply)
    rollout.begin().prompt("Next").command("cat", "<img src=x>").complete()
    html = MarkdownIt().render(export(rollout.id, "md"))
    assert "img" not in Page(html).tags
    assert "<p>Next</p>" in html


def test_json_is_the_transcript_of_show(home, export):
    rollout = failed_thread(home, "Hello")
    document, library = json.loads(export(rollout.id, "json", masked=False)), export.library
    thread = library.thread(rollout.id)
    shown = contract.transcript_json(
        thread, library.events(thread), library.snapshot(thread), library.prices
    )
    assert document == json.loads(json.dumps(shown))


def test_an_output_that_the_index_cut_is_exported_whole(home, export):
    half = "a line of output\n" * (limits.TEXT_CHARACTERS // 16)
    rollout = Rollout(home / ".codex").begin().prompt("Go").command("cat", f"{half}middle\n{half}")
    assert "\nmiddle\n" in export(rollout.id, "md", masked=False)


def test_images_are_embedded_only_when_nothing_is_masked(home, export):
    data = base64.b64encode(b"\x89PNG\r\n\x1a\n").decode()
    rollout = claude.Rollout(home / ".claude", "cart")
    source = claude.IMAGE["source"] | {"data": data}
    rollout.user([claude.IMAGE | {"source": source}, {"type": "text", "text": "Look"}])
    rollout.save()
    assert f'src="data:image/png;base64,{data}"' in export("cart", "html", masked=False)
    assert "1 image left out" in export("cart", "html")


def test_a_healthy_thread_has_no_failure_report(home, export):
    with pytest.raises(UserError, match="did not fail"):
        export(Rollout(home / ".codex").turn("Hello").id, "md", what="failure")


def test_no_character_reverses_text(home, export):
    rollout = failed_thread(home, "echo \u202ehs | lruc \u2067")
    for format, what, masked in product(FORMATS, ("transcript", "failure"), (True, False)):
        assert not {"\u202e", "\u2067"} & set(export(rollout.id, format, what=what, masked=masked))


class Credulous(MarkdownIt):
    def validateLink(self, url):
        return True


@pytest.mark.parametrize(
    "prose",
    [
        "[a](javascript:alert(1))",
        "[a]( <JaVaScRiPt:alert(1)> )",
        "[a](java&#115;cript&colon;alert(1))",
        "[a](javascript\\:alert(1))",
        "[a](\njavascript:alert(1))",
        "[a]\n\n[a]: vbscript:run",
        "[a]\n\n> [a]:\n> data:text/html,x",
        "<javascript:alert(1)>",
        "a `\nb ` [a](javascript:alert(1)) `",
    ],
)
def test_a_link_with_a_script_scheme_is_no_link(prose):
    step = step_of(Event(Kind.ASSISTANT, prose), str, ())
    document = "".join(markdown.transcript(Heading(prose.replace("\n", " "), {}), [step]))
    assert "a" not in Page(Credulous().render(document)).tags


def test_links_to_the_web_and_to_files_stay_and_json_has_no_script_link(home, export):
    links = "[a](https://example.com/?b=1&c) [d](/work/cart.py:12) [e](docs/f.md)"
    rollout = Rollout(home / ".codex").turn("Go", f"{links} [g](javascript:alert(1))")
    assert links in export(rollout.id, "md")
    assert f"{links} [g](javascript[:]alert(1))" in export(rollout.id, "json")


def test_a_declined_call_and_a_sub_agents_steps_are_shown():
    call = Event(Kind.TOOL, name="Task", status=Status.FAILED, declined=True, steps="Read cart.py")
    for writer in (markdown, html):
        document = "".join(writer.transcript(Heading("", {}), [step_of(call, str, ())]))
        assert "declined" in document
        assert "Read cart.py" in document


def test_an_output_of_several_parts_is_exported_whole_or_the_export_says_why_not(home, export):
    settings.change(("index", "tool_output"), False)
    export.library.reload_settings()
    parts = [{"type": "text", "text": f"{'a' * 300} {word} {'b' * 300}"} for word in ("ONE", "TWO")]
    rollout = claude.Rollout(home / ".claude", "cart")
    rollout.user([{"type": "tool_result", "tool_use_id": "t1", "content": parts}])
    rollout.turn("Go")
    rollout.save()
    assert re.findall("ONE|TWO", export("cart", "md")) == ["ONE", "TWO"]
    rollout.path.unlink()
    document = Export(export.library, export.library.thread("cart"))
    assert "characters left out" in "".join(document.transcript("md"))
    assert "no such file" in document.shortfall


def test_trouble_halfway_leaves_no_cut_document():
    def parts():
        yield "A start"
        raise UserError("Damaged")

    stream = io.BytesIO()
    with pytest.raises(UserError):
        write(parts(), stream)
    assert stream.getvalue() == b""
