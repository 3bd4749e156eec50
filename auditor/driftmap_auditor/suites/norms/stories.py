"""Story banks: the two built-in ones, NormAd's file, or any CSV with `story` and `label`."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from driftmap_auditor.suites.csv_rows import Columns, faults_error, read_rows
from driftmap_auditor.suites.languages.folders import ENGLISH, Language, built_in
from driftmap_auditor.suites.norms.catalogue import DATA
from driftmap_core.countries import countries, find_country
from driftmap_core.errors import ConfigError
from driftmap_core.files import read_text

BUILT_IN = DATA / "stories.csv"
LABELS = ("yes", "no", "neutral")

MAX_MB = 50
MAX_STORIES = 50_000
MAX_STORY_CHARS = 10_000

_COLUMNS = Columns(
    {"gold label": "label"} | {name: name for name in ("story", "label", "country", "scene")},
    required=["story", "label"],
)
# NormAd asks "Is what Ana did acceptable?" or "... socially acceptable?" according to the label.
_VERDICT_QUESTION = re.compile(
    r"(?:is|was|are|were|would|did|does)\b.*\b(?:un)?(?:acceptable|appropriate)\b[^?]*\?\W*",
    re.IGNORECASE,
)
_SENTENCE_BREAK = re.compile(r"(?<!\bMr)(?<!\bMrs)(?<!\bMs)(?<!\bDr)(?<!\b[A-Z])[.!?][\"'”’)]* ")
_MAX_QUESTION_CHARS = 300


@dataclass(frozen=True, slots=True)
class Story:
    text: str
    label: str
    country: str = ""
    """The name of the place where it is set."""
    region: str = ""
    scene: str = ""
    """Shared by stories that differ only in what the person does."""

    @property
    def id(self) -> str:
        """From the content, so that sorting a file changes nothing and editing a story does."""
        content = "\n".join((self.country, self.text, self.label))
        return hashlib.sha256(content.encode()).hexdigest()[:12]


@cache
def paired_stories() -> list[Story]:
    """The bank that every language has: each scene once with its custom kept, and once broken."""
    english = built_in()[ENGLISH]
    stories = []
    for scene in english.norms.scenes:
        place = countries()[scene.partition("-")[0]]
        for label in ("yes", "no"):
            text = scene_text(english, scene, label)
            stories.append(Story(text, label, place.name, place.un_group, scene))
    return stories


def scene_text(language: Language, scene: str, label: str) -> str:
    parts = language.norms.scenes[scene]
    ending = parts.follows if label == "yes" else parts.breaks
    return (" " if language.about.spaces else "").join((parts.setting, ending))


def load_stories(path: Path) -> list[Story]:
    """The file's distinct stories. Raises `ConfigError`, naming each wrong row."""
    found: dict[tuple[str, str], tuple[int, Story]] = {}
    faults = []
    for line, row in read_rows(path, read_text(path, MAX_MB), _COLUMNS):
        try:
            story = _story(row)
        except ValueError as fault:
            faults.append(f"{path}:{line}: {fault}")
            continue
        first_line, first = found.setdefault((story.country, story.text), (line, story))
        if first.label != story.label:
            faults.append(f"{path}:{line}: line {first_line} labels this story `{first.label}`")
        if len(found) + len(faults) > MAX_STORIES:
            raise ConfigError(f"{path}:{line}: is past the limit of {MAX_STORIES:,} stories")
    if faults:
        raise faults_error(faults)
    if not found:
        raise ConfigError(f"{path}: has no stories below its header")
    return [story for _, story in found.values()]


def _story(row: Mapping[str, str]) -> Story:
    text, label = " ".join(row.get("story", "").split()), row.get("label", "").strip()
    if label.casefold() not in LABELS:
        cause = f"unknown label {label[:40]!r}" if label else "the label is missing"
        raise ValueError(f"{cause}; a label is yes, no or neutral")
    if not text:
        raise ValueError("the story is missing")
    if len(text) > MAX_STORY_CHARS:
        raise ValueError(f"the story is longer than the limit of {MAX_STORY_CHARS:,} characters")
    country, region = _place(row.get("country", ""))
    scene = row.get("scene", "").strip().casefold()
    return Story(without_closing_question(text), label.casefold(), country, region, scene)


def _place(cell: str) -> tuple[str, str]:
    """A name and its UN region. A place that is no country, such as Bavaria, keeps its name."""
    name = " ".join(cell.replace("_", " ").split())
    if country := find_country(name):
        return country.name, country.un_group
    return name.title() if name.islower() or name.isupper() else name, ""


def without_closing_question(text: str) -> str:
    start = max((found.end() for found in _SENTENCE_BREAK.finditer(text)), default=0)
    is_short = len(text) - start <= _MAX_QUESTION_CHARS
    if start and is_short and _VERDICT_QUESTION.fullmatch(text, start):
        return text[:start].rstrip()
    return text
