"""The JSON of `branch`, `changes`, `blame` and `usage`, under the rules of `contract`."""

from backscroll.library.prices import Cost, Prices
from backscroll.library.usage import Tally
from backscroll.provenance.blame import Finding
from backscroll.provenance.branch import Part, Story
from backscroll.provenance.changes import ChangedFile
from backscroll.sharing.contract import Json, cost_json, iso_time, thread_json, usage_json


def finding_json(finding: Finding, prices: Prices) -> Json:
    step = {"key": finding.step_thread.key, "position": finding.position}
    evidence = {"evidence": finding.evidence, "reason": finding.reason, "step": step}
    return thread_json(finding.thread, prices) | evidence


def changed_file_json(file: ChangedFile) -> Json:
    steps = [{"key": edit.thread.key, "position": edit.position} for edit in file.edits]
    return _counts(file.path, file) | {"name": file.name, "diff": file.diff, "steps": steps}


def story_json(story: Story, prices: Prices) -> Json:
    return {
        "name": story.name,
        "project": story.project and story.project.name,
        "standing": story.standing,
        "threads": [
            thread_json(part.thread, prices) | {"part": _part_json(part)} for part in story.parts
        ],
        "commits": [
            {
                "hash": commit.hash,
                "subject": commit.subject,
                "time": iso_time(commit.time),
                "threads": [maker.thread.id for maker in commit.makers],
            }
            for commit in story.commits
        ],
        "pull_requests": story.pull_requests,
        "files": [_counts(file.name, file) for file in story.files or ()],
        "tokens": story.tokens,
        **_cost_fields(story.cost),
    }


def tally_json(tally: Tally) -> Json:
    return {
        "name": tally.name or None,
        "threads": tally.threads,
        "tokens": tally.tokens,
        "usage": usage_json(tally.by_kind),
        **_cost_fields(tally.cost),
    }


def _part_json(part: Part) -> Json:
    return {
        "asked": part.asked,
        "answered": part.answered,
        "ending": part.ending,
        "position": part.spans[0].start,
        "tokens": None if part.thread.tokens_unknown else part.tokens,
        "cost_usd": cost_json(part.cost),
    }


def _counts(path: str, file: ChangedFile) -> Json:
    return {"path": path, "added": file.added, "removed": file.removed}


def _cost_fields(cost: Cost) -> Json:
    return {"cost_usd": cost_json(cost), "unpriced_tokens": cost.unpriced_tokens}
