"""Tabs beside the transcript. In a narrow pane they take its place, until one leads into it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QSplitter, QTabWidget, QVBoxLayout, QWidget

from backscroll.ui import icons, theme
from backscroll.ui.widgets import controls
from backscroll.ui.widgets.side_tab import SideTab
from backscroll_scanner.model import Thread

ROOM_FOR_BOTH = 600

_LEAST_WIDTH = 200
_WIDEST = 380
_SHARE = 0.36


class SidePanel(QSplitter):
    """Holds the transcript and the tabs. A tab is built when it is first shown."""

    jump_requested = Signal(int)
    opened = Signal()
    closed = Signal()

    def __init__(self, transcript: QWidget) -> None:
        super().__init__(handleWidth=1, childrenCollapsible=False)
        self.setObjectName("side")
        self.tab_actions: list[QAction] = []
        self.toggle = controls.action(self, "Show or hide the side panel", self._toggle, ["Ctrl+J"])
        self.toggle.setIcon(icons.icon("panel-right"))
        self.toggle.setVisible(False)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.setAccessibleName("Side panel")
        self.tabs.tabBar().setAccessibleName("Tabs of the side panel")
        self.tabs.tabBar().setDrawBase(False)
        self.tabs.setMinimumWidth(_LEAST_WIDTH)
        self.tabs.currentChanged.connect(self._present)
        self._transcript = transcript
        self._thread: Thread | None = None
        self._builders: list[Callable[[], SideTab]] = []
        self._built: dict[int, SideTab] = {}
        self._dragged_width: int | None = None
        self.addWidget(transcript)
        self.addWidget(self.tabs)
        self.tabs.hide()
        self.setFocusProxy(transcript)
        self.splitterMoved.connect(self._keep_width)

    def add_tab(self, title: str, build: Callable[[], SideTab], key: str) -> None:
        self._builders.append(build)
        holder = QWidget()
        QVBoxLayout(holder).setContentsMargins(0, 0, 0, 0)
        self.tabs.addTab(holder, title)
        self.tab_actions.append(controls.action(self, title, partial(self.open_tab, title), [key]))
        self.toggle.setVisible(True)

    @property
    def open_title(self) -> str:
        """Empty while the panel is closed."""
        return "" if self.tabs.isHidden() else self.tabs.tabText(self.tabs.currentIndex())

    @property
    def tab(self) -> SideTab | None:
        return self._built.get(self.tabs.currentIndex()) if self.open_title else None

    def open_tab(self, title: str, *, focus: bool = True) -> None:
        titles = [self.tabs.tabText(number) for number in range(self.tabs.count())]
        if title in titles:
            self.tabs.setCurrentIndex(titles.index(title))
            self.opened.emit()
            self.tabs.show()
            self._present()
            if focus and self.tab:
                self.tab.setFocus(Qt.FocusReason.ShortcutFocusReason)

    def close_tabs(self) -> None:
        self._transcript.show()
        self._transcript.setFocus()
        self.setFocusProxy(self._transcript)
        self.tabs.hide()
        self.closed.emit()

    def uncover_transcript(self) -> None:
        if self._transcript.isHidden():
            self.close_tabs()

    def set_thread(self, thread: Thread | None) -> None:
        self._thread = thread
        self._present()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._arrange()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.tabs.isAncestorOf(self.focusWidget()):
            self.uncover_transcript()
            self._transcript.setFocus()
        else:
            super().keyPressEvent(event)

    def _toggle(self) -> None:
        if self.open_title:
            self.close_tabs()
        else:
            self.open_tab(self.tabs.tabText(self.tabs.currentIndex()))

    def _present(self) -> None:
        if not self.open_title:
            return
        number, holder = self.tabs.currentIndex(), self.tabs.currentWidget()
        if number not in self._built and (layout := holder.layout()):
            tab = self._built[number] = self._builders[number]()
            tab.jump_requested.connect(self.jump_requested)
            layout.addWidget(tab)
            holder.setFocusProxy(tab)
        self._built[number].set_thread(self._thread)
        self._arrange()

    def _arrange(self) -> None:
        if self.open_title:
            has_room = self.width() >= theme.scaled(ROOM_FOR_BOTH)
            self.setFocusProxy(self._transcript if has_room else self.tab or self.tabs)
            self._transcript.setVisible(has_room)
            usual = min(round(self.width() * _SHARE), theme.scaled(_WIDEST))
            width = self._dragged_width or usual
            self.setSizes([self.width() - width, width])

    def _keep_width(self) -> None:
        self._dragged_width = self.tabs.width()
