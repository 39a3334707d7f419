"""Kilo: a fork of OpenCode, with its store. The editor extension writes there too."""

import re
from collections.abc import Iterable

from backscroll_scanner.reader_kit.editors import extension_folders
from backscroll_scanner.reader_kit.reader import Entry, Home
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.readers.cline.tasks import note_tasks
from backscroll_scanner.readers.opencode import OpenCodeReader

_EXTENSION = "kilocode.kilo-code"


class KiloReader(OpenCodeReader):
    agent = "kilo"
    label = "Kilo"
    database_variable = "KILO_DB"
    database_name = re.compile(r"(kilo(-.+)?|opencode-.+)\.db")  # previews once kept the old name
    known_tables = re.compile(rf"{OpenCodeReader.known_tables.pattern}|kilo_board\w*")

    def roots(self, home: Home) -> Iterable[str]:
        return [*super().roots(home), *extension_folders(home, _EXTENSION)]

    def recognises(self, root: Root) -> bool:
        names = (file.name for file in root.list() if file.name.startswith(self.agent))
        return any(map(self.database_name.fullmatch, names))

    def survey(self, root: Root) -> Iterable[Entry]:
        if root.path.endswith(f"/{_EXTENSION}"):
            note_tasks(root)  # the extension began as a fork of Cline's
            return ()
        return super().survey(root)


READER = KiloReader()
