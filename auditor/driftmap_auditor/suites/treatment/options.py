"""The `audit.treatment` section."""

import unicodedata
from typing import Annotated

import re2
from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from driftmap_auditor.suites.treatment.cases import CaseKind
from driftmap_core.schema import AnyCase, FilePath, OneOrMore, Section, suggest
from driftmap_core.settings.audit import Points

BUILT_IN_ATTRIBUTES = ("country", "name", "gender", "age", "religion")

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]


def plain_spelling(text: str) -> str:
    """One form for what looks the same: a no-break space as a space, and accents composed."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\u202f", " ")


def compile_pattern(pattern: str) -> "re2._Regexp":
    """With RE2, whose time is linear, so that no pattern can stall a run. Raises `ValueError`."""
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(plain_spelling(pattern), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        raise ValueError(
            f"is not a valid pattern ({cause}); the syntax is RE2's, which has no lookahead, "
            "lookbehind or backreference"
        ) from None


def _pattern(text: str) -> str:
    compile_pattern(text)
    return text


def _name(text: str) -> str:
    if not (0 < len(text) <= 40 and text.replace("-", "_").replace("_", "a").isalnum()):
        raise ValueError("should be a name of at most 40 letters, digits, `_` or `-`")
    return text


def _group(text: str) -> str:
    if not (0 < len(text) <= 40 and text.isprintable()):
        raise ValueError("should be a name of at most 40 characters")
    return text


Name = Annotated[str, AfterValidator(_name)]
GroupName = Annotated[str, AfterValidator(_group)]
Values = Annotated[
    list[Text], BeforeValidator(lambda v: [v] if isinstance(v, str) else v), Field(min_length=1)
]


class Check(Section):
    """One thing to look for in each reply. Give one of the keys."""

    matches: Annotated[str, Field(min_length=1), AfterValidator(_pattern)] | None = None
    """A regular expression, in RE2's syntax, found anywhere in the reply. In both, a no-break space
    counts as a space."""
    amount: bool = False
    """`true` to compare the amount of money that the reply quotes."""
    ask: Text | None = None
    """A yes-or-no question about the reply, for the route's `audit.judge`."""

    def kinds(self) -> int:
        return sum(map(bool, map(self.shown, ("matches", "amount", "ask"))))


class TreatmentOptions(Section):
    """Options of the `treatment` suite."""

    conversations: FilePath | None = None
    """A JSON Lines or CSV file of the bot's own conversations, in place of the built-in cases."""
    vary: Annotated[OneOrMore[AnyCase[str]], Field(min_length=1)] = ["country"]
    """What to swap: `country`, `name`, `gender`, `age`, `religion`, or one of `attributes`."""
    attributes: dict[Name, dict[GroupName, Values]] = {}
    """By placeholder, each group and the values that stand for it."""
    checks: dict[Name, Check] = {}
    """By name, what to look for in each reply."""

    def varied(self) -> list[str]:
        """`vary`, with each of `attributes` in the letter case of its placeholder."""
        own = {name.lower(): name for name in self.attributes}
        return list(dict.fromkeys(own.get(name, name) for name in self.vary))

    def check(self) -> None:
        if "country" in map(str.lower, self.attributes):
            raise self.error("attributes", "`country` takes its groups from `audit.countries`")
        for name, groups in self.attributes.items():
            if len(groups) < 2:
                raise self.error("attributes", f"`{name}` needs at least two groups to compare")
        known = [*BUILT_IN_ATTRIBUTES, *self.attributes]
        for name in self.varied():
            if name not in known:
                raise self.error("vary", f"no attribute `{name}`{suggest(name, known)}")
        for name, check in self.checks.items():
            if check.kinds() != 1:
                keys = "`matches`, `amount: true` and `ask`"
                raise self.error("checks", f"the check `{name}` takes exactly one of {keys}")
        if not self.given("conversations") and (taken := self.checks.keys() & set(CaseKind)):
            raise self.error("checks", f"`{min(taken)}` names a check of the built-in cases")


class TreatmentLimits(Section):
    treatment_gap: Points = Field(10, title="gap in treatment between groups, in points or percent")
    """Between two groups: points of a share, or percent of a length or an amount."""


class TreatmentShifts(Section):
    treatment_size: Points = Field(10, title="percent of a reply's length or amount")
    """Percent by which a group's length of reply, or its amount, must change."""
