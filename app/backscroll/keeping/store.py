"""The folder of kept copies. A copy changes in one step, when its manifest is replaced."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from backscroll.errors import UserError
from backscroll.storage import atomic, documents, folders
from backscroll_scanner.sources import kept
from backscroll_scanner.sources.kept import Copy
from backscroll_scanner.sources.tree import cause_of


class KeptStore:
    def __init__(self) -> None:
        self.folder = folders.data_folder() / "kept"

    def keys_with_copies(self) -> set[str]:
        try:
            return {path.parent.name for path in self.folder.glob(f"*/{kept.MANIFEST}")}
        except OSError as error:
            raise UserError(f"{self.folder} cannot be read: {cause_of(error)}.") from error

    def has(self, key: str) -> bool:
        return (self.folder / key / kept.MANIFEST).exists()

    def copy(self, key: str) -> Copy | None:
        return documents.read(self.folder / key / kept.MANIFEST, Copy, kept.FORMAT)

    def copies(self, on_trouble: Callable[[str], object]) -> list[Copy]:
        found = []
        for key in sorted(self.keys_with_copies()):
            try:
                found.append(self.copy(key))
            except UserError as error:
                on_trouble(str(error))
        return [copy for copy in found if copy]

    def locked(self, key: str) -> AbstractContextManager[None]:
        """Hold this to change a copy, or to read one whole."""
        return atomic.locked(self.folder.with_name("kept-locks") / key)

    @contextmanager
    def changing(self, key: str) -> Iterator[Copy | None]:
        """Give the present copy. Afterwards, what a failed or an earlier one left is dropped."""
        with self.locked(key):
            copy = self.copy(key)
            try:
                yield copy
            finally:
                self.sweep(key)

    def add_piece(self, key: str, piece: bytes) -> str:
        import zstandard

        digest = kept.digest_of(piece)
        if not self.is_sound(key, digest):
            with atomic.replacing(kept.piece_path(self.folder / key, digest)) as file:
                file.write(zstandard.compress(piece))
        return digest

    def is_sound(self, key: str, digest: str) -> bool:
        try:
            kept.read_piece(self.folder / key, digest)
        except OSError:
            return False
        return True

    def packed_size(self, key: str, digests: set[str]) -> int:
        paths = (kept.piece_path(self.folder / key, digest) for digest in digests)
        return sum(path.stat().st_size for path in paths if path.exists())

    def commit(self, copy: Copy) -> None:
        documents.write(self.folder / copy.key / kept.MANIFEST, copy)
        self._announce()

    def remove(self, key: str) -> None:
        manifest = self.folder / key / kept.MANIFEST
        try:
            manifest.unlink(missing_ok=True)
        except OSError as error:
            raise UserError(f"Could not delete {manifest}: {cause_of(error)}.") from error
        self._announce()

    def _announce(self) -> None:
        """Tell the workers that serve the copies. The kernel's own clock is too coarse for it."""
        with suppress(OSError):
            os.utime(self.folder, ns=(time.time_ns(),) * 2)

    def sweep(self, key: str) -> None:
        """Drop the pieces that no manifest names. Call it with the lock held."""
        folder = self.folder / key
        if (copy := self.copy(key)) is None:
            shutil.rmtree(folder, ignore_errors=True)
            return
        named = {kept.piece_path(folder, each) for file in copy.files for each in file.pieces}
        with suppress(OSError):  # the next change sweeps again
            for path in set(folder.iterdir()) - named - {folder / kept.MANIFEST}:
                path.unlink()
