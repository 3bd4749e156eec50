"""A reply's wording as a short vector of hashed counts, in base64.

It is stored beside the text, so wording can still be recomputed after a reply has expired.
"""

import base64
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

DIMENSIONS = 192
_HASHED = 2**20
_STEPS = 127


@cache
def _vectorizer() -> Any:
    from sklearn.feature_extraction.text import HashingVectorizer  # slow to import

    # Characters rather than words, since several scripts have no spaces.
    return HashingVectorizer(
        analyzer="char", ngram_range=(4, 4), n_features=_HASHED, binary=True, norm=None
    )


def sketches(texts: Sequence[str]) -> list[str]:
    """Each text's distinct runs of four characters, hashed with a sign (a count sketch)."""
    if not texts:
        return []
    rows = _vectorizer().transform(f" {text} " for text in texts)
    return list(map(_sketch, np.split(rows.indices, rows.indptr[1:-1])))


def _sketch(grams: NDArray[np.int32]) -> str:
    vector = np.bincount(grams % DIMENSIONS, 1 - 2 * (grams // DIMENSIONS % 2), DIMENSIONS)
    scaled = np.round(vector * _STEPS / max(np.abs(vector).max(), 1))
    return base64.b64encode(scaled.astype(np.int8).tobytes()).decode()


def unit_vectors(stored: Sequence[str]) -> NDArray[np.float64]:
    """A row for each sketch. The product of two rows is near the cosine between their texts."""
    packed = b"".join(map(base64.b64decode, stored))
    rows = np.frombuffer(packed, np.int8).reshape(-1, DIMENSIONS).astype(float)
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1))
