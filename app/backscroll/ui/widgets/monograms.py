"""Two letters for each agent, which mark its rows."""

from functools import cache

from backscroll_scanner.readers.registry import READERS


def monogram(agent: str) -> str:
    return _monograms()[agent]


@cache
def _monograms() -> dict[str, str]:
    """The first letter, and the next one that no earlier agent has taken."""
    taken: dict[str, str] = {}
    for agent in READERS:
        choices = [agent[0].upper() + letter for letter in agent[1:]]
        taken[agent] = next((each for each in choices if each not in taken.values()), choices[0])
    return taken
