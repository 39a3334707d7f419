"""Asks for a model when a thread is to go on and there is none."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QVBoxLayout, QWidget

from backscroll.ui.settings.model_page import ModelPage
from backscroll.ui.widgets.controls import GrowingDialog, label
from backscroll.ui.window_state import WindowState


class ModelDialog(GrowingDialog):
    """It is accepted once the model has answered and is saved."""

    def __init__(self, state: WindowState, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Set up a model")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(520)
        self.page = ModelPage(state, self)
        self.page.saved.connect(self.accept)
        self.page.save.setDefault(True)
        cancel = QPushButton("Cancel", autoDefault=False)
        cancel.clicked.connect(self.reject)
        self.page.buttons.insertWidget(1, cancel)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(24, 20, 24, 20)
        layout.setSpacing(12)
        layout.addWidget(label("Set up a model", "title"))
        layout.addWidget(self.page)
        self.page.model.setFocus()
