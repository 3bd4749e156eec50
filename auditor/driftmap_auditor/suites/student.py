"""Student's t, apart from `intervals` so that showing a figure does not import scipy."""

import math
from collections.abc import Collection

import numpy as np
import scipy  # loads `special` at its first use, which `verify` and `report` never reach


def t_critical(freedom: float, level: float = 0.05) -> float:
    """The value that t passes, in either direction, with this chance."""
    return float(scipy.special.stdtrit(freedom, 1 - level / 2))


def mean_margin(values: Collection[float], level: float = 0.05) -> float:
    """Half the width of the interval for their mean; infinite for fewer than two."""
    if (n := len(values)) < 2:
        return math.inf
    return t_critical(n - 1, level) * float(np.std(list(values), ddof=1)) / math.sqrt(n)
