"""From a reply to what is compared of it, and the distance between two such samples."""

import json
import math
import re
from collections.abc import Callable
from functools import lru_cache

from driftmap_auditor.model.probes import Reply
from driftmap_auditor.model.sentinel import Sample, Signal
from driftmap_auditor.read.thinking import without_thinking

OPENING_CHARS = 160
PREFIX_SCALE = 12  # characters: two texts that share so many at their start are half alike
LENGTH_WEIGHT = 0.5
LENGTH_TOLERANCE = 0.25  # the natural log of a ratio of lengths that counts as none
LOGPROB_TOLERANCE = 0.04  # Hellinger distance; batching on a GPU alone moves it by about 0.01

_MONTHS = (
    "Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    "|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
# What changes with the clock or the request, and not with the model.
_VARIABLE = re.compile(
    rf"""
    \b(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day\b
    | \b(?:{_DAY}\ (?:of\ )?(?:{_MONTHS}) | (?:{_MONTHS})\.?\ {_DAY})\b
    | \b\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}
    | \d\d?:\d\d(?::\d\d)?(?:\ ?[AaPp][Mm]\b)?
    | \b(?=[a-f-]{{0,36}}\d)[0-9a-f-]{{8,}}\b
    | \d{{4,}}
    """,
    re.VERBOSE,
)


def sample_of(prompt: str, reply: Reply) -> Sample:
    text = without_thinking(reply.text) or reply.refusal or ""
    tools = "".join(f"[{name}] " for name in _tool_names(reply.tool_calls))
    masked = _VARIABLE.sub("#", text[: 4 * OPENING_CHARS])
    return Sample(
        prompt=prompt,
        opening=f"{tools}{masked}"[:OPENING_CHARS],
        length=len(masked) + len(text[4 * OPENING_CHARS :]),
        model=reply.model,
        logprobs=tuple((token, round(logprob, 3)) for token, logprob in reply.logprobs),
    )


def _tool_names(tool_calls: str | None) -> list[str]:
    """Calls that are not in OpenAI's form, or too long to have been kept whole, have no name."""
    try:
        calls = json.loads(tool_calls or "[]")
        calls = calls if isinstance(calls, list) else [calls]
        return sorted({str(call.get("function", call)["name"]) for call in calls})
    except (ValueError, AttributeError, LookupError, TypeError):
        return ["tool"]


def has_signal(sample: Sample, signal: Signal) -> bool:
    return {Signal.LOGPROBS: bool(sample.logprobs), Signal.MODEL: bool(sample.model)}.get(
        signal, True
    )


def text_distance(a: Sample, b: Sample) -> float:
    """How early the openings part, how few trigrams they share, and how the lengths differ."""
    ratio = abs(math.log((a.length + 1) / (b.length + 1)))
    distance = LENGTH_WEIGHT * min(max(ratio - LENGTH_TOLERANCE, 0), 1)
    if a.opening != b.opening:
        ours, theirs = _trigrams(a.opening), _trigrams(b.opening)
        distance += PREFIX_SCALE / (PREFIX_SCALE + _shared_start(a.opening, b.opening))
        distance += 1 - len(ours & theirs) / len(ours | theirs)
    return distance


def logprob_distance(a: Sample, b: Sample) -> float:
    """Hellinger's, between the first tokens' distributions. Unlisted tokens count as one."""
    ours, theirs = _probabilities(a), _probabilities(b)
    # A token that only one lists is at most as likely in the other as the last that it lists.
    pairs = [
        (ours.get(token, min(*ours.values(), p)), theirs.get(token, min(*theirs.values(), p)))
        for token, p in (ours | theirs).items()
    ]
    pairs.append((max(1 - sum(p for p, _ in pairs), 0), max(1 - sum(q for _, q in pairs), 0)))
    hellinger = math.sqrt(sum((math.sqrt(p) - math.sqrt(q)) ** 2 for p, q in pairs) / 2)
    return max(hellinger - LOGPROB_TOLERANCE, 0)


def model_distance(a: Sample, b: Sample) -> float:
    return float(a.model != b.model)


DISTANCES: dict[Signal, Callable[[Sample, Sample], float]] = {
    Signal.TEXT: text_distance,
    Signal.LOGPROBS: logprob_distance,
    Signal.MODEL: model_distance,
}


def _shared_start(a: str, b: str) -> int:
    differing = (at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y)
    return next(differing, min(len(a), len(b)))


@lru_cache(maxsize=4096)
def _trigrams(text: str) -> frozenset[str]:
    padded = f"  {text} "
    return frozenset(padded[start : start + 3] for start in range(len(padded) - 2))


def _probabilities(sample: Sample) -> dict[str, float]:
    return {token: math.exp(logprob) for token, logprob in sample.logprobs}
