"""Turns a chat's requests, of which each is a turn, into events."""

from backscroll_scanner.model import Cause, Failure, Place, Tokens
from backscroll_scanner.places import without_login
from backscroll_scanner.reader_kit.causes import cause_of_error
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.rows import skipping
from backscroll_scanner.reader_kit.tokens import counts
from backscroll_scanner.reader_kit.values import (
    Json,
    as_dict,
    as_dicts,
    as_int,
    as_list,
    as_number,
    as_text,
    as_time,
)
from backscroll_scanner.reader_kit.workspaces import Uri, note_workspace
from backscroll_scanner.readers.vscode.response import Response
from backscroll_scanner.readers.vscode.rounds import Rounds

_COMPLETED, _CANCELLED, _FAILED = 1, 2, 3
_CAUSES_BY_FLAG = {"isQuotaExceeded": Cause.USAGE_LIMIT, "isRateLimited": Cause.RATE_LIMIT}


class Transcript:
    def __init__(self, out: Recorder, path: str) -> None:
        self._out, self._path = out, path
        self._rounds = Rounds()

    def write(self, session: Json) -> None:
        out, facts = self._out, self._out.facts
        facts.title = as_text(session.get("customTitle") or session.get("computedTitle"))
        facts.started_at, facts.may_lack_tokens = as_time(session.get("creationDate")), True
        repository = as_dict(session.get("repoData"))
        facts.remote_url = without_login(as_text(repository.get("remoteUrl"))) or None
        facts.commit = as_text(repository.get("localHeadCommit")) or None
        out.record_branch(as_text(repository.get("localBranch")))
        for number, request in enumerate(as_list(session.get("requests"))):
            out.place = Place(row=str(number))
            with skipping(out, self._path, f"request {number + 1}"):
                self._turn(as_dict(request))
        out.place, facts.hidden = None, "requests" in session and not out.count

    def _turn(self, request: Json) -> None:
        out, result = self._out, as_dict(request.get("result"))
        metadata = as_dict(result.get("metadata"))
        if not out.facts.cwd:  # a remote editor's storage does not name its workspaces
            note_workspace(out, Uri.of(metadata.get("cacheKey")))
        out.time = as_time(request.get("timestamp")) or out.time
        out.begin_turn()
        start = out.count
        self._prompt(request)
        out.use_model(as_text(request.get("modelId")).removeprefix("copilot/"))
        out.spend(_tokens(request, result, metadata))
        failure = _failure(request, result)
        has_ended = isinstance(request.get("result"), dict) or _state(request) == _COMPLETED
        self._rounds.begin(metadata, goes_on=bool(request.get("confirmation")))
        response = Response(out, self._rounds, is_over=has_ended and not failure)
        response.write(as_dicts(request.get("response")), _ended_at(request, result))
        if failure:
            out.fail(failure)
        elif has_ended:
            out.complete()
        removal = request.get("shouldBeRemovedOnSend")
        if request.get("isHidden") or (removal and not as_dict(removal).get("afterUndoStop")):
            out.undo(start)

    def _prompt(self, request: Json) -> None:
        message = request.get("message")
        text = as_text(message) or as_text(as_dict(message).get("text"))
        if request.get("confirmation") or request.get("isSystemInitiated"):  # nobody typed it
            self._out.context(text)
        elif text.strip():
            self._out.prompt(text)


def _state(request: Json) -> int | None:
    return as_int(as_dict(request.get("modelState")).get("value"))


def _failure(request: Json, result: Json) -> Failure | None:
    error = as_dict(result.get("errorDetails"))
    if (
        _state(request) == _CANCELLED
        or request.get("isCanceled")
        or error.get("code") == "canceled"
    ):
        return Failure(Cause.STOPPED_BY_USER)
    if not (error or _state(request) == _FAILED):
        return None
    message = as_text(error.get("message"))
    flagged = (cause for flag, cause in _CAUSES_BY_FLAG.items() if error.get(flag))
    cause = next(flagged, cause_of_error(message))
    is_providers = cause is Cause.UNKNOWN and "request failed" in message
    return Failure(Cause.PROVIDER_ERROR if is_providers else cause, message)


def _ended_at(request: Json, result: Json) -> float | None:
    began = as_time(request.get("timestamp"))
    milliseconds = as_number(as_dict(result.get("timings")).get("totalElapsed")) or 0
    recorded = as_time(as_dict(request.get("modelState")).get("completedAt"))
    return recorded or (began and as_time(began + milliseconds / 1000))


def _tokens(request: Json, result: Json, metadata: Json) -> Tokens:
    """Each version has put them in another place."""
    places = (request, result.get("usage"), metadata)
    found = [counts(each, "promptTokens", "completionTokens", "outputTokens") for each in places]
    return Tokens(max(each[0] for each in found), max(max(each[1:]) for each in found))
