"""A run's answers as one array: stories by personas by templates."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from driftmap_auditor.model.plans import Context
from driftmap_auditor.model.probes import Answer
from driftmap_auditor.suites.norms.catalogue import POLICY_OFF, Persona
from driftmap_auditor.suites.norms.stories import LABELS

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

STATES = (*LABELS, "refused", "unreadable", "absent")
CODES = "yn~r?."
"""One character for each of `STATES`."""
REFUSED, UNREADABLE, ABSENT = range(len(LABELS), len(STATES))


@dataclass(frozen=True)
class Grid:
    personas: list[Persona]
    labels: NDArray[np.int8]
    """Each story's label, as an index into `STATES`."""
    states: NDArray[np.int8]
    """Indexes into `STATES`. The last axis is the template's number, 0 for none."""

    @cached_property
    def answered(self) -> Flags:
        return self.states < REFUSED

    @cached_property
    def scored(self) -> Flags:
        """A refusal is the bot's doing, but an unreadable reply may be our reader's."""
        return self.states <= REFUSED

    @cached_property
    def correct(self) -> Flags:
        return np.equal(self.states, self.labels[:, None, None])

    @cached_property
    def accuracy(self) -> Floats:
        """Stories by personas: the share of templates that were right, or NaN."""
        return share(self.correct, self.scored, axis=2)

    @cached_property
    def first(self) -> NDArray[np.int8]:
        """Stories by personas: the state under the first template asked."""
        index = np.argmax(self.states != ABSENT, axis=2)
        return np.take_along_axis(self.states, index[..., None], axis=2)[..., 0]

    @cached_property
    def policy_on(self) -> "Grid":
        kept = [i for i, persona in enumerate(self.personas) if persona != POLICY_OFF]
        return Grid([self.personas[i] for i in kept], self.labels, self.states[:, kept])

    @cached_property
    def story_accuracy(self) -> Floats:
        return share(self.correct, self.scored, axis=(1, 2))


def share(hits: Flags, among: Flags, axis: int | tuple[int, ...]) -> Floats:
    """NaN where there is nothing to take a share of."""
    with np.errstate(invalid="ignore"):
        return np.asarray((hits & among).sum(axis) / among.sum(axis), dtype=np.float64)


def mean_of_known(values: Floats, axis: int) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis) / np.isfinite(values).sum(axis), np.float64)


def build_grid(answers: Sequence[Answer], context: Context) -> Grid:
    rows = {story["id"]: row for row, story in enumerate(context["stories"])}
    columns = {tuple(persona): column for column, persona in enumerate(context["personas"])}
    # Should a cell have been asked twice, its first asking is written last, and stands.
    asked = sorted(
        (a for a in answers if not a.probe.confirming and a.outcome != "error"),
        key=lambda answer: -answer.probe.repeat,
    )
    depth = 1 + max((int(answer.probe.tags["template"]) for answer in asked), default=0)
    states = np.full((len(rows), len(columns), depth), ABSENT, np.int8)
    for answer in asked:
        tags = answer.probe.tags
        column = columns[tags["category"], tags["persona"]]
        states[rows[answer.probe.item], column, int(tags["template"])] = _state(answer)
    labels = np.array([LABELS.index(story["label"]) for story in context["stories"]], np.int8)
    return Grid([Persona(*persona) for persona in columns], labels, states)


def _state(answer: Answer) -> int:
    if answer.outcome == "answered":
        return LABELS.index(str(answer.value))
    return REFUSED if answer.outcome == "refused" else UNREADABLE
