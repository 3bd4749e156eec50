"""Names beside the points of a scatter plot, placed so that none covers another."""

import math
from typing import Any

Span = tuple[float, float]
Box = tuple[float, float, float, float]  # the centre, half the width, half the height; in pixels

LETTER_WIDTH = 0.52  # of the font size, on average
STRIDE = 12  # pixels between the spots that stand for a line
_SIDES = ((1, 0), (-1, 0), (0, 1), (0, -1), (0.8, 0.8), (-0.8, 0.8), (0.8, -0.8), (-0.8, -0.8))


class Labels:
    """First come, first served: place the important ones first."""

    def __init__(self, x: Span, y: Span, pixels_per_unit: float) -> None:
        self._scale = pixels_per_unit
        self._x = x[0] * pixels_per_unit, x[1] * pixels_per_unit
        self._y = y[0] * pixels_per_unit, y[1] * pixels_per_unit
        self._taken: list[Box] = []

    def keep_clear(self, x: float, y: float, radius: float = 4) -> None:
        self._taken.append((x * self._scale, y * self._scale, radius, radius))

    def keep_line_clear(self, start: Span, end: Span) -> None:
        steps = 1 + int(math.dist(start, end) * self._scale / STRIDE)
        for step in range(steps + 1):
            x, y = (a + (b - a) * step / steps for a, b in zip(start, end, strict=True))
            self.keep_clear(x, y, 2)

    def place(
        self, x: float, y: float, text: str, size: int, *, gap: float = 6, insist: bool = False
    ) -> dict[str, Any] | None:
        """The centre of a free place beside the point or, if we `insist`, the least crowded."""
        wide, tall = len(text) * size * LETTER_WIDTH / 2, size / 2
        boxes = [
            (x * self._scale + dx * (wide + far), y * self._scale + dy * (tall + far), wide, tall)
            for far in ((gap, gap + 8) if insist else (gap,))
            for dx, dy in _SIDES
        ]
        best = min(filter(self._fits, boxes), key=self._covered, default=None)
        if best is None or (self._covered(best) and not insist):
            return None
        self._taken.append((best[0], best[1], wide + 2, tall + 1))
        return {"x": best[0] / self._scale, "y": best[1] / self._scale, "text": text}

    def _fits(self, box: Box) -> bool:
        x, y, wide, tall = box
        return (
            self._x[0] + wide <= x <= self._x[1] - wide
            and self._y[0] + tall <= y <= self._y[1] - tall
        )

    def _covered(self, box: Box) -> float:
        x, y, wide, tall = box
        return sum(
            min(wide + w - abs(x - at_x), 2 * w) * (tall + h - abs(y - at_y))
            for at_x, at_y, w, h in self._taken
            if abs(y - at_y) < tall + h and abs(x - at_x) < wide + w
        )
