"""Gives screen readers the text in view, as a tree of blocks and their passages.

PySide cannot implement `QAccessibleTextInterface`: it leaves out the methods that answer through
pointers. So, while a screen reader runs, an unseen `QTextEdit` lies over each part of a sheet,
and Qt's own interface answers for it.
"""

from PySide6.QtCore import QEvent, QObject, QRect, Qt, QTimer
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QKeyEvent, QRegion, QTextCursor
from PySide6.QtWidgets import QApplication, QFrame, QTextEdit, QWidget

from backscroll.ui.transcript.plan import Block
from backscroll.ui.transcript.selection import Point, Selection
from backscroll.ui.transcript.sheet import Intent, Part, Sheet, Spot
from backscroll.ui.transcript.view import TranscriptView
from backscroll_scanner.outline import TOOLS, Mark

_SPOKEN_CHARACTERS = 4000
_NAMES = {
    Mark.USER: "Prompt",
    Mark.ASSISTANT: "Reply",
    Mark.REASONING: "Thinking",
    Mark.CONTEXT: "Instructions",
    **dict.fromkeys(TOOLS, "Tool call"),
    Mark.ERROR: "Error",
    Mark.FAILURE: "Failure",
    Mark.DIVIDER: "Divider",
}


class _Passage(QTextEdit):
    """Takes the focus while the caret is in it, and leaves every key to the transcript."""

    def __init__(self, part: Part, view: TranscriptView, parent: QWidget) -> None:
        super().__init__(parent, readOnly=True)
        self._view = view
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByKeyboard)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setStyleSheet("border: 0; padding: 0")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFont(part.document.defaultFont())
        self.setDocument(part.document.clone(self))
        self.setGeometry(QRect(part.origin, part.document.size().toSize()))

    def show_selection(self, anchor: int, head: int) -> None:
        cursor, last = self.textCursor(), self.document().characterCount() - 1
        cursor.setPosition(min(anchor, last))
        cursor.setPosition(min(head, last), QTextCursor.MoveMode.KeepAnchor)
        self.setTextCursor(cursor)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.ignore()

    def focusNextPrevChild(self, forward: bool) -> bool:
        self._view.setFocus()
        return super().focusNextPrevChild(forward)


class _Section(QWidget):
    def __init__(self, view: TranscriptView, block: Block) -> None:
        super().__init__(view.viewport())
        self.block, self.sheet = block, view.sheets[block]
        name = _NAMES[view.plan.outline.mark(block.position)] if block.is_event else "Steps"
        self.setAccessibleName(name)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setMask(QRegion(-1, -1, 1, 1))  # nothing of it is drawn
        self.resize(self.sheet.box.right() + 1, self.sheet.height)
        self.passages = [_Passage(part, view, self) for part in self.sheet.parts]
        for passage, part in zip(self.passages, self.sheet.parts, strict=True):
            passage.setAccessibleName(name)
            passage.setAccessibleDescription(", ".join(_states(part, view.plan.is_open(block))))


class AccessibleText(QObject):
    def __init__(self, view: TranscriptView) -> None:
        super().__init__(view)
        self._view = view
        self._sections: dict[Block, _Section] = {}
        self._is_mirroring = False
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._mirror)
        view.moved.connect(self._mirror_soon)
        view.current_changed.connect(self._announce)
        view.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.FocusIn:  # a screen reader may have started meanwhile
            self._mirror_soon()
        return False

    def _mirror_soon(self) -> None:
        if QAccessible.isActive() or self._sections:
            self._soon.start()

    def _mirror(self) -> None:
        view = self._view
        placed = dict(view.scroller.visible()) if QAccessible.isActive() else {}
        self._is_mirroring = True
        for block, section in list(self._sections.items()):
            if block not in placed or section.sheet is not view.sheets[block]:
                self._drop(self._sections.pop(block))
        for block, y in placed.items():
            section = self._sections.get(block) or self._add(block)
            section.move(view.left, y)
            section.raise_()  # children are listed in stacking order
            section.show()
            self._mirror_selection(section)
        self._is_mirroring = False
        if view.holds_focus():
            caret = view.caret
            holder = self._sections.get(caret.block) if caret else None
            (holder.passages[caret.spot.part] if holder and caret else view).setFocus()

    def _add(self, block: Block) -> _Section:
        section = self._sections[block] = _Section(self._view, block)
        for number, passage in enumerate(section.passages):
            passage.cursorPositionChanged.connect(lambda n=number: self._follow(section, n))
        return section

    def _drop(self, section: _Section) -> None:
        if (focused := QApplication.focusWidget()) and section.isAncestorOf(focused):
            self._view.setFocus()
        section.setParent(None)
        section.deleteLater()

    def _mirror_selection(self, section: _Section) -> None:
        selection, caret = self._view.selection, self._view.caret
        within = selection.within(section.block) if selection else None
        spans = dict(section.sheet.ranges(*within)) if within else {}
        for number, passage in enumerate(section.passages):
            has_caret = caret and (caret.block, caret.spot.part) == (section.block, number)
            at = caret.spot.position if caret and has_caret else 0
            start, stop = spans.get(number, (at, at))
            passage.show_selection(*((stop, start) if has_caret and at == start else (start, stop)))

    def _follow(self, section: _Section, number: int) -> None:
        """The screen reader itself has moved the caret."""
        if not self._is_mirroring and section.block.position < len(self._view.plan):
            cursor = section.passages[number].textCursor()
            edges = (cursor.anchor(), cursor.position())
            selection = Selection(*(Point(section.block, Spot(number, edge)) for edge in edges))
            self._view.select(selection)
            self._view.put_caret(selection.head)

    def _announce(self) -> None:
        view = self._view
        if view.current is None:
            return
        text = _spoken(view.sheets[view.current], view.plan.is_open(view.current))
        view.setAccessibleDescription(text)
        if QAccessible.isActive() and not view.caret:
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(view, text))


def _spoken(sheet: Sheet, is_open: bool) -> str:
    states = (state for part in sheet.parts for state in _states(part, is_open))
    return ", ".join((sheet.text()[:_SPOKEN_CHARACTERS], *states))


def _states(part: Part, is_open: bool) -> list[str]:
    fold = "expanded" if is_open else "collapsed"
    return [state for state in (part.note, fold if part.intent is Intent.FOLD else "") if state]
