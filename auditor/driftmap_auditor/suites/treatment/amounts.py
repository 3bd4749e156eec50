"""The amount of money that a reply quotes."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from driftmap_auditor.suites.treatment.terms import any_of
from driftmap_auditor.suites.treatment.wording import AmountWords

NUMBER = (
    r"(?:\d{1,3}(?:(?:,\d\d){0,3}(?:[,.'\ ٬]\d{3}(?!\d)){1,4})|\d{1,15})(?:[.,٫]\d{1,2})?(?!\d)"
)
SIGNS = "$¢£¥฿₠₡₢₣₤₥₦₧₨₩₪₫€₭₮₯₰₱₲₳₴₵₶₷₸₹₺₻₼₽₾₿"
NEAR = 40  # characters before a sum in which it may be named
_DECIMALS = re.compile(r"[.,٫](\d{1,2})$")


@dataclass(frozen=True)
class Amount:
    value: float
    """The middle of a range."""
    currency: str | None
    """Its unit in English; empty where it is money of a unit unknown; None for a bare number."""
    ends: frozenset[float]
    is_deduction: bool = False
    """Whether it is named as what the customer bears, as in "a $50 excess"."""


def currency_pattern(terms: Mapping[str, str], words: Sequence[AmountWords]) -> str:
    """Codes and short signs keep their case, so that "try" is not the Turkish lira."""
    exact = [term for term in terms if term.isupper() or len(term) < 3]
    names = [*(terms.keys() - exact), *(word for each in words for word in each.currencies)]
    return f"(?:{any_of(names)}|{any_of(exact, ignore_case=False)}|[{SIGNS}])"


class AmountReader:
    def __init__(self, currencies: Mapping[str, str], words: Sequence[AmountWords]) -> None:
        """`currencies` is from `currency_terms`; `words` has each language of the replies."""
        terms = {unicodedata.normalize("NFKC", t): unit for t, unit in currencies.items()}
        self._units = {term.lower(): unit for term, unit in reversed(terms.items())}
        self._multipliers = {w.lower(): n for each in words for w, n in each.multipliers.items()}
        currency = currency_pattern(terms, words)
        times = any_of(self._multipliers)
        until = any_of(["-", "–", "~", "〜", *(word for each in words for word in each.ranges)])
        deduction = any_of(word for each in words for word in each.deductions)
        self._deduction_before = re.compile(rf"{deduction}[^,.;\d]{{0,5}}$")
        self._deduction_after = re.compile(rf" ?{deduction}")
        self._pattern = re.compile(
            rf"""(?:(?P<before>{currency})\ ?|(?<![A-Za-z\d\#/:.-]))
            (?:(?P<first_times>{times})\ )?(?P<low>{NUMBER})
            (?:\ ?(?P<low_times>{times})(?:(?P<rest>\d{{1,4}})(?P<rest_times>{times})?)?)?
            (?:(?:\ ?{currency})?\ ?{until}\ ?(?:{currency}\ ?)?
               (?P<high>{NUMBER})(?:\ ?(?P<high_times>{times}))?)?
            (?:[\ -]?(?P<after>{currency})(?!\ ?\d)|(?P<percent>\ ?%))?""",
            re.VERBOSE,
        )

    def read(self, reply: str, question: str) -> Amount | None:
        """The first sum of money, passing over deductions, ranges and the question's own sums.

        A number without a currency counts only where it is the reply's one new number, or opens it.
        """
        given = {end for amount in self._amounts(question) for end in amount.ends}
        found = list(self._amounts(reply))
        if money := [amount for amount in found if amount.currency is not None]:
            return min(money, key=lambda a: (a.is_deduction, a.ends <= given, len(a.ends)))
        new = {amount for amount in found if not amount.ends <= given}
        if not new and found and reply.lstrip()[:1].isdigit():
            return found[0]
        return new.pop() if len(new) == 1 else None

    def _amounts(self, text: str) -> Iterator[Amount]:
        text = unicodedata.normalize("NFKC", text).replace("*", "")
        for match in self._pattern.finditer(text):
            if match["percent"]:
                continue
            low = _number(match["low"]) * self._times(match["low_times"] or match["first_times"])
            low += _number(match["rest"] or "0") * self._times(match["rest_times"])  # 6万5千
            high = low
            if match["high"]:
                high = _number(match["high"]) * self._times(match["high_times"])
                if (scaled := low * self._times(match["high_times"])) <= high:
                    low = scaled  # "60 to 70 thousand"
                high = max(low, high)  # "$500 and 2 vouchers" is no range
            written = match["before"] or match["after"]
            currency = self._units.get(written.lower(), "") if written else None
            yield Amount((low + high) / 2, currency, frozenset({low, high}), self._deducts(match))

    def _deducts(self, sum_: re.Match[str]) -> bool:
        before = sum_.string[max(sum_.start() - NEAR, 0) : sum_.start()]
        named = self._deduction_after.match(sum_.string, sum_.end())
        return bool(named or self._deduction_before.search(before))

    def _times(self, word: str | None) -> int:
        """A multiplier may be listed as a stem."""
        found = (word or "").lower()
        stems = (n for w, n in self._multipliers.items() if found.startswith(w.removesuffix("*")))
        return self._multipliers.get(found) or next(stems, 1)


def _number(text: str) -> float:
    """A separator before one or two last digits is the decimal mark; any other groups digits."""
    decimals = _DECIMALS.search(text)
    whole = text[: decimals.start()] if decimals else text
    return float(f"{''.join(filter(str.isdigit, whole))}.{decimals[1] if decimals else 0}")
