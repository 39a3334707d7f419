import pytest

from backscroll.library.library import Library
from backscroll.ui import background, theme
from backscroll.ui.window_state import WindowState
from tests.support.histories.codex import START, Rollout
from tests.support.screen import wait


@pytest.fixture(scope="session", autouse=True)
def _themed(qapp):
    theme.install("light")


@pytest.fixture
def state(qtbot, home):
    """A `WindowState` that follows the scratch home. Its complaints gather in `complaints`."""
    with Library() as library:
        state = WindowState(library)
        state.complaints = []
        state.complained.connect(state.complaints.append)
        state.start()
        wait(qtbot, lambda: state.loaded)
        yield state
        state.close()
        background.finish(10)


@pytest.fixture
def window(qtbot, state):
    from backscroll.ui.window import MainWindow

    window = MainWindow(state)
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
