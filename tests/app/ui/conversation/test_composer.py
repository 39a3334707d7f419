import pytest
from PySide6.QtCore import QMimeData, Qt, QUrl
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QVBoxLayout, QWidget

from backscroll.errors import UserError
from backscroll.live.choices import Choice, Picture, Question
from backscroll.live.conversation import QuestionsAsked
from backscroll.resume import drafts
from backscroll.resume.drafts import Draft
from backscroll.system.machine import Machine
from backscroll.ui.conversation import pictures
from backscroll.ui.conversation.composer import Composer
from backscroll.ui.conversation.question_card import QuestionCard
from backscroll.ui.window import MainWindow
from tests.support.desk import Desk
from tests.support.real_codex import make_repository
from tests.support.screen import wait


@pytest.fixture
def composer(qtbot):
    window = QWidget()
    qtbot.addWidget(window)
    QVBoxLayout(window).addWidget(composer := Composer(window))
    window.show()
    yield composer
    window.hide()


@pytest.mark.parametrize("is_repository", [True, False])
@pytest.mark.parametrize("key", [Qt.Key.Key_Tab, Qt.Key.Key_Return])
def test_an_at_sign_completes_a_file(composer, qtbot, home, is_repository, key):
    folder = make_repository(home / "shop") if is_repository else home / "shop"
    (folder / "src").mkdir(parents=True)
    for name in ("src/Cart total.py", "src/go_cart.py", "till.py"):
        (folder / name).touch()
    composer.files.look_in(Machine(), str(folder))
    qtbot.keyClicks(composer, "Ask me@home of @cart")
    wait(qtbot, lambda: composer.files.picked == "src/Cart total.py")
    with qtbot.assertNotEmitted(composer.submitted):
        qtbot.keyClick(composer, key)
    assert composer.toPlainText() == 'Ask me@home of @"src/Cart total.py" '
    assert not composer.files.isVisible()


def test_a_dropped_image_file_is_a_picture_and_copied_cells_are_text(composer, qtbot, home):
    image = QImage(4000, 40, QImage.Format.Format_RGB32)
    image.fill(Qt.GlobalColor.gray)
    image.save(path := str(home / "wide shot.PNG"))
    dropped, cells = QMimeData(), QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(path)])
    cells.setText("1\t2")
    cells.setImageData(image)
    pasted = []
    composer.picture_pasted.connect(pasted.append)
    composer.insertFromMimeData(dropped)
    composer.insertFromMimeData(cells)
    assert (pasted, composer.toPlainText()) == ([path], "1\t2")
    assert QImage.fromData(pictures.picture_of(path).data).size().toTuple() == (2000, 20)
    with pytest.raises(UserError, match="cannot be read"):
        pictures.picture_of(str(home / "gone.png"))


def test_typing_replaces_a_single_choice_and_adds_to_several(qtbot):
    card = QuestionCard(None)
    qtbot.addWidget(card)
    choices = (Choice("r", "Red"), Choice("t", "Teal"))
    questions = (Question("One?", choices), Question("Some?", choices, multiple=True))
    card.show_questions(QuestionsAsked("1", questions))
    for field in card.fields:
        assert not card.submit.isEnabled()
        for button in field.buttons:
            button.click()
        qtbot.keyClicks(field.own, "Ochre")
    with qtbot.waitSignal(card.answered) as answered:
        card.submit.click()
    assert answered.args[1] == [["Ochre"], ["r", "t", "Ochre"]]


def test_a_draft_survives_a_restart_and_goes_once_it_is_emptied(desk, bench, qtbot):
    desk.use_engine(bench)
    thread = desk.select(bench.rollout().turn("Fix the cart.").id)
    desk.resume()
    desk.type("Half a thought")
    assert desk.panel.may_close()
    desk.panel.shut_down()
    desk.wait(lambda: drafts.load()[0] == {thread.key: Draft("Half a thought", way="engine")})

    qtbot.addWidget(window := MainWindow(desk.state))
    window.show()
    again = Desk(qtbot, window, desk.state)
    again.select(thread.id)
    again.click(again.panel.unsent)
    again.type(", and the rest.")
    assert again.view.composer.toPlainText() == "Half a thought, and the rest."
    again.view.composer.clear()
    again.wait(lambda: drafts.load() == ({}, []))


@pytest.mark.parametrize("content", ["{", '{"version": 2, "text": "From the future"}'])
def test_a_draft_that_cannot_be_read_costs_no_other_and_is_left_alone(home, content):
    whole = Draft("Look", (Picture("image/png", b"\x89PNG"),))
    for key in ("whole", "other"):
        drafts.save(key, whole)
    (path,) = home.rglob("other.json")
    path.write_text(content)
    found, (error,) = drafts.load()
    assert (found, str(path) in str(error)) == ({"whole": whole}, True)
    with pytest.raises(UserError):
        drafts.save("other", Draft())
    assert path.read_text() == content
