"""What the parts of the mask share."""

import re
from functools import lru_cache

MASK = "[masked]"


@lru_cache(maxsize=256)
def compiled(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Compile on first use, which keeps it out of the start-up."""
    return re.compile(pattern, flags)
