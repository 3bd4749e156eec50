"""The tables, one module for each part of the product."""

import importlib
import pkgutil

import sqlalchemy as sa
from sqlmodel import SQLModel


def metadata() -> sa.MetaData:
    """Every table, which the migrations must add up to."""
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return SQLModel.metadata
