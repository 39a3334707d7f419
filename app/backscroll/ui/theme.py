"""Colours and fonts by meaning, in light and dark.

The style sheet knows the property `role`: "title", "heading", "muted" or "failure" on a
label, "primary" on a button, and "card", "alert" or "notice" on a frame.
"""

import tomllib
from functools import cache
from string import Template

from msgspec import Struct, structs
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QFontInfo, QPalette
from PySide6.QtWidgets import QApplication

import backscroll_resources as resources

TITLE = 17
TEXT = 14
CONTROL = 13
DETAIL = 12

_USUAL_SYSTEM_PIXELS = 16  # at most; a larger system font means that the user wants large text
_SCHEMES = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}


class Colours(Struct, frozen=True):
    dark: bool
    sidebar: QColor
    panel: QColor  # behind the list and dialogs
    page: QColor  # behind the transcript and fields
    raised: QColor  # cards and code on a page
    hover: QColor
    selected: QColor
    line: QColor
    text: QColor
    muted: QColor
    faint: QColor  # only for what is disabled or offline
    accent: QColor
    accent_tint: QColor
    on_accent: QColor
    failure: QColor
    failure_tint: QColor
    warning: QColor
    warning_tint: QColor
    success: QColor
    success_tint: QColor
    match: QColor  # behind a search hit
    current_match: QColor
    selection: QColor  # behind selected text


class _Theme(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.choice = "system"
        self.scale = 1.0  # of all text, and of what holds it
        self.colours = _load("light")
        QApplication.styleHints().colorSchemeChanged.connect(self.repaint)

    def repaint(self) -> None:
        system_is_dark = QApplication.styleHints().colorScheme() is Qt.ColorScheme.Dark
        dark = system_is_dark if self.choice == "system" else self.choice == "dark"
        self.colours = _load("dark" if dark else "light")
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        sheet = _style_sheet(self.colours)
        if sheet != application.styleSheet():
            application.setPalette(_palette(self.colours))
            application.setStyleSheet(sheet)
            self.changed.emit()


@cache
def current() -> _Theme:
    """Connect to `current().changed` to drop what was drawn in the old colours."""
    return _Theme()


def colours() -> Colours:
    return current().colours


def scaled(pixels: int) -> int:
    """Give a length that grows with the system's text size."""
    return round(pixels * current().scale)


def install(choice: str = "system", scale: float | None = None) -> None:
    """Dress the application, before there are widgets. Text is as large as the system's."""
    system_pixels = QFontInfo(QApplication.font()).pixelSize()
    current().scale = scale or max(1, system_pixels / _USUAL_SYSTEM_PIXELS)
    QApplication.setStyle("Fusion")
    QApplication.setFont(font(CONTROL))
    choose(choice)


def choose(choice: str) -> None:
    """Use "light" or "dark", or follow the "system"."""
    current().choice = choice
    QApplication.styleHints().setColorScheme(_SCHEMES.get(choice, Qt.ColorScheme.Unknown))
    current().repaint()


def font(pixels: int = TEXT, *, bold: bool = False, mono: bool = False) -> QFont:
    kinds = QFontDatabase.SystemFont
    result = QFontDatabase.systemFont(kinds.FixedFont if mono else kinds.GeneralFont)
    if mono:
        result.setStyleHint(QFont.StyleHint.Monospace)
    elif result.family() in ("Sans Serif", "DejaVu Sans"):  # no desktop has chosen a font
        result.setFamilies(["Inter", "Noto Sans", result.family()])
    result.setPixelSize(scaled(pixels))
    result.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return result


@cache
def _load(name: str) -> Colours:
    values = tomllib.loads(resources.text(f"themes/{name}.toml"))
    return Colours(name == "dark", **{key: QColor(value) for key, value in values.items()})


def _style_sheet(colours: Colours) -> str:
    named = structs.asdict(colours).items()
    values = {name: colour.name() for name, colour in named if isinstance(colour, QColor)}
    icons = resources.path("icons").as_posix()
    sizes = {"title_size": f"{scaled(TITLE)}px", "detail_size": f"{scaled(DETAIL)}px"}
    return Template(resources.text("themes/style.qss")).substitute(values | sizes, icons=icons)


def _palette(colours: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(colours.panel, colours.panel)
    texts = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText, role.HighlightedText)
    for roles, colour in (
        (texts, colours.text),
        ((role.Base, role.Button, role.ToolTipBase), colours.page),
        ((role.AlternateBase,), colours.raised),
        ((role.PlaceholderText,), colours.muted),
        ((role.Highlight,), colours.selection),
        ((role.Accent, role.Link, role.LinkVisited), colours.accent),
        ((role.Mid,), colours.line),
    ):
        for each in roles:
            palette.setColor(each, colour)
    for each in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, each, colours.faint)
    return palette
