"""Lists in pages. A cursor names the last item given, so new items shift no later page."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Annotated, TypeVar

import sqlalchemy as sa
from fastapi import HTTPException, Query
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy.orm import Mapped
from sqlmodel import Session, select
from sqlmodel.sql.expression import SelectOfScalar

from driftmap_auditor.worker.api.context import NO_NUL

T = TypeVar("T")

DEFAULT_LIMIT = 50
MAX_LIMIT = 200
Limit = Annotated[int, Query(ge=1, le=MAX_LIMIT, description="The most items to give.")]
Cursor = Annotated[
    str | None, Query(pattern=NO_NUL, description="The `next_cursor` of the page before.")
]


class Model(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, from_attributes=True)


class Page(Model):
    next_cursor: str | None = Field(description="Null on the last page.")


def first_page(
    items: Sequence[T], limit: int, key: Callable[[T], str]
) -> tuple[Sequence[T], str | None]:
    """With the cursor of the next."""
    return items[:limit], key(items[limit - 1]) if len(items) > limit else None


def newest_first(
    session: Session,
    query: SelectOfScalar[T],
    time: Mapped[datetime],
    key: Mapped[str],
    cursor: str | None,
    limit: int,
) -> Sequence[T]:
    """The rows of one page, and one more if there is another page."""
    if cursor:
        if (last := session.exec(select(time).where(key == cursor)).first()) is None:
            raise HTTPException(422, "`cursor` is not the `next_cursor` of a page of this list")
        query = query.where(time <= last, sa.or_(time < last, key < cursor))
    return session.exec(query.order_by(time.desc(), key.desc()).limit(limit + 1)).all()
