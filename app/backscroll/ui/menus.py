"""The menus, which hold every key. Dialogs are imported when first opened, to start sooner."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QDialog, QMenu

from backscroll.ui.search.finder import Order
from backscroll.ui.widgets import controls

if TYPE_CHECKING:
    from backscroll.ui.window import MainWindow

_ORDERS: dict[Order, str] = {"activity": "Last message", "start": "Start", "title": "Title"}


class Menus(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self._fill_file(window.menuBar().addMenu("&File"))
        self._thread_menu = window.menuBar().addMenu("&Thread")
        self._fill_thread(self._thread_menu)
        self._fill_go(window.menuBar().addMenu("&Go"))
        self._fill_view(window.menuBar().addMenu("&View"))
        self._fill_help(window.menuBar().addMenu("&Help"))
        window.state.settings_requested.connect(self._show_settings)
        window.threads.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        window.threads.list.customContextMenuRequested.connect(self._show_thread_menu)

    def _fill_file(self, menu: QMenu) -> None:
        self._add(menu, "Add a folder or host…", partial(self._show_settings, "Sources"))
        self._add(menu, "Look for changes now", self._look_now, "F5")
        menu.addSeparator()
        settings = self._add(menu, "Settings…", partial(self._show_settings, "General"), "Ctrl+,")
        settings.setMenuRole(QAction.MenuRole.PreferencesRole)
        leave = self._add(menu, "Quit", self._window.close, "Ctrl+Q")
        leave.setMenuRole(QAction.MenuRole.QuitRole)

    def _fill_thread(self, menu: QMenu) -> None:
        menu.addActions(self._window.reader.menu_actions())
        menu.addSeparator()
        menu.addActions(self._window.organise.menu_actions())

    def _fill_go(self, menu: QMenu) -> None:
        window, threads = self._window, self._window.threads
        self._add(menu, "Search threads", threads.focus_search, "Ctrl+K", "/")
        self._add(menu, "Clear the search", threads.box.clear, "Ctrl+Shift+K")
        menu.addSeparator()
        self._add(menu, "Next thread", partial(threads.list.step, 1), "]", "Alt+Down")
        self._add(menu, "Previous thread", partial(threads.list.step, -1), "[", "Alt+Up")
        menu.addSeparator()
        self._add(menu, "Scopes", window.scopes.setFocus, "Ctrl+1")
        self._add(menu, "List of threads", threads.list.setFocus, "Ctrl+2")
        self._add(menu, "Transcript", window.focus_reader, "Ctrl+3")

    def _fill_view(self, menu: QMenu) -> None:
        threads = self._window.threads
        self._add(menu, "Show or hide the scopes", self._window.toggle_scopes, "Ctrl+B")
        orders, group = menu.addMenu("Sort by"), QActionGroup(self)
        for order, label in _ORDERS.items():
            choice = group.addAction(self._add(orders, label, partial(threads.sort_by, order)))
            choice.setCheckable(True)
            choice.setChecked(order == threads.finder.order)
        menu.addSeparator()
        self._add(menu, "Usage…", self._show_usage, "Ctrl+U")

    def _fill_help(self, menu: QMenu) -> None:
        self._add(menu, "Keys and search…", self._show_keys, "?", "F1")
        about = self._add(menu, "About Backscroll", self._show_about)
        about.setMenuRole(QAction.MenuRole.AboutRole)

    def _add(self, menu: QMenu, text: str, slot: Callable[[], object], *keys: str) -> QAction:
        action = controls.action(self, text, slot, keys)
        menu.addAction(action)
        return action

    def _look_now(self) -> None:
        self._window.state.reload_settings()
        self._window.state.library.nudge()
        self._window.state.tell("Looking for changes…")

    def _show_thread_menu(self, point: QPoint) -> None:
        threads = self._window.threads.list
        if threads.current:
            self._thread_menu.popup(threads.viewport().mapToGlobal(point))

    def _show_settings(self, page: str) -> None:
        from backscroll.ui.settings.dialog import SettingsDialog

        dialog = SettingsDialog(self._window.state, self._window)
        dialog.show_page(page)
        _present(dialog)

    def _show_usage(self) -> None:
        from backscroll.ui.usage.dialog import UsageDialog

        _present(UsageDialog(self._window.state, self._window))

    def _show_keys(self) -> None:
        from backscroll.ui.help import KeysDialog

        menus = self._window.menuBar().findChildren(QMenu)
        _present(KeysDialog([*menus, self._window.reader.menu], self._window))

    def _show_about(self) -> None:
        from backscroll.ui.help import AboutBox

        _present(AboutBox(self._window))


def _present(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()
