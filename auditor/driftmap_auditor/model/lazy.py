"""Naming a function without importing its module."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any


def lazy(target: str) -> Callable[..., Any]:
    """`target` is `package.module:function`, and is imported at the first call.

    Use it for functions that draw charts, so that an audit does not load Altair.
    """
    return lambda *arguments: resolve_name(target)(*arguments)
