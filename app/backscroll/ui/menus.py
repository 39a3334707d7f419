"""The menus, which hold every key. Dialogs are imported when first opened, to start sooner."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QDialog, QMainWindow, QMenu

from backscroll.library.finding import Order
from backscroll.ui.frame.frame import Frame
from backscroll.ui.frame.panes import Pane
from backscroll.ui.widgets import controls
from backscroll.ui.window_state import WindowState

TITLES = ("&File", "&Thread", "&Go", "&View", "&Help")

_ORDERS: dict[Order, str] = {
    "activity": "Last message",
    "start": "Start",
    "title": "Title",
    "size": "Size",
    "tokens": "Tokens",
    "cost": "Cost",
}


class Menus(QObject):
    """Whatever is in a menu is also in the palette and, if it has a key, in the list of keys."""

    def __init__(
        self,
        window: QMainWindow,
        menus: Sequence[QMenu],
        state: WindowState,
        frame: Frame,
        thread_actions: Sequence[QAction],
    ) -> None:
        super().__init__(window)
        self._window, self._state, self._frame = window, state, frame
        self._menus = menus
        file, self._thread_menu, go, view, help = self._menus
        self._fill_file(file)
        self._fill_thread(self._thread_menu, thread_actions)
        self._fill_go(go)
        self._fill_view(view)
        self._fill_help(help)
        state.settings_requested.connect(self._show_settings)
        frame.threads.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        frame.threads.list.customContextMenuRequested.connect(self._show_thread_menu)

    def _fill_file(self, menu: QMenu) -> None:
        self._add(menu, "Add a folder or host…", partial(self._show_settings, "Sources"))
        self._add(menu, "Look for changes now", self._look_now, "F5")
        menu.addSeparator()
        menu.addActions(self._frame.scopes.actions())
        menu.addSeparator()
        settings = self._add(menu, "Settings…", partial(self._show_settings, "General"), "Ctrl+,")
        settings.setMenuRole(QAction.MenuRole.PreferencesRole)
        leave = self._add(menu, "Quit", self._window.close, "Ctrl+Q")
        leave.setMenuRole(QAction.MenuRole.QuitRole)

    def _fill_thread(self, menu: QMenu, actions: Sequence[QAction]) -> None:
        pane = self._frame.thread_pane
        menu.addActions(pane.menu_actions())
        menu.addSeparator()
        menu.addActions(actions)
        pane.menu.triggered.connect(self._frame.show_thread_page)

    def _fill_go(self, menu: QMenu) -> None:
        frame, threads = self._frame, self._frame.threads
        menu.addActions([frame.history.back, frame.history.forward])
        menu.addSeparator()
        self._add(menu, "Search threads", frame.focus_search, "Ctrl+K", "/")
        self._add(menu, "Clear the search", threads.box.clear, "Ctrl+Shift+K")
        self._add(menu, "Find an action…", self._show_palette, "Ctrl+Shift+P", "Ctrl+P")
        menu.addSeparator()
        self._add(menu, "Next thread", partial(threads.list.step, 1), "]", "Alt+Down")
        self._add(menu, "Previous thread", partial(threads.list.step, -1), "[", "Alt+Up")
        menu.addSeparator()
        self._add(menu, "Scopes", partial(frame.panes.focus, Pane.SCOPES), "Ctrl+1")
        self._add(menu, "List of threads", partial(frame.panes.focus, Pane.LIST), "Ctrl+2")
        self._add(menu, "Transcript or page", partial(frame.panes.focus, Pane.MAIN), "Ctrl+3")
        menu.addSeparator()
        self._add(menu, "Usage", partial(self._state.page_requested.emit, "usage", ()), "Ctrl+U")

    def _fill_view(self, menu: QMenu) -> None:
        threads = self._frame.threads
        menu.addAction(self._frame.toggle_scopes)
        orders, group = menu.addMenu("Sort by"), QActionGroup(self)
        for order, label in _ORDERS.items():
            choice = group.addAction(self._add(orders, label, partial(threads.sort_by, order)))
            choice.setCheckable(True)
            choice.setChecked(order == threads.finder.order)

    def _fill_help(self, menu: QMenu) -> None:
        self._add(menu, "Keys and search…", self._show_keys, "?", "F1")
        about = self._add(menu, "About Backscroll", self._show_about)
        about.setMenuRole(QAction.MenuRole.AboutRole)

    def _add(self, menu: QMenu, text: str, slot: Callable[[], object], *keys: str) -> QAction:
        action = controls.action(self, text, slot, keys)
        menu.addAction(action)
        return action

    def _look_now(self) -> None:
        self._state.reload_settings()
        self._state.nudge()
        self._state.tell("Looking for changes…")

    def _show_thread_menu(self, point: QPoint) -> None:
        threads = self._frame.threads.list
        if threads.current:
            self._thread_menu.popup(threads.viewport().mapToGlobal(point))

    def _show_settings(self, page: str) -> None:
        from backscroll.ui.settings.dialog import SettingsDialog

        dialog = SettingsDialog(self._state, self._window)
        dialog.show_page(page)
        _present(dialog)

    def _show_palette(self) -> None:
        from backscroll.ui.frame.palette import Palette

        _present(Palette(self._menus, self._window))

    def _show_keys(self) -> None:
        from backscroll.ui.help import KeysDialog

        _present(KeysDialog([*self._menus, self._frame.thread_pane.menu], self._window))

    def _show_about(self) -> None:
        from backscroll.ui.help import AboutBox

        _present(AboutBox(self._window))


def _present(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()
