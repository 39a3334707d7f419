"""Prompts, replies and thoughts. Most are written twice, as an event and as the model's item."""

from msgspec import Struct

from backscroll_scanner.model import Image, Kind
from backscroll_scanner.reader_kit.recorder import Recorder, title_from
from backscroll_scanner.reader_kit.values import as_dict, as_list, as_text
from backscroll_scanner.readers.codex import imports, reviews, wrappers
from backscroll_scanner.readers.codex.markup import plain_reply
from backscroll_scanner.readers.codex.wrappers import Prompt, digest_of

_REMEMBERED_THOUGHTS = 64


class Twin(Struct, frozen=True, array_like=True, gc=False):
    """A prompt's event and item come in either order. This is the first."""

    digest: int
    position: int | None = None  # if the event came first
    images: tuple[Image, ...] = ()


class Dialogue(Struct, omit_defaults=True):
    prompted: bool = False
    twin: Twin | None = None
    thoughts: list[int] = []  # digests of those seen only once so far
    importing: bool = False  # within turns that came from another agent
    reviewing: bool = False
    review_prompted: bool = False
    findings: int | None = None  # where a review's are shown, until Codex words them itself
    goal: int | None = None  # the digest of the current one
    unanswered: tuple[int, int] | None = None  # the digest and position of the latest prompt

    def begin_turn(self) -> None:
        self.thoughts.clear()
        self.findings = None

    # Prompts

    def take_prompt_item(self, text: str, images: tuple[Image, ...], out: Recorder) -> bool:
        """Pair an item with its event. Say whether it is one that gets no event."""
        digest, twin = digest_of(text), self.twin
        if twin and twin.digest == digest and twin.position is not None:
            self.twin = None
            if images:
                out.amend(twin.position, images=images)
        elif wrappers.looks_injected(text):
            return True
        else:
            self.twin = Twin(digest, None, images)
        return False

    def take_prompt_event(self, text: str, images: tuple[Image, ...], out: Recorder) -> None:
        item = self.twin if self.twin and self.twin.position is None else None
        position = self.prompt(text, item.images if item and item.images else images, out)
        digest = digest_of(text)
        self.twin = None if item and item.digest == digest else Twin(digest, position)

    def prompt(self, text: str, images: tuple[Image, ...], out: Recorder) -> int:
        facts = out.facts
        generated = self.importing and imports.is_generated(text)
        prompt = Prompt(None, text) if generated else wrappers.prompt_in(text)
        if prompt.typed is not None and facts.spawned:  # its parent agent wrote this
            prompt = Prompt(None, text, reviews.review_title(prompt.title))
        if prompt.sender and not self.prompted:  # a later message makes no parent
            facts.parent_id = facts.parent_id or prompt.sender
        self.prompted = True
        if facts.spawned:
            facts.fallback_title = facts.fallback_title or title_from(prompt.title)
        else:
            out.suggest_title(prompt.title)
        if prompt.typed is None:
            return out.add(Kind.CONTEXT, prompt.context, images=images)
        out.context(prompt.context)
        digest = digest_of(prompt.typed.removeprefix("/goal "))
        if self.unanswered and self.unanswered[0] == digest == self.goal:
            position, self.unanswered = self.unanswered[1], None
            return position  # the goal, typed once and written twice
        position = out.prompt(prompt.typed, images=images)
        self.unanswered = (digest, position)
        return position

    def take_goal(self, objective: str, set_by_model: int | None, out: Recorder) -> None:
        """A goal is repeated with each change of its status or budget."""
        digest = digest_of(objective)
        if not objective or digest == self.goal:
            return
        self.goal = digest
        is_shown = self.unanswered is not None and self.unanswered[0] == digest
        if digest != set_by_model and not is_shown:
            self.prompt(objective, (), out)

    # Reviews

    def enter_review(self) -> None:
        self.reviewing, self.review_prompted = True, False

    def take_review_prompt(self, text: str, out: Recorder) -> None:
        if not self.review_prompted:
            out.context(text)
            title = title_from(reviews.review_title(text))
            out.facts.fallback_title = out.facts.fallback_title or title
        self.review_prompted = True

    def leave_review(self, review: object, out: Recorder) -> None:
        self.reviewing = self.review_prompted = False
        if review := as_dict(review):
            self.findings = out.reply(reviews.findings_text(review))

    # The model's words

    def reply(self, text: str, out: Recorder) -> None:
        self.unanswered = None
        if self.importing:
            imports.take_reply(text, out)
            return
        text, pull_requests = plain_reply(reviews.in_words(text))
        for url in pull_requests:
            out.link_pull_request(url)
        if self.findings is None:
            out.reply(text)
        else:
            out.amend(self.findings, text=text)
            self.findings = None

    def think(self, parts: object, out: Recorder) -> None:
        for part in as_list(parts):
            text = as_text(part.get("text") if isinstance(part, dict) else part)
            if (digest := digest_of(text)) in self.thoughts:
                self.thoughts.remove(digest)
            elif out.reasoning(text.removesuffix("<!-- -->").rstrip()) is not None:
                self.thoughts.append(digest)
                del self.thoughts[:-_REMEMBERED_THOUGHTS]
