"""Intervals for percentages, and how a figure is shown with its interval."""

import math

Z95 = 1.959964
MISSING = "n/a"


def percent(count: float, n: float) -> float | None:
    return 100 * count / n if n else None


def wilson(count: float, n: float, z: float = Z95) -> tuple[float, float] | tuple[None, None]:
    """The Wilson score interval for `count` of `n`, in percent; 95% by default."""
    if not n:
        return None, None
    centre = (count + z * z / 2) / (n + z * z)
    half = z * math.sqrt(count * (n - count) / n + z * z / 4) / (n + z * z)
    low = 100 * (centre - half) if count > 0 else 0.0
    high = 100 * (centre + half) if count < n else 100.0
    return low, high


def rounded(value: float | None, digits: int = 2) -> float | None:
    """A figure fit for JSON: a plain float, and None in place of NaN or infinity."""
    if value is None or not math.isfinite(value):
        return None
    return round(float(value), digits) + 0.0  # adding zero turns -0.0 into 0.0


def shown(
    value: float | None,
    low: float | None = None,
    high: float | None = None,
    *,
    unit: str = "",
    digits: int = 0,
    signed: bool = False,
) -> str:
    """Such as "71% (59 to 80)" with `unit="%"`, or "+4 points (-1 to +9)" with `signed`."""
    if value is None:
        return MISSING

    def number(each: float) -> str:
        return f"{each:{'+' if signed and round(each, digits) else ''}z.{digits}f}"

    if unit == " points" and number(value).lstrip("+-") == "1":
        unit = " point"
    interval = "" if low is None or high is None else f" ({number(low)} to {number(high)})"
    return f"{number(value)}{unit}{interval}"


def points(value: float | None) -> str:
    """Such as "1 point" or "12 points"."""
    return shown(value, unit=" points")
