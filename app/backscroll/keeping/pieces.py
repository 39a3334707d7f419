"""The compressed pieces of one copy, each named by the digest of its content.

A piece of a present file stands alone, as `DIGEST.zst`. One that only an earlier version needs
may be a patch, `DIGEST-BASE.zst`, which holds just how it differs from the piece that replaced
it. So a file that is rewritten a thousand times costs what changed, and not a thousand copies.
"""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from backscroll.storage import atomic
from backscroll_scanner.sources import kept
from backscroll_scanner.sources.kept import PIECE_BYTES, PIECE_SUFFIX, KeptFile

if TYPE_CHECKING:
    from zstandard import ZstdCompressionDict


class PieceFolder:
    """Reading gives exactly what was kept, or raises `OSError`. Change it under the copy's lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def add(self, piece: bytes) -> str:
        import zstandard

        digest = kept.digest_of(piece)
        try:
            kept.read_piece(self.folder, digest)
        except OSError:
            with atomic.replacing(self._path(digest)) as file:
                file.write(zstandard.compress(piece))
        return digest

    def add_file(self, path: str, mtime: float, blocks: Iterable[bytes]) -> KeptFile:
        digests, pending = [], bytearray()
        for block in blocks:
            pending += block
            while len(pending) >= PIECE_BYTES:
                digests.append(self.add(bytes(pending[:PIECE_BYTES])))
                del pending[:PIECE_BYTES]
        size = len(digests) * PIECE_BYTES + len(pending)
        if pending:
            digests.append(self.add(bytes(pending)))
        return KeptFile(path, size, mtime, tuple(digests))

    def read(self, digest: str) -> bytes:
        if self._path(digest).exists():
            return kept.read_piece(self.folder, digest)
        *patches, (whole, _) = self._chain(digest, self._bases())
        piece = kept.read_piece(self.folder, whole)
        for each, base in reversed(patches):
            piece = self._patched(each, base, piece)
        return piece

    def blocks(self, file: KeptFile) -> Iterator[bytes]:
        return map(self.read, file.pieces)

    def damaged(self, files: Iterable[KeptFile]) -> list[KeptFile]:
        """Give those that cannot be read back. Each piece is unpacked once, whatever its chain."""
        bases = self._bases()
        patches: dict[str, list[str]] = {}
        for digest, base in bases.items():
            patches.setdefault(base, []).append(digest)
        sound = set()
        pending = [(digest, b"") for digest, base in bases.items() if not base]
        while pending:
            digest, base_piece = pending.pop()
            with suppress(OSError):
                base = bases[digest]
                piece = self._patched(digest, base, base_piece) if base else self.read(digest)
                sound.add(digest)
                pending += ((each, piece) for each in patches.get(digest, ()))
        return [file for file in files if not sound.issuperset(file.pieces)]

    def shrink(self, digest: str, base: str) -> None:
        """Turn a piece that no present file needs into a patch, if that is worth it."""
        import zstandard

        with suppress(OSError):  # one that is damaged or a patch already stays as it is
            piece, base_piece = (kept.read_piece(self.folder, each) for each in (digest, base))
            # The tables must be large enough to remember the whole base.
            bits = max(12, len(base_piece).bit_length() - 1)
            options = zstandard.ZstdCompressionParameters.from_level(
                3, window_log=bits + 2, hash_log=bits, chain_log=bits
            )
            packer = zstandard.ZstdCompressor(
                dict_data=_dictionary(base_piece), compression_params=options
            )
            patch = packer.compress(piece)
            if len(patch) < self._path(digest).stat().st_size / 2:
                for stale in self.folder.glob(f"{digest}-*"):
                    stale.unlink()
                with atomic.replacing(self._path(digest, base)) as file:
                    file.write(patch)
                self._path(digest).unlink()

    def with_bases(self, digests: Iterable[str]) -> set[str]:
        """Give these pieces, and all that they are patches to."""
        bases = self._bases()
        found: set[str] = set()
        for digest in digests:
            while digest and digest not in found:
                found.add(digest)
                digest = bases.get(digest, "")
        return found

    def size(self, digests: Iterable[str]) -> int:
        bases = self._bases()
        stored = self.with_bases(digests) & bases.keys()
        return sum(self._path(digest, bases[digest]).stat().st_size for digest in stored)

    def sweep(self, named: set[str], *, once_named: set[str]) -> None:
        """Drop all else. But if a named piece is missing, a stray one may be it, misspelt."""
        bases, needed = self._bases(), self.with_bases(named)
        with suppress(OSError):  # the next change sweeps again
            if needed <= bases.keys():
                unwanted = set(self.folder.iterdir()) - {self.folder / kept.MANIFEST}
            else:
                unwanted = set(map(self._path, once_named))
            for path in unwanted - {self._path(each, bases.get(each, "")) for each in needed}:
                path.unlink(missing_ok=True)

    def _path(self, digest: str, base: str = "") -> Path:
        return kept.piece_path(self.folder, f"{digest}-{base}" if base else digest)

    def _bases(self) -> dict[str, str]:
        """Map each stored piece to what it is a patch to: to nothing, if it stands alone."""
        bases: dict[str, str] = {}
        with suppress(FileNotFoundError):
            for name in os.listdir(self.folder):
                digest, _, base = name.removesuffix(PIECE_SUFFIX).partition("-")
                if name.endswith(PIECE_SUFFIX) and bases.get(digest) != "":
                    bases[digest] = base
        return bases

    def _chain(self, digest: str, bases: dict[str, str]) -> Iterator[tuple[str, str]]:
        for _ in range(len(bases) + 1):
            yield digest, (base := bases.get(digest, ""))
            if not (digest := base):
                return
        raise OSError(errno.ELOOP, "its kept copy is damaged")

    def _patched(self, digest: str, base: str, base_piece: bytes) -> bytes:
        import zstandard

        unpacker = zstandard.ZstdDecompressor(dict_data=_dictionary(base_piece))
        return kept.unpacked(self._path(digest, base), digest, unpacker)


def digests_of(files: Iterable[KeptFile]) -> set[str]:
    return {digest for file in files for digest in file.pieces}


def _dictionary(piece: bytes) -> "ZstdCompressionDict":
    import zstandard

    return zstandard.ZstdCompressionDict(piece, dict_type=zstandard.DICT_TYPE_RAWCONTENT)
