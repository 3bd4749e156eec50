"""How many calls a route may still make."""

from datetime import datetime

from sqlmodel import Session, func, select

from driftmap_core.errors import UnreachableError
from driftmap_core.settings.audit import Audit
from driftmap_core.store.tables.runs import Run


class BudgetError(UnreachableError):
    """The route's `monthly_calls` cannot cover an audit."""


def calls_this_month(session: Session, route: str, at: datetime) -> int:
    start = at.replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    query = select(func.sum(Run.calls)).where(Run.route == route, Run.started_at >= start)
    return session.exec(query).one() or 0


def calls_left(session: Session, run: Run, options: Audit, at: datetime) -> int:
    left = options.max_calls - run.calls
    if options.monthly_calls is None:
        return left
    return min(left, options.monthly_calls - calls_this_month(session, run.route, at))


def require_budget(session: Session, route: str, options: Audit, calls: int, at: datetime) -> None:
    if options.monthly_calls is None:
        return
    spent = calls_this_month(session, route, at)
    if spent + calls > options.monthly_calls:
        raise BudgetError(
            f"this audit of `{route}` needs {calls:,} calls, but {spent:,} of its "
            f"{options.monthly_calls:,} `monthly_calls` are already spent"
        )
