"""The lines that say which thread this is, and how it is related to others."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from backscroll.library import usage
from backscroll.library.prices import NOT_A_BILL, Cost
from backscroll.library.project_names import ProjectName, project_names
from backscroll.ui import background
from backscroll.ui.thread_pane.facts import Fact, Title
from backscroll.ui.thread_pane.links import Links
from backscroll.ui.transcript.wording import short_time
from backscroll.ui.widgets import controls
from backscroll.ui.widgets.excerpt import one_line
from backscroll.ui.widgets.flow import FlowLayout
from backscroll.ui.window_state import WindowState
from backscroll_scanner.index.query import Token
from backscroll_scanner.model import State, Thread
from backscroll_scanner.places import place_of, project_of
from backscroll_scanner.readers.registry import READERS


class Header(QWidget):
    def __init__(self, state: WindowState, resume: QWidget) -> None:
        super().__init__()
        self._state = state
        self._tokens: dict[Fact, Token] = {}
        self._priced: tuple[str, Cost] = ("", Cost())  # a thread's key, and its cost
        self._pricing = background.Latest(self)
        self.title = Title()
        self.details = controls.label(role="muted", wrap=True)
        self.details.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.project, self.branch, self.host = Fact("folder"), Fact("branch"), Fact("host")
        self.links = Links(state, self)
        self.to_branch = controls.action(self, "Go to its &branch", self.branch.click, ["B"])
        self._wordings = ("", "")  # of the details, in full and in short
        self._lay_out(resume)

    def set_thread(self, thread: Thread | None) -> None:
        self.links.set_thread(thread)
        self._pricing.cancel()
        self.to_branch.setEnabled(bool(thread and thread.current_branch))
        if thread:
            self.title.show_text(thread.title)
            key, cost = self._priced
            self._show_details(thread, cost if key == thread.key else Cost())
            self._show_place(thread)
            price = partial(self._state.library.prices.cost, thread.usage)
            self._pricing.run(price, partial(self._show_details, thread), self._state.complain)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_details()

    def _fit_details(self) -> None:
        """The kinds of tokens are not worth a second line. The tooltip has them."""
        full, short = self._wordings
        fits = self.details.fontMetrics().horizontalAdvance(full) < self.details.width()
        self.details.setText(full if fits else short)

    def _show_details(self, thread: Thread, cost: Cost) -> None:
        self._priced = thread.key, cost
        tokens = _tokens(thread, usage.abbreviated)
        total = tokens.partition(" (")[0]
        self._wordings = _details(thread, tokens, cost), _details(thread, total, cost)
        self._fit_details()
        self.details.setToolTip(controls.tooltip(_small_print(thread, cost)))

    def _lay_out(self, resume: QWidget) -> None:
        top, places = QHBoxLayout(), FlowLayout()
        top.setSpacing(12)
        top.setContentsMargins(4, 0, 0, 0)
        top.addWidget(self.title, 1)
        top.addWidget(resume)
        for fact in (self.project, self.branch, self.host):
            places.addWidget(fact)
            fact.clicked.connect(partial(self._filter_by, fact))
        for link in self.links.all:
            places.addWidget(link)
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

    def _filter_by(self, fact: Fact, _checked: bool = False) -> None:
        """Ask for what the same scope would, so that the list and a branch's page agree."""
        token, project = self._tokens[fact], self._tokens[self.project].value
        if fact is self.host or not project:
            query = str(token)
        else:
            name = project_names(self._state.threads.values()).get(project)
            branch = token.value if fact is self.branch else None
            query = (name or ProjectName(project, project)).query(branch)
        self._state.query_requested.emit(query)
        if fact is self.branch:
            self._state.page_requested.emit("branch", (project, token.value))


def _details(thread: Thread, tokens: str, cost: Cost) -> str:
    parts = (
        "Running" if thread.state is State.RUNNING else "",
        READERS[thread.agent].label,
        *thread.models[-1:],
        short_time(thread.updated_at),
        "ending not recorded" if thread.ending_unknown and thread.complete else "",
        "scripted run" if thread.headless and not thread.spawned else "",
        tokens,
        str(cost),
        "archived" if thread.archived else "",
        *(f"#{tag}" for tag in thread.tags),
    )
    return one_line(" · ".join(filter(None, parts)))


def _tokens(thread: Thread, number: Callable[[int], str]) -> str:
    tokens = thread.tokens_by_kind
    kinds = {
        "in": tokens.input,
        "out": tokens.output,
        "from cache": tokens.cache_read,
        "to cache": tokens.cache_write,
    }
    by_kind = ", ".join(f"{number(count)} {kind}" for kind, count in kinds.items() if count)
    return f"{number(tokens.total)} tokens" + f" ({by_kind})" * bool(by_kind) if tokens else ""


def _small_print(thread: Thread, cost: Cost) -> str:
    lines = {
        "Started": short_time(thread.started_at),
        "Models": ", ".join(thread.models[-10:]),
        "Spent": _tokens(thread, "{:,}".format) or "not recorded",
        "Cost": f"{cost}. {NOT_A_BILL} {cost.omission}" if str(cost) else cost.omission,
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
