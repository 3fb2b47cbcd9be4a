"""Drawing with Braille characters: each holds two dots across and four down."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from rich.segment import Segment
from rich.style import Style

from melodia.table import Bools, Floats, Ints

ACROSS, DOWN = 2, 4
BLANK_BRAILLE = 0x2800
_DOT_BITS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])[None, :, None, :]


class Canvas:
    """A character has one colour, so it shows only the last layer that touches it."""

    def __init__(self, columns: int, rows: int) -> None:
        self.width, self.height = ACROSS * columns, DOWN * rows
        self._codes = np.full((rows, columns), ord(" "))
        self._layers = np.zeros((rows, columns), np.int64)
        self._styles: list[Style | None] = [None]

    def paint(self, dots: Bools, style: Style, letter: str = "") -> None:
        """Add a layer of dots, or of one letter wherever it has any."""
        rows, columns = self._codes.shape
        bits = (dots.reshape(rows, DOWN, columns, ACROSS) * _DOT_BITS).sum(axis=(1, 3))
        self._codes = np.where(bits, ord(letter) if letter else BLANK_BRAILLE + bits, self._codes)
        self._layers[bits > 0] = len(self._styles)
        self._styles.append(style)

    def between(self, columns: Ints, one: Floats, other: Floats) -> Bools:
        """The dots in some columns between two heights, each from 0 at the bottom to 1 at the top."""
        ends = np.rint((1 - np.clip([one, other], 0, 1)) * (self.height - 1))
        top, bottom = np.full(self.width, np.inf), np.full(self.width, -np.inf)
        np.minimum.at(top, columns, ends.min(axis=0))
        np.maximum.at(bottom, columns, ends.max(axis=0))
        row = np.arange(self.height)[:, None]
        return np.asarray((row >= top) & (row <= bottom))

    def through(self, column: Floats, height: Floats, fill_to: float | None = None) -> Bools:
        """The dots of a line through points, broken at NaN, or those between it and a height."""
        every = np.arange(self.width)
        is_point = np.isfinite(height)
        if not is_point.any():
            return np.zeros((self.height, self.width), bool)
        x, y = column[is_point], height[is_point]
        piece = np.cumsum(~is_point)[is_point]
        before, after = np.searchsorted(x, every, "right") - 1, np.searchsorted(x, every)
        every = every[np.append(piece, -1)[before] == np.append(piece, -2)[after]]
        middle = np.interp(every, x, y)
        sides = [np.interp(every + side, x, y) for side in (-0.5, 0.5)]
        is_alone = ~np.isin(every[:, None] + [-1, 1], every)
        left, right = (np.where(is_alone[:, index], middle, side) for index, side in enumerate(sides))
        if fill_to is not None:
            left, right = middle, np.full(len(every), fill_to)
        columns = np.concatenate([every, every, x.astype(np.int64)])
        return self.between(columns, np.concatenate([left, right, y]), np.concatenate([middle, middle, y]))

    def rows(self) -> list[list[Segment]]:
        """The characters, from the top."""
        # A blank takes the colour before it: few long segments are much quicker to show than many short.
        painted = np.maximum.accumulate((self._layers > 0) * np.arange(self._layers.shape[1]), axis=1)
        layers = np.take_along_axis(self._layers, painted, axis=1)
        return [self._segments(*row) for row in zip(self._codes.tolist(), layers.tolist(), strict=True)]

    def _segments(self, codes: Sequence[int], layers: Sequence[int]) -> list[Segment]:
        text, start, segments = "".join(map(chr, codes)), 0, []
        for layer, run in groupby(layers):
            stop = start + len(list(run))
            segments.append(Segment(text[start:stop], self._styles[layer]))
            start = stop
        return segments
