"""The header's links: to a thread's parent, its children and its pull requests."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QObject, Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMenu, QWidget

from backscroll.library.library import Library
from backscroll.text import counted, start_of
from backscroll.ui import background
from backscroll.ui.thread_pane.facts import Fact
from backscroll.ui.transcript.markdown import is_web_link
from backscroll.ui.transcript.wording import short_time
from backscroll.ui.widgets import controls
from backscroll.ui.widgets.excerpt import one_line
from backscroll.ui.window_state import WindowState
from backscroll_scanner.model import Thread

_Target = tuple[str, Callable[[], object]]  # its entry in a menu, and the way there

_MOST_IN_MENU = 40
_TITLE_IN_MENU = 70
_EVENTS_A_READ = 512
# What a child is called, and how it links back.
_TO_PARENT = {"fork": "Forked from", "sub-agent": "Started by", "continuation": "Continues"}


class Links(QObject):
    def __init__(self, state: WindowState, header: QWidget) -> None:
        super().__init__(header)
        self._state, self._header = state, header
        self._thread: Thread | None = None
        self._targets: dict[Fact, list[_Target]] = {}
        self._seeking = background.Latest(self)
        self.to_parent = Fact("chevron-up", is_link=True)
        self.to_children = {noun: Fact("fork", is_link=True) for noun in _TO_PARENT}
        self.to_pull_requests = Fact("pull-request", is_link=True)
        self.all = (self.to_pull_requests, self.to_parent, *self.to_children.values())
        for link in self.all:
            link.clicked.connect(partial(self.follow, link))
        state.threads_changed.connect(self._show)

    def set_thread(self, thread: Thread | None) -> None:
        if (thread and thread.key) != (self._thread and self._thread.key):
            self._seeking.cancel()
        self._thread = thread
        self._show()

    def follow(self, link: Fact, _checked: bool = False) -> None:
        """Go to its one target, or offer them all."""
        targets = self._targets.get(link, [])
        if len(targets) == 1:
            targets[0][1]()
        elif targets:
            menu = QMenu(self._header)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            for text, go in targets:
                menu.addAction(controls.action(menu, text.replace("&", "&&"), go))
            menu.popup(link.mapToGlobal(link.rect().bottomLeft()))

    def _show(self) -> None:
        if self._thread:
            self._show_parent(self._thread)
            self._show_children(self._thread)
            self._show_pull_requests(
                [url for url in self._thread.pull_requests if is_web_link(url)]
            )

    def _show_parent(self, thread: Thread) -> None:
        if parent := self._state.threads.get(thread.parent_key or ""):
            words = f"{_TO_PARENT[_kinship(thread, parent)]} {start_of(parent.title, 40)}"
            self.to_parent.show_words(words, parent.title)
            self._targets[self.to_parent] = [("", partial(self._go_to_parent, thread, parent))]
        else:
            self.to_parent.show_words("")
            self._targets[self.to_parent] = []

    def _show_children(self, thread: Thread) -> None:
        named = (each for each in self._state.threads.values() if each.parent_id == thread.id)
        children = [each for each in named if each.parent_key == thread.key]
        for noun, link in self.to_children.items():
            kin = [each for each in children if _kinship(each, thread) == noun]
            titles = "\n".join(each.title for each in kin[:5])
            link.show_words(counted(len(kin), noun) if kin else "", titles)
            self._targets[link] = [
                (_entry(each), partial(self._state.thread_requested.emit, each.key))
                for each in kin[:_MOST_IN_MENU]
            ]

    def _show_pull_requests(self, urls: Sequence[str]) -> None:
        words = counted(len(urls), "pull request") if urls else ""
        if len(urls) == 1 and (number := urls[0].rstrip("/").rpartition("/")[2]).isdigit():
            words = f"Pull request {number}"
        self.to_pull_requests.show_words(words, "\n".join(urls))
        self._targets[self.to_pull_requests] = [
            (one_line(url), partial(_open_in_browser, url)) for url in urls[:_MOST_IN_MENU]
        ]

    def _go_to_parent(self, child: Thread, parent: Thread) -> None:
        def go(position: int | None) -> None:
            if position is None:
                self._state.thread_requested.emit(parent.key)
            else:
                self._state.event_requested.emit(parent.key, position)

        if child.spawned:
            seek = partial(_call_that_started, self._state.library, child, parent)
            self._seeking.run(seek, go, self._state.complain)
        else:
            go(None)


def _call_that_started(library: Library, child: Thread, parent: Thread) -> int | None:
    for start in range(0, parent.events, _EVENTS_A_READ):
        for at, event in enumerate(library.events(parent, start, start + _EVENTS_A_READ), start):
            if event.child_id == child.id:
                return at
    return None


def _open_in_browser(url: str) -> None:
    QDesktopServices.openUrl(QUrl(url))


def _kinship(child: Thread, parent: Thread) -> str:
    if child.spawned:
        return "sub-agent"
    return "fork" if child.origin == parent.origin else "continuation"


def _entry(thread: Thread) -> str:
    return f"{one_line(thread.title)[:_TITLE_IN_MENU]}\t{short_time(thread.updated_at)}"
