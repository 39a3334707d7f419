"""A flipped bit anywhere in the index gives the right answer or an error, never a wrong answer."""

import random

import pytest

from backscroll_scanner.index.store import IndexDamaged
from tests.support.bit_flips import answers, fill, outcomes
from tests.support.indexing import Index


def test_no_flipped_bit_gives_a_wrong_answer(tmp_path):
    counts = outcomes(tmp_path, flips=16, chance=random.Random(1))
    assert counts["wrong"] == 0
    assert counts["noticed"] > 0


def test_no_bit_of_the_header_turns_the_checksums_off(tmp_path):
    with Index(tmp_path) as index:
        index.write("0", [], title="zebra")
    sound = index.store.path.read_bytes()
    for at in range(100):
        damaged = bytearray(sound.replace(b"zebra", b"{ebra"))
        damaged[at] ^= 8
        index.store.path.write_bytes(damaged)
        with pytest.raises(IndexDamaged):
            answers(tmp_path)


def test_a_row_of_a_rebuilt_index_is_not_taken_for_the_thread_that_had_it(tmp_path):
    fill(tmp_path / "a", ["one"])
    fill(tmp_path / "b", ["other"])
    with Index(tmp_path / "a") as before, Index(tmp_path / "b") as rebuilt:
        thread = before.threads()["one"]
        assert rebuilt.view.events(thread) == []
        with pytest.raises(IndexDamaged), rebuilt.view.transcript(thread, required=True):
            pass
