"""Cursor: the editor's database, and the transcripts that the editor and the CLI write.

Every scan loads this file, so what only reading needs is imported when there is something to read.
"""

from collections.abc import Iterable

from backscroll_scanner.model import Command, Place, ResumeHints, Thread
from backscroll_scanner.reader_kit.editors import CURSOR, user_folders
from backscroll_scanner.reader_kit.reader import CannotResume, Entry, Home, Reader
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root, file_tag
from backscroll_scanner.reader_kit.tail import follow
from backscroll_scanner.reader_kit.text import decoded
from backscroll_scanner.reader_kit.workspaces import note_workspace, opening_command
from backscroll_scanner.reader_kit.writers import resumable_id
from backscroll_scanner.readers.cursor import database, survey
from backscroll_scanner.readers.cursor.survey import Side

_CLI = "cli"


class CursorReader(Reader):
    agent = "cursor"
    label = "Cursor"

    def roots(self, home: Home) -> Iterable[str]:
        moved = filter(None, [home.variable("CURSOR_CONFIG_DIR")])
        return [*moved, survey.usual_root(home.path), *user_folders(home, [CURSOR])]

    def recognises(self, root: Root) -> bool:
        return survey.holds_threads(root)

    def survey(self, root: Root) -> Iterable[Entry]:
        return survey.entries(root)

    def read(self, root: Root, entry: Entry, out: Recorder) -> None:
        from backscroll_scanner.readers.cursor.bubbles import Bubbles
        from backscroll_scanner.readers.cursor.plain_text import records_in
        from backscroll_scanner.readers.cursor.transcript import State, Transcript

        side = entry.side_as(Side)
        if entry.database:
            _begin(out, side)
            with root.database(entry.database) as connection:
                Bubbles(out, connection, entry.database).write(entry.name)
        elif entry.file.endswith(".txt"):
            _begin(out, side)
            transcript = Transcript(out, side.slug)
            out.place = Place(file_tag(entry.file))
            for record in records_in(decoded(root.read(entry.file))):
                transcript.take(record)
            return
        else:
            if out.state(State).side != entry.side:
                _begin(out, side)
            state = out.state(State)
            state.side = entry.side
            follow(root, entry.files[0], state.tail, out, Transcript(out, side.slug).take)
        out.facts.hidden = not out.count and bool(entry.database or out.state(State).tail.offset)

    def record(self, root: Root, entry: Entry, place: Place) -> bytes:
        if not entry.database:
            return super().record(root, entry, place)
        with root.database(entry.database) as connection:
            return database.raw_bubble(connection, entry.name, place.row)

    def resume_command(self, thread: Thread, *, fork: bool = False) -> Command:
        thread_id = resumable_id(thread)
        if thread.resume.profile != _CLI:
            return opening_command(thread, CURSOR, "open the chat history", fork=fork)
        if fork:
            raise CannotResume("Cursor's CLI has no option to fork.")
        root = thread.origin.path
        env = {} if root.endswith("/.cursor") else {"CURSOR_CONFIG_DIR": root}
        argv = ("cursor-agent", "--resume", thread_id)
        return Command(argv, thread.cwd, env, asks_folder=thread.cwd is None)


def _begin(out: Recorder, side: Side) -> None:
    out.start_over()
    facts = out.facts
    note_workspace(out, side.workspace)
    facts.may_lack_tokens = facts.may_lack_ending = True
    facts.parent_id, facts.spawned = side.parent_id, side.parent_id is not None
    facts.archived, facts.title = side.archived, side.title
    if side.is_of_cli:
        facts.resume = ResumeHints(profile=_CLI)


READER = CursorReader()
