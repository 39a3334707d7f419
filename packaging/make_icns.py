"""Draws the macOS icon from backscroll.svg. Run it after changing that drawing."""

import struct

from PySide6.QtCore import QBuffer, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

import backscroll_resources as resources

# The type that each side in pixels has in an ICNS file.
TYPES = {32: b"ic11", 64: b"ic12", 128: b"ic07", 256: b"ic08", 512: b"ic09"}


def png(side):
    image = QImage(side, side, QImage.Format.Format_ARGB32)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        QSvgRenderer(str(resources.path("icons/backscroll.svg"))).render(painter)
    buffer = QBuffer()
    image.save(buffer, "PNG")
    return buffer.data().data()


def block(kind, content):
    return struct.pack(">4sI", kind, 8 + len(content)) + content


if __name__ == "__main__":
    images = b"".join(block(kind, png(side)) for side, kind in TYPES.items())
    resources.path("icons/backscroll.icns").write_bytes(block(b"icns", images))
