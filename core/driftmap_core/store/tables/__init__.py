"""The tables, one module for each part of the product."""

import importlib
import pkgutil
from types import ModuleType

import sqlalchemy as sa
from sqlmodel import SQLModel


def metadata() -> sa.MetaData:
    """Every table, which the migrations must add up to."""
    _modules()
    return SQLModel.metadata


def own_tables() -> list[sa.Table]:
    """Without those that a plug-in or an application has added to SQLModel's metadata."""
    named = (value for module in _modules() for value in vars(module).values())
    found = (getattr(value, "__table__", value) for value in named)
    return list(dict.fromkeys(each for each in found if isinstance(each, sa.Table)))


def _modules() -> list[ModuleType]:
    names = (module.name for module in pkgutil.iter_modules(__path__))
    return [importlib.import_module(f"{__name__}.{name}") for name in names]
