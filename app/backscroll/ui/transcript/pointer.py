"""What the mouse does in the transcript."""

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, QTimer
from PySide6.QtGui import QContextMenuEvent, QHelpEvent, QMouseEvent, QTextCursor
from PySide6.QtWidgets import QApplication, QToolTip

from backscroll.ui.transcript.commands import Commands
from backscroll.ui.transcript.markdown import is_web_link
from backscroll.ui.transcript.selection import Point, Selection
from backscroll.ui.transcript.sheet import Spot
from backscroll.ui.transcript.view import TranscriptView
from backscroll.ui.widgets import controls

_LEFT = Qt.MouseButton.LeftButton


class Pointer(QObject):
    def __init__(self, view: TranscriptView, commands: Commands) -> None:
        super().__init__(view)
        self._view = view
        self._commands = commands
        self._anchor: Point | None = None  # while the button is down
        self._pressed_at = self._now_at = QPoint()
        self._dragged = False
        self._edge_scroll = QTimer(self, interval=30)
        self._edge_scroll.timeout.connect(self._extend)
        view.viewport().setMouseTracking(True)
        view.viewport().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent):
            self._take_mouse(event)
        elif isinstance(event, QContextMenuEvent):
            self._show_menu(event.pos())
        elif isinstance(event, QHelpEvent):
            link = self._link_at(event.pos())[:500]
            QToolTip.showText(event.globalPos(), controls.tooltip(link), self._view)
        else:
            if event.type() is QEvent.Type.Leave:
                self._view.hovered = None
                self._view.viewport().update()
            return False
        return True

    def _take_mouse(self, event: QMouseEvent) -> None:
        self._now_at = event.position().toPoint()
        match event.type():
            case QEvent.Type.MouseMove if self._anchor:
                self._drag()
            case QEvent.Type.MouseMove:
                self._hover()
            case QEvent.Type.MouseButtonPress if event.button() is _LEFT:
                self._press(bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
            case QEvent.Type.MouseButtonDblClick if event.button() is _LEFT:
                self._select_word()
            case QEvent.Type.MouseButtonRelease if event.button() is _LEFT:
                self._release()

    def _press(self, extending: bool) -> None:
        view = self._view
        self._pressed_at, self._dragged = self._now_at, extending
        if extending and view.selection:
            self._anchor = view.selection.anchor
            self._extend()
        else:
            self._anchor = view.point_at(self._now_at)
            view.select(None)

    def _drag(self) -> None:
        distance = (self._now_at - self._pressed_at).manhattanLength()
        self._dragged = self._dragged or distance >= QApplication.startDragDistance() // 2
        if self._dragged:
            self._extend()

    def _extend(self) -> None:
        view, y = self._view, self._now_at.y()
        if beyond := min(y, 0) or max(y - view.viewport().height(), 0):
            view.scroll_by(beyond)
            self._edge_scroll.start()
        else:
            self._edge_scroll.stop()
        if self._anchor and self._anchor.block.position >= len(view.plan):
            self._anchor = None  # the history was rewritten meanwhile
        if self._anchor and (head := view.point_at(self._now_at)):
            view.select(Selection(self._anchor, head))

    def _release(self) -> None:
        self._edge_scroll.stop()
        was_pressed, self._anchor = self._anchor, None
        if not was_pressed or self._dragged or not (found := self._view.locate(self._now_at)):
            return
        block, point = found
        link, part = self._link_at(self._now_at), self._view.sheets[block].part_at(point)
        if self._view.caret:
            self._view.put_caret(self._view.point_at(self._now_at))
        self._view.set_current(block)
        if self._view.menu_box(block).contains(point):
            self._show_menu(self._now_at)
        elif link:
            self._commands.open_link(link)
        elif part:
            self._commands.activate(block, part)

    def _select_word(self) -> None:
        view = self._view
        if self._is_clickable():
            self._press(extending=False)
        elif point := view.point_at(self._now_at):
            block, (part, position) = point
            cursor = view.sheets[block].parts[part].document.cursor(position, position)
            cursor.select(QTextCursor.SelectionType.WordUnderCursor)
            edges = (cursor.selectionStart(), cursor.selectionEnd())
            view.select(Selection(*(Point(block, Spot(part, edge)) for edge in edges)))

    def _hover(self) -> None:
        view, shapes = self._view, Qt.CursorShape
        found = view.locate(self._now_at)
        shape = shapes.PointingHandCursor if self._is_clickable() else shapes.IBeamCursor
        view.viewport().setCursor(shape)
        if found and found[0] != view.hovered:
            view.hovered = found[0]
            view.viewport().update()

    def _is_clickable(self) -> bool:
        if not (found := self._view.locate(self._now_at)):
            return False
        block, point = found
        part = self._view.sheets[block].part_at(point)
        on_button = self._view.menu_box(block).contains(point)
        return on_button or bool(part and part.intent) or is_web_link(self._link_at(self._now_at))

    def _link_at(self, point: QPoint) -> str:
        found = self._view.locate(point)
        return self._view.sheets[found[0]].link_at(found[1]) if found else ""

    def _show_menu(self, point: QPoint) -> None:
        if found := self._view.locate(point):
            self._view.set_current(found[0])
            menu = self._commands.menu(found[0], self._link_at(point))
            menu.popup(self._view.viewport().mapToGlobal(point))
