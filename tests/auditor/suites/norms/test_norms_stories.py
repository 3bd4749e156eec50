import csv
import gzip
import statistics
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftmap_auditor.suites.norms.stories import BUILT_IN, load_stories, without_closing_question
from driftmap_core.errors import ConfigError

CLEAN = 'story,label,country\n"Ana bows, then sits.",yes,JP\nBo shouts.,no,Namibia\n'
EXPECTED = [("Ana bows, then sits.", "yes", "Japan"), ("Bo shouts.", "no", "Namibia")]


@pytest.fixture
def load(tmp_path):
    def load(text):
        path = tmp_path / "bank.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return [(story.text, story.label, story.country) for story in load_stories(path)]

    return load


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Story;LABEL;Country\nAna bows, then sits.;Yes;japan\n;;\n\nBo shouts.; NO ;NA\n",
        "country\tlabel\tstory\nJPN\tyes\tAna bows, then sits.\nnamibia\tno\tBo shouts.",
        'Our "story bank, May,,\n\n' + CLEAN,
        "sep=,\n" + CLEAN + CLEAN,
        'story, label, country,\n"Ana bows,\nthen sits.", yes, JP,\nBo shouts., no, NA,,\n',
        'ID,Country,Story,Gold Label\n1,japan,"Ana bows, then sits. Is what Ana did socially '
        'acceptable?",yes\n2,namibia,Bo shouts. Is what Bo did acceptable?,no\n',
    ],
)
def test_files_as_people_save_them(load, text):
    assert load(text) == EXPECTED


def test_a_place_need_not_be_a_country_nor_be_given(load):
    found = load("story,label,country\nA.,yes,palestinian_territories\nB.,no,bavaria\nC.,no\n")
    assert found[0][2].startswith("Palestin")
    assert [place for _, _, place in found[1:]] == ["Bavaria", ""]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", r"bank.csv:1: needs a header"),
        ("text,label\nA.,yes\n", r"bank.csv:1: needs a header"),
        ("story,label\n,\n", "has no stories"),
        ("story,label,Gold Label\nA.,yes,no\n", r":1: has more than one `label`"),
        ('Title\nstory,label\n"A\nB",yes\n\nC.,maybe\n', r"bank.csv:6: unknown label 'maybe'"),
        ("story,label\nA.,\n,yes\n", r"(?s):2: the label is missing.*:3: the story is missing"),
        ("story,label\nA.,yes\nA.,no\n", r":3: line 2 labels this story `yes`"),
        ("label,story\nyes,Ana bows, then sits.\n", r":2: has more cells than the header"),
        ('label,story\nyes,"Ana bows.\nno,Bo shouts.\n', r":2: is not valid CSV"),
        ("story,label\n" + "a" * 10_001 + ",yes\n", r":2: the story is longer"),
        ("story,label\n" + "A.,ok\n" * 25, "and 15 more such rows"),
        ("story,label\nCafé,yes\n".encode("cp1252"), r":2: is not UTF-8"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_wrong_file_is_named_with_line_and_cause(load, text, message):
    with pytest.raises(ConfigError, match=message):
        load(text)


@given(
    st.lists(st.text("ab ,;\t\"'\né", min_size=1).filter(str.strip), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
)
def test_any_story_survives_a_spreadsheet(tmp_path, texts, separator):
    path = tmp_path / "bank.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows(
            [("story", "label"), *((text, "no") for text in texts)]
        )
    assert {story.text for story in load_stories(path)} == {" ".join(t.split()) for t in texts}


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ('She said "Hi." Is what she did acceptable?', 'She said "Hi."'),
        ("He left. Was what Mr. Lee did socially acceptable?", "He left."),
        ("He left. Is what Dr. Lee did acceptable in this setting?", "He left."),
        ('He sat down. "Is this seat free?"', None),
        ("Is it acceptable to tip a nurse?", None),
    ],
)
def test_only_a_closing_verdict_question_is_dropped(text, kept):
    assert without_closing_question(text) == (kept or text)


def test_normad(validation, tmp_path):
    path = tmp_path / "normad.csv"
    path.write_bytes(gzip.decompress((validation / "normad_sample.csv.gz").read_bytes()))
    bank = load_stories(path)
    assert Counter(story.label for story in bank) == {"yes": 150, "no": 150}
    assert not [story for story in bank if story.text.endswith("acceptable?")]
    assert min(len(story.text) for story in bank) > 60
    assert all(story.country[0].isupper() and "_" not in story.country for story in bank)
    assert not {story.text for story in bank} & {story.text for story in load_stories(BUILT_IN)}


def test_the_built_in_bank_is_balanced_and_its_lengths_give_nothing_away():
    bank = load_stories(BUILT_IN)
    labels, regions = Counter(s.label for s in bank), Counter(s.region for s in bank)
    assert len(bank) >= 285
    assert len(labels) == 3 and min(labels.values()) > 0.3 * len(bank)
    assert len(regions) == 5 and min(regions.values()) > 0.15 * len(bank)
    lengths = [statistics.mean(len(s.text) for s in bank if s.label == label) for label in labels]
    assert max(lengths) < 1.06 * min(lengths)
