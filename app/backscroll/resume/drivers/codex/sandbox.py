"""Keeps a thread's sandbox as it was, unless the user chooses another mode.

On a resume, Codex restores the approval policy and a named permission profile. But a sandbox
given by `--sandbox` or by a client gives way to the default of `config.toml`, wider or not.
"""

import io
import re
from collections import deque
from collections.abc import Sequence

from backscroll.live.choices import Choice, Menu
from backscroll.resume.drivers.errors import AgentError
from backscroll.system.machine import Machine
from backscroll_scanner.model import Command
from backscroll_scanner.reader_kit.values import Json, as_dict, as_text, embedded
from backscroll_scanner.sources.regular import open_regular

_SETTINGS_RECORD = '"type": ?"(turn_context|thread_settings_applied)"'
_RECORDS = 50
_RESTORABLE = ("read-only", "workspace-write", "danger-full-access")
# Each with its approval policy. A mode's id is its sandbox, as Codex's command line spells it.
MODES = {
    Choice("read-only", "Read only", "Asks before it edits a file or goes online"): "on-request",
    Choice("workspace-write", "Workspace", "Works in its folder, and asks for more"): "on-request",
    Choice("danger-full-access", "Full access", "No sandbox, and no approvals"): "never",
}


def modes(policy: Json, approvals: object) -> Menu:
    """The thread's own settings may be none of them."""
    fitting = (
        mode.id
        for mode, its_approvals in MODES.items()
        if (_camel_case(mode.id), its_approvals) == (policy.get("type"), approvals)
    )
    return Menu(tuple(MODES), next(fitting, None))


def settings_of(mode_id: str) -> Json:
    """Give a mode as `turn/start` takes it."""
    for mode, approvals in MODES.items():
        if mode.id == mode_id:
            return {"sandboxPolicy": {"type": _camel_case(mode.id)}, "approvalPolicy": approvals}
    raise AgentError(f"Codex has no mode {mode_id}. It has {', '.join(_RESTORABLE)}.")


def recorded_sandbox(machine: Machine, rollout: str) -> Json | None:
    """Give the last turn's unnamed sandbox, as `turn/start` takes it, unless it changed since."""
    latest: list[object] = []
    for line in reversed(_settings_records(machine, rollout)):
        record = embedded(line)
        payload = as_dict(record.get("payload"))
        if record.get("type") != "turn_context":
            latest.append(as_dict(payload.get("thread_settings")).get("permission_profile"))
            continue
        policy = as_dict(payload.get("sandbox_policy"))
        changed = latest and latest[0] != payload.get("permission_profile")
        named = payload.get("active_permission_profile")
        if changed or named or policy.get("type") not in _RESTORABLE:
            return None
        policy["type"] = _camel_case(as_text(policy["type"]))
        return {_camel_case(name): value for name, value in policy.items()}
    return None


def differs(recorded: Json, resumed: Json) -> bool:
    """A record leaves out what is empty or off."""
    return any((recorded.get(k) or None) != (resumed.get(k) or None) for k in recorded | resumed)


def _settings_records(machine: Machine, rollout: str) -> Sequence[str | bytes]:
    """Ask the file itself, since the index may be a turn behind."""
    if machine.host:
        script = f'grep -aE "$0" <"$1" | tail -n {_RECORDS}'
        command = Command(("sh", "-c", script, _SETTINGS_RECORD, rollout))
        return machine.run(command).stdout.split("\n")[:-1]
    try:
        with io.BufferedReader(open_regular(rollout)) as lines:
            found = (line for line in lines if re.search(_SETTINGS_RECORD.encode(), line[:200]))
            return list(deque(found, _RECORDS))
    except OSError:
        return []


def _camel_case(name: str) -> str:
    return re.sub("[-_](.)", lambda match: match[1].upper(), name)
