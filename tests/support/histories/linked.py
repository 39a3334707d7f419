"""A JSON Lines file whose records each name the one before."""

import json
from datetime import UTC, datetime

START = 1_790_000_000


def iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


class LinkedFile:
    """Set `tip` to an earlier record's id to rewind."""

    id_field = "uuid"
    parent_field = "parentUuid"

    def __init__(self, path, name):
        self.path, self.name = path, name
        self.records = []
        self.tip = None
        self.clock = START

    def link(self, kind, **fields):
        self.clock += 1
        links = {self.id_field: f"{self.name}-{len(self.records)}", self.parent_field: self.tip}
        self.records.append({"type": kind, **links, "timestamp": iso(self.clock), **fields})
        self.tip = links[self.id_field]
        return self.tip

    def copy(self, parent, change=dict):
        self.records += [change(record) for record in parent.records]
        self.tip, self.clock = parent.tip, parent.clock + 60

    def save(self):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        lines = (json.dumps(record, separators=(",", ":")) + "\n" for record in self.records)
        self.path.write_bytes("".join(lines).encode())
