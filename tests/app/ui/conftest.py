import pytest

from backscroll.library.library import Library
from backscroll.ui import background, theme
from backscroll.ui.session import Session
from tests.support.histories.codex import START, Rollout
from tests.support.screen import wait


@pytest.fixture(scope="session", autouse=True)
def _themed(qapp):
    theme.install("light")


@pytest.fixture
def session(qtbot, home):
    """A session that follows the scratch home. Its complaints gather in `complaints`."""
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


@pytest.fixture
def write(home):
    """Writes a Codex thread of one turn; a later `hour` is a newer thread."""

    def write(title, hour=0, **options):
        return Rollout(home / ".codex", time=START + hour * 3600, **options).turn(title)

    return write
