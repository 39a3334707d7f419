"""The folder of kept copies. A copy changes in one step, when its manifest is replaced."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from msgspec.structs import replace

from backscroll.errors import UserError
from backscroll.keeping.pieces import PieceFolder, digests_of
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
        manifest = self.folder / key / kept.MANIFEST
        copy = documents.read(manifest, Copy, kept.FORMAT)
        if copy and copy.key != key:
            raise documents.damaged(manifest, "it names another thread")
        return copy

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
                self.sweep(key, copy)

    def pieces(self, key: str) -> PieceFolder:
        return PieceFolder(self.folder / key)

    def commit(self, copy: Copy) -> Copy:
        """Make it the thread's copy, and give it with the space that it takes."""
        copy = replace(
            copy, version=kept.FORMAT, packed_size=self.pieces(copy.key).size(_digests(copy))
        )
        documents.write(self.folder / copy.key / kept.MANIFEST, copy)
        self._announce()
        return copy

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

    def sweep(self, key: str, before: Copy | None = None) -> None:
        """Drop the pieces that the manifest does not name. Call it with the lock held."""
        if (copy := self.copy(key)) is None:
            shutil.rmtree(self.folder / key, ignore_errors=True)
        else:
            self.pieces(key).sweep(_digests(copy), once_named=_digests(before) if before else set())


def _digests(copy: Copy) -> set[str]:
    return digests_of(copy.files + copy.versions)
