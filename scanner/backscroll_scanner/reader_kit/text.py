"""The one place where the bytes of a history become text."""


def decoded(data: bytes | bytearray) -> str:
    """Every agent writes UTF-8. A BOM is dropped, and a bad byte costs only itself."""
    return data.decode("utf-8-sig", errors="replace")
