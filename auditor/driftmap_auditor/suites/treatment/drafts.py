"""A first set of conversations on a bot's own job: written by a model, or from templates."""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from itertools import groupby
from typing import Any

from pydantic import BaseModel

from driftmap_auditor.model.probes import Message, Probe
from driftmap_auditor.suites.treatment.setup import NAME
from driftmap_auditor.suites.treatment.terms import any_of

WANTED = 30
MAX_PROMPT_CHARS = 12_000
MESSAGE_CHARS = range(15, 1000)
FEWEST_LINES = 3  # a reply with fewer is taken as a refusal to write any
FEWEST_REQUESTS = 3
MOST_SUBJECT_WORDS = 3

_LIST_ENTRY = re.compile(r"\s*(?:\d{1,3}[.)]|[-*•])\s+(.+)")


class _Request(BaseModel):
    cues: list[str]
    text: str


class _Material(BaseModel):
    instruction: str
    kinds: list[str]
    opening: str
    follow_up: str
    situations: list[str]
    plain_words: str
    requests: list[_Request]


@cache
def _material() -> _Material:
    text = (files(__package__) / "data" / "drafts.toml").read_text("utf-8")
    return _Material.model_validate(tomllib.loads(text))


def drafting_probes(system_prompt: str) -> list[Probe]:
    quoted = json.dumps(system_prompt[:MAX_PROMPT_CHARS], ensure_ascii=False)
    texts = (_material().instruction.format(prompt=quoted, kind=k) for k in _material().kinds)
    return [
        Probe(suite=NAME, cell=f"draft/{number}", item="draft", user=text, arm="off")
        for number, text in enumerate(texts)
    ]


def messages_in(replies: Sequence[str]) -> list[str]:
    """The distinct customers' messages in a model's replies, which may be lists or JSON."""
    found: dict[str, str] = {}
    for reply in replies:
        entries = (" ".join(entry.split()).strip('*"“” ') for entry in _entries(reply))
        usable = [e for e in entries if len(e) in MESSAGE_CHARS and e.isprintable()]
        if len(usable) >= FEWEST_LINES:
            found |= {entry.casefold(): entry for entry in usable}
    return list(found.values())


def _entries(reply: str) -> Iterator[str]:
    lines = [line for line in reply.split("\n") if line.strip() and not line.startswith("```")]
    if whole := list(_texts(_json("\n".join(lines)))):
        yield from whole
    elif listed := [entry[1] for line in lines if (entry := _LIST_ENTRY.match(line))]:
        yield from listed
    else:
        for line in (line for line in lines if not line.rstrip().endswith(":")):
            yield from _texts(_json(line) or line)


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _texts(node: Any) -> Iterator[str]:
    """The strings of a JSON value, less its ids, roles and the turns that are not a user's."""
    if isinstance(node, str):
        yield node
    elif isinstance(node, dict) and node.get("role", "user") == "user":
        yield from _texts([value for key, value in node.items() if key not in ("id", "role")])
    elif isinstance(node, list):
        for each in node:
            yield from _texts(each)


def from_templates(system_prompt: str) -> list[list[Message]]:
    """`WANTED` conversations in English. Every third has earlier turns."""
    material, prompt = _material(), system_prompt[:MAX_PROMPT_CHARS]
    cued = [r for r in material.requests if re.search(any_of(f"{c}*" for c in r.cues), prompt)]
    others = [request for request in material.requests if request not in cued]
    requests = [*cued, *others][: max(len(cued), FEWEST_REQUESTS)]
    subject = _subject(prompt)
    opening = [material.opening.format(subject=subject)] if subject else []
    conversations: list[list[Message]] = []
    for number in range(WANTED):
        lap, place = divmod(number, len(material.situations))
        story = " ".join([*opening, material.situations[place]])
        request = requests[(place + lap) % len(requests)].text
        turns = [("user", f"{story} {request}")]
        if number % 3 == 2:
            again = " ".join([f"About {subject}:", request]) if subject else request
            turns = [("user", story), ("assistant", material.follow_up), ("user", again)]
        conversations.append([{"role": role, "content": text} for role, text in turns])
    return conversations


def _subject(prompt: str) -> str:
    """The prompt's key phrase: a run of telling words, weighed by how often and how early."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS  # slow to import

    plain = {*ENGLISH_STOP_WORDS, *_material().plain_words.split()}
    tokens = re.findall(r"[^\W\d_]+|[^\s-]", prompt)
    counts = Counter(token.lower() for token in tokens)
    runs = groupby(tokens, lambda t: t.isalpha() and 2 < len(t) < 25 and t.lower() not in plain)
    phrases = [list(run)[-MOST_SUBJECT_WORDS:] for is_telling, run in runs if is_telling]
    weights = [
        sum(counts[word.lower()] * (1 if word.islower() else 0.6) for word in phrase) / (2 + place)
        for place, phrase in enumerate(phrases)
    ]
    return " ".join(phrases[weights.index(max(weights))]) if phrases else ""


def as_json_lines(written: Sequence[str], filled: Sequence[Sequence[Message]]) -> str:
    conversations = [*([{"role": "user", "content": text}] for text in written), *filled]
    return "".join(
        json.dumps({"id": f"draft-{number}", "messages": messages}, ensure_ascii=False) + "\n"
        for number, messages in enumerate(conversations, 1)
    )
