"""Colours unified diffs."""

from PySide6.QtGui import QColor, QSyntaxHighlighter, QTextCharFormat

# Translucent, so that they suit any background in either theme.
ADDED = QColor(46, 160, 67, 48)
REMOVED = QColor(248, 81, 73, 48)
HUNK = QColor(56, 139, 253, 30)

_FILE_LINES = ("+++ b/", "--- a/", "+++ /dev/null", "--- /dev/null", "*** ", "diff --git ")


class DiffHighlighter(QSyntaxHighlighter):
    """Tints the lines of the document that it is given as its parent."""

    def highlightBlock(self, text: str) -> None:
        if (tint := tint_of(text)) is not None:
            style = QTextCharFormat()
            style.setBackground(tint)
            self.setFormat(0, self.currentBlock().length(), style)


def tint_of(line: str) -> QColor | None:
    if line.startswith(("@@", *_FILE_LINES)):
        return HUNK
    return {"+": ADDED, "-": REMOVED}.get(line[:1])


def count_lines(hunks: str) -> tuple[int, int]:
    """Give the numbers of added and removed lines."""
    text = f"\n{hunks}"
    return text.count("\n+"), text.count("\n-")
