"""What the window and the command line both say about copies."""

from collections.abc import Collection

from backscroll_scanner.sources.kept import Copy


def size_in_words(size: int) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6)):
        if size >= scale:
            return f"{size / scale:,.1f} {unit}"
    return f"{-(-size // 1000)} kB"


def kept_message(copy: Copy) -> str:
    return f"A copy is kept, and takes {size_in_words(copy.packed_size)}."


def space_used(copies: Collection[Copy]) -> str:
    if not copies:
        return "No copies are kept."
    packed = size_in_words(sum(copy.packed_size for copy in copies))
    plain = size_in_words(sum(file.size for copy in copies for file in copy.files))
    subject = "1 copy takes" if len(copies) == 1 else f"{len(copies):,} copies take"
    return f"{subject} {packed} ({plain} unpacked)."


def forgetting_warning(copies: int, last_ones: int) -> str:
    if not last_ones:
        return "What the agent still has stays as it is, and is not copied again unless you ask."
    if copies == 1:
        return "Its original is gone, so the thread will be lost."
    return f"For {last_ones:,} of them the original is gone, so those threads will be lost."
