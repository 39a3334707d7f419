"""Starts the real window, acts out one scene in it, and prints its timings."""

import json
import os
import sys
import time
from pathlib import Path

from backscroll import cli
from backscroll.ui import app


class Stage:
    def __init__(self, window, first_paint):
        self.window, self.first_paint = window, first_paint
        self.rows = window.threads.list
        self.transcript = window.thread_pane.transcript

    def until(self, condition, seconds=300):
        """Give the milliseconds until the condition holds and has been drawn."""
        began = time.perf_counter()
        while not condition():
            if time.perf_counter() - began > seconds:
                raise TimeoutError
            self.pause(1)
        self.window.repaint()
        return 1000 * (time.perf_counter() - began)

    def pause(self, milliseconds):
        from PySide6.QtCore import QEventLoop, QTimer

        loop = QEventLoop()
        QTimer.singleShot(milliseconds, loop, loop.quit)
        loop.exec()

    def settled(self):
        status = self.window.state.status
        return status is not None and not status.busy

    def start(self):
        """The whole window has every thread listed, the scopes, and the open thread's text."""
        report, pane = {"keys_s": since_start()}, self.window.threads
        self.until(lambda: self.rows.rows)
        report["first_rows_s"] = self.first_paint.with_rows
        self.until(lambda: pane.results.complete and self.window.scopes.rows)
        self.until(self.transcript.visible_text)
        return report | {"whole_window_s": since_start()}

    def indexing(self):
        """A frame is a scroll step of list and transcript, drawn, and all that fell due before."""
        from PySide6.QtWidgets import QApplication

        report, frames = self.start(), []
        from tests.benchmarks.measuring import resident_bytes, spread

        bar, place, step, peak = self.rows.verticalScrollBar(), self.transcript.bar, 40, 0
        while not self.settled():
            began = time.perf_counter()
            bar.setValue((bar.value() + 3 * bar.singleStep()) % (bar.maximum() + 1))
            step = {0: 40, place.maximum(): -40}.get(place.value(), step)
            self.transcript.scroll_by(step)
            QApplication.processEvents()
            frames.append(1000 * (time.perf_counter() - began))
            if len(frames) % 30 == 0:
                peak = max(peak, resident_bytes(os.getpid()))
            time.sleep(max(0, began + 0.016 - time.perf_counter()))
        report["all_searchable_s"] = since_start()
        return report | {"frame_ms": spread(frames), "peak_mb": round(peak / 1e6)}

    def typing(self):
        from tests.benchmarks.measuring import spread

        self.until(self.settled)
        pane, times = self.window.threads, []
        for text in ("error", "timeout retry", "zqacneedle", "planted/branch-07", "migration"):
            for end in range(2, len(text) + 1):
                before = pane.results.query
                pane.box.setText(text[:end])
                if text[end - 1] != " ":
                    times.append(self.until(lambda before=before: pane.results.query != before))
                self.pause(120)
        return {"keystroke_to_results_ms": spread(times)}

    def appending(self):
        from tests.benchmarks.histories import append_reply
        from tests.benchmarks.measuring import spread

        self.until(lambda: self.settled() and self.window.open_thread)
        self.pause(1000)
        file, times, read_before = Path(self.window.open_thread.file), [], _worker_bytes_read()
        for _ in range(20):
            append_reply(file, text := f"Appended at {time.time_ns()}")
            times.append(self.until(lambda text=text: text in self.transcript.visible_text(), 10))
            self.pause(300)
        read = (_worker_bytes_read() - read_before) // len(times)
        return {"append_to_pixels_ms": spread(times), "kb_read_for_each": read // 1000}

    def idling(self):
        self.until(self.settled)
        self.pause(5000)
        cpu, read = _cpu_seconds(), _worker_bytes_read()
        self.pause(60_000)
        share = (_cpu_seconds() - cpu) / 60
        return {"idle_percent": round(100 * share, 2), "bytes_read": _worker_bytes_read() - read}

    def opening(self):
        """Open the largest thread at its end, and at a hit in its middle."""
        self.until(lambda: self.settled() and self.rows.rows)
        library, reader = self.window.state.library, self.window.thread_pane
        thread = max(library.threads(), key=lambda each: each.events)
        half = thread.events // 2
        nearby = enumerate(library.events(thread, half, half + 999), half)
        middle = next((at, event.text[:12]) for at, event in nearby if event.kind == "user")
        report = {"events": thread.events}
        last = library.events(thread, thread.events - 1)[0].text[:12]
        for name, (position, text) in {"end_ms": (None, last), "hit_ms": middle}.items():
            reader.show_thread(None)
            self.pause(300)
            began = time.perf_counter()
            reader.show_thread(thread, (), position)
            self.until(lambda text=text: text in self.transcript.visible_text(), 10)
            report[name] = round(1000 * (time.perf_counter() - began))
        return report


def since_start():
    return round(time.time() - float(os.environ["STARTED"]), 2)


class FirstPaint:
    """Notes when the list has first painted any rows."""

    def __init__(self):
        from backscroll.ui.threads.view import ThreadList

        self.with_rows = None
        paint = ThreadList.paintEvent

        def paint_and_note(view, event):
            paint(view, event)
            if view.rows and self.with_rows is None:
                self.with_rows = since_start()

        ThreadList.paintEvent = paint_and_note


def _cpu_seconds():
    from tests.benchmarks.measuring import family

    return sum(sum(process.cpu_times()[:2]) for process in family(os.getpid()))


def _worker_bytes_read():
    from tests.benchmarks.measuring import family

    return sum(process.io_counters().read_chars for process in family(os.getpid())[1:])


def main():
    start_qt = app._start_qt
    scenes, sys.argv[1:] = sys.argv[1:], []

    def act(first_paint):
        from PySide6.QtWidgets import QApplication

        window = next(each for each in QApplication.topLevelWidgets() if hasattr(each, "scopes"))
        stage, report = Stage(window, first_paint), {}
        try:
            for scene in scenes:
                report |= getattr(stage, scene)()
            print(json.dumps(report))
        finally:
            if scenes == ["start"]:  # closing saves the first page, and the open thread with it
                window.close()
            QApplication.exit(0)

    def start_qt_and_act():
        """The scenes begin with the application's own loop, which is when keys are handled."""
        application = start_qt()
        from PySide6.QtCore import QTimer

        loop, first_paint = application.exec, FirstPaint()

        def act_in_loop():
            QTimer.singleShot(0, lambda: act(first_paint))
            return loop()

        application.exec = act_in_loop
        return application

    app._start_qt = start_qt_and_act
    cli.main()


if __name__ == "__main__":
    main()
