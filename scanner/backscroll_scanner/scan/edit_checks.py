"""When a file that grew is read again from its start, to notice an edit such as a scrubbed secret.

A small file is checked with every append. A large one waits until it is at rest: while watching,
for a pause that grows with its size, and else for the next scan that finds it unchanged.
"""

from msgspec import Struct

from backscroll_scanner.limits import MIB

_SHORTEST_PAUSE_SECONDS = 2


class Policy(Struct, frozen=True):
    bytes_at_once: int
    bytes_a_second: int  # the most that checking may cost a thread that keeps growing

    def pause_for(self, size: int) -> float:
        return max(_SHORTEST_PAUSE_SECONDS, size / self.bytes_a_second)


def policy(*, local: bool, watch: bool) -> Policy:
    if local:
        return Policy(MIB // 4 if watch else 64 * MIB, 10 * MIB)
    return Policy(MIB // 16 if watch else MIB, MIB // 64)
