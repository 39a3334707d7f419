"""Works out which threads of a project were copied from, or begun by, which others."""

from collections import defaultdict
from collections.abc import Callable, Mapping

from msgspec import Struct

from backscroll_scanner.readers.claude.clues import Clues, Handover

HANDOVER_SECONDS = 60


class Kinship(Struct, array_like=True):
    sources: list[str] = []  # the threads whose records it may begin with
    parent: str = ""  # known without comparing records
    handovers: list[Handover] = []  # its plans that went on in new threads


def kinships(
    threads: Mapping[str, Clues], names_its_source: Callable[[str], bool]
) -> dict[str, Kinship]:
    """Threads are named by id. Those without kin are left out."""
    kin: dict[str, Kinship] = defaultdict(Kinship)
    families = defaultdict(list)
    for name, clues in threads.items():
        if clues.opening.uuid:
            families[clues.opening.uuid].append(name)
        if clues.continued_in in threads and clues.continued_in != name:
            kin[clues.continued_in].sources.append(name)
            kin[clues.continued_in].parent = name
        if (handover := clues.opening.handover) and (planner := _planner(name, handover, threads)):
            kin[name].parent = planner
            kin[planner].handovers.append(handover)
    for family in families.values():
        if len(family) > 1:
            unmarked = [name for name in family if not names_its_source(name)]
            unmarked.sort(key=lambda name: _age(name, threads[name], kin[name]))
            for rank, name in enumerate(unmarked):
                elders = (elder for elder in unmarked[:rank] if name not in kin[elder].sources)
                kin[name].sources = sorted({*kin[name].sources, *elders})
    return dict(kin)


def _age(name: str, clues: Clues, kinship: Kinship) -> tuple[bool, bool, float, str]:
    """If nothing says which of two is the copy, it is the one that went on longer."""
    return clues.opening.in_background, bool(kinship.sources), clues.last_time, name


def _planner(name: str, handover: Handover, threads: Mapping[str, Clues]) -> str:
    """Give the thread that a plan names, or else the one of its slug that ended just then."""
    if handover.source or not (slug := threads[name].slug):
        return handover.source
    gaps = (
        (abs(handover.time - clues.last_time), other)
        for other, clues in threads.items()
        if clues.slug == slug and other != name
    )
    gap, nearest = min(gaps, default=(0, ""))
    return nearest if gap <= HANDOVER_SECONDS else ""
