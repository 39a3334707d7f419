"""Markdown without HTML or images, and with links to the web only."""

import re
from collections.abc import Iterator
from itertools import groupby

from PySide6.QtCore import QRectF, QUrl
from PySide6.QtGui import (
    QColor,
    QFont,
    QTextBlock,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextFrameFormat,
    QTextTable,
)

from backscroll.ui.transcript.code import inked_spans
from backscroll.ui.transcript.documents import Document, inked, units
from backscroll.ui.transcript.look import Look
from backscroll.ui.transcript.tables import FENCED_CODE

_CODE_PADDING = 8

_FEATURES = (
    QTextDocument.MarkdownFeature.MarkdownDialectGitHub
    | QTextDocument.MarkdownFeature.MarkdownNoHTML
)
_Property = QTextFormat.Property
_INLINE_CODE = QColor(128, 136, 152, 32)  # translucent, so that a match shows through
_PARAGRAPH_GAP = 8
_HEADING_SCALES = {1: 1.3, 2: 1.15}
_LINE_PERCENT = 118
_PROPORTIONAL = QTextBlockFormat.LineHeightTypes.ProportionalHeight.value
# Past these, text is shown as written: it would take too long, or be indented out of sight.
_MOST_MARKUP = 6000
_TOO_DEEP = re.compile(r"^(?:[ \t]*+(?:>|[-*+] |\d+[.)] )){16}", re.MULTILINE)
# Agents write for terminals, which keep a line break that Markdown would turn into a space.
_BREAK = "\u2028"
_FENCED_OR_BROKEN_LINE = re.compile(
    rf"{FENCED_CODE}|^(?! {{4}}|\t| *[#\[]|[ *_]+$)(?P<line>[^\n|]*[^\s|\\=-]) ?(?=\n *[^\s|])",
    re.MULTILINE,
)


class Markdown(Document):
    def __init__(self, text: str, look: Look) -> None:
        super().__init__(look.prose)
        self._listings: list[tuple[QTextBlock, QTextBlock]] = []  # first and last lines of code
        self._quotes: list[QTextBlock] = []
        self._look = look
        self.setIndentWidth(24)
        if sum(map(text.count, "*`|[")) <= _MOST_MARKUP and not _TOO_DEEP.search(text):
            self.setMarkdown(_FENCED_OR_BROKEN_LINE.sub(_with_break, text), _FEATURES)
        if self.isEmpty():  # such as a lone link definition, which Markdown swallows
            self.setPlainText(text)
        editing = QTextCursor(self)
        editing.beginEditBlock()
        self._settle_breaks()
        self._style()
        editing.endEditBlock()

    @property
    def overhang(self) -> int:
        """How far the panel behind code reaches past the text, if code comes first or last."""
        edges = (self.firstBlock(), self.lastBlock())
        return _CODE_PADDING * any(
            block in edges for listing in self._listings for block in listing
        )

    def grounds(self) -> Iterator[tuple[QRectF, QColor]]:
        """Yield what is painted under the text: a panel for code, and a bar beside a quote."""
        box_of, colours = self.documentLayout().blockBoundingRect, self._look.colours
        for first, last in self._listings:
            left = first.blockFormat().indent() * self.indentWidth()
            top, bottom = box_of(first).top() - _CODE_PADDING, box_of(last).bottom() + _CODE_PADDING
            yield QRectF(left, top, self.textWidth() - left, bottom - top), colours.raised
        for box in map(box_of, self._quotes):
            yield QRectF(0, box.top(), 3, box.height()), colours.line

    def code(self) -> Iterator[str]:
        for first, last in self._listings:
            yield self._whole(first, last).selectedText().replace("\u2029", "\n")

    def _whole(self, first: QTextBlock, last: QTextBlock) -> QTextCursor:
        return self.cursor(first.position(), last.position() + last.length() - 1)

    def _settle_breaks(self) -> None:
        """A break stays only where Markdown has joined two lines with a space."""
        text = self.toRawText()
        for mark in reversed(list(re.finditer(f" {_BREAK}( ?)", text))):
            start = units(text, mark.start())
            self.cursor(start, start + len(mark[0])).insertText(_BREAK if mark[1] else "")

    def _style(self) -> None:
        tables = [each for each in self.rootFrame().childFrames() if isinstance(each, QTextTable)]
        cells = [range(table.firstPosition(), table.lastPosition() + 1) for table in tables]

        def kind_of(block: QTextBlock) -> tuple[bool, str | None]:
            is_cell = any(block.position() in span for span in cells)
            return is_cell, None if is_cell else _language_of(block)

        # Told apart before any is styled, since naming an image moves what follows it.
        groups = [(kind, list(group)) for kind, group in groupby(self.blocks(), kind_of)]
        for (is_cell, language), group in groups:
            if language is not None:
                self._style_listing(group, language)
                continue
            for block in group:
                (self._style_pieces if is_cell else self._style_prose)(block)
        for table in tables:
            self._style_table(table)

    def _style_prose(self, block: QTextBlock) -> None:
        cursor, style = QTextCursor(block), block.blockFormat()
        level = style.headingLevel()
        gap = _PARAGRAPH_GAP if block.position() else 0
        style.setTopMargin(gap * 2 if level else gap // 2 if block.textList() else gap)
        style.setBottomMargin(0)
        style.setLineHeight(_LINE_PERCENT, _PROPORTIONAL)
        quoted = style.intProperty(_Property.BlockQuoteLevel)
        if quoted:
            self._quotes.append(block)
            style.setLeftMargin(16 * quoted)
            style.setRightMargin(0)
        cursor.setBlockFormat(style)
        self._style_pieces(block, level, bool(quoted))

    def _style_pieces(self, block: QTextBlock, heading: int = 0, quoted: bool = False) -> None:
        # Backwards, since naming an image moves what follows it.
        for piece in reversed(block.textFormats()):
            style = QTextCharFormat(piece.format)
            if (
                heading
                or quoted
                or style.fontFixedPitch()
                or style.isAnchor()
                or style.isImageFormat()
            ):
                start = block.position() + piece.start
                self._style_piece(self.cursor(start, start + piece.length), style, heading, quoted)

    def _style_piece(
        self, cursor: QTextCursor, style: QTextCharFormat, heading: int, quoted: bool
    ) -> None:
        look = self._look
        if style.isImageFormat():
            name = style.stringProperty(_Property.ImageAltText) or style.toImageFormat().name()
            cursor.insertText(f"[image: {name[:200]}]", inked(look.colours.muted))
            return
        if quoted:
            style.setForeground(look.colours.muted)
        if style.fontFixedPitch():
            style.clearProperty(_Property.FontPointSize)
            style.setFontFamilies(look.mono.families())
            style.setProperty(_Property.FontPixelSize, look.mono.pixelSize())
            style.setBackground(_INLINE_CODE)
        if heading:
            size = look.prose.pixelSize() * _HEADING_SCALES.get(heading, 1)
            style.clearProperty(_Property.FontSizeAdjustment)
            style.setProperty(_Property.FontPixelSize, round(size))
            style.setFontWeight(QFont.Weight.DemiBold)
        if style.isAnchor():
            style.setForeground(
                look.colours.accent if is_web_link(style.anchorHref()) else look.colours.text
            )
        cursor.setCharFormat(style)

    def _style_listing(self, blocks: list[QTextBlock], language: str) -> None:
        first, last = blocks[0], blocks[-1]
        self._listings.append((first, last))
        whole = self._whole(first, last)
        style = QTextBlockFormat()
        style.setIndent(first.blockFormat().indent())
        style.setLeftMargin(_CODE_PADDING + 4)
        style.setRightMargin(_CODE_PADDING + 4)
        whole.setBlockFormat(style)
        font = QTextCharFormat()
        font.setFont(self._look.mono)
        whole.setCharFormat(font)
        whole.setBlockCharFormat(font)
        above, below = QTextBlockFormat(), QTextBlockFormat()
        above.setTopMargin(_CODE_PADDING + _PARAGRAPH_GAP)
        below.setBottomMargin(_CODE_PADDING + _PARAGRAPH_GAP)
        QTextCursor(first).mergeBlockFormat(above)
        QTextCursor(last).mergeBlockFormat(below)
        if language in ("diff", "patch"):
            self.tint_diff(blocks)
            return
        code, origin = "\n".join(block.text() for block in blocks), first.position()
        for start, stop, ink in inked_spans(code, language):
            cursor = self.cursor(origin + units(code, start), origin + units(code, stop))
            cursor.mergeCharFormat(inked(self._look.inks[ink]))

    def _style_table(self, table: QTextTable) -> None:
        style = table.format()
        style.setBorder(1)
        style.setBorderCollapse(True)
        style.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
        style.setBorderBrush(self._look.colours.line)
        style.setCellSpacing(0)
        style.setCellPadding(5)
        style.setTopMargin(_PARAGRAPH_GAP)
        table.setFormat(style)
        # WORKAROUND: after a list or a quote, Qt starts the first cell with an empty line.
        corner = table.cellAt(0, 0)
        if (
            not corner.firstCursorPosition().block().text()
            and corner.lastPosition() > corner.firstPosition()
        ):
            corner.firstCursorPosition().deleteChar()
        bold = QTextCharFormat()
        bold.setFontWeight(QFont.Weight.DemiBold)
        for column in range(table.columns()):
            cell = table.cellAt(0, column)
            self.cursor(cell.firstPosition(), cell.lastPosition()).mergeCharFormat(bold)


def _with_break(match: re.Match[str]) -> str:
    return f"{match['line']} {_BREAK}" if match["line"] else match[0]


def is_web_link(link: str) -> bool:
    url = QUrl(link)
    return url.isValid() and url.scheme() in ("http", "https") and bool(url.host())


def _language_of(block: QTextBlock) -> str | None:
    style = block.blockFormat()
    if style.hasProperty(_Property.BlockCodeLanguage) or style.nonBreakableLines():
        return style.stringProperty(_Property.BlockCodeLanguage)
    return None
