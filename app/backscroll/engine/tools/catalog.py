"""A turn's tools: the built-in ones, and the integrations' as fetched or as last recorded."""

import re
from collections.abc import Iterable, Mapping, Sequence

from backscroll.engine.tools.builtin import builtin_declarations
from backscroll.engine.tools.integrations import Listing
from backscroll.engine.tools.schemas import acceptable
from backscroll_scanner.readers.backscroll.records import Declaration

_FILLERS = {"a", "an", "and", "for", "in", "mcp", "my", "of", "the", "to", "tool", "with"}
_SHORTEST_STEM = 4


class Catalog:
    def __init__(
        self, recorded: Sequence[Declaration], listings: Mapping[str, Listing], shell: str
    ) -> None:
        self._recorded = recorded
        self.outages = {name: listing.error for name, listing in listings.items() if listing.error}
        # What was recorded stands in for a server that is down, and fills the gaps of one that
        # is up. Either way the server is still enabled, and so is the tool.
        still_allowed = (
            tool
            for tool in recorded
            if (listing := listings.get(tool.server or "")) and listing.server.allows(tool.tool)
        )
        live = (tool for listing in listings.values() for tool in listing.tools)
        self.deferred = _by_name(*still_allowed, *live)
        servers = sorted({tool.server or "" for tool in self.deferred.values()})
        self._builtin = builtin_declarations(servers, shell)

    def record(self, *, may_shrink: bool) -> tuple[Declaration, ...]:
        """Give the thread's list. It loses a tool only if every server and setting was heard."""
        kept = [] if may_shrink and not self.outages else self._recorded
        deferred = _by_name(*(tool for tool in kept if tool.server), *self.deferred.values())
        return (*self._builtin, *deferred.values())

    def declared(self, found: Iterable[str]) -> list[Declaration]:
        known = (self.deferred[name] for name in found if name in self.deferred)
        return [*self._builtin, *map(acceptable, known)]

    def search(self, query: str) -> list[Declaration]:
        """Match names and descriptions, the best first. Tools named in full are the only hits."""
        if named := [self.deferred[w] for w in re.findall(r"[\w-]+", query) if w in self.deferred]:
            return named
        words = {_stem(word) for word in re.findall(r"[^\W_]+", query.casefold())} - _FILLERS
        scores = {name: _score(tool, words) for name, tool in self.deferred.items()}
        ranked = sorted(scores, key=scores.__getitem__, reverse=True)
        return [self.deferred[name] for name in ranked if scores[name] or not words]


def _by_name(*tools: Declaration) -> dict[str, Declaration]:
    """A later one wins. The order is fixed, so that an unchanged list is the same bytes."""
    return {tool.name: tool for tool in sorted(tools, key=lambda tool: tool.name)}


def _stem(word: str) -> str:
    return word.removesuffix("s") if len(word) > _SHORTEST_STEM else word


def _score(tool: Declaration, words: Iterable[str]) -> int:
    name, description = f"{tool.server} {tool.tool}".casefold(), tool.description.casefold()
    return sum(len(word) * (2 * (word in name) + (word in description)) for word in words)
