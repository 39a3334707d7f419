"""What the user can do to the chosen thread, for menus and keys."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from backscroll.keeping.wording import kept_message
from backscroll.text import counted
from backscroll.ui import background, icons
from backscroll.ui.organise import prompts
from backscroll.ui.widgets import controls
from backscroll.ui.window_state import WindowState
from backscroll_scanner.model import Thread


class OrganiseActions(QObject):
    def __init__(self, state: WindowState, parent: QWidget) -> None:
        super().__init__(parent)
        self._state, self._window = state, parent
        self._library = state.library
        self._thread: Thread | None = None
        self._trouble: str | None = None
        self._inquiry = background.Latest(self)
        self.star = self._action("&Star", self._toggle_star, "Ctrl+D", "S")
        self.rename = self._action("Re&name…", self._rename, "F2")
        self.tag = self._action("&Tags…", self._edit_tags, "Ctrl+T")
        self.keep = self._action("&Keep a copy", self._keep)
        self.restore = self._action("Rest&ore its files", self._restore)
        self.forget = self._action("For&get the copy…", self._forget)
        self.export = self._action("E&xport…", self._export, "Ctrl+E")
        self.rename.setIcon(icons.icon("edit"))
        self.tag.setIcon(icons.icon("tag"))
        self.keep.setIcon(icons.icon("archive"))
        state.threads_changed.connect(self._follow)
        state.status_changed.connect(self._tell_of_trouble)
        self.set_thread(None)

    def menu_actions(self) -> list[QAction]:
        return [self.star, self.rename, self.tag, self.keep, self.restore, self.forget, self.export]

    def set_thread(self, thread: Thread | None) -> None:
        is_other = thread is None or self._thread is None or thread.key != self._thread.key
        self._thread = thread
        for action in (self.star, self.rename, self.tag, self.export):
            action.setEnabled(thread is not None)
        starred = bool(thread and thread.starred)
        self.star.setText("Un&star" if starred else "&Star")
        self.star.setIcon(icons.icon("star-filled", "warning") if starred else icons.icon("star"))
        if is_other:
            self._inquiry.cancel()
            self._show_copy(bool(thread and thread.kept))
        self._ask_about_copy()

    def _action(self, text: str, act: Callable[[Thread], None], *keys: str) -> QAction:
        return controls.action(
            self, text, lambda: act(self._thread) if self._thread else None, keys
        )

    def _follow(self) -> None:
        if self._thread:
            self.set_thread(self._state.threads.get(self._thread.key))

    def _tell_of_trouble(self) -> None:
        earlier, self._trouble = self._trouble, self._library.keeper.trouble
        if self._trouble and self._trouble != earlier:
            self._state.complain(self._trouble)

    def _ask_about_copy(self) -> None:
        if self._thread:
            has_copy = partial(self._library.keeper.store.has, self._thread.key)
            self._inquiry.run(has_copy, self._show_copy, self._state.complain)

    def _show_copy(self, has_copy: bool) -> None:
        self.keep.setEnabled(self._thread is not None and not has_copy)
        self.restore.setEnabled(has_copy)
        self.forget.setEnabled(has_copy)

    def _do(self, work: Callable[[], str]) -> None:
        """`work` gives what to tell the user."""

        def finish(outcome: str | Exception) -> None:
            if isinstance(outcome, Exception):
                self._state.complain(outcome)
            else:
                self._state.tell(outcome)
            self._state.refresh()
            self._ask_about_copy()

        background.run(self, work, finish, finish)

    def _toggle_star(self, thread: Thread) -> None:
        def toggle() -> str:
            # The thread in hand may not show a press of a moment ago.
            starred = not self._library.thread(thread.key).starred
            self._library.keeper.star(thread, starred)
            background.post(self, self._state.refresh)  # a long copy need not hold up the star
            if starred and self._library.keeper.keep_if_possible(thread):
                return "Starred. A copy is kept."
            return "Starred." if starred else "Unstarred."

        self._do(toggle)

    def _rename(self, thread: Thread) -> None:
        def save(name: str) -> str:
            named = self._library.marks.change(thread.key, name=name).name
            return "Renamed." if named else "It has its own title again."

        prompts.ask_name(self._window, thread, lambda name: self._do(partial(save, name)))

    def _edit_tags(self, thread: Thread) -> None:
        def save(tags: tuple[str, ...]) -> str:
            saved = self._library.marks.change(thread.key, tags=tags).tags
            return f"Tagged. Find it with tag:{saved[0]}" if saved else "It has no tags now."

        known = {tag for each in self._state.threads.values() for tag in each.tags}
        prompts.ask_tags(self._window, thread, known, lambda tags: self._do(partial(save, tags)))

    def _keep(self, thread: Thread) -> None:
        self._do(lambda: kept_message(self._library.keeper.keep(thread)))

    def _restore(self, thread: Thread) -> None:
        def put_back() -> str:
            restored = self._library.keeper.restore(thread)
            self._library.nudge()
            if restored.warnings:  # they must stay in sight
                background.post(self, lambda: self._state.complain(" ".join(restored.warnings)))
            return f"Restored {counted(len(restored.files), 'file')}."

        self._do(put_back)

    def _forget(self, thread: Thread) -> None:
        def forget() -> str:
            self._library.keeper.forget(thread.key)
            return "The copy is forgotten."

        prompts.confirm_forgetting(self._window, 1, int(thread.kept), lambda: self._do(forget))

    def _export(self, thread: Thread) -> None:
        from backscroll.ui.organise.export_dialog import ExportDialog

        ExportDialog(self._state, thread, self._window).open()
