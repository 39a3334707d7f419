"""A branch's story as plain text."""

from backscroll.provenance.branch import Story
from backscroll.provenance.changes import ChangedFile
from backscroll.text import counted, moment

WHEN = "%Y-%m-%d %H:%M"


def story_text(story: Story) -> str:
    facts = (
        story.name,
        story.project and story.project.name,
        story.standing and story.standing.label,
        story.tokens and counted(story.tokens, "token"),
        str(story.cost),
    )
    sections = {
        "Threads": [
            f"{moment(part.started_at, WHEN)}  {part.asked}\n"
            f"      {part.thread.id} · {part.thread.agent} · {part.ending}"
            for part in story.parts
        ],
        "Commits": [f"{commit.hash[:10]:10}  {commit.subject}" for commit in story.commits],
        "Pull requests": story.pull_requests,
        "Files": [file_line(file) for file in story.files or ()],
    }
    blocks = ["\n  ".join([heading, *lines]) for heading, lines in sections.items() if lines]
    heading = " · ".join(fact for fact in facts if fact)
    return "\n\n".join(filter(None, (heading, *blocks, story.trouble, story.cost.omission)))


def file_line(file: ChangedFile) -> str:
    return f"{f'+{file.added}':>6} {f'-{file.removed}':>6}  {file.name}"
