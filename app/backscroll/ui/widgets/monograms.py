"""Two letters for each agent, which mark its rows."""

from functools import cache

from backscroll_scanner.readers.registry import READERS


def monogram(agent: str) -> str:
    return _monograms()[agent]


@cache
def _monograms() -> dict[str, str]:
    """The first letter, and the most telling other one that no earlier agent has taken."""
    taken: dict[str, str] = {}
    for agent, reader in READERS.items():
        first, *rest = reader.label.split()[0]
        rest.sort(key=lambda letter: (not letter.isupper(), letter in "aeiou"))
        choices = [first + letter for letter in rest] or [first]
        taken[agent] = next((each for each in choices if each not in taken.values()), choices[0])
    return taken
