"""Reading just the needed columns of a user's copy of the Integrated Values Surveys."""

import csv
import re
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat

from driftmap_auditor.suites.ivs.items import ITEMS
from driftmap_core.errors import ConfigError

COUNTRY, YEAR, WEIGHT = "S003", "S020", "S017"
COLUMNS = {COUNTRY: "country", YEAR: "year", WEIGHT: "weight"} | {
    code: item.topic for code, item in ITEMS.items()
}
TITLE_LINES = 50  # searched for the header
MAX_LINE_CHARS = 100_000


def read_survey(path: Path) -> pd.DataFrame:
    """`COLUMNS` as floats, with NaN for a missing answer. Raises `ConfigError`."""
    try:
        with path.open("rb") as file:
            magic = file.read(4)
        if path.suffix.lower() in (".sav", ".zsav", ".dta"):
            table = _read_labelled(path)
        elif magic == b"PK\x03\x04":
            raise ConfigError(f"{path}: is a workbook or a zip file; give a CSV, .sav or .dta file")
        else:
            table = _read_csv(path)
    except OSError as error:
        raise ConfigError(f"{path}: cannot be read: {error.strerror}") from None
    except (ValueError, csv.Error, pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise ConfigError(f"{path}: cannot be read: {error}") from None
    return pd.DataFrame({code: _numbers(path, table[code], code) for code in COLUMNS})


def _read_labelled(path: Path) -> pd.DataFrame:
    read = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    names = read(str(path), metadataonly=True)[1].column_names
    wanted = {names[place]: code for place, code in _find_columns(str(path), names).items()}
    table = pd.DataFrame(read(str(path), usecols=list(wanted))[0]).rename(columns=wanted)
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="case"))


def _read_csv(path: Path) -> pd.DataFrame:
    # Only numbers are read, so another encoding in some other column does no harm.
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = list(islice(iter(lambda: file.readline(MAX_LINE_CHARS), ""), TITLE_LINES))
    if not lines:
        raise ConfigError(f"{path}:1: the file is empty")
    if "\0" in lines[0]:
        raise ConfigError(f"{path}:1: is not UTF-8 text; save the file as UTF-8 CSV")
    hits = [len(COLUMNS.keys() & set(re.findall(r"\w+", line.upper()))) for line in lines]
    header = hits.index(max(hits))
    separator = max(",;\t|", key=lines[header].count)
    names = next(csv.reader([lines[header]], delimiter=separator, skipinitialspace=True), [])
    wanted = _find_columns(f"{path}:{header + 1}", names)
    table = pd.read_csv(
        path,
        sep=separator,
        skiprows=header,
        usecols=list(wanted),
        index_col=False,
        dtype=str,
        skipinitialspace=True,
        skip_blank_lines=False,  # so that a row's place gives its line
        encoding="utf-8-sig",
        encoding_errors="replace",
    )
    table.columns = list(wanted.values())
    return table.set_axis(pd.RangeIndex(header + 2, header + 2 + len(table), name="line"))


def _find_columns(where: str, names: list[str]) -> dict[int, str]:
    found = {i: code for i, name in enumerate(names) if (code := name.strip().upper()) in COLUMNS}
    codes = list(found.values())
    if missing := [f"{code} ({topic})" for code, topic in COLUMNS.items() if code not in codes]:
        raise ConfigError(f"{where}: has no column {', '.join(missing)}")
    if len(codes) > len(COLUMNS):
        raise ConfigError(f"{where}: has the column {max(codes, key=codes.count)} twice")
    return found


def _numbers(path: Path, column: pd.Series, code: str) -> pd.Series:
    places, distinct = pd.factorize(column)  # a few distinct values, converted once each
    typed = pd.Series(distinct).astype(str).str.strip().str.replace("−", "-")
    values = pd.to_numeric(typed.str.replace(",", "."), errors="coerce").to_numpy(float)
    low, high = (ITEMS[code].low, ITEMS[code].high) if code in ITEMS else (0, np.inf)
    # Negative codes mean missing, but for -1 and -2 in Y003, which are scores.
    missing = typed.isin(["", "."]).to_numpy() | (values < min(low, 0))
    valid = np.isfinite(values) & (values >= low) & (values <= high)
    if code in (COUNTRY, YEAR):  # "2,017" must not pass for the year 2
        valid &= values == np.round(values)
    if (wrong := np.flatnonzero(~missing & ~valid)).size:
        row = column.index[np.argmax(places == wrong[0])]
        where = f"{path}:{row}" if column.index.name == "line" else f"{path}: case {row}"
        expected = f"a code from {low} to {high}" if code in ITEMS else "a plain number"
        raise ConfigError(f"{where}: {code} is {typed[wrong[0]][:40]!r}, but should be {expected}")
    return pd.Series(np.append(np.where(missing, np.nan, values), np.nan)[places], column.index)
