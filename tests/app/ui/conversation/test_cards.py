import pytest
from PySide6.QtCore import Qt

from backscroll.conversation import ApprovalAsked
from backscroll.ui.conversation.cards import ApprovalCard
from backscroll.ui.conversation.composer import Composer


@pytest.fixture
def card(qtbot):
    card = ApprovalCard(None)
    qtbot.addWidget(card)
    return card


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("echo <b>héllo</b> 日本\n\tls", "echo <b>héllo</b> 日本\n\tls"),
        ("ls\rrm x", r"ls\rrm x"),
        ("cat \u202etxt.sh\x1b[2J\xa0", r"cat \u202etxt.sh\x1b[2J\xa0"),
        ("x" * 1_000_000 + "; rm x", "x" * 1_000_000 + "; rm x"),
    ],
    ids=["ordinary", "return", "invisible", "huge"],
)
def test_nothing_is_approved_unseen(card, command, shown):
    card.show_first([ApprovalAsked("1", "Run?", command)])
    card.grab()
    assert card.detail.toPlainText() == shown


def test_a_double_click_approves_only_the_first_of_two(card, qtbot):
    waiting = [ApprovalAsked("1", "Run?", "ls"), ApprovalAsked("2", "Run?", "rm x")]
    card.answered.connect(lambda asked, _: (waiting.remove(asked), card.show_first(waiting)))
    card.show_first(waiting)
    card.approve.click()
    card.approve.click()
    assert [asked.id for asked in waiting] == ["2"]
    qtbot.waitUntil(card.approve.isEnabled)


def test_shift_enter_starts_a_line_and_the_composer_grows_to_a_limit(qtbot):
    composer = Composer(None)
    qtbot.addWidget(composer)
    composer.show()
    heights = []
    with qtbot.assertNotEmitted(composer.submitted):
        for _ in range(20):
            qtbot.keyClick(composer, Qt.Key.Key_Return, Qt.KeyboardModifier.ShiftModifier)
            heights.append(composer.height())
    assert composer.toPlainText() == "\n" * 20
    assert heights[0] < heights[10] == heights[-1]
