"""A week of appends, rewrites and deletions."""

import random
import shutil
import sqlite3
from contextlib import closing

from backscroll_scanner.index import chunks
from tests.benchmarks import codex_corpus
from tests.benchmarks.histories import append_reply
from tests.benchmarks.measuring import backscroll, index_folder, megabytes_in


def run(folder):
    """Each day a third of the threads are replaced by as many bytes, so the history stays level."""
    home, spare = folder / "churn", folder / "churn-spare"
    for each in (home, spare):
        shutil.rmtree(each, ignore_errors=True)
    codex_corpus.generate(home, 150, 60, 0, seed=1)
    chance, sizes, secrets = random.Random(1), [], []
    for day in range(8):
        files = sorted(home.glob(".codex/sessions/**/*.jsonl"))
        doomed = chance.sample(files, len(files) // 3) if day else []
        for file in chance.sample(files, 30) + doomed:
            append_reply(file, secret := f"zqsecret{chance.getrandbits(48):x}")
            secrets += [secret] * (file in doomed)
        backscroll(home, "scan")
        if doomed:
            size = sum(file.stat().st_size for file in doomed) / 1e6
            for file in doomed:
                file.unlink()
            for file in chance.sample(sorted(set(files) - set(doomed)), 10):
                file.write_bytes(b"\n" + file.read_bytes())
            codex_corpus.generate(spare, len(doomed), size, 0, seed=day + 1)
            shutil.copytree(spare / ".codex", home / ".codex", dirs_exist_ok=True)
            shutil.rmtree(spare)
            backscroll(home, "scan")
        sizes.append(round(megabytes_in(index_folder(home)), 1))
    text = _all_text(index_folder(home))
    return {"index_mb_by_day": sizes, "deleted_texts_left": sum(each in text for each in secrets)}


def _all_text(index):
    with closing(sqlite3.connect(next(index.glob("*.sqlite")))) as db:
        assert db.execute("PRAGMA freelist_count").fetchone() == (0,)
        rows = db.execute("SELECT data FROM chunks")
        return "".join(event.text for (data,) in rows for event in chunks.unpack(data))
