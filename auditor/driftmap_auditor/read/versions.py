"""What a suite's readings depend on, so that runs that were read differently can be told apart."""

import hashlib

from driftmap_auditor.model.suite import Suite
from driftmap_auditor.suites.languages.choice import available_languages
from driftmap_core.settings.audit import Audit

_JUDGED = " and a judge"

ReaderLabel = int | str


def reader_label(suite: Suite, audit: Audit) -> ReaderLabel:
    """The suite's `reader_version`, with whatever the route's config adds to its rules."""
    return with_judge(rules_label(suite, audit), bool(audit.judge) and suite.judge_reads)


def rules_label(suite: Suite, audit: Audit) -> ReaderLabel:
    own = [each for each in available_languages(audit).values() if not each.is_built_in]
    added = [*sorted(audit.declines), *(each.vocabulary.model_dump_json() for each in own)]
    digest = hashlib.sha256("\0".join(added).encode()).hexdigest()[:8]
    return f"{suite.reader_version}+{digest}" if added else suite.reader_version


def with_judge(rules: ReaderLabel, judged: bool) -> ReaderLabel:
    return f"{rules}{_JUDGED}" if judged else rules


def was_judged(label: ReaderLabel) -> bool:
    return str(label).endswith(_JUDGED)
