"""Drives the window as a user would."""

PATIENCE_MS = 30_000


def wait(qtbot, condition):
    qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)


def thread_with_id(qtbot, session, thread_id):
    """Wait until the scanner has found a thread, and give it."""

    def find():
        return next((each for each in session.threads.values() if each.id == thread_id), None)

    wait(qtbot, find)
    return find()
