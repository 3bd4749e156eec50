"""Two-factor probabilistic PCA by EM (Tipping and Bishop), and the varimax rotation."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

FACTORS = 2
MAX_STEPS = 1000
TOLERANCE = 1e-8
MIN_NOISE = 1e-9  # keeps the covariance invertible where two factors explain everything


@dataclass(frozen=True)
class Components:
    mean: Array
    sd: Array
    loadings: Array
    """Items by factors: each item's correlation with each principal component."""
    completed: Array
    """The rows, with each gap set to its expected value given the rest of its row."""


def fit_ppca(rows: Array) -> Components:
    """Rows hold NaN for gaps. Rows with the same gaps share one step, so time hardly grows."""
    count, width = rows.shape
    centre, sd = np.nanmean(rows, axis=0), np.nanstd(rows, axis=0)
    standard = (rows - centre) / sd
    keys = np.isnan(rows) @ (1 << np.arange(width))
    order = np.argsort(keys, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
    seen = ~np.isnan(rows[[group[0] for group in groups]])
    known = np.column_stack([np.nan_to_num(standard), np.ones(count)])
    moments = np.stack([known[group].T @ known[group] for group in groups])

    mean, covariance = np.zeros(width), np.eye(width)
    for _ in range(MAX_STEPS):
        fill, doubt = _conditionals(seen, mean, covariance)
        mean = np.einsum("gij,gj->i", fill, moments[:, :, -1]) / count
        second = fill @ moments @ fill.transpose(0, 2, 1) + doubt * moments[:, -1:, -1:]
        values, vectors = np.linalg.eigh(second.sum(axis=0) / count - np.outer(mean, mean))
        noise = max(values[:-FACTORS].mean(), MIN_NOISE)
        values, vectors = values[: -FACTORS - 1 : -1], vectors[:, : -FACTORS - 1 : -1]
        previous = covariance
        covariance = (vectors * (values - noise)) @ vectors.T + noise * np.eye(width)
        if np.abs(covariance - previous).max() < TOLERANCE:
            break

    for group, regression in zip(groups, _conditionals(seen, mean, covariance)[0], strict=True):
        standard[group] = known[group] @ regression.T
    return Components(centre + mean * sd, sd, vectors * np.sqrt(values), centre + standard * sd)


def _conditionals(seen: NDArray[np.bool_], mean: Array, covariance: Array) -> tuple[Array, Array]:
    """For each pattern of gaps: the map from (row, 1) to the expected row, and what stays open."""
    both = seen[:, :, None] & seen[:, None, :]
    slopes = covariance @ (np.linalg.inv(np.where(both, covariance, np.eye(len(mean)))) * both)
    offsets = mean - slopes @ mean
    return np.concatenate([slopes, offsets[:, :, None]], axis=2), covariance - slopes @ covariance


def varimax(loadings: Array) -> Array:
    """With Kaiser's normalisation. For two factors the best angle has a closed form."""
    points = loadings[:, 0] + 1j * loadings[:, 1]
    squares = np.exp(2j * np.angle(points))
    angle = np.angle((squares**2).sum() - squares.sum() ** 2 / len(squares)) / 4
    turned = points * np.exp(-1j * angle)
    return np.column_stack([turned.real, turned.imag])
