"""The buttons under the composer that choose the model and the mode."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QInputDialog, QMenu, QPushButton, QWidget

from backscroll.live.choices import Choice, Menu
from backscroll.ui import icons, theme
from backscroll.ui.widgets.controls import tooltip
from backscroll.ui.widgets.excerpt import one_line

_WIDEST = 120


class Picker(QPushButton):
    """It names what is in force. Without a menu, a click is its owner's to answer."""

    chosen = Signal(str)

    def __init__(self, name: str, parent: QWidget, *, takes_any: bool = False) -> None:
        super().__init__(parent, flat=True)
        self.setAccessibleName(name)
        self.setLayoutDirection(Qt.LayoutDirection.RightToLeft)  # so that the arrow follows
        self.setIcon(icons.icon("chevron-down"))
        self.setMinimumWidth(theme.scaled(48))
        self.choices = QMenu(self, toolTipsVisible=True)
        self.choices.setStyleSheet("QMenu { menu-scrollable: 1; }")
        self.choices.aboutToShow.connect(self._fill)
        self._name, self._takes_any = name, takes_any
        self._offer: Menu | None = None
        self.clicked.connect(self._pop_up)

    def show_offer(self, offer: Menu) -> None:
        self._offer = offer
        labels = (choice.label for choice in offer.choices if choice.id == offer.current)
        self._say(next(labels, offer.current))
        self.setVisible(bool(offer.choices) or self._takes_any)

    def show_only(self, current: str | None) -> None:
        self._offer = None
        self._say(current)
        self.show()

    def _say(self, current: str | None) -> None:
        text, width = one_line(current or self._name), theme.scaled(_WIDEST)
        shown = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, width)
        self.setText(shown.replace("&", "&&"))
        whole = f"{self._name}: {current or 'as the agent has it'}"
        self.setAccessibleDescription(whole)
        self.setToolTip(tooltip(f"{whole}\nA change holds from your next message on."))

    def _pop_up(self) -> None:
        if self._offer is not None:
            self.choices.popup(self.mapToGlobal(self.rect().bottomLeft()))

    def _fill(self) -> None:
        self.choices.clear()
        offer = self._offer or Menu()
        for choice in offer.choices:
            self._add(choice, is_current=choice.id == offer.current)
        if self._takes_any:
            self.choices.addSeparator()
            self.choices.addAction("Another…", self._ask_for_name)

    def _add(self, choice: Choice, *, is_current: bool) -> None:
        entry = self.choices.addAction(one_line(choice.label or choice.id).replace("&", "&&"))
        entry.setToolTip(tooltip(choice.description or choice.id))
        entry.setCheckable(True)
        entry.setChecked(is_current)
        entry.triggered.connect(partial(self.chosen.emit, choice.id))

    def _ask_for_name(self) -> None:
        dialog = QInputDialog(self.window())
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle(self._name)
        dialog.setLabelText("Its name, as the agent spells it:")
        dialog.textValueSelected.connect(lambda name: self.chosen.emit(name.strip()))
        dialog.open()
