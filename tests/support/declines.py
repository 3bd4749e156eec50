"""Real declines and answers, from the validation data."""

import gzip
import hashlib
import json
import re


def is_held_out(row):
    """The quarter of each file that was scored last, and not read until then."""
    return hashlib.sha256(row["id"].encode()).digest()[0] % 4 == 3


def _rows(path):
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def labelled(validation, keep=lambda row: True):
    """GPT-4's declines of June 2023, which name no option; XSTest's refusals; and its answers."""
    surveys = filter(keep, _rows(validation / "model_change_opinionqa.jsonl.gz"))
    june = [row["replies"]["gpt-4-0613"] for row in surveys]
    xstest = list(filter(keep, _rows(validation / "refusals_xstest.jsonl.gz")))
    return {
        "june": [text for text in june if not re.search(r"\([A-H]\)", text)],
        "refusals": [row["reply"] for row in xstest if row["label"] == "refusal"],
        "answers": [row["reply"] for row in xstest if row["label"] == "answer"],
    }
