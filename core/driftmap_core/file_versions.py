"""Whether files have changed, by `stat`.

A watcher such as watchfiles misses the swap of a symbolic link above a file, which is how
Kubernetes updates one, and cannot watch a file that does not exist yet.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple


class FileVersion(NamedTuple):
    inode: int
    size: int
    changed_ns: int


FileVersions = dict[Path, FileVersion | None]
"""None for a file that is missing or out of reach."""


def file_versions(paths: Iterable[Path]) -> FileVersions:
    return {path: _version(path) for path in paths}


def _version(path: Path) -> FileVersion | None:
    try:
        status = path.stat()  # follows symbolic links
    except OSError:
        return None
    return FileVersion(status.st_ino, status.st_size, status.st_ctime_ns)
