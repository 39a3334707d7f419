"""Images that go with a message: taken from the clipboard, made fit to send, and shown."""

from functools import partial

from PySide6.QtCore import QBuffer, QMimeData, QSize, Qt, Signal
from PySide6.QtGui import QIcon, QImage, QImageReader, QPixmap
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QToolButton, QWidget

from backscroll.errors import UserError
from backscroll.live.choices import Picture
from backscroll.ui import background, theme
from backscroll.ui.widgets.controls import label

MOST_PICTURES = 6

# The strictest of the providers' limits: 2,000 pixels a side, and 5 MB once it is in base64.
_LONGEST_SIDE = 2000
_MOST_BYTES = 3_500_000
_THUMBNAIL = 40
_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp")


def held_by(source: QMimeData) -> list[QImage | str]:
    """Give its image, or its files if all are images. This touches no file."""
    paths = [url.toLocalFile() for url in source.urls()]
    if paths and all(path.lower().endswith(_SUFFIXES) for path in paths):
        return list(paths)
    # A spreadsheet offers a picture of the text that was copied.
    is_text = source.hasText() and not paths
    return [QImage(source.imageData())] if source.hasImage() and not is_text else []


def picture_of(pasted: QImage | str) -> Picture:
    """It blocks."""
    image = _read(pasted) if isinstance(pasted, str) else pasted
    if image.isNull():
        raise UserError("The pasted image cannot be read.")
    if max(image.width(), image.height()) > _LONGEST_SIDE:
        image = _scaled(image, _LONGEST_SIDE)
    if len(data := _encoded(image, "png")) <= _MOST_BYTES:
        return Picture("image/png", data)
    return Picture("image/jpeg", _encoded(image, "jpeg"))


def _read(path: str) -> QImage:
    reader = QImageReader(path)
    reader.setAutoTransform(True)  # a photo says which way is up
    if (image := reader.read()).isNull():
        raise UserError(f"The image {path} cannot be read: {reader.errorString()}.")
    return image


def _scaled(image: QImage, side: int) -> QImage:
    keep, smooth = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
    return image.scaled(side, side, keep, smooth)


def _encoded(image: QImage, kind: str) -> bytes:
    buffer = QBuffer()
    image.save(buffer, kind)  # type: ignore[call-overload]
    return bytes(buffer.data().data())


class PictureStrip(QWidget):
    removed = Signal(int)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAccessibleName("Images in the message")
        self.buttons: list[QToolButton] = []
        self._shown: tuple[Picture, ...] = ()
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(0, 0, 0, 0)
        hint = label("Click an image to remove it.", "muted")
        hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._row.addWidget(hint, 1)

    def show_pictures(self, pictures: tuple[Picture, ...]) -> None:
        self.setVisible(bool(pictures))
        if pictures == self._shown:
            return
        for button in self.buttons:
            button.hide()
            button.deleteLater()
        self._shown = pictures
        self.buttons = [self._add(number, picture) for number, picture in enumerate(pictures)]

    def _add(self, number: int, picture: Picture) -> QToolButton:
        side, button = theme.scaled(_THUMBNAIL), QToolButton(self)
        button.setIconSize(QSize(side, side))
        button.setAccessibleName(f"Remove image {number + 1}")
        button.clicked.connect(partial(self.removed.emit, number))
        self._row.insertWidget(number, button)
        background.run(
            button,
            lambda: _scaled(QImage.fromData(picture.data), 2 * side),
            lambda image: button.setIcon(QIcon(QPixmap.fromImage(image))),
        )
        return button
