"""Claude Code's own records: which are passed over, and what the others say."""

from backscroll_scanner.reader_kit.plans import todo_list
from backscroll_scanner.reader_kit.values import Json, as_dict, as_dicts, as_int, as_list, as_text
from backscroll_scanner.readers.claude.messages import as_shown

# They hold settings or backups, or repeat what other records say. The survey reads a few of them.
PASSED_OVER = frozenset(
    """
    agent-color agent-name agent-setting api-request api-request-blob artifact-autoreact-ledger
    artifact-comment-monitor atis-latch attribution-snapshot bridge-session call-started
    content-replacement continued-in cost-state dev-mods ended-by-model file-history-delta
    file-history-snapshot frame-link history-suppression isolation-latch last-prompt
    marble-origami-commit marble-origami-reset marble-origami-snapshot memory-mode mode
    observer-ref permission-mode session-owner speculation-accept tag tools-used
    worktree-state
    """.split()  # noqa: SIM905
)
END_MARKERS = ("turn_duration", "stop_hook_summary")
SILENT_SUBTYPES = (*END_MARKERS, "agents_killed", "api_metrics", "away_summary", "memory_saved")

_ATTACHMENT_TEXTS = ("content", "text", "prompt", "snippet", "message", "reason", "planContent")


def attachment_text(record: Json, attachment: Json) -> str:
    """Older versions do not record what the model was shown."""
    if rendered := as_dicts(record.get("rendered")):
        return as_shown("\n".join(as_text(part.get("content")) for part in rendered))
    value = next(filter(None, map(attachment.get, _ATTACHMENT_TEXTS)), None)
    if isinstance(value, dict):  # a file that the prompt mentions
        value = as_dict(value.get("file")).get("content")
    elif isinstance(value, list):
        value = todo_list(value) or "\n".join(filter(None, map(as_text, value)))
    if not (text := as_shown(as_text(value))):
        return ""
    return f"{name}\n{text}" if (name := as_text(attachment.get("filename"))) else text


def system_text(record: Json) -> str:
    if record.get("subtype") == "api_error":
        return f"Trying again after an API error\n{_error_text(record.get('error'))}".strip()
    hook_errors = filter(None, map(as_text, as_list(record.get("hookErrors"))))
    return as_shown(as_text(record.get("content"))) or "\n".join(hook_errors)


def _error_text(error: object) -> str:
    """The API's own message lies some levels down, beside its HTTP headers."""
    status, message = as_int(as_dict(error).get("status")), ""
    while isinstance(error, dict):
        message = as_text(error.get("message")) or as_text(error.get("code")) or message
        error = error.get("error") or error.get("cause")
    return f"{status or ''} {as_text(error) or message}".strip()
