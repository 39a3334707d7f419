import pytest

from backscroll.ui import background, theme
from backscroll.ui.session import Session
from tests.support.screen import wait


@pytest.fixture(scope="session", autouse=True)
def _themed(qapp):
    theme.install("light")


@pytest.fixture
def session(qtbot, home):
    """A session that follows the scratch home. Its complaints gather in `complaints`."""
    from backscroll.library import Library

    with Library() as library:
        session = Session(library)
        session.complaints = []
        session.complained.connect(session.complaints.append)
        session.start()
        wait(qtbot, lambda: session.loaded)
        yield session
        session.close()
        background.finish(10)


@pytest.fixture
def window(qtbot, session):
    from backscroll.ui.window import MainWindow

    window = MainWindow(session)
    qtbot.addWidget(window)
    with qtbot.waitActive(window):
        window.show()
        window.activateWindow()
    return window
