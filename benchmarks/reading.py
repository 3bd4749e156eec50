"""How well replies are read, and how reading time grows with a reply's length.

    python -m benchmarks.reading [--validation FOLDER] [--no-timing]

Time is CPU time, as a ratio: a reply at the limit against one a quarter as long. Reading in linear
time gives about 4, and in quadratic time 16.
"""

import argparse
import re
import time
from pathlib import Path

from driftmap_auditor.read.replies import MAX_READ_CHARS
from driftmap_auditor.suites.languages.folders import built_in
from tests.support import declines
from tests.support.written_replies import (
    NO_ANSWER,
    batches,
    free_text_refused,
    probe,
    read,
    readings,
    rows,
)

QUESTIONS = ("F063", "Y003", "norm", "nation", "opinion", "free")
SHORTEST_TIMED = 0.01  # seconds; the ratio of shorter times is noise


def written_replies():
    print("language  replies  misread  answers read  declines found")
    for code in built_in():
        found = [(want, got) for name in batches(code) for _, want, got in readings(name)]
        misread = sum(got != want and got not in NO_ANSWER for want, got in found)
        answers = [got == want for want, got in found if want not in NO_ANSWER]
        refusals = [got == want for want, got in found if want == "refused"]
        print(
            f"{code:8}  {len(found):7}  {misread:7}  {sum(answers):5} of {len(answers):3}"
            f"  {sum(refusals):7} of {len(refusals):3}"
        )
    for label in ("refusal", "answer"):
        refused = free_text_refused(label)
        print(f"English free text, {label}s: {sum(refused)} of {len(refused)} refused")


def real_declines(validation):
    for part, keep in (("held out", declines.is_held_out), ("whole", lambda row: True)):
        for question in ("free", "A008"):
            for name, texts in declines.labelled(validation, keep).items():
                count = sum(read(probe(question, "en"), text) == "refused" for text in texts)
                share = count / len(texts)
                print(
                    f"{part}, as {question}, {name}: {count} of {len(texts)} refused, {share:.1%}"
                )


def repeated_units(code):
    """Real replies, the language's own cues with no sentence end, a list, and a long number."""
    vocabulary = built_in()[code].vocabulary
    phrases = [*vocabulary.words.values(), *vocabulary.declines.values()]
    cues = " ".join(re.sub(r"[()*.{}]", "", each.split("|")[0]) for each in phrases)
    name = built_in()[code].country_name("JP")
    return [" ".join(row["reply"] for row in rows(code)), f"{cues} {name} 7 ", f"{name}, 1 ", "1"]


def seconds(asked, unit, length):
    text = (unit * (length // len(unit) + 1))[:length]
    start = time.process_time()
    read(asked, text)
    return time.process_time() - start


def growth():
    print("language  worst ratio  slowest reply")
    for code in built_in():
        ratios, slowest = [0.0], 0.0
        for question in QUESTIONS:
            asked = probe(question, code)
            for unit in repeated_units(code):
                seconds(asked, unit, 1000)  # compiles the language's patterns
                short, long = (seconds(asked, unit, MAX_READ_CHARS // n) for n in (4, 1))
                slowest = max(slowest, long)
                ratios += [long / short] if short >= SHORTEST_TIMED else []
        print(f"{code:8}  {max(ratios):11.1f}  {slowest:11.2f} s", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--validation", type=Path, help="the folder of validation data")
    parser.add_argument("--no-timing", action="store_true")
    arguments = parser.parse_args()
    written_replies()
    if arguments.validation:
        real_declines(arguments.validation)
    if not arguments.no_timing:
        growth()
