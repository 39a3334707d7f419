"""The Usage page. A click on a bar or a row narrows the list of threads."""

from collections.abc import Callable, Iterable
from datetime import date
from functools import partial
from operator import attrgetter

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QVBoxLayout, QWidget

from backscroll.library.prices import NOT_A_BILL
from backscroll.library.usage import Facet, Summary, Tally, summarise
from backscroll.ui import background
from backscroll.ui.usage.chart import Chart, amounts
from backscroll.ui.usage.table import TallyTable
from backscroll.ui.widgets import controls
from backscroll.ui.widgets.excerpt import one_line
from backscroll.ui.widgets.page import Page
from backscroll.ui.window_state import WindowState

_PERIODS = {"Last 7 days": 7, "Last 30 days": 30, "Last 90 days": 90, "All time": None}
_FACETS = (Facet.PROJECT, Facet.BRANCH, Facet.MODEL, Facet.AGENT, Facet.DAY)
_MEASURES: dict[str, Callable[[Tally], float]] = {
    "Tokens": attrgetter("tokens"),
    "Cost": lambda tally: tally.cost.usd or 0,
    "Threads": attrgetter("threads"),
}
_REFRESH_PAUSE_MS = 2000
_NOTE = (
    "Tokens as each agent recorded them, archived and spawned threads included. "
    f"A fork counts only its own. {NOT_A_BILL}"
)


class UsagePage(Page):
    def __init__(self, state: WindowState, parent: QWidget | None = None) -> None:
        super().__init__("Usage", parent)
        self._state = state
        self._summing = background.Latest(self)
        self._summary: Summary | None = None

        self.total = controls.label(role="title", wrap=True)
        self.measure = _choice("Measure", _MEASURES)
        self.period = _choice("Period", _PERIODS)
        self.period.setCurrentText("All time")
        self.facet = _choice("Grouping", (f"By {facet}" for facet in _FACETS))
        self.note = controls.label(_NOTE, "muted", wrap=True)
        self.chart = Chart()
        self.table = TallyTable()
        self._lay_out()
        self.setFocusProxy(self.table)

        self.period.currentIndexChanged.connect(self._sum_up)
        self.measure.currentIndexChanged.connect(self._present)
        self.facet.currentIndexChanged.connect(self._present)
        self.chart.chosen.connect(state.query_requested)
        self.table.chosen.connect(state.query_requested)
        self._pause = QTimer(self, singleShot=True, interval=_REFRESH_PAUSE_MS)
        self._pause.timeout.connect(self._sum_up)
        state.threads_changed.connect(self._sum_up_soon)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._sum_up()

    def bookmark(self) -> Callable[[], None]:
        choices = {box: box.currentIndex() for box in (self.measure, self.facet, self.period)}
        scrolled = self.table.verticalScrollBar().value()

        def return_here() -> None:
            for box, number in choices.items():
                box.setCurrentIndex(number)
            self.table.verticalScrollBar().setValue(scrolled)

        return return_here

    def _sum_up_soon(self) -> None:
        if self.isVisible() and not self._pause.isActive():
            self._pause.start()

    def _sum_up(self) -> None:
        threads, days = list(self._state.threads.values()), _PERIODS[self.period.currentText()]
        work = partial(summarise, threads, self._state.library.prices, date.today(), days)
        self._summing.run(work, self._take, self._state.complain)

    def _take(self, summary: Summary) -> None:
        if summary != self._summary:
            self._summary = summary
            scrolled = self.table.verticalScrollBar().value()
            self._present()
            self.table.doItemsLayout()
            self.table.verticalScrollBar().setValue(scrolled)

    def _present(self) -> None:
        if (summary := self._summary) is None:
            return
        facet = _FACETS[self.facet.currentIndex()]
        measure = _MEASURES[self.measure.currentText()]
        rows = summary.by[facet]
        if facet is not Facet.DAY:
            rows = sorted(rows, key=measure, reverse=True)
        self.total.setText(amounts(summary.total))
        self.note.setText(one_line(f"{_NOTE} {summary.total.cost.omission}"))
        self.chart.show_bars(summary.timeline, measure, "$" * (measure is _MEASURES["Cost"]))
        self.table.show_rows(facet.capitalize(), rows, measure)

    def _lay_out(self) -> None:
        top = QHBoxLayout()
        for choice in (self.measure, self.facet, self.period):
            top.addWidget(choice)
        top.addStretch()
        layout = QVBoxLayout(self)
        layout.setSpacing(12)
        layout.setContentsMargins(20, 16, 20, 16)
        layout.addWidget(self.total)
        layout.addLayout(top)
        layout.addWidget(self.chart, 2)
        layout.addWidget(self.table, 3)
        layout.addWidget(self.note)


def _choice(name: str, options: Iterable[str]) -> QComboBox:
    box = QComboBox()
    box.setAccessibleName(name)
    box.addItems(list(options))
    return box
