"""Measures scrolling, the outline, tables, Back and many at once, in CPU time, at 20,000 threads.

Run as a probe, it opens the window on the index as it is. No scan runs beside it.
"""

import gc
import json
import time
from bisect import bisect_left
from itertools import accumulate

from tests.benchmarks.measuring import backscroll, spread
from tests.support.histories.codex import START, Rollout

THREADS = 20_000
PROMPTS = 2000
SELECTED = 5000
TABLE_ROWS = (30, 500)  # the largest that is a grid, and a long one


def history(folder):
    """Give a home with short threads of two years, a third of them scripted, and one long one."""
    home = folder / "frame"
    if not home.exists():
        for number in range(THREADS):
            Rollout(
                home / ".codex",
                time=START - 3600 * (number + 1),
                branch=f"feat/change-number-{number % 900}",
                remote=f"https://git.example.com/acme/project-{number // 24 % 40}.git",
                source="cli" if number % 3 else "exec",
            ).turn(f"Task {number}: find out why the total of the cart is rounded twice")
        for rows in TABLE_ROWS:
            lines = (
                f"| `part_{n}.py` | {n * 37} | **passed** | a few words | {n % 7} |"
                for n in range(rows)
            )
            table = (
                "| File | Lines | Result | Note | Tries |\n" + "|---" * 5 + "|\n" + "\n".join(lines)
            )
            Rollout(home / ".codex", time=START - 3600 * (THREADS + rows)).turn(
                f"Table of {rows}", table
            )
        long = Rollout(home / ".codex")
        for number in range(PROMPTS):
            long.prompt(f"Question {number}?").command(f"make step-{number}", "ok\n" * 9)
            long.reply(f"Answer {number}, with `code` and **weight**. " * 12).complete()
    backscroll(home, "scan")
    return home


class Stage:
    def __init__(self, window):
        self.window, self.rows = window, window.threads.list
        self.transcript = window.thread_pane.transcript

    def cost(self, act, is_done=lambda: True):
        """Give the milliseconds of CPU, on all threads, until it is done and drawn."""
        from PySide6.QtWidgets import QApplication

        began = time.process_time()
        act()
        QApplication.processEvents()
        while not is_done():
            time.sleep(0.005)
            QApplication.processEvents()
        QApplication.processEvents()
        return 1000 * (time.process_time() - began)

    def shows(self, text):
        return lambda: text in self.transcript.visible_text()

    def scrolling(self):
        bar = self.rows.verticalScrollBar()

        def frames(pixels):
            return spread(
                [self.cost(lambda: bar.setValue(bar.value() + pixels)) for _ in range(200)]
            )

        return {
            "list_wheel_frame_ms": frames(3 * bar.singleStep()),
            "list_page_frame_ms": frames(bar.pageStep()),
        }

    def reading(self):
        panel, view = self.window.thread_pane.side_panel, self.transcript
        first = self.cost(lambda: panel.open_tab("Outline"), lambda: panel.tab.list.rows)
        tab, thread, again = panel.tab, self.window.open_thread, []
        for _ in range(9):
            self.cost(lambda: tab.set_thread(None))
            again.append(self.cost(lambda: tab.set_thread(thread), lambda: tab.list.rows))
        bar = tab.list.verticalScrollBar()
        report = {
            "first_outline_ms": round(first),
            "outline_ms": spread(again),
            "outline_frame_ms": spread(
                [
                    self.cost(lambda: bar.setValue(bar.value() - 3 * bar.singleStep()))
                    for _ in range(200)
                ]
            ),
            "transcript_frame_ms": spread(
                [self.cost(lambda: view.scroll_by(-96)) for _ in range(200)]
            ),
        }
        self.cost(panel.close_tabs)

        def lay_out_again():
            view.set_text_size(view.text_size)

        for rows in TABLE_ROWS:
            threads = self.window.state.threads.values()
            table = next(each for each in threads if each.title == f"Table of {rows}")
            self.cost(lambda table=table: view.show_thread(table), self.shows("part_1.py"))
            view.expand(view.plan.last())
            report[f"table_of_{rows}_ms"] = spread([self.cost(lay_out_again) for _ in range(9)])
        self.cost(lambda: view.show_thread(thread), self.shows(f"Answer {PROMPTS - 1}"))
        return report

    def going_back(self):
        back, threads = self.window.frame.history.back, self.window.threads
        self.cost(lambda: self.transcript.reveal(3000), self.shows("Question 1000?"))
        to_thread, to_search = [], []
        for _ in range(9):
            self.cost(lambda: self.rows.step(1), self.shows("Task"))
            to_thread.append(self.cost(back.trigger, self.shows("Question 1000?")))
            self.cost(lambda: threads.box.setText("project:=project-7"), self.shows("Task"))
            self.cost(lambda: None, lambda: threads.count < THREADS)
            to_search.append(
                self.cost(back.trigger, lambda: threads.count > THREADS and self.shows("1000?")())
            )
        return {"back_to_thread_ms": spread(to_thread), "back_to_all_threads_ms": spread(to_search)}

    def tagging(self):
        from PySide6.QtCore import QItemSelection, QItemSelectionModel

        from backscroll.ui.organise.prompts import LinePrompt

        model, bar, state = self.rows.model(), self.window.organise.bar, self.window.state
        report = {"select_all_ms": round(self.cost(self.rows.selectAll))}
        counts = list(accumulate(len(row.threads) for row in self.rows.rows))
        rows = QItemSelection(model.index(0), model.index(bisect_left(counts, SELECTED)))
        self.rows.selectionModel().select(rows, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        report["tagged"] = len(self.rows.selected_threads())
        self.window.organise.tag.trigger()
        prompt = self.window.findChild(LinePrompt)
        prompt.field.setText("measured")
        report["tagging_ms"] = round(
            self.cost(prompt.accept, lambda: self.rows.rows[0].thread.tags)
        )
        self.cost(bar.undo.trigger, lambda: not next(iter(state.threads.values())).tags)
        return report


def main():
    from PySide6.QtWidgets import QApplication

    from backscroll.library.library import Library
    from backscroll.ui import background, theme
    from backscroll.ui.window import MainWindow
    from backscroll.ui.window_state import WindowState

    application = QApplication(["backscroll"])
    theme.install("light")
    with Library() as library:
        state = WindowState(library, application)
        stage = Stage(MainWindow(state))
        stage.window.show()
        gc.freeze()  # as the app does
        stage.cost(state.refresh, lambda: len(stage.window.scopes.rows) > 9 and stage.rows.rows)
        stage.cost(lambda: None, stage.shows(f"Answer {PROMPTS - 1}"))
        print(
            json.dumps(stage.scrolling() | stage.reading() | stage.going_back() | stage.tagging())
        )
        state.close()
        background.finish(30)


if __name__ == "__main__":
    main()
