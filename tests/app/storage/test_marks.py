import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from backscroll.errors import UserError
from backscroll.library.library import Library
from backscroll.storage import folders
from backscroll.storage.marks import LONGEST_NAME, Marking, Marks
from backscroll_scanner.index.query import parse
from tests.support.histories.codex import Rollout
from tests.support.keeping import full_disk


def test_marks_are_found_after_a_move_and_a_rebuilt_index(home):
    rollout = Rollout(home / ".codex").turn("Fix the cart")
    Rollout(home / ".codex").turn("Something else")
    with Library() as library:
        library.scan()
        key = library.thread(rollout.id).key
        library.marks.change(key, starred=True, name="Zebra plan", tags=("urgent",))
    rollout.archive().compress()
    shutil.rmtree(folders.cache_folder())
    with Library() as library:
        library.scan()
        for query in map(parse, ("is:starred", "tag:urgent", "zebra", "urgent")):
            hits = library.find(query, reach="all").hits(library.threads())
            assert [hit.thread.key for hit in hits] == [key]


def test_an_unchanged_file_gives_the_same_object_and_another_process_is_seen():
    marks = Marks()
    marks.change("a", starred=True)
    assert marks.all() is marks.all()
    Marks().change("b", name="Bee")
    assert marks.all() == {"a": Marking(starred=True), "b": Marking(name="Bee")}


def test_names_and_tags_are_tidied():
    marks = Marks()
    marking = marks.change("a", name=" Two\nlines\udcff ", tags=("#Bug", "bug", "", "to do"))
    assert (marking.name, marking.tags) == ("Two lines?", ("Bug", "to-do"))
    assert marks.retag("a", add=["new"], remove=["BUG"]).tags == ("to-do", "new")
    marks.change("a", name=" ", tags=())
    assert marks.all() == {}
    with pytest.raises(UserError, match="at most"):
        marks.change("a", name="x" * (LONGEST_NAME + 1))


def test_writers_at_once_lose_nothing():
    keys = [str(number) for number in range(16)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda key: Marks().change(key, starred=True), keys))
    assert Marks().all().keys() == set(keys)


def test_a_full_disk_loses_nothing():
    Marks().change("a", name="Kept")
    with full_disk(room=20), pytest.raises(UserError, match="Could not save"):
        Marks().change("b", starred=True)
    assert Marks().all() == {"a": Marking(name="Kept")}


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (json.dumps({"version": 2, "threads": []}).encode(), "newer Backscroll"),
        (b'{"version": 1, "threads": {"a"', "damaged"),
        (b'{"version": 1, "threads": {"\xff": {}}}', "damaged"),
        (b"", "damaged"),
    ],
)
def test_a_file_that_cannot_be_used_is_left_untouched(content, complaint):
    path = folders.data_folder() / "marks.json"
    path.parent.mkdir(parents=True)
    path.write_bytes(content)
    with pytest.raises(UserError, match=complaint):
        Marks().change("a", starred=True)
    assert path.read_bytes() == content
