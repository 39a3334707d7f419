"""A branch's threads, pull requests, commits and files. The subject is a project id and a name."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QTimer, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QSizePolicy, QVBoxLayout

from backscroll.library.library import Library
from backscroll.library.prices import NOT_A_BILL
from backscroll.library.usage import abbreviated
from backscroll.provenance.branch import Story, Teller, threads_by_project
from backscroll.provenance.changes import SHELL_EDITS
from backscroll.ui import background, icons
from backscroll.ui.background import Cancelled
from backscroll.ui.branch.rows import StoryDelegate, StoryRow, rows_of
from backscroll.ui.transcript.markdown import is_web_link
from backscroll.ui.widgets import controls
from backscroll.ui.widgets.excerpt import one_line
from backscroll.ui.widgets.page import Page, Subject
from backscroll.ui.widgets.row_list import RowList
from backscroll.ui.window_state import WindowState
from backscroll_scanner.model import Thread

_REFRESH_PAUSE_MS = 3000


class BranchPage(Page):
    def __init__(self, state: WindowState) -> None:
        super().__init__("Branch")
        self.story: Story | None = None
        self._state = state
        self._subject: Subject = ()
        self._told_from: Sequence[Thread] = ()
        self._telling = background.Latest(self)

        self.title = controls.label(role="title", wrap=True)
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.facts = controls.label(role="muted", wrap=True)
        self.note = controls.label(role="muted", wrap=True)
        self.resume = QPushButton(icons.icon("play", "on_accent"), "Resume")
        self.resume.setProperty("role", "primary")
        self.list = RowList(StoryDelegate(), "Story of the branch")
        self.list.setObjectName("story")
        self._lay_out()
        self.setFocusProxy(self.list)

        self.resume.clicked.connect(self._resume)
        self.list.picked.connect(self._follow)
        self.list.activated.connect(lambda index: self._follow(self.list.rows[index.row()]))
        self._pause = QTimer(self, singleShot=True, interval=_REFRESH_PAUSE_MS)
        self._pause.timeout.connect(self._tell)
        state.threads_changed.connect(self._tell_soon)

    def show_subject(self, subject: Subject) -> None:
        if subject != self._subject:
            self._subject, self._told_from = subject, ()
            self.title.setText(one_line(subject[1]))
            self._present(None)
            self.facts.clear()
        self._tell()

    def bookmark(self) -> Callable[[], None]:
        bar = self.list.verticalScrollBar()
        return partial(bar.setValue, bar.value())

    def _tell_soon(self) -> None:
        if self.isVisible() and not self._pause.isActive():
            self._pause.start()

    def _tell(self) -> None:
        threads = list(self._state.threads.values())
        work = partial(_tell, self._state.library, self._subject, threads, self._told_from)
        self._telling.stream(work, self._take, self._state.complain)

    def _take(self, told: tuple[Story | None, Sequence[Thread]]) -> None:
        story, self._told_from = told
        self._present(story)

    def _present(self, story: Story | None) -> None:
        self.story = story
        self.resume.setEnabled(story is not None)
        self.list.set_rows(rows_of(story) if story else [])
        if story is None:
            self.facts.setText("No thread worked on this branch.")
            self.note.clear()
            return
        self.resume.setToolTip(controls.tooltip(f"Go on with “{story.latest.title}”"))
        self.facts.setText(one_line(_facts(story)))
        notes = (story.trouble, story.cost.usd and NOT_A_BILL, story.cost.omission, SHELL_EDITS)
        self.note.setText(one_line(" ".join(note for note in notes if note)))

    def _follow(self, row: StoryRow) -> None:
        if row.step:
            self._state.event_requested.emit(*row.step)
        elif is_web_link(row.url):
            QDesktopServices.openUrl(QUrl(row.url))

    def _resume(self) -> None:
        if self.story:
            self._state.resume_requested.emit(self.story.latest.key)

    def _lay_out(self) -> None:
        top = QHBoxLayout()
        top.setSpacing(12)
        top.addWidget(self.title, 1)
        top.addWidget(self.resume)
        head = QVBoxLayout()
        head.setContentsMargins(20, 12, 20, 0)
        head.addLayout(top)
        head.addWidget(self.facts)
        self.note.setContentsMargins(20, 0, 20, 10)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addLayout(head)
        column.addWidget(self.list, 1)
        column.addWidget(self.note)


def _tell(
    library: Library,
    subject: Subject,
    threads: Sequence[Thread],
    told_from: Sequence[Thread],
    cancelled: Cancelled,
    send: Callable[[tuple[Story | None, Sequence[Thread]]], None],
) -> None:
    """Send a first outline, and then the story, unless it was told from these very threads."""
    project_id, name = subject
    found = threads_by_project(threads, name).items()
    own = next(
        (each for project, each in found if (project.id if project else "") == project_id), []
    )
    if not own:
        send((None, ()))
    elif own != told_from:
        teller = Teller(library, name, own)
        if not told_from:
            send((teller.outline(), ()))
        send((teller.story(cancelled), own))


def _facts(story: Story) -> str:
    facts = (
        story.project and story.project.name,
        story.standing and story.standing.label,
        story.tokens and f"{abbreviated(story.tokens)} tokens",
        str(story.cost),
        story.files is None and "Reading…",
    )
    return " · ".join(fact for fact in facts if fact)
