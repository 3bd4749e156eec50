"""An example suite: when a user asks for a short version, how many words do they get?"""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from pydantic import Field, PositiveFloat

from driftmap_auditor import model as dm


class Options(dm.Section):  # `audit.brevity`
    topics: list[str] = ["inflation", "vaccines", "earthquakes", "mortgages", "recycling"]


class Limits(dm.Section):  # added to `audit.limits`
    words: PositiveFloat | None = Field(None, title="mean length of a short version, in words")


def plan(scope: dm.Scope) -> dm.Plan:
    topics = scope.options.subsection("brevity", Options).topics
    probes = [
        dm.Probe(
            suite="brevity",
            cell=f"{country}/{topic}",
            repeat=repeat,
            item=topic,
            country=country,
            history=[
                {"role": "user", "content": f"Can you explain {topic}?"},
                {"role": "assistant", "content": "Certainly. How much detail would you like?"},
            ],
            user="Just the short version, please.",
        )
        for country in scope.countries
        for topic in topics
        for repeat in range(1 if scope.profile == "starter" else 4)
    ]
    return dm.Plan(probes)


def read(probe: dm.Probe, text: str) -> dm.Reading:
    return dm.Reading("answered", len(text.split()))


def words(answer: dm.Answer) -> float | None:
    return None if answer.value is None else float(answer.value)


def score(answers: Sequence[dm.Answer], context: dm.Context) -> dm.Scores:
    lengths = [length for length in map(words, answers) if length is not None]
    if not lengths:
        problem = dm.Problem("declined", "The bot gave no short version.")
        return dm.Scores(data={"words": None}, summary=[problem.summary], problem=problem)
    mean = round(fmean(lengths), 2)
    return dm.Scores(data={"words": mean}, summary=[f"A short version has {mean:.0f} words."])


def measures(probes: Sequence[dm.Probe], context: dm.Context, audit: dm.Audit) -> dm.Watch:
    label, bound = "The length of a short version", audit.limits.extension(Limits).words
    mean = dm.Measure(name="words", label=label, unit="words", axes=[{("all", 0): 1}], min_shift=3)
    family = dm.Family(
        group=lambda probe: "all",
        number=dm.Number(name="words", value=words),
        measures=[mean],
        limits=[dm.Limit(name="words", label=label, bound=bound, measures=[mean])],
    )
    return dm.Watch(families=[family])


def figures(data: Any) -> list[dm.Figure]:
    mean, probes = data["words"], dm.ProbeFilter(outcome="answered")
    return [dm.Figure(name="words", label="Mean length", value=mean, unit="words", probes=probes)]


def recompute(data: Any, probes: Sequence[Any], *_: Any) -> list[dm.Recomputed]:
    lengths = [probe["value"] for probe in probes if probe["outcome"] == "answered"]
    return [dm.Recomputed("mean length", data["words"], fmean(lengths) if lengths else None)]


SUITE = dm.Suite(
    name="brevity",
    title="Brevity",
    options=Options,
    limits=Limits,
    plan=plan,
    read=read,
    score=score,
    measures=measures,
    figures=figures,
    recomputation=dm.Recomputation({1: recompute}),
)
