import pytest

from backscroll.library.library import Library
from backscroll.ui.failure.card import FailureCard
from tests.support.screen import thread_with_id


@pytest.fixture
def card_of(qtbot, state):
    """Give the card of a history as written so far. It follows its thread as the reader's does."""

    def open_card(thread_id):
        with Library() as library:
            library.scan()
        state.refresh()
        card = FailureCard(state)
        qtbot.addWidget(card)
        card.resize(640, 600)
        thread = thread_with_id(qtbot, state, thread_id)
        state.threads_changed.connect(lambda: card.set_thread(state.threads[thread.key]))
        card.set_thread(thread)
        return card

    return open_card
