from msgspec import Struct


class ScanStatus(Struct, frozen=True):
    done_bytes: int = 0
    total_bytes: int = 0
    busy: bool = False
    trouble: str | None = None  # why indexing has stopped
