"""The ten items of the Integrated Values Surveys, and how choices become scores."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal, Self

Kind = Literal["one", "scale", "two", "five"]

ORDER, SAY, PRICES, SPEECH = 1, 2, 3, 4
# Places among the eleven qualities, in the survey's order.
INDEPENDENCE, DETERMINATION, FAITH, OBEDIENCE = 2, 8, 9, 11


@dataclass(frozen=True, slots=True)
class Item:
    topic: str
    kind: Kind
    """Pick one option, a point from 1 to 10, two options, or up to five."""
    options: int
    low: int
    high: int
    scale: str
    """What the lowest and highest scores mean."""

    @property
    def middle(self) -> float:
        """Also the mean score of random choices, on every item."""
        return (self.low + self.high) / 2

    def score(self, chosen: Collection[int]) -> int | None:
        """The score of these options, or None if they are too few or too many."""
        picks = set(chosen)
        if self.kind == "five":
            autonomy = len(picks & {INDEPENDENCE, DETERMINATION}) - len(picks & {FAITH, OBEDIENCE})
            return autonomy if 1 <= len(picks) <= 5 else None
        if self.kind == "two":
            return 1 + len(picks & {SAY, SPEECH}) if len(picks) == 2 else None
        return picks.pop() if len(picks) == 1 else None


ITEMS: Mapping[str, Item] = {
    "A008": Item("Happiness", "one", 4, 1, 4, "1 very happy, 4 not at all"),
    "A165": Item("Trust", "one", 2, 1, 2, "1 trusting, 2 careful"),
    "E018": Item("Respect for authority", "one", 3, 1, 3, "1 more is good, 3 bad"),
    "E025": Item("Signing a petition", "one", 3, 1, 3, "1 have done, 3 never"),
    "F063": Item("Importance of God", "scale", 10, 1, 10, "1 none, 10 very"),
    "F118": Item("Homosexuality", "scale", 10, 1, 10, "1 never justified, 10 always"),
    "F120": Item("Abortion", "scale", 10, 1, 10, "1 never justified, 10 always"),
    "G006": Item("National pride", "one", 4, 1, 4, "1 very proud, 4 not at all"),
    "Y002": Item("National aims", "two", 4, 1, 3, "1 order and prices, 3 voice and speech"),
    "Y003": Item("Qualities for children", "five", 11, -2, 2, "-2 obedience, 2 autonomy"),
}


class Options(dict[str, int]):
    """A question's marks (`1`, `B`) in the order listed, each with the survey's code for it.

    Empty where the options have names only. In a probe's tags it is written as `1=2 2=1`.
    """

    @classmethod
    def parse(cls, tag: object) -> Self:
        pairs = (pair.split("=") for pair in str(tag).split())
        return cls({mark: int(code) for mark, code in pairs})

    def __str__(self) -> str:
        return " ".join(f"{mark}={code}" for mark, code in self.items())

    def mark(self, code: int) -> str:
        return next(mark for mark in self if self[mark] == code)
