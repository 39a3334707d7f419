"""Takes what was never sent out of a chat's file, which stays one that VS Code can open.

Blanks make up the length, since a copy tells by size and time whether it is up to date.
"""

import re

from backscroll_scanner.reader_kit.values import as_dict, as_list, dump, embedded
from backscroll_scanner.readers.vscode.session import DELETE, UNSENT

_UNSENT_KEY = re.compile("|".join(f'"{key}"' for key in UNSENT).encode())
_LOGIN_IN_REMOTE = re.compile(rb'("remoteUrl":\s*"\w+://)[^/"]*@([^"]*")')


def without_drafts(content: bytes, *, is_log: bool) -> bytes:
    content = _LOGIN_IN_REMOTE.sub(lambda url: (url[1] + url[2]).ljust(len(url[0])), content)
    records = content.split(b"\n") if is_log else [content]
    return b"\n".join(_cleaned(record).ljust(len(record)) for record in records)


def _cleaned(stored: bytes) -> bytes:
    if not (mention := _UNSENT_KEY.search(stored)):
        return stored
    if not (record := embedded(stored)):  # half written
        return stored[: mention.start()]
    if (keys := as_list(record.get("k"))) and keys[0] in UNSENT:
        return dump({"kind": DELETE, "k": keys[:1]})  # VS Code refuses a line of blanks
    for key in UNSENT:
        record.pop(key, None)
        as_dict(record.get("v")).pop(key, None)
    return dump(record)
