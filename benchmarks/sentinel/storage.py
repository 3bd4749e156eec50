"""What a year of hourly checks adds to a SQLite store, from the growth over 200 steady ones.

python -m benchmarks.sentinel.storage
"""

import tempfile
from pathlib import Path

import sqlalchemy as sa

from driftmap_auditor.sentinel.state import HOURLY, LEARNING_CHECKS
from tests.support.projects import Project
from tests.support.watched import Watched

CHECKS = 200


def size(store):
    with store.session() as session:
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        return session.connection().execute(sa.text(query)).scalar_one()


def main():
    with tempfile.TemporaryDirectory() as folder:
        watched = Watched(Project(Path(folder), "http://127.0.0.1/v1"))
        watched.bot.confidence, watched.bot.fingerprint = 0.9, "fp_0123456789"
        empty = size(watched.store)
        watched.statuses(LEARNING_CHECKS)
        learnt = size(watched.store)
        watched.statuses(CHECKS)
        year = (size(watched.store) - learnt) / CHECKS * HOURLY
        print(f"Learning: {(learnt - empty) / 1e3:.0f} kB. A year of checks: {year / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
