"""A split button: one click does the usual thing, and the menu has the rest."""

from functools import partial
from typing import TYPE_CHECKING, TypeVar, get_args

from msgspec.structs import replace
from PySide6.QtCore import QPoint, QUrl
from PySide6.QtGui import QAction, QDesktopServices
from PySide6.QtWidgets import QHBoxLayout, QMenu, QPushButton, QSizePolicy, QWidget

from backscroll.errors import UserError
from backscroll.resume import handoff, ways
from backscroll.resume.options import ResumeOptions
from backscroll.storage.settings import Way
from backscroll.system import terminals
from backscroll.system.machine import Machine, workplace
from backscroll.ui import background, icons
from backscroll.ui.conversation.panel import ConversationPanel
from backscroll.ui.widgets.controls import action, tooltip
from backscroll.ui.window_state import WindowState
from backscroll_scanner.model import Thread

if TYPE_CHECKING:
    from backscroll.ui.resume.attempt import Attempt

_Attempt = TypeVar("_Attempt", bound="Attempt")

_AS_IT_WAS = ResumeOptions()
_FORKED = ResumeOptions(fork=True)
_HALVES = """
#resume { border-top-right-radius: 0; border-bottom-right-radius: 0; }
#ways { border-top-left-radius: 0; border-bottom-left-radius: 0; padding: 5px 4px; }
"""


class ResumeButton(QWidget):
    def __init__(
        self, state: WindowState, conversations: ConversationPanel, parent: QWidget | None = None
    ) -> None:
        super().__init__(parent)
        self._state, self._panel = state, conversations
        self._thread: Thread | None = None
        self._under_way: set[str] = set()  # keys; a second click must not open a second terminal
        self._build_menu()
        self._build_halves()
        state.settings_changed.connect(self._refresh)
        conversations.terminal_requested.connect(self._move_to_terminal)
        conversations.resume_requested.connect(self._resume_by)
        background.run(self, terminals.installed, self._list_terminals)
        self._refresh()

    def set_thread(self, thread: Thread | None) -> None:
        self._thread = thread
        self._refresh()

    def menu_actions(self) -> list[QAction]:
        return [self._resume, *self.menu.actions()]

    def resume(self) -> None:
        if self._thread:
            self._resume_by(self._usual_way(self._thread))

    def hand_over(self) -> None:
        from backscroll.ui.resume.handover import HandoverAttempt

        if attempt := self._begin(HandoverAttempt, self._thread, _AS_IT_WAS):
            attempt.hand_over()

    def _build_menu(self) -> None:
        self._resume = action(self, "Resume", self.resume, ["Ctrl+Return", "Ctrl+Enter"])
        self._ways = {way: action(self, "", partial(self._resume_by, way)) for way in get_args(Way)}
        self._terminals = QMenu("In another terminal", self)
        self._elsewhere = action(self, "Continue in another agent…", self.hand_over)
        self._fork = action(self, "Fork", self._start_fork)
        self._copy = action(self, "Copy command", self._copy_command, ["Ctrl+Shift+C"])
        self._folder = action(self, "Open folder", self._open_folder)
        settings = partial(self._state.settings_requested.emit, "Resume")
        self.menu = QMenu(self, toolTipsVisible=True)
        self.menu.addActions([self._ways[way] for way in ("agent", "engine", "terminal")])
        self.menu.addMenu(self._terminals)
        self.menu.addSeparator()
        self.menu.addActions([self._elsewhere, self._fork, self._copy, self._folder])
        self.menu.addSeparator()
        self.menu.addAction(action(self, "Change what Resume does…", settings))
        self.addActions([self._resume, self._copy])  # their keys work with the menu closed

    def _build_halves(self) -> None:
        self.main = QPushButton(icons.icon("play", "on_accent"), "Resume")
        self.main.setObjectName("resume")
        self.main.clicked.connect(self.resume)
        self._arrow = QPushButton(icons.icon("chevron-down", "on_accent"), "")
        self._arrow.setObjectName("ways")
        self._arrow.setAccessibleName("Other ways to resume")
        self._arrow.clicked.connect(self._show_menu)
        self.setStyleSheet(_HALVES)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(1)
        for half in (self.main, self._arrow):
            half.setProperty("role", "primary")
            half.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Minimum)
            layout.addWidget(half)

    def _show_menu(self) -> None:
        corner = QPoint(self.width() - self.menu.sizeHint().width(), self.height() + 2)
        self.menu.popup(self.mapToGlobal(corner))

    def _list_terminals(self, names: list[str]) -> None:
        for name in names:
            self._terminals.addAction(
                action(self, name, partial(self._resume_by, "terminal", name))
            )
        self._refresh()

    def _refresh(self) -> None:
        thread = self._thread
        offers = {offer.way: offer for offer in ways.ways_for(thread)} if thread else {}
        for way, entry in self._ways.items():
            entry.setVisible(way in offers)
            if offer := offers.get(way):
                entry.setText(f"Resume {offer.label[0].lower()}{offer.label[1:]}")
                entry.setToolTip(tooltip(offer.obstacle or offer.summary))
                entry.setEnabled(not offer.obstacle)
        has_command = bool(thread and not offers["terminal"].obstacle)
        in_terminal = has_command and not offers["terminal"].opens_editor
        self._terminals.setEnabled(in_terminal and not self._terminals.isEmpty())
        self._copy.setEnabled(has_command)
        self._fork.setEnabled(bool(thread and self._way_to_fork(thread)))
        self._folder.setEnabled(bool(thread and _local_folder(thread)))
        for control in (self._resume, self._elsewhere, self.main, self._arrow):
            control.setEnabled(thread is not None)
        self.main.setText("Resuming…" if thread and thread.key in self._under_way else "Resume")
        self.main.setToolTip(tooltip(self._explain(thread, offers)) if thread else "")

    def _explain(self, thread: Thread, offers: dict[Way, ways.Offer]) -> str:
        way = self._usual_way(thread)
        try:
            command = handoff.command_line(thread, _AS_IT_WAS, self._state.library.settings)
        except UserError as error:
            terminal = str(error)
        else:
            terminal = f"{offers['terminal'].label}:\n{command}"
        if way == "terminal":
            return terminal
        usual = f"{offers[way].label}. {offers[way].summary}" if way else "Asks which way."
        return f"{usual}\n\n{terminal}"

    def _usual_way(self, thread: Thread) -> Way | None:
        live = self._panel.conversations.of(thread.key)
        remembered = ways.remembered_way(thread, self._state.library.settings)
        return remembered or (live.way if live else None)

    def _way_to_fork(self, thread: Thread) -> Way | None:
        usual = self._state.library.settings.resume.ways.get(thread.agent)
        able = {offer.way for offer in ways.ways_for(thread, fork=True) if not offer.obstacle}
        way: Way = "agent" if usual == "agent" and usual in able else "terminal"
        return way if way in able else None

    def _resume_by(self, way: Way | None, terminal: str | None = None) -> None:
        if attempt := self._attempt(self._thread, _AS_IT_WAS):
            attempt.resume(way, terminal)

    def _start_fork(self) -> None:
        if self._thread and (attempt := self._attempt(self._thread, _FORKED)):
            attempt.resume(self._way_to_fork(self._thread))

    def _copy_command(self) -> None:
        if attempt := self._attempt(self._thread, _AS_IT_WAS):
            attempt.copy_command()

    def _move_to_terminal(self, thread: Thread, options: ResumeOptions) -> None:
        if attempt := self._attempt(thread, replace(options, start_in=None, brief="")):
            attempt.resume("terminal")

    def _attempt(self, thread: Thread | None, options: ResumeOptions) -> "Attempt | None":
        from backscroll.ui.resume.attempt import Attempt

        return self._begin(Attempt, thread, options)

    def _begin(
        self, kind: type[_Attempt], thread: Thread | None, options: ResumeOptions
    ) -> _Attempt | None:
        if thread is None or thread.key in self._under_way:
            return None
        attempt = kind(self._state, self._panel, thread, options, self)
        attempt.ended.connect(partial(self._end_attempt, thread.key))
        attempt.ended.connect(attempt.deleteLater)
        self._under_way.add(thread.key)
        self._refresh()
        return attempt

    def _end_attempt(self, key: str) -> None:
        self._under_way.discard(key)
        self._refresh()

    def _open_folder(self) -> None:
        def show(missing: bool) -> None:
            if missing:
                self._state.complain(f"The folder {folder} does not exist.")
            elif not QDesktopServices.openUrl(QUrl.fromLocalFile(folder)):
                self._state.complain(f"No file manager was found to open {folder}.")

        if self._thread and (folder := _local_folder(self._thread)):
            background.run(self, lambda: Machine().lacks_folder(folder), show)


def _local_folder(thread: Thread) -> str:
    folder = thread.latest_cwd or thread.cwd or ""
    # macOS would start a folder that is an application, and a history names this one.
    is_program = folder.rstrip("/.").lower().endswith(".app")
    return "" if workplace(thread).host or is_program else folder
