"""The Help menu's dialogs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from importlib.metadata import version

from PySide6.QtWidgets import QDialog, QHBoxLayout, QMenu, QMessageBox, QTextBrowser, QWidget

from backscroll.ui import icons, theme
from backscroll.ui.widgets import controls

_Table = Sequence[tuple[str, str]]

_LIST_KEYS = (
    ("Tab", "Complete a filter or a branch"),
    ("Down, Enter", "From the search box into the list"),
    ("Esc", "Clear the search"),
    ("j, k", "Move down and up"),
    ("Right, Left", "Unfold and fold"),
    ("Shift, Ctrl, Ctrl+A", "Select many threads"),
)
_QUERIES = (
    ("cart total", "Both words, anywhere in a thread"),
    ('"cart total"', "The phrase"),
    ("-flaky", "Without this word or filter"),
    ("branch:fix/", "The current branch contains this"),
    ("branch:=main", "It is exactly this"),
    ("was:main", "It was ever on this branch"),
    ("commit:3f2a9c1", "It made this commit"),
    ("pr:4711", "It opened this pull request"),
    ("in:prompt", "Only in prompts; also reply, tool"),
    ("file:cart.py", "The thread changed this file"),
    ("project:shop", "Also agent:, host:, tag:, model:, folder:, day:"),
    ("agent:claude,codex", "Either; also for is:, cause: and host:"),
    (
        "is:failed",
        "Also interrupted, running, waiting, starred, archived, spawned, headless, dismissed",
    ),
    ("cause:auth", "Why it failed"),
    ("after:2026-10-01", "Time of the last message"),
    ("before:3d", "An age, in m, h, d, w, mo or y"),
)


class KeysDialog(QDialog):
    """The keys are read from the menus, so the two cannot disagree."""

    def __init__(self, menus: Iterable[QMenu], parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keys and search")
        self.resize(theme.scaled(860), theme.scaled(620))
        in_menus = {controls.name_of(menu.menuAction()): list(_keys_of(menu)) for menu in menus}
        self.keys = _page("Keys", in_menus)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(_page("Search", {"Search": _QUERIES, "In lists": _LIST_KEYS}))
        layout.addWidget(self.keys)


class AboutBox(QMessageBox):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("About Backscroll")
        self.setIconPixmap(icons.application_icon().pixmap(64))
        self.setText(f"Backscroll {version('backscroll')}")
        self.setInformativeText(
            "Find, read and resume your conversations with coding agents.\n\n"
            "MIT licence. Built with Qt for Python, under the LGPL."
        )


def _keys_of(menu: QMenu) -> Iterator[tuple[str, str]]:
    for action in menu.actions():
        if keys := controls.keys_of(action):
            yield keys, controls.name_of(action)


def _page(name: str, sections: Mapping[str, _Table]) -> QTextBrowser:
    page = QTextBrowser()
    page.setFrameShape(QTextBrowser.Shape.NoFrame)
    page.setAccessibleName(name)
    page.document().setDocumentMargin(20)
    page.setHtml("".join(_section(title, rows) for title, rows in sections.items() if rows))
    return page


def _section(title: str, rows: _Table) -> str:
    first = f'width="{theme.scaled(140)}" style="color: {theme.colours().accent.name()}"'
    cells = (
        f"<tr><td {first}>{escape(keys)}</td><td>{escape(what)}</td></tr>" for keys, what in rows
    )
    return f'<h4>{escape(title)}</h4><table cellpadding="3">{"".join(cells)}</table>'
