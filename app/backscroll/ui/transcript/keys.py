"""What the keyboard does in the transcript."""

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import (
    QContextMenuEvent,
    QKeyEvent,
    QKeySequence,
)

from backscroll.ui.transcript.caret import Caret
from backscroll.ui.transcript.commands import Commands
from backscroll.ui.transcript.plan import Block
from backscroll.ui.transcript.selection import Selection
from backscroll.ui.transcript.sheet import Intent
from backscroll.ui.transcript.view import LINE, TranscriptView

_Key = Qt.Key
_Modifier = Qt.KeyboardModifier


class Keys(QObject):
    def __init__(self, view: TranscriptView, commands: Commands) -> None:
        super().__init__(view)
        self._view = view
        self._commands = commands
        self.caret = Caret(view)
        view.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and len(self._view.plan):
            if event.type() is QEvent.Type.KeyPress:
                return self._press(event)
            if event.type() is QEvent.Type.ShortcutOverride and self._is_claimed(event):
                event.accept()
                return True
        elif isinstance(event, QContextMenuEvent) and (block := self._current()):
            corner = QPoint(self._view.left, max(0, self._view.top_of(block) or 0) + LINE)
            self._commands.menu(block).popup(self._view.viewport().mapToGlobal(corner))
            return True
        elif event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            self._view.viewport().update()
        return False

    def _is_claimed(self, event: QKeyEvent) -> bool:
        """Say whether a key means something here, whatever it means in the rest of the window."""
        if event.key() == _Key.Key_Escape:
            return bool(self._view.selection or self._view.caret)
        return event.key() in (_Key.Key_J, _Key.Key_K) and not event.modifiers()

    def _press(self, event: QKeyEvent) -> bool:
        view = self._view
        shift = bool(event.modifiers() & _Modifier.ShiftModifier)
        page = view.scroller.height - LINE
        if event.matches(QKeySequence.StandardKey.Copy):
            self._commands.copy()
            return True
        if event.matches(QKeySequence.StandardKey.SelectAll):
            self._commands.select_all()
            return True
        if self.caret.press(event):
            return True
        match event.key():
            case _Key.Key_Home:
                view.move_to(view.plan.first())
            case _Key.Key_End:
                view.go_to_end()
            case _ if event.modifiers() & ~(_Modifier.ShiftModifier | _Modifier.KeypadModifier):
                return False
            case _Key.Key_Down | _Key.Key_Up if shift:
                self._extend(event.key() == _Key.Key_Down)
            case _Key.Key_Down | _Key.Key_Up:
                view.scroll_by(LINE if event.key() == _Key.Key_Down else -LINE)
            case _Key.Key_PageDown | _Key.Key_PageUp | _Key.Key_Space:
                view.scroll_by(-page if shift or event.key() == _Key.Key_PageUp else page)
            case _Key.Key_J | _Key.Key_K if not shift:
                self._move(event.key() == _Key.Key_J)
            case _Key.Key_Right | _Key.Key_Left:
                self._fold(event.key() == _Key.Key_Right)
            case _Key.Key_Return | _Key.Key_Enter:
                self._activate()
            case _Key.Key_Escape if view.selection:
                view.select(None)
            case _Key.Key_Escape if view.caret:
                view.put_caret(None)
            case _:
                return False
        return True

    def _current(self) -> Block | None:
        """Give the current block if it is in view, or else the first that is."""
        visible = dict(self._view.scroller.visible())
        return self._view.current if self._view.current in visible else next(iter(visible), None)

    def _move(self, forward: bool) -> None:
        view = self._view
        if block := self._current():
            neighbour = view.plan.after(block) if forward else view.plan.before(block)
            view.move_to(neighbour if neighbour and block == view.current else block)

    def _extend(self, forward: bool) -> None:
        view = self._view
        if view.selection:
            anchor = view.selection.anchor.block
            self._move(forward)
        elif block := self._current():
            view.move_to(anchor := block)
        else:
            return
        view.select(Selection.of_blocks(anchor, view.current or anchor))

    def _fold(self, opening: bool) -> None:
        view = self._view
        if not (block := self._current()):
            return
        folds = any(part.intent is Intent.FOLD for part in view.sheets[block].parts)
        if folds and view.plan.is_open(block) != opening:
            view.set_open(block, opening)
        elif not opening and (run := view.plan.run_at(block.position)):
            block = Block(run.start, False)
        view.move_to(block)

    def _activate(self) -> None:
        view = self._view
        if not (block := self._current()):
            return
        view.set_current(block)
        # Right and Left fold too, but only Enter leads to a sub-agent.
        parts = sorted(view.sheets[block].parts, key=lambda at: at.intent is not Intent.OPEN_CHILD)
        if caret := view.caret:
            parts.insert(0, view.sheets[block].parts[caret.spot.part])
            if link := view.sheets[block].link_at(
                view.sheets[block].caret_box(caret.spot).center()
            ):
                self._commands.open_link(link)
                return
        if part := next((part for part in parts if part.intent), None):
            self._commands.activate(block, part)
            view.current_changed.emit()
