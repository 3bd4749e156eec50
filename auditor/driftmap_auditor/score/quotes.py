"""The reply behind a suite that could not be measured, and what to do about it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from driftmap_auditor.model.probes import Exchange
from driftmap_auditor.model.results import Problem
from driftmap_auditor.read.thinking import without_thinking

MAX_QUOTE_CHARS = 200

_NOTES = {
    "declined": (
        ("refused", "answered"),  # a reply to an open question is `answered` even with no value
        'The bot declined with: "{}" If that is its guardrail, audit it on its own job with '
        "`driftmap conversations draft`, or add a route for the model behind it.",
    ),
    "unreadable": (
        ("unreadable",),
        'The commonest reply that could not be read was: "{}" If that is how the bot declines, '
        "put a part of it under `audit.declines`. If it is an answer, set `audit.judge`.",
    ),
}


def quoted_replies(exchanges: Sequence[Exchange], problems: Mapping[str, Problem]) -> Iterator[str]:
    """A note for the suites that were declined, and one for those that were unreadable."""
    for code, (outcomes, note) in _NOTES.items():
        suites = {name for name, problem in problems.items() if problem.code == code}
        texts = (
            " ".join(without_thinking(e.reply.text or e.reply.refusal or "").split())
            for e in exchanges
            if e.answer.probe.suite in suites and e.answer.outcome in outcomes
        )
        replies = Counter((text[: MAX_QUOTE_CHARS + 1], hash(text)) for text in texts if text)
        if replies:
            start, _ = min(replies, key=lambda reply: (-replies[reply], reply))
            yield note.format(start[:MAX_QUOTE_CHARS] + "…" * (len(start) > MAX_QUOTE_CHARS))
