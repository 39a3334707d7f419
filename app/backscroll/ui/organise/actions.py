"""What the user can do to the open thread or to the selected ones, for menus and keys."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from backscroll.keeping.wording import kept_message
from backscroll.text import counted
from backscroll.ui import background, icons
from backscroll.ui.organise import batches, prompts
from backscroll.ui.organise.batch_actions import BatchActions, can_be_dismissed, tags_in_use
from backscroll.ui.widgets import controls
from backscroll.ui.window_state import WindowState
from backscroll_scanner.model import Thread


class OrganiseActions(QObject):
    def __init__(self, state: WindowState, parent: QWidget) -> None:
        super().__init__(parent)
        self._state, self._window = state, parent
        self._library = state.library
        self._thread: Thread | None = None
        self._selection: Sequence[Thread] = ()
        self._has_copy = False
        self._trouble: str | None = None
        self._inquiry = background.Latest(self)
        batch = BatchActions(state, parent)
        self.bar = batch.bar
        self.star = self._action("&Star", self._toggle_star, batch.star, "Ctrl+D", "S")
        self.rename = self._action("Re&name…", self._rename, None, "F2")
        self.tag = self._action("&Tag…", self._edit_tags, batch.tag, "Ctrl+T")
        self.dismiss = self._action(
            "&Dismiss the failure", lambda thread: batch.dismiss([thread]), batch.dismiss, "D"
        )
        self.keep = self._action("&Keep a copy", self._keep, batch.keep)
        self.restore = self._action("Rest&ore its files", self._restore)
        self.forget = self._action("For&get the copy…", self._forget)
        self.export = self._action("E&xport…", self._export, batch.export, "Ctrl+E")
        self.bar.offer([self.star, self.tag, self.dismiss, self.keep, self.export])
        self.rename.setIcon(icons.icon("edit"))
        self.tag.setIcon(icons.icon("tag"))
        self.keep.setIcon(icons.icon("archive"))
        state.threads_changed.connect(self._follow)
        state.status_changed.connect(self._tell_of_trouble)
        self.set_thread(None)

    def menu_actions(self) -> list[QAction]:
        marking = [self.star, self.rename, self.tag, self.dismiss]
        return [*marking, self.keep, self.restore, self.forget, self.export, self.bar.undo]

    def set_thread(self, thread: Thread | None) -> None:
        is_other = thread is None or self._thread is None or thread.key != self._thread.key
        self._thread = thread
        if is_other:
            self._inquiry.cancel()
            self._has_copy = bool(thread and thread.kept)
        self._enable()
        self._ask_about_copy()

    def set_selection(self, threads: Sequence[Thread]) -> None:
        self._selection = threads
        self.bar.show_selection(len(threads))
        self._enable()

    @property
    def _many(self) -> Sequence[Thread]:
        """The selection, unless it is just the open thread."""
        keys = [thread.key for thread in self._selection[:2]]
        return () if self._thread and keys == [self._thread.key] else self._selection

    def _action(
        self,
        text: str,
        on_one: Callable[[Thread], None],
        on_many: Callable[[Sequence[Thread]], None] | None = None,
        *keys: str,
    ) -> QAction:
        def act() -> None:
            if self._many and on_many:
                on_many(self._many)
            elif self._thread:
                on_one(self._thread)

        return controls.action(self, text, act, keys)

    def _enable(self) -> None:
        many = self._many
        threads = many or ([self._thread] if self._thread else [])
        for action in (self.star, self.tag, self.export):
            action.setEnabled(bool(threads))
        self.rename.setEnabled(bool(threads) and not many)
        self.dismiss.setEnabled(any(map(can_be_dismissed, threads)))
        self.keep.setEnabled(bool(many or (threads and not self._has_copy)))
        for action in (self.restore, self.forget):
            action.setEnabled(self._has_copy and not many)
        starred = bool(threads) and all(thread.starred for thread in threads)
        self.star.setText("Un&star" if starred else "&Star")
        self.star.setIcon(icons.icon("star-filled", "warning") if starred else icons.icon("star"))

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
        self._has_copy = has_copy
        self._enable()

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

    def _mark(self, thread: Thread, fields: Sequence[str], work: Callable[[], str]) -> None:
        """As `_do`, for a change of those marks that Undo can take back."""

        def mark() -> str:
            undo = batches.restorer(self._library.marks, thread.key, *fields)
            background.post(self, partial(self.bar.offer_undo, undo))
            return work()

        self._do(mark)

    def _toggle_star(self, thread: Thread) -> None:
        def toggle() -> str:
            # The thread in hand may not show a press of a moment ago.
            starred = not self._library.thread(thread.key).starred
            self._library.keeper.star(thread, starred)
            background.post(self, self._state.refresh)  # a long copy need not hold up the star
            if starred and self._library.keeper.keep_if_possible(thread):
                return "Starred. A copy is kept."
            return "Starred." if starred else "Unstarred."

        self._mark(thread, ["starred", "forgotten"], toggle)

    def _rename(self, thread: Thread) -> None:
        def save(name: str) -> str:
            named = self._library.marks.change(thread.key, name=name).name
            return "Renamed." if named else "It has its own title again."

        prompts.ask_name(
            self._window, thread, lambda name: self._mark(thread, ["name"], partial(save, name))
        )

    def _edit_tags(self, thread: Thread) -> None:
        def save(tags: tuple[str, ...]) -> str:
            saved = self._library.marks.change(thread.key, tags=tags).tags
            return f"Tagged. Find it with tag:{saved[0]}" if saved else "It has no tags now."

        known = tags_in_use(self._state)
        prompts.ask_tags(
            self._window,
            thread.tags,
            known,
            lambda tags: self._mark(thread, ["tags"], partial(save, tags)),
        )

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
