"""What each agent offered when it last ran, so that a model can be chosen before it starts.

It is a cache. Every function blocks.
"""

from contextlib import suppress
from pathlib import Path

import msgspec

from backscroll.errors import UserError
from backscroll.live.choices import Menu
from backscroll.live.conversation import Offered
from backscroll.storage import atomic, folders
from backscroll_scanner.model import Origin
from backscroll_scanner.sources.regular import read_regular


def last(origin: Origin) -> Offered | None:
    with suppress(OSError, ValueError, RecursionError):
        return msgspec.json.decode(read_regular(_file(origin)), type=Offered)
    return None


def keep(origin: Origin, offered: Offered) -> None:
    choices = Offered(Menu(offered.models.choices), Menu(offered.modes.choices))
    if choices != last(origin):
        with suppress(UserError), atomic.replacing(_file(origin)) as file:
            file.write(msgspec.json.encode(choices))


def _file(origin: Origin) -> Path:
    return folders.cache_folder() / "offers" / f"{origin.key_of('')}.json"
