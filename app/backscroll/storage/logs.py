"""The log file, which is made only once there is something to say."""

import logging
from contextlib import suppress
from pathlib import Path

from backscroll.storage import folders

_MOST_BYTES = 1_000_000


class _LogFile(logging.Handler):
    """Opens the file for each record, since several processes share it."""

    def emit(self, record: logging.LogRecord) -> None:
        path = log_file()
        with suppress(OSError):  # a full disk has its own message
            if path.exists() and not path.is_file():  # opening a pipe would wait for ever
                return
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with path.open("a", encoding="utf-8", errors="replace") as file:
                file.write(self.format(record) + "\n")
            if path.stat().st_size > _MOST_BYTES:
                path.replace(path.with_suffix(".old.log"))


def log_file() -> Path:
    return folders.log_folder() / "backscroll.log"


def start() -> None:
    pattern = "%(asctime)s %(process)d %(levelname)s %(name)s: %(message)s"
    logging.basicConfig(level=logging.WARNING, format=pattern, handlers=[_LogFile()])
