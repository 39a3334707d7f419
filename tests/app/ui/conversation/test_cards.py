import pytest
from PySide6.QtCore import Qt

from backscroll.live.conversation import ApprovalAsked
from backscroll.ui.conversation.cards import ApprovalCard
from backscroll.ui.conversation.composer import Composer
from backscroll.ui.conversation.reply import Reply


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
    card.show_approval(ApprovalAsked("1", "Run?", command))
    card.grab()
    assert card.detail.toPlainText() == shown


def test_a_command_that_does_not_fit_says_so(card, qtbot):
    card.show_approval(ApprovalAsked("1", "Run?", "ls" + " x" * 2000 + "; rm x"))
    qtbot.waitUntil(lambda: "Scroll" in card.unseen.text())
    card.show_approval(ApprovalAsked("2", "Run?", "ls"))
    qtbot.waitUntil(lambda: card.unseen.text() == "")


def test_a_long_stream_shows_its_end_and_code_stays_code(qtbot):
    reply = Reply(None)
    qtbot.addWidget(reply)
    reply.show()
    reply.show_text("```\n" + "# a *comment*\n" * 5000 + "```\n**Done** <img>", streaming=True)
    assert reply.toPlainText().startswith("# a *comment*")
    assert reply.toPlainText().endswith("Done <img>")
    bar = reply.verticalScrollBar()
    qtbot.waitUntil(lambda: 0 < bar.value() == bar.maximum())


def test_a_double_click_approves_only_the_first_of_two(card, qtbot):
    waiting = [ApprovalAsked("1", "Run?", "ls"), ApprovalAsked("2", "Run?", "rm x")]
    card.answered.connect(lambda asked, _: (waiting.remove(asked), card.show_approval(waiting[0])))
    card.show_approval(waiting[0])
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
            heights.append(composer.sizeHint().height())
    assert composer.toPlainText() == "\n" * 20
    assert heights[0] < heights[10] == heights[-1]
