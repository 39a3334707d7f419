import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtGui import QImage, QTextDocument

from backscroll.ui import theme
from backscroll.ui.transcript import diff
from backscroll.ui.transcript.look import Look
from backscroll.ui.transcript.markdown import Markdown

_SYNTAX = ["\n", "\n\n", "> ", "- ", "1. ", "# ", "```py\n", "```\n", "`", "**", "    ", "😀", "if"]
_SYNTAX += ["|a|b|\n|-|-|\n", "![x](y)", "[x](y)", "<b>", "---", "- [ ] "]


def render(text):
    return Markdown(text, Look(theme.TEXT, 600))


@pytest.mark.parametrize(
    "text",
    [
        "Vec<String> and <div> stay",
        "<script>alert(1)</script>",
        "[only]: a-definition",
        "> " * 500 + "x",
    ],
)
def test_what_is_not_plain_markdown_stays_text(text):
    assert render(text).toPlainText() == text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("😀 one\n**Two:**\n`three`", "😀 one\u2028Two:\u2028three"),
        ("Steps:\n- one\n  more\n- two", "Steps:\u2029one\u2028more\u2029two"),
        ("Title\n===\n> a\n> b", "Title\u2029a\u2028b"),
        ("a\n\n***\nb", "a\u2029\u2029b"),
        ("Run\n```\nmake\ntest\n```\nnow", "Run\u2029make\u2029test\u2029now"),
    ],
)
def test_a_line_break_is_kept_as_a_terminal_would(text, shown):
    assert render(text).toRawText() == shown


def test_an_image_is_named_and_not_loaded(tmp_path):
    QImage(400, 400, QImage.Format.Format_RGB32).save(str(tmp_path / "a.png"))
    document = render(f"a ![chart]({tmp_path}/a.png) b ![**c**](a.png)")
    assert document.toPlainText() == "a [image: chart] b [image: c]"
    assert "<img" not in document.toHtml()


def test_code_is_coloured_by_its_language_also_after_an_emoji():
    document = render("```python\nx = '😀😀'; return y\n```\n\ntext\n\n```nothing\nreturn\n```")
    coloured = [
        document.cursor(
            start := block.position() + piece.start, start + piece.length
        ).selectedText()
        for block in document.blocks()
        for piece in block.textFormats()
        if piece.format.foreground().color() == theme.colours().failure
    ]
    assert coloured == ["return"]


def test_a_table_after_a_quote_has_no_stray_line():
    document = render("> quote\n\n| Name | Total |\n|---|---|\n| a | 1 |")
    corner = document.rootFrame().childFrames()[0].cellAt(0, 0)
    assert document.cursor(corner.firstPosition(), corner.lastPosition()).selectedText() == "Name"


@given(st.lists(st.sampled_from(_SYNTAX), max_size=30).map("".join))
def test_any_markdown_is_laid_out_without_images(text):
    document = render(f"start\n\n{text}")
    document.setTextWidth(300)
    assert "\ufffc" not in document.toRawText()
    assert all(box.height() > 0 for box, _ in document.grounds())


def test_the_diff_highlighter_tints_added_and_removed_lines():
    document = QTextDocument("+++ b/x\n@@ -1 +1 @@\n same\n-old\n+new")
    diff.DiffHighlighter(document).rehighlight()
    blocks = map(document.findBlockByNumber, range(5))
    tints = [[each.format.background().color() for each in b.layout().formats()] for b in blocks]
    assert tints == [[diff.HUNK], [diff.HUNK], [], [diff.REMOVED], [diff.ADDED]]
