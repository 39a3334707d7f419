"""What the window and the command line both say about copies."""

import math
from collections.abc import Collection, Sequence

from backscroll.text import counted
from backscroll_scanner.sources.kept import Copy, KeptFile


def size_in_words(size: int) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6)):
        if size >= scale:
            return f"{size / scale:,.1f} {unit}"
    return f"{math.ceil(size / 1000)} kB"


def kept_message(copy: Copy) -> str:
    return f"A copy is kept, and takes {size_in_words(copy.packed_size)}."


def divergence(copy: Copy) -> str:
    first, *others = copy.diverged
    who = (
        f"{first.path} and {counted(len(others), 'other file')} have"
        if others
        else f"{first.path} has"
    )
    return f"{who} lost part of what its copy holds. Both versions are kept."


def divergence_with_choices(copy: Copy) -> str:
    return (
        f"{divergence(copy)} Choose in Settings under Kept copies, or run "
        f"`backscroll restore {copy.key} --replace` to get it back, or "
        f"`backscroll keep {copy.key} --accept` if the change was meant."
    )


def damage(files: Sequence[KeptFile]) -> str:
    more = f" and {counted(len(files) - 1, 'other file')}" if files[1:] else ""
    return (
        f"The copy of {files[0].path}{more} is damaged, and no original has what is missing. "
        "It is left as it is."
    )


def no_room(copy: Copy, used: int) -> str:
    return (
        f"{copy.files[0].path} was rewritten so often that its earlier versions take "
        f"{size_in_words(used)}. None is dropped unasked, so no more are kept until you run: "
        f"backscroll keep {copy.key} --forget-earlier"
    )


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
