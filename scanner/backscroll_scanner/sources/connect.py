"""Chooses how a source's files are reached. Call it in a worker: it may block."""

from backscroll_scanner.sources.files import Files, LocalFiles
from backscroll_scanner.sources.source import Source


def connect(source: Source) -> Files:
    return LocalFiles()
