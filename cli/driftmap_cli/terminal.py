"""Printing. Results go to standard output, progress to standard error."""

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

PIPE_WIDTH = 120
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def plain(text: str, style: str = "") -> Text:
    """Replaces control characters, so that the text cannot send escape sequences."""
    return Text(_CONTROL.sub("\ufffd", text), style)


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit with code 1. A closed standard error must not stop an audit."""
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())
        if not self.stderr:
            raise BrokenPipeError


def _console(*, stderr: bool = False) -> Console:
    console = _Console(stderr=stderr, highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = PIPE_WIDTH
    return console


def say(text: str = "", style: str = "") -> None:
    console = _console()
    console.print(plain(text, style), soft_wrap=not console.is_terminal)


def note(text: str) -> None:
    _console(stderr=True).print(plain(text), soft_wrap=True)


def say_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def say_table(columns: Sequence[str], rows: Sequence[Sequence[str]], title: str = "") -> None:
    if title:
        say(title, "italic")
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for column in columns:
        table.add_column(plain(column), overflow="fold")
    for row in rows:
        table.add_row(*map(plain, row))
    _console().print(table)


@contextmanager
def progress_bar(title: str, unit: str = "probes") -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal; in a log, a line at each tenth."""
    console = _console(stderr=True)
    if not console.is_terminal:
        yield _progress_lines(title, unit)
        return
    columns = (BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    heading = TextColumn("{task.description}", markup=False)
    with Progress(heading, *columns, console=console, transient=True) as bar:
        task = bar.add_task(plain(title).plain, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _progress_lines(title: str, unit: str) -> Callable[[int, int], None]:
    last = None

    def show(done: int, total: int) -> None:
        nonlocal last
        if (step := (10 * done // max(total, 1), total)) != last:
            last = step
            note(f"{title}: {done:,} of {total:,} {unit}")

    return show
