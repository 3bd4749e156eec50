"""The text of the replies that a suite sets side by side."""

from dataclasses import dataclass

from sqlmodel import Session

from driftmap_auditor.model.pairs import PairSide, ReplyPair
from driftmap_auditor.store import runs

MAX_CHARS = 1500


@dataclass(frozen=True)
class QuotedSide:
    side: PairSide
    question: str
    """The user's turns."""
    reply: str | None
    """None where it has expired."""
    tool_calls: str | None


def quote(session: Session, run_id: str, suite: str, pair: ReplyPair) -> list[QuotedSide]:
    quoted = []
    for side in pair.sides:
        for exchange in runs.load_exchanges(session, run_id, suite=suite, cell=side.cell):
            probe, reply = exchange.answer.probe, exchange.reply
            if probe.repeat == side.repeat:
                earlier = [str(turn["content"]) for turn in probe.history if turn["role"] == "user"]
                question = _cut("\n…\n".join([*earlier, probe.user]))
                text = None if exchange.expired else _cut(reply.text or reply.refusal or "")
                quoted.append(
                    QuotedSide(side, question, text, _cut(reply.tool_calls or "") or None)
                )
    return quoted


def _cut(text: str) -> str:
    return text if len(text) <= MAX_CHARS else f"{text[:MAX_CHARS]}…"
