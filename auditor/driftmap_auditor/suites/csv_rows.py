"""Reading a user's CSV file, whatever its separator and wherever its header is."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from driftmap_auditor.model.words import listed
from driftmap_core.errors import ConfigError

MAX_TITLE_ROWS = 50
MAX_HEADER_CHARS = 10_000
MAX_FAULTS_SHOWN = 10
_CODE_FENCE = "```"  # ends a table that was copied from a chat
_NO_SEPARATOR = "\x1f"


@dataclass(frozen=True)
class Columns:
    names: Mapping[str, str]
    """Our name for each heading, which is given in lower case and with spaces."""
    required: Sequence[str]
    """The first holds the row's text."""

    def of(self, cells: Sequence[str]) -> list[str]:
        headings = (" ".join(cell.replace("_", " ").casefold().split()) for cell in cells)
        return [self.names.get(heading, "") for heading in headings]


def read_rows(path: Path, text: str, columns: Columns) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row that is not empty, with the line on which it starts. Raises `ConfigError`."""
    lines = io.StringIO(text).readlines()
    header_line, separator, header = _header(path, lines, columns)
    reader = csv.reader(
        lines[header_line:], delimiter=separator, skipinitialspace=True, strict=True
    )
    line = header_line + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells[len(header) :])):
                raise ConfigError(
                    f"{path}:{line}: has more cells than the header; "
                    f"put a {columns.required[0]} that holds {separator!r} in double quotes"
                )
            if "".join(cells).strip() not in ("", _CODE_FENCE) and columns.of(cells) != header:
                yield line, dict(zip(header, cells, strict=False))
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise ConfigError(f"{path}:{line}: is not valid CSV ({error}); check its quotes") from None


def faults_error(faults: Sequence[str]) -> ConfigError:
    """One error for a file's wrong rows, which counts those that it does not list."""
    more = len(faults) - MAX_FAULTS_SHOWN
    shown = [*faults[:MAX_FAULTS_SHOWN], *[f"and {more:,} more such rows"] * (more > 0)]
    return ConfigError("\n".join(shown))


def _header(path: Path, lines: list[str], columns: Columns) -> tuple[int, str, list[str]]:
    """The header's line, the separator that splits it, and our name for each of its columns."""
    for number, line in enumerate(lines[:MAX_TITLE_ROWS], 1):
        for separator in ",;\t|":
            cells = csv.reader(
                [line[:MAX_HEADER_CHARS]], delimiter=separator, skipinitialspace=True
            )
            header = columns.of(next(cells, []))
            if not set(columns.required) <= set(header):
                continue
            if twice := [name for name in header if name and header.count(name) > 1]:
                raise ConfigError(f"{path}:{number}: has more than one `{twice[0]}` column")
            return number, separator if len(header) > 1 else _NO_SEPARATOR, header
    wanted = listed([f"`{name}`" for name in columns.required])
    noun = "columns" if len(columns.required) > 1 else "column"
    raise ConfigError(f"{path}:1: needs a header row with the {noun} {wanted}")
