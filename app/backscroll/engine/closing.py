"""Has the model write a turn's last word from its tool records, and has that word checked."""

import re
from collections.abc import Sequence

from backscroll.engine.journal import Step
from backscroll.engine.prompts import prompt
from backscroll.engine.providers.api import Api, ModelError, Request
from backscroll.engine.summaries import FOR_A_MODEL, records_of
from backscroll.text import clip
from backscroll_scanner.readers.backscroll.records import Usage, User

_REQUEST_CHARACTERS = 4000
_VERDICT = re.compile(r"\b(ACCEPT|REJECT)\b", re.IGNORECASE)
_HALT_NOTE = "The turn was halted, and you must not go on with it. The reason:"


class Closer:
    """Its calls declare no tools, stream nothing and are not retried. Trouble gives no text."""

    def __init__(self, api: Api, request: str, steps: Sequence[Step]) -> None:
        self.usage = Usage()
        self._api = api
        self._evidence = (
            _section("request", clip(request, _REQUEST_CHARACTERS)),
            _section("records", records_of(steps, FOR_A_MODEL)),
        )

    async def checked_reply(self, halt: str | None, guidance: str = "") -> str:
        note = "\n".join(filter(None, (halt and f"{_HALT_NOTE} {halt}", guidance)))
        reply = await self._ask("close", _section("backscroll-note", note) if note else "")
        if not reply or _HALT_NOTE in reply:
            return ""
        verdicts = _VERDICT.findall(await self._ask("check", _section("reply", reply)))
        return reply if verdicts and verdicts[-1].upper() == "ACCEPT" else ""

    async def checkpoint(self) -> str:
        return await self._ask("checkpoint", "")

    async def _ask(self, task: str, addition: str) -> str:
        message = User("\n\n".join((*self._evidence, addition)).strip())
        try:
            reply = await self._api.ask(Request(prompt(task), [message]))
        except ModelError:
            return ""
        self.usage += reply.usage
        return "" if reply.calls or reply.stop != "finished" else reply.text.strip()


def _section(name: str, text: str) -> str:
    return f"<{name}>\n{text}\n</{name}>"
