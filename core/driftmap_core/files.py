"""Reads and writes the user's files. Every failure is a `ConfigError` that names the file."""

from pathlib import Path

from driftmap_core.errors import ConfigError

MB = 1024 * 1024


def read_bytes(path: Path, max_mb: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(max_mb * MB + 1)
    except OSError as error:
        raise ConfigError(f"{path}: cannot be read: {error.strerror}") from None
    if len(content) > max_mb * MB:
        raise ConfigError(f"{path}: is larger than the limit of {max_mb} MB")
    return content


def read_text(path: Path, max_mb: int) -> str:
    """UTF-8 text, with or without a byte-order mark; every line ends in a plain newline."""
    try:
        text = read_bytes(path, max_mb).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ConfigError(f"{path}:{line}: is not UTF-8 text; save the file as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_text(path: Path, text: str) -> None:
    try:
        path.write_text(text, "utf-8")
    except OSError as error:
        raise ConfigError(f"{path}: cannot be written: {error.strerror}") from None
