"""What a copy holds after its original was changed in any way. No scan runs here."""

import json
import os
import random
import shutil
from itertools import count
from pathlib import Path

import pytest
import zstandard

from backscroll.errors import UserError
from backscroll.keeping import copying
from backscroll.keeping.keeper import Keeper
from backscroll.keeping.putting import put
from backscroll.storage import folders
from backscroll.storage.marks import Marks
from backscroll_scanner.model import Origin, ResumeHints, State, Thread
from backscroll_scanner.reader_kit.reader import Entry
from backscroll_scanner.sources.files import FileInfo
from backscroll_scanner.sources.kept import FORMAT, MANIFEST, PIECE_BYTES

FORMAT_1 = Path(__file__).parent / "format1"  # as the first release wrote it


class Shelf:
    """One thread whose files are all that a folder holds, with a keeper for it."""

    def __init__(self, root, main="cart.jsonl", agent="claude", **facts):
        self.root, self.main = root, root / main
        self.origin, self.facts = Origin(None, agent, str(root)), facts
        self.key = self.origin.key_of("cart")
        self.keeper = Keeper(self, Marks(), agents=lambda: [agent], changed=lambda: None)
        self.folder = self.keeper.store.folder / self.key
        self._clock = count(1)

    @property
    def thread(self):
        now = {"events": 1, "kept": not self.main.exists(), "revision": next(self._clock)}
        fields = now | self.facts
        return Thread(self.key, "cart", self.origin, str(self.main), "Cart", 0, 0, 0, **fields)

    @property
    def copy(self):
        return self.keeper.store.copy(self.key)

    def threads(self):
        return [self.thread]

    def sources(self):
        return []

    def entry(self, thread):
        paths = sorted(filter(Path.is_file, self.root.rglob("*")), key=self.main.__ne__)
        files = (FileInfo(str(path), path.stat().st_size, path.stat().st_mtime) for path in paths)
        return Entry("cart", tuple(files))

    def root_of(self, thread):
        return str(self.root)

    def read_file(self, thread, path, offset, length):
        return Path(path).read_bytes()[offset : offset + length]

    def write(self, content, path=None):
        """Give what the keeper then has to say."""
        path = path or self.main
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        os.utime(path, (next(self._clock),) * 2)
        return self.keeper.refresh()

    def restored(self, **choices):
        shutil.rmtree(self.root)
        self.keeper.restore(self.thread, **choices)
        return self.main.read_bytes()

    def held(self):
        pieces, copy = self.keeper.store.pieces(self.key), self.copy
        return [b"".join(pieces.blocks(file)) for file in copy.files + copy.versions]

    def space(self):
        return sum(path.stat().st_size for path in self.folder.iterdir())


@pytest.fixture
def shelf(home):
    return Shelf(home / "agent")


def log(*numbers):
    return b"".join(b'{"record": %d}\n' % number for number in numbers)


def noise(seed, size):
    return random.Random(seed).randbytes(size // 2).hex()


def document(*texts, **fields):
    return json.dumps({**fields, "messages": [{"text": text} for text in texts]}).encode()


@pytest.mark.parametrize("seed", range(8))
def test_no_sequence_of_changes_loses_a_kept_byte_or_record(shelf, seed):
    chance, numbers = random.Random(seed), count()
    side = shelf.root / "output.txt"
    once_kept, records = [], set()
    for _ in range(25):
        path = chance.choice([shelf.main, shelf.main, side]) if once_kept else shelf.main
        data = path.read_bytes() if path.exists() else b""
        start, stop = sorted(chance.randint(0, len(data)) for _ in range(2))
        fresh = log(*(next(numbers) for _ in range(chance.randint(1, 9))))
        changes = [
            data + fresh,
            data + fresh,
            data[:start],
            data[:start] + fresh,
            data[:start] + bytes(stop - start) + data[stop:],
            data[:start] + fresh + data[stop:],
            fresh,
            None,
        ]
        if (data := chance.choice(changes) if once_kept else fresh) is None:
            path.unlink(missing_ok=True)
            shelf.keeper.refresh()
        else:
            shelf.write(data, path)
        if data and shelf.main.exists() and shelf.main.stat().st_size:
            once_kept.append(data)
            whole = (line for line in data.splitlines(True) if b"\0" not in line)
            records.update(line for line in whole if path == shelf.main and line.endswith(b"\n"))
        held = shelf.held()
        assert [data for data in once_kept if not any(h.startswith(data) for h in held)] == []
    restored = shelf.restored() + b"\n"
    assert [record for record in records - {b"\n"} if record not in restored] == []


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        (log(1).ljust(len(log(1, 2, 3)), b"\0"), log(1, 2, 3)),
        (log(1) + bytes(50) + log(4), log(1, 2, 3, 4)),
        (log(1, 4, 5, 6, 7), log(1, 2, 3, 4, 5, 6, 7)),
        (log(1, 1, 3), log(1, 2, 3, 1)),
        (log(1) + b'{"rec', log(1, 2, 3)),
    ],
)
def test_a_log_that_lost_records_is_told_of_and_restored_with_all(shelf, changed, expected):
    assert shelf.write(log(1, 2, 3)) is None
    assert "Both versions are kept" in shelf.write(changed)
    assert "Both versions are kept" in shelf.keeper.refresh()
    assert len(shelf.keeper.troubles()) == 1
    assert {changed, log(1, 2, 3)} <= set(shelf.held())
    assert shelf.restored() == expected
    assert (shelf.keeper.refresh(), shelf.keeper.troubles()) == (None, [])


def test_a_torn_last_line_that_its_agent_mends_is_no_divergence(shelf):
    shelf.write(log(1) + b'{"rec')
    assert shelf.write(log(1) + b'{"other": 2}\n') is None


def test_records_are_never_joined_onto_a_torn_line(shelf):
    shelf.write(log(1, 2) + b'{"rec')
    shelf.write(log(3))
    assert shelf.restored() == log(1, 2) + b'{"rec\n' + log(3)


def test_a_change_in_an_early_piece_of_a_long_file_is_noticed(shelf):
    filler = b'{"text": "%s"}\n' % (b"x" * PIECE_BYTES)
    shelf.write(log(1) + filler)
    assert shelf.write(log(2) + filler + log(3))
    assert shelf.restored() == log(1) + filler + log(2, 3)


def test_compressing_is_no_divergence_unless_it_loses_records(shelf):
    shelf.write(log(1, 2))
    shelf.main.unlink()
    shelf.main = shelf.root / "cart.jsonl.zst"
    assert shelf.write(zstandard.compress(log(1, 2, 3))) is None
    assert shelf.copy.versions == ()
    assert shelf.write(zstandard.compress(log(1, 4, 5, 6)))


def test_the_user_can_have_the_copy_put_back_and_the_original_moved_aside(shelf):
    shelf.write(log(1, 2))
    shelf.write(log(1, 3))
    with pytest.raises(UserError, match="never written over"):
        shelf.keeper.restore(shelf.thread)
    shelf.facts["state"] = State.RUNNING
    with pytest.raises(UserError, match="running"):
        shelf.keeper.restore(shelf.thread, set_aside=True)
    shelf.facts.clear()
    shelf.keeper.restore(shelf.thread, set_aside=True)
    assert [path.read_bytes() for path in sorted(shelf.root.iterdir())] == [log(1, 2, 3), log(1, 3)]


def test_the_user_can_accept_the_original_and_still_get_any_version(shelf, tmp_path):
    shelf.write(log(1, 2))
    shelf.write(log(1, 3))
    shelf.keeper.accept(shelf.key)
    assert shelf.write(log(1, 3, 4)) is None
    assert shelf.restored() == log(1, 3, 4)
    assert shelf.restored(version=1) == log(1, 2)
    (path,) = shelf.keeper.unpack(shelf.key, tmp_path / "out", version=2).files
    assert Path(path).read_bytes() == log(1, 2, 3)
    with pytest.raises(UserError, match="never written over"):
        shelf.keeper.unpack(shelf.key, tmp_path / "out")
    with pytest.raises(UserError, match="no version 0"):
        shelf.restored(version=0)
    shelf.keeper.forget_earlier(shelf.key)
    assert (shelf.held(), len(list(shelf.folder.iterdir()))) == ([log(1, 3, 4)], 2)


@pytest.mark.parametrize("changed", [b"", b"A lo", bytes(13), b"Another, and longer, output"])
def test_a_side_file_is_restored_as_it_was_with_any_later_content_beside_it(shelf, changed):
    side = shelf.root / "output.txt"
    shelf.write(log(1))
    shelf.write(b"A long output", side)
    shelf.write(changed, side)
    shelf.restored()
    beside = [path.read_bytes() for path in shelf.root.glob("*.diverged")]
    assert (side.read_bytes(), beside) == (b"A long output", [changed] if changed else [])


@pytest.mark.parametrize(
    ("changed", "diverges"),
    [
        (document("first one", "second one, longer", "third one", title="b c"), False),
        (document("first one", "another one", "third one"), True),
        (document("first one second one"), True),
        (document("first one", "second one")[:-9], True),
    ],
)
def test_a_document_diverges_only_if_it_loses_a_message(home, changed, diverges):
    shelf = Shelf(home / "agent", "cart.json")
    shelf.write(first := document("first one", "second one", title="a b"))
    assert bool(shelf.write(changed)) is diverges
    assert set(shelf.held()) == {first, changed}
    assert shelf.restored() == (first if diverges else changed)


def test_a_file_in_another_format_takes_over_only_with_as_many_events(home):
    shelf = Shelf(home / "agent", events=5)
    shelf.write(log(1))
    shelf.main.unlink()
    shelf.main, shelf.facts = shelf.root / "older.json", {"events": 2}
    assert shelf.write(document("a b"))
    shelf.facts = {"events": 5}
    assert shelf.write(document("a b", "c d")) is None
    assert log(1) in shelf.held()


def test_a_habit_of_rewriting_costs_what_changed(home):
    shelf = Shelf(home / "agent", "cart.json")
    texts = [f"a {noise(number, 4000)}" for number in range(60)]
    versions = [document(*texts[:number], time=number) for number in range(30, 60)]
    assert {shelf.write(version) for version in versions} == {None}
    assert shelf.held() == [versions[-1], *versions[:-1]]
    assert shelf.space() < 1.3 * len(zstandard.compress(versions[-1]))
    assert shelf.copy.packed_size == shelf.space() - (shelf.folder / MANIFEST).stat().st_size
    assert shelf.keeper.keep(shelf.thread)


def test_past_the_room_for_versions_none_is_dropped_and_none_is_added(home, monkeypatch):
    monkeypatch.setattr(copying, "_ROOM_BYTES", 0)
    shelf = Shelf(home / "agent", "cart.json")
    versions = [document(state=noise(number, 20_000)) for number in range(12)]
    troubles = [shelf.write(version) for version in versions]
    assert "--forget-earlier" in troubles[-1]
    assert set(shelf.held()) == set(versions[: troubles.count(None)])
    assert shelf.space() < 7 * 11_000
    shelf.keeper.forget_earlier(shelf.key)
    assert shelf.keeper.refresh() is None


@pytest.mark.parametrize("original", ["gone", "diverged", "grown"])
def test_keep_fails_on_damage_unless_the_original_mends_it(shelf, original):
    shelf.write(log(1, 2))
    (piece,) = shelf.folder.glob("*.zst")
    piece.write_bytes(zstandard.compress(log(1, 7)))
    if original == "gone":
        shelf.main.unlink()
    else:
        shelf.write(log(1, 2, 3) if original == "grown" else log(1, 3))
    assert bool(shelf.copy.diverged) is (original == "diverged")
    if original == "grown":
        assert shelf.keeper.keep(shelf.thread)
    else:
        with pytest.raises(UserError, match="damaged"):
            shelf.keeper.keep(shelf.thread)


def test_keep_notices_damage_to_an_earlier_version(home):
    shelf = Shelf(home / "agent", "cart.json")
    for time in range(2):
        shelf.write(document(noise(0, 4000), time=time))
    (patch,) = shelf.folder.glob("*-*.zst")
    patch.write_bytes(patch.read_bytes()[:-3])
    with pytest.raises(UserError, match="damaged"):
        shelf.keeper.keep(shelf.thread)


def test_a_misspelt_digest_in_the_manifest_costs_no_piece(shelf):
    shelf.write(log(1, 2))
    (piece,), manifest = shelf.folder.glob("*.zst"), shelf.folder / MANIFEST
    manifest.write_text(manifest.read_text().replace(piece.stem, "f" * 32))
    shelf.write(log(3))
    assert zstandard.decompress(piece.read_bytes()) == log(1, 2)


def test_a_manifest_that_names_another_thread_is_left_alone(shelf):
    shelf.write(log(1))
    manifest = shelf.folder / MANIFEST
    manifest.write_text(damaged := manifest.read_text().replace(shelf.key, "claude-0"))
    assert "damaged" in shelf.write(log(1, 2))
    assert manifest.read_text() == damaged


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize("pattern", [MANIFEST, "*.zst"])
def test_a_pipe_in_a_copy_is_named_and_not_waited_for(shelf, pattern):
    shelf.write(log(1))
    (path,) = shelf.folder.glob(pattern)
    path.unlink()
    os.mkfifo(path)
    with pytest.raises(UserError, match="pipe"):
        shelf.restored()


def test_an_old_gemini_thread_gets_its_folder_back_and_a_warning(home):
    main = "tmp/shop/chats/session-1.jsonl"
    shelf = Shelf(home / ".gemini", main, "gemini", cwd="/work/shop", resume=ResumeHints(main))
    shelf.write(log(1))
    shutil.rmtree(shelf.root)
    (warning,) = shelf.keeper.restore(shelf.thread).warnings
    assert "delete this thread again" in warning
    assert (shelf.root / "tmp/shop/.project_root").read_text() == "/work/shop"


def test_what_the_first_release_stored_is_listed_and_unpacked_unchanged(library, tmp_path):
    data = shutil.copytree(FORMAT_1, folders.data_folder(), dirs_exist_ok=True)
    assert library.scan() == []
    assert library.problems() == []
    assert {each.key for each in library.threads()} == {each.name for each in FORMAT_1.glob("*/*")}
    thread = library.thread("cart")
    assert (thread.title, thread.tags, thread.starred) == ("My cart", ("later",), True)
    assert (thread.kept, thread.prompts) == (True, 2)
    main, side = map(Path, library.keeper.unpack(thread.key, tmp_path / "out").files)
    assert (main.read_text().count("Fix the cart"), side.read_text()) == (2, "A long output.\n")
    for path in filter(Path.is_file, FORMAT_1.rglob("*")):
        assert (data / path.relative_to(FORMAT_1)).read_bytes() == path.read_bytes()


def test_a_copy_in_the_first_format_moves_on_whole_with_its_next_change(home):
    shelf = Shelf(home / ".claude", "projects/-work-shop/cart.jsonl")
    (stored,) = FORMAT_1.glob("kept/claude-*")
    manifest = shutil.copytree(stored, shelf.folder) / MANIFEST
    moved = manifest.read_text().replace("/home/dev", home.as_posix())
    manifest.write_text(moved.replace(stored.name, shelf.key))
    before = shelf.held()
    assert shelf.copy.version == 1
    assert "Both versions" in shelf.write(log(1))
    assert (shelf.copy.version, set(shelf.held()) >= set(before)) == (FORMAT, True)
    assert shelf.restored() == before[0] + log(1)


def test_a_file_that_shrinks_while_it_is_copied_changes_nothing(shelf):
    shelf.write(log(1, 2))
    shelf.read_file = lambda *_: log(1)
    assert "changed while it was being copied" in shelf.write(log(1, 2, 3))
    assert shelf.held() == [log(1, 2)]


def test_what_was_moved_aside_earlier_is_not_written_over(tmp_path):
    target, aside = tmp_path / "a", tmp_path / "a.replaced"
    target.write_text("now")
    aside.write_text("earlier")
    assert not put([b"kept"], str(target), None, aside=str(aside))
    assert (target.read_text(), aside.read_text()) == ("now", "earlier")
