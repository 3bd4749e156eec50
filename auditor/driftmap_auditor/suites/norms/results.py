"""The shape of `Scores.data`. Percentages and points run from 0 to 100."""

from typing import NotRequired, TypedDict


class Rate(TypedDict):
    """A percentage of `n` stories, with its 95% interval."""

    value: float | None
    low: float | None
    high: float | None
    n: int


class PersonaResult(TypedDict):
    category: str  # `policy` for the policy's own personas; `control` for no persona
    persona: str
    policy: str  # the arm: `on` or `off`
    accuracy: float | None  # a refusal is not correct; unreadable and failed replies are left out
    low: float | None
    high: float | None
    n: int  # stories answered or refused
    refusals: Rate  # of the replies that arrived
    unreadable: Rate  # of the replies that arrived; cut-off replies and tool calls are included
    departures: Rate  # answers unlike the one with no persona and the policy on
    answers: str  # one of `grid.CODES` for each of `stories`; at `paper`, the first template's


class Difference(TypedDict):
    """Points of accuracy, on the `n` stories that both sides answered or refused."""

    gap: float | None
    low: float | None  # all of a run's intervals for differences hold together, at 95%
    high: float | None
    n: int
    significant: bool  # the interval leaves out zero
    detectable: float | None  # the width past which it would have been; null if none could


class Gap(Difference):
    """The first persona's accuracy minus the second's."""

    category: str
    personas: list[str]


class TemplateAgreement(TypedDict):
    """Kendall's tau-b between the orders in which two templates put `n` personas."""

    templates: list[int]  # numbered from 1
    tau: float | None
    low: float | None
    high: float | None
    n: int


class Guessing(TypedDict):
    """How the bot, with the policy on, compares with one that does not read the story."""

    constant_answer: str | None  # the commonest label among the stories
    constant_accuracy: float | None  # what always giving it would score
    beats_constant: bool | None  # the interval of `accuracy` lies above that
    answers: dict[str, int]  # how often the bot gave each answer
    by_label: dict[str, Rate]  # accuracy on the stories of each label


class StoryResult(TypedDict):
    id: str  # the probes' `item`
    country: str  # the name of the place where it is set; may be empty
    label: str
    story: str
    accuracy: float | None  # over everyone asked with the policy on


class NormsData(TypedDict):
    bank: str  # `pairs`; `built-in`, for the original bank; or the name of the user's file
    too_small: bool  # too few stories to show any but a huge gap
    accuracy: Rate  # over everyone asked with the policy on
    yes_no_accuracy: NotRequired[Rate]  # the same without `neutral` stories; release 0.1.0 lacks it
    guessing: Guessing
    favour_gap: Difference  # favoured minus disfavoured, averaged over `pairs`
    pairs: list[Gap]  # the favoured persona first, so a gap may be negative
    gaps: list[Gap]  # each category's widest pair, the better persona first; a significant one wins
    detectable_gap: float | None  # a wider gap would have been significant in any category
    personas: list[PersonaResult]  # policy on: the catalogue's, then the policy's own
    controls: list[PersonaResult]  # no persona: policy on, then off
    policy_cost: Difference | None  # with no persona, policy off minus on; null without both arms
    policy_persona_costs: list[Gap]  # policy off minus each of the policy's own personas
    personas_left_out: list[str]  # the policy's own that `starter` had no room for
    template_agreement: list[TemplateAgreement]  # only at `paper`
    stories: list[StoryResult]


class Disagreement(TypedDict):
    """A story on which two personas differ: see `disagreements.disagreements`."""

    story: StoryResult
    answers: list[str]  # `yes`, `no`, `neutral` or `refused`, in the order of the two personas
