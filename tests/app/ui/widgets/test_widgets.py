from PySide6.QtWidgets import QLineEdit, QVBoxLayout

from backscroll.ui.widgets import controls
from tests.support.screen import wait


def test_a_dialog_grows_with_its_message_and_squashes_no_field(qtbot):
    qtbot.addWidget(dialog := controls.GrowingDialog())
    layout = QVBoxLayout(dialog)
    layout.addWidget(field := QLineEdit())
    layout.addWidget(message := controls.label("Fine.", wrap=True))
    dialog.show()
    message.setText("The host refused. " * 20)
    wait(qtbot, lambda: message.height() >= message.heightForWidth(message.width()))
    assert field.height() >= field.sizeHint().height()
