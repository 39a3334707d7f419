"""Turns a run's checkpoint into events."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from backscroll_scanner.model import Cause, Failure, Kind, Place, Status
from backscroll_scanner.reader_kit.causes import cause_of_error
from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root, file_tag
from backscroll_scanner.reader_kit.tokens import cache_within_input, counts
from backscroll_scanner.reader_kit.values import (
    Json,
    WrongType,
    as_dict,
    as_dicts,
    as_int,
    as_list,
    as_number,
    as_text,
    as_time,
    embedded,
    readable,
    required,
)
from backscroll_scanner.readers.taskflow.documents import read_document
from backscroll_scanner.readers.taskflow.memcache import encoded

_NEEDED: dict[str, type[object]] = {"session_id": str, "taskflow_path": str}
_TYPED: dict[str, type[object]] = {
    "prompt": str,
    "error": str,
    "finished": bool,
    "completed_tasks": list,
}
_NAMESPACE = re.compile(r"^ns[0-9a-f]{12}")
_TASK_ERROR = re.compile(r"Task '.*?': (.*)", re.DOTALL)
_TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
_LOG_KEYS = ("turn", "tool", "result_preview")


def load(root: Root, path: str) -> Json:
    run = as_dict(read_document(root, path))
    present = {name: kind for name, kind in _TYPED.items() if run.get(name) is not None}
    try:
        for name, kind in (_NEEDED | present).items():
            required(run, name, kind)
    except WrongType as error:
        raise Unreadable(f"not a Taskflow checkpoint: {error}", path) from None
    return run


def wants_present_memory(run: Json) -> bool:
    return not _is_complete(run) and not as_dict(run.get("memcache_snapshot"))


def write(run: Json, path: str, present_memory: bytes, out: Recorder) -> None:
    out.place = Place(file_tag(path))
    out.time = out.facts.started_at = as_time(run.get("created_at"))
    out.facts.fallback_title, out.facts.headless = run["taskflow_path"], True
    out.begin_turn()
    if (prompt := as_text(run.get("prompt"))).strip():
        out.prompt(prompt)
    for task in as_dicts(run.get("completed_tasks")):
        for model in as_list(task.get("models")):
            out.use_model(as_text(model))
        out.spend(cache_within_input(*counts(task.get("usage"), *_TOKENS)))
    out.time = None  # results have no times
    for name, arguments, output in _tool_results(run):
        name = _NAMESPACE.sub("", name) or "tool"
        out.add(
            Kind.TOOL,
            name=name,
            input=arguments,
            output=output,
            status=Status.OK,
            outcome_unknown=True,
        )
    out.time = as_time(run.get("updated_at"))
    out.context("\n".join(_overview(run)))
    _end(run, present_memory, out)


def _is_complete(run: Json) -> bool:
    """A successful resume neither clears `error` nor sets `finished`."""
    total = as_int(run.get("total_tasks")) or 0
    all_recorded = 0 < total <= len(as_list(run.get("completed_tasks")))
    return bool(run.get("finished") or (run.get("error") and all_recorded))


def _overview(run: Json) -> Iterator[str]:
    tasks, total = as_dicts(run.get("completed_tasks")), as_int(run.get("total_tasks"))
    yield f"Taskflow {run['taskflow_path']}: {len(tasks)} of {total or '?'} tasks recorded"
    for task in tasks:
        outcome = "skipped" if task.get("skipped") else "done" if task.get("result") else "failed"
        seconds = as_number(task.get("duration_s"))
        took = f" in {seconds:.1f} s" if seconds else ""
        yield f"- {as_text(task.get('name'))}: {outcome}{took}"
    for name, value in as_dict(run.get("cli_globals")).items():
        yield f"{name} = {readable(value)}"


def _tool_results(run: Json) -> Iterator[tuple[str, str, str]]:
    """Yield each result's tool, arguments and text, from the fullest record of them."""
    if log := as_dicts(run.get("tool_log_snapshot")):
        for item in log:
            extra = {key: value for key, value in item.items() if key not in _LOG_KEYS}
            preview = readable(item.get("result_preview"))
            yield as_text(item.get("tool")), readable(extra or None), preview
    elif results := as_dicts(as_dict(run.get("result_snapshot")).get("results")):
        for item in results:
            text = readable(item.get("text") or item.get("structured"))
            yield as_text(item.get("tool_name")), "", text
    else:
        # Each task's list repeats the earlier ones.
        last_task = (as_dicts(run.get("completed_tasks")) or [{}])[-1]
        for result in as_list(run.get("last_tool_results") or last_task.get("tool_results")):
            yield "", "", readable(embedded(result).get("text", result))


def _end(run: Json, present_memory: bytes, out: Recorder) -> None:
    error, complete = as_text(run.get("error")), _is_complete(run)
    failure = Failure(
        _cause(error),
        error,
        memory=encoded(as_dict(run.get("memcache_snapshot"))) or present_memory,
        memory_is_present_state=bool(present_memory),
    )
    if complete and error:
        out.fail(failure)
        out.begin_turn()
        out.context("Resumed, and ran the remaining tasks.")
    _outputs(as_dict(as_dict(run.get("result_snapshot")).get("outputs")), out)
    if complete:
        out.complete()
    elif error:
        out.fail(failure)
    elif failure.memory:
        # Only a failure can carry memory, but the run may yet be going on.
        out.fail(replace(failure, cause=Cause.KILLED))
        out.continue_turn()


def _outputs(outputs: Json, out: Recorder) -> None:
    """A model's text looks like a captured result, so the last string stands for the reply."""
    texts = [task for task, value in outputs.items() if as_text(value).strip()]
    for task, value in outputs.items():
        if task not in texts[-1:]:
            out.context(f"Output of {task}:\n{readable(value)}")
    if texts:
        out.reply(outputs[texts[-1]])


def _cause(error: str) -> Cause:
    """A task's name says nothing of why it failed."""
    cause = cause_of_error(match[1]) if (match := _TASK_ERROR.match(error)) else Cause.UNKNOWN
    return Cause.TASK_FAILED if cause is Cause.UNKNOWN else cause
