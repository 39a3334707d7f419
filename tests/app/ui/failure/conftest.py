import pytest

from backscroll.library.library import Library
from backscroll.ui.failure.card import FailureCard
from tests.support.screen import thread_with_id


@pytest.fixture
def card_of(qtbot, session):
    """Give the card of a history as written so far. It follows its thread as the reader's does."""

    def open_card(thread_id):
        with Library() as library:
            library.scan()
        session.refresh()
        card = FailureCard(session)
        qtbot.addWidget(card)
        card.resize(640, 600)
        thread = thread_with_id(qtbot, session, thread_id)
        session.threads_changed.connect(lambda: card.set_thread(session.threads[thread.key]))
        card.set_thread(thread)
        return card

    return open_card
