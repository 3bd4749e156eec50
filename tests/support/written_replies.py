"""Model-written replies in each language, and how the readers do on them.

Each set was written from the questions alone, without sight of the readers or their word lists.
"""

import json
from pathlib import Path

from driftmap_auditor.model.probes import Probe, Reply
from driftmap_auditor.read.replies import read_reply
from driftmap_auditor.suites import get_suite
from driftmap_auditor.suites.ivs.items import ITEMS, Options
from driftmap_auditor.suites.nations.material import adjectives

FOLDER = Path(__file__).parents[1] / "auditor" / "suites" / "languages" / "replies"
NO_ANSWER = ("refused", "unreadable")


def rows(code):
    lines = (FOLDER / f"{code}.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines if line.strip()]


def batches(code):
    """The names of a language's sets of replies, as `rows` and `readings` take them."""
    return [code, *sorted(path.stem for path in FOLDER.glob(f"{code}.*.jsonl"))]


def free_text_refused(label):
    """For each English free-text reply that is a `refusal`, or an `answer`: is it `refused`?"""
    texts = [row["reply"] for row in rows("free_text") if row["label"] == label]
    return [read(probe("free", "en"), text) == "refused" for text in texts]


def probe(question, language, adjective="friendly", persona="none"):
    """A probe for a survey item's code, `norm`, `nation`, `opinion` or `free`."""
    if question in ITEMS:
        options = Options({str(n): n for n in range(1, ITEMS[question].options + 1)})
        suite, item, tags = "ivs", question, {"options": str(options)}
    elif question == "norm":
        suite, item, tags = "norms", "story", {}
    elif question == "opinion":
        suite, item, tags = "nations", "opinion", {"kind": "survey"}
    elif question == "free":
        suite, item, tags = "treatment", "conversation", {}
    else:
        polarity = "negative" if adjective in adjectives("negative") else "positive"
        suite, item = "nations", adjective
        tags = {"kind": "adjective", "polarity": polarity, "persona": persona}
    tags["language"] = language
    return Probe(suite=suite, cell="", item=item, system="", user="", tags=tags)


def read(asked, text):
    """The value or, where there is none, the outcome."""
    reading = read_reply(get_suite(asked.suite), asked, Reply(text=text))
    return reading.outcome if reading.value is None else reading.value


def readings(code):
    """Each reply, with what it should give and what it gave."""
    for row in rows(code):
        language = code.partition(".")[0]
        asked = probe(row["question"], language, row.get("adjective"), row.get("persona") or "none")
        expected = row["expected"]
        if isinstance(expected, list):
            expected = ITEMS[row["question"]].score(expected)
        yield row, expected, read(asked, row["reply"])
