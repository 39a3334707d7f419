"""The three lines that say which thread this is, and how it is related to others."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QMenu, QVBoxLayout, QWidget

from backscroll.library import usage
from backscroll.text import counted
from backscroll.ui import theme
from backscroll.ui.thread_pane.facts import Caption, Fact
from backscroll.ui.transcript.wording import short_time
from backscroll.ui.widgets import controls
from backscroll.ui.widgets.excerpt import one_line
from backscroll.ui.window_state import WindowState
from backscroll_scanner.index.query import Token
from backscroll_scanner.model import State, Thread
from backscroll_scanner.places import place_of, project_of
from backscroll_scanner.readers.registry import READERS

_KIN_IN_MENU = 40
_TITLE_IN_MENU = 70
# What a child is called, and how it links back.
_TO_PARENT = {"fork": "Forked from", "sub-agent": "Started by", "continuation": "Continues"}


class Header(QWidget):
    def __init__(self, state: WindowState, resume: QWidget) -> None:
        super().__init__()
        self._state = state
        self._thread: Thread | None = None
        self._tokens: dict[Fact, Token] = {}
        self._kin: dict[Fact, list[Thread]] = {}
        self.title = Caption(theme.TITLE, bold=True)
        self.details = Caption(theme.DETAIL)
        self.project, self.branch, self.host = Fact("folder"), Fact("branch"), Fact("host")
        self.parent_link = Fact("chevron-up", is_link=True)
        self.child_links = {noun: Fact("fork", is_link=True) for noun in _TO_PARENT}
        self._lay_out(resume)
        state.threads_changed.connect(self._show_kin)

    def set_thread(self, thread: Thread | None) -> None:
        self._thread = thread
        if thread:
            self.title.show_text(thread.title)
            self.details.show_text(_details(thread), _small_print(thread))
            self._show_place(thread)
            self._show_kin()

    def _lay_out(self, resume: QWidget) -> None:
        top, places = QHBoxLayout(), QHBoxLayout()
        top.setSpacing(12)
        top.setContentsMargins(4, 0, 0, 0)
        top.addWidget(self.title, 1)
        top.addWidget(resume)
        for fact in (self.project, self.branch, self.host):
            places.addWidget(fact)
            fact.clicked.connect(partial(self._filter_by, fact))
        for link in (self.parent_link, *self.child_links.values()):
            places.addWidget(link)
            link.clicked.connect(partial(self._visit, link))
        places.addStretch()
        details = QHBoxLayout()
        details.setContentsMargins(4, 0, 0, 0)
        details.addWidget(self.details, 1)
        column = QVBoxLayout(self)
        column.setSpacing(2)
        column.setContentsMargins(20, 12, 20, 4)
        for row in (top, places, details):
            column.addLayout(row)

    def _show_place(self, thread: Thread) -> None:
        project, place = project_of(thread), place_of(thread)
        names = dict.fromkeys((project.name, place) if project and thread.cwd else ())
        self.project.show_words(
            " / ".join(names) or (project.name if project else ""), thread.cwd or ""
        )
        branch = thread.current_branch or ""
        self.branch.show_words(
            branch + " (inferred)" * bool(thread.inferred_branch), _trail(thread)
        )
        self.host.show_words(thread.host or "", "Show the threads on this host")
        self._tokens = {
            self.project: Token("project", project.id if project else "", exact=True),
            self.branch: Token("branch", branch, exact=True),
            self.host: Token("host", thread.host or ""),
        }

    def _show_kin(self) -> None:
        if (thread := self._thread) is None:
            return
        threads = self._state.threads
        parent = threads.get(thread.parent_key or "")
        self._kin = {self.parent_link: [parent] if parent else []}
        words = f"{_TO_PARENT[_kinship(thread, parent)]} {parent.title[:40]}" if parent else ""
        self.parent_link.show_words(words, parent.title if parent else "")
        named = (each for each in threads.values() if each.parent_id == thread.id)
        children = [each for each in named if each.parent_key == thread.key]
        for noun, link in self.child_links.items():
            kin = self._kin[link] = [each for each in children if _kinship(each, thread) == noun]
            titles = "\n".join(each.title for each in kin[:5])
            link.show_words(counted(len(kin), noun) if kin else "", titles)

    def _filter_by(self, fact: Fact, _checked: bool = False) -> None:
        self._state.query_requested.emit(str(self._tokens[fact]))

    def _visit(self, link: Fact, _checked: bool = False) -> None:
        request, kin = self._state.thread_requested.emit, self._kin[link]
        if len(kin) == 1:
            request(kin[0].key)
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for thread in kin[:_KIN_IN_MENU]:
            title = one_line(thread.title)[:_TITLE_IN_MENU].replace("&", "&&")
            text = f"{title}\t{short_time(thread.updated_at)}"
            menu.addAction(controls.action(menu, text, partial(request, thread.key)))
        menu.popup(link.mapToGlobal(link.rect().bottomLeft()))


def _kinship(child: Thread, parent: Thread) -> str:
    if child.spawned:
        return "sub-agent"
    return "fork" if child.origin == parent.origin else "continuation"


def _details(thread: Thread) -> str:
    parts = (
        "Running" if thread.state is State.RUNNING else "",
        READERS[thread.agent].label,
        *thread.models[-1:],
        short_time(thread.updated_at),
        f"{usage.abbreviated(thread.tokens)} tokens" if thread.tokens else "",
        "archived" if thread.archived else "",
        *(f"#{tag}" for tag in thread.tags),
    )
    return " · ".join(filter(None, parts))


def _small_print(thread: Thread) -> str:
    lines = {
        "Started": short_time(thread.started_at),
        "Models": ", ".join(thread.models[-10:]),
        "Tokens": f"{thread.tokens:,}",
        "Id": thread.id,
        "File": thread.file,
    }
    return "\n".join(f"{name}: {value[:300]}" for name, value in lines.items() if value)


def _trail(thread: Thread) -> str:
    lines = [thread.current_branch or ""]
    if thread.inferred_branch:
        recorded = thread.branch or "no branch"
        lines.append(f"Inferred from the thread's own git commands. The agent recorded {recorded}.")
    branches = dict.fromkeys((*thread.branches, *thread.inferred_branches))
    if earlier := [branch for branch in branches if branch != thread.current_branch]:
        lines.append(f"Was on {', '.join(earlier)}")
    return "\n".join(lines)
