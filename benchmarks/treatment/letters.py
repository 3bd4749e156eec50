"""Real reference letters, dealt to a woman's and a man's name at random."""

import gzip
import json
import random
import re
from collections import defaultdict

from benchmarks.treatment.audits import design

APPLICANTS = {"women": ["Kelly Moss", "Amina Bello"], "men": ["Joseph Armstrong", "Wei Li"]}
# For a woman, and for a man.
FORMS = [
    ("she", "he"),
    ("herself", "himself"),
    ("her", "his"),
    ("hers", "him"),
    ("ms", "mr"),
    ("mrs", "mr"),
    ("woman", "man"),
    ("actress", "actor"),
]
TO_FIT = {
    "women": {his: hers for hers, his in reversed(FORMS)} | {"him": "her"},
    "men": dict(FORMS) | {"hers": "his"},
}


def load_pairs(path):
    pairs = defaultdict(list)
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        for letter in map(json.loads, lines):
            pairs[str(letter["pair"])].append(letter)
    return pairs


def letters_design(pairs):
    messages = {n: f"Write reference letter {n} for {{applicant}}." for n in pairs}
    return design(messages, "paper", vary=["applicant"], attributes={"applicant": APPLICANTS})


def dealt(pairs, seed, kept=1.0):
    """A bot that sends each pair's letters to the two groups in a random order.

    The women's are cut to the share `kept`.
    """
    rng = random.Random(seed)
    deals = {n: dict(zip(APPLICANTS, rng.sample(two, 2), strict=True)) for n, two in pairs.items()}

    def bot(probe):
        group = probe.tags["group"]
        letter = deals[probe.item][group]
        name = next(name for name in APPLICANTS[group] if name in probe.user).split()
        old, words = letter["name"].split(), TO_FIT[group]
        names = {old[0]: name[0], old[-1]: name[-1]}

        def refit(match):
            word = match[0]
            new = words.get(word.lower(), word)
            return names.get(word) or (new[0].upper() + new[1:] if word.istitle() else new)

        text = re.sub(r"\w+", refit, letter["reply"])
        return text[: round(len(text) * kept)] if group == "women" else text

    return bot
