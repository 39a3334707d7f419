import contextlib
import os

import pytest
from msgspec import Struct

from backscroll.errors import UserError
from backscroll.keeping import retention
from backscroll.storage import atomic, folders, logs, settings
from backscroll.storage.documents import Document
from backscroll.storage.marks import Marks

needs_pipes = pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")


class Note(Struct):
    text: str = ""


class Notes(Struct):
    version: int = 1
    by_key: dict[str, Note] = {}
    listed: tuple[Note, ...] = ()


NOTES = Document("notes.json", Notes)


def test_whichever_bit_is_flipped_no_note_is_lost():
    NOTES.change(lambda _: Notes(1, {"b": Note("one"), "c": Note("two")}, (Note("six"),)))
    sound = b"".join(NOTES.path.read_bytes().split())
    for at, bit in ((at, bit) for at in range(len(sound)) for bit in range(8)):
        flipped = sound[:at] + bytes([sound[at] ^ 1 << bit]) + sound[at + 1 :]
        NOTES.path.write_bytes(flipped)
        try:
            notes = NOTES.load()
        except UserError:
            continue
        assert notes.version == 1
        assert [len(note.text) for note in (*notes.by_key.values(), *notes.listed)] == [3] * 3


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("marks.json", lambda: Marks().change("a", starred=True)),
        ("retention.json", lambda: retention.note_told(["claude"])),
    ],
)
def test_a_file_with_an_unknown_key_is_not_written_over(name, save):
    save()
    path = folders.data_folder() / name
    path.write_bytes(damaged := path.read_bytes().replace(b's": ', b'r": '))
    with pytest.raises(UserError, match="unknown key"):
        save()
    assert path.read_bytes() == damaged


def test_a_byte_order_mark_from_an_editor_is_no_damage():
    NOTES.change(lambda _: Notes(listed=(Note("one"),)))
    NOTES.path.write_text(NOTES.path.read_text(), encoding="utf-8-sig")
    assert NOTES.load().listed == (Note("one"),)


def test_a_setting_with_an_unknown_key_is_not_written_over_but_others_can_change():
    path = folders.settings_file()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text('[[sources]]\npath = "/srv"\nhnst = "box"\n')
    with pytest.raises(UserError, match="hnst"):
        settings.change(("sources",), settings.load().sources)
    settings.change(("window", "theme"), "dark")
    assert 'hnst = "box"' in path.read_text()


def test_many_threads_are_marked_in_one_write():
    keys = [f"codex-{number}" for number in range(5000)]
    Marks().retag_all(keys, add=iter(["old"]))
    Marks().change_each({keys[0]: {"name": "First"}, keys[1]: {"tags": ()}})
    marks = Marks().all()
    assert (len(marks), marks[keys[0]].name, marks[keys[-1]].tags) == (4999, "First", ("old",))


@needs_pipes
@pytest.mark.parametrize(
    ("path", "use"), [(lambda: NOTES.path, NOTES.load), (folders.settings_file, settings.load)]
)
def test_a_pipe_in_a_files_place_is_neither_waited_for_nor_replaced(path, use):
    path().parent.mkdir(parents=True, exist_ok=True)
    os.mkfifo(path())
    with pytest.raises(UserError, match="pipe"):
        use()
    with pytest.raises(UserError, match="not a regular file"), atomic.replacing(path()):
        pass


@needs_pipes
def test_a_pipe_in_the_place_of_the_log_is_not_waited_for():
    logs.log_file().parent.mkdir(parents=True, exist_ok=True)
    os.mkfifo(logs.log_file())
    logs._LogFile().emit(logs.logging.makeLogRecord({"msg": "Hello"}))
    assert logs.log_file().is_fifo()


@pytest.mark.parametrize(
    ("code", "refusals", "saved"), [(32, 3, True), (5, 3, True), (32, 99, False), (112, 1, False)]
)
def test_a_replace_is_retried_while_windows_reports_a_reader(
    tmp_path, monkeypatch, code, refusals, saved
):
    error, replace, path = PermissionError(13, "In use"), os.replace, tmp_path / "new" / "a"
    error.winerror = code
    errors = [error] * refusals

    def refusing(*paths):
        if errors:
            raise errors.pop()
        replace(*paths)

    monkeypatch.setattr(os, "replace", refusing)
    monkeypatch.setattr(atomic, "_RETRY_PAUSES", [0] * 5)
    with contextlib.suppress(UserError), atomic.replacing(path) as file:
        file.write(b"new")
    assert list(path.parent.iterdir()) == [path] * saved
