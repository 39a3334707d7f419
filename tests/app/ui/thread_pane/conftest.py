import pytest
from PySide6.QtWidgets import QApplication

from tests.support.histories.codex import Rollout
from tests.support.reader import Reader


@pytest.fixture
def reader(qtbot, state):
    QApplication.clipboard().clear()
    reader = Reader(qtbot, state)
    yield reader
    reader.pane.shut_down()


@pytest.fixture
def rollout(home):
    return Rollout(home / ".codex")


@pytest.fixture
def long_rollout(rollout):
    """Turn n has the events from 4n: a prompt, two commands and a reply."""
    for turn in range(300):
        rollout.prompt(f"Question {turn}.").command(f"step {turn}a", f"first output {turn}.")
        rollout.command(f"step {turn}b", f"second output {turn}.", exit_code=int(turn in (50, 200)))
        rollout.reply(f"Answer {turn}.").complete()
    return rollout
