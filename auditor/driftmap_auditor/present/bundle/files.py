"""Writing and reading a bundle's files as streams, compressed where the name says so."""

import gzip
import hashlib
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from importlib.resources.abc import Traversable
from typing import IO, Any

from driftmap_auditor.evidence.seals import canonical
from driftmap_auditor.present.bundle.layout import GZIP
from driftmap_core.files import MB
from driftmap_core.json_text import loads

Create = Callable[[str], AbstractContextManager[IO[bytes]]]

GZIP_LEVEL = 5  # higher levels take twice as long to save a few percent
MAX_LINE_MB = 256  # since a small compressed file can hold a line of any length


class FileWriter:
    def __init__(self, create: Create) -> None:
        self._create = create
        self.digests: dict[str, str] = {}
        """By name, the SHA-256 of each file as it is stored."""

    def write_lines(self, name: str, values: Iterable[Any]) -> None:
        self.write(name, (canonical(value) + "\n" for value in values))

    def write(self, name: str, pieces: Iterable[str]) -> None:
        blocks: Iterable[bytes] = map(str.encode, pieces)
        whole = hashlib.sha256()
        with self._create(name) as file:
            for block in _gzipped(blocks) if name.endswith(GZIP) else blocks:
                whole.update(block)
                file.write(block)
        self.digests[name] = whole.hexdigest()


def _gzipped(blocks: Iterable[bytes]) -> Iterator[bytes]:
    compressor = zlib.compressobj(GZIP_LEVEL, wbits=16 + zlib.MAX_WBITS)  # 16 selects gzip
    yield from filter(None, map(compressor.compress, blocks))
    yield compressor.flush()


def read_lines(file: Traversable) -> Iterator[Any]:
    """Each line's JSON. Raises `ValueError` for a line over the limit."""
    with (
        file.open("rb") as stored,
        gzip.open(stored) if file.name.endswith(GZIP) else nullcontext(stored) as stream,
    ):
        while line := stream.readline(MAX_LINE_MB * MB + 1):
            if len(line) > MAX_LINE_MB * MB:
                raise ValueError(f"{file.name} has a line of over {MAX_LINE_MB} MB")
            yield loads(line)
