"""Decodes a thread's images off the window's thread."""

from collections import OrderedDict
from typing import TYPE_CHECKING

from PySide6.QtCore import QBuffer, QByteArray, QObject, QSize, Qt, Signal
from PySide6.QtGui import QImage, QImageReader

from backscroll.errors import UserError
from backscroll.ui import background
from backscroll_scanner.model import Image, Thread

if TYPE_CHECKING:
    from backscroll.library.library import Library

# Not SVG, which can name other files.
_FORMATS = (b"png", b"jpeg", b"gif", b"webp", b"bmp")
_MOST_PIXELS = 64_000_000
_THUMBNAIL = QSize(960, 240)  # twice the size drawn, for dense screens
_KEPT = 200


class Thumbnails(QObject):
    arrived = Signal()

    def __init__(self, library: "Library", parent: QObject) -> None:
        super().__init__(parent)
        self._library = library
        self._kept: OrderedDict[tuple[str, Image], QImage] = OrderedDict()
        self._busy = False

    def get(self, thread: Thread, image: Image) -> QImage | None:
        """Give None until `arrived`, and a null image for one that cannot be read."""
        key = (thread.key, image)
        if key in self._kept:
            self._kept.move_to_end(key)
            return self._kept[key]
        if not self._busy:
            self._busy = True
            background.run(
                self,
                lambda: _shrunk(decode(self._library.fetching.image(thread, image))),
                lambda thumbnail: self._take(key, thumbnail),
                lambda _: self._take(key, QImage()),  # opening it tells why
            )
        return None

    def forget_unreadable(self) -> None:
        self._kept = OrderedDict(item for item in self._kept.items() if not item[1].isNull())

    def _take(self, key: tuple[str, Image], thumbnail: QImage) -> None:
        self._kept[key], self._busy = thumbnail, False
        if len(self._kept) > _KEPT:
            self._kept.popitem(last=False)
        self.arrived.emit()


def decode(data: bytes) -> QImage:
    buffer = QBuffer()
    buffer.setData(QByteArray(data))
    reader = QImageReader(buffer)
    if reader.format().data() not in _FORMATS:
        raise UserError("This is not a PNG, JPEG, GIF, WebP or BMP image.")
    if reader.size().width() * reader.size().height() > _MOST_PIXELS:
        raise UserError(f"This image has more than {_MOST_PIXELS // 10**6} million pixels.")
    if (image := reader.read()).isNull():
        raise UserError(f"This image cannot be read: {reader.errorString()}.")
    return image


def _shrunk(image: QImage) -> QImage:
    size = image.size().boundedTo(_THUMBNAIL)
    return image.scaled(
        size, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
    )
