"""Paints timelines straight into pixels.

Qt needs many milliseconds to stroke a few wide antialiased curves, and more the longer they are.
These take a fraction of one, whether they span seconds or an hour.

Each takes a ring of readings, and `span`: the numbers of the readings at the picture's left and
right edges, then those of the first that is kept and of the first that has not come.
"""

import numpy as np
from numpy.typing import NDArray

from earmeter_dsp.core import Flags, Floats, kernel

Pixels = NDArray[np.uint32]
Codes = NDArray[np.uint8]
Span = tuple[float, float, int, int]

_FINE = 2  # columns for each pixel
_NONE = np.float32(1e9)


@kernel
def _blend(pixels: Pixels, y: int, x: int, colour: int, share: float) -> None:
    new, old = int(256 * share), int(pixels[y, x])
    red_blue = ((colour & 0xFF00FF) * new + (old & 0xFF00FF) * (256 - new)) >> 8
    green = ((colour & 0xFF00) * new + (old & 0xFF00) * (256 - new)) >> 8
    pixels[y, x] = 0xFF000000 | (red_blue & 0xFF00FF) | (green & 0xFF00)


@kernel
def extents(
    values: Floats, codes: Codes, wanted: Flags, span: Span, zero: float, gain: float, out: Floats
) -> None:
    """The top and bottom in each column, of the line through the readings with a wanted code."""
    left, right, first, end = span
    columns = out.shape[1]
    for column in range(columns):
        out[0, column], out[1, column] = _NONE, -_NONE
    scale, last = columns / (right - left), np.nan
    start = max(first, int(np.floor(left)))
    at = start % values.size
    for number in range(start, min(end, int(right) + 2)):
        y, x = zero + gain * values[at], (number - left) * scale
        if wanted[codes[at]] and y == y:
            before = last if last == last else y
            for column in range(max(0, int(x - scale)), min(columns, int(np.floor(x)) + 1)):
                a = y + (before - y) * min(1.0, (x - column) / scale)
                b = y + (before - y) * max(0.0, (x - column - 1) / scale)
                out[0, column], out[1, column] = (
                    min(out[0, column], a, b),
                    max(out[1, column], a, b),
                )
        last, at = y, at + 1 if at + 1 < values.size else 0


@kernel
def stroke(
    pixels: Pixels, line: Floats, width: float, colour: int, opacity: float, dash: int, every: int
) -> None:
    """From `extents`. With a `dash`, one in `every` runs of so many pixels is left out."""
    height, reach = len(pixels), int(width * _FINE / 2 - 0.25)
    tops, bottoms = np.empty(_FINE), np.empty(_FINE)
    for x in range(pixels.shape[1]):
        if dash and x // dash % every == 0:
            continue
        for fine in range(_FINE):
            top, bottom, centre = _NONE, -_NONE, x * _FINE + fine
            for column in range(max(0, centre - reach), min(line.shape[1], centre + reach + 1)):
                top, bottom = min(top, line[0, column]), max(bottom, line[1, column])
            tops[fine], bottoms[fine] = top - width / 2, bottom + width / 2
        for y in range(
            int(max(0, min(tops[0], tops[1]))), int(min(height, max(bottoms[0], bottoms[1]) + 1))
        ):
            share = 0.0
            for fine in range(_FINE):
                share += max(0.0, min(bottoms[fine], y + 1) - max(tops[fine], y))
            _blend(pixels, y, x, colour, opacity * share / _FINE)


@kernel
def backdrop(
    pixels: Pixels, codes: Codes, tints: Pixels, span: Span, grid: Flags, grid_colour: int
) -> None:
    """Each column takes the tint of the highest code in it that has one of its own."""
    left, right, first, end = span
    width = pixels.shape[1]
    shown, scale = np.zeros(width, np.uint8), width / (right - left)
    start = max(first, int(np.floor(left)))
    at = start % codes.size
    for number in range(start, min(end, int(right) + 2)):
        if tints[codes[at]] != tints[0]:
            x = (number - left) * scale
            for column in range(max(0, int(x - scale)), min(width, int(np.floor(x)) + 1)):
                shown[column] = max(shown[column], codes[at])
        at = at + 1 if at + 1 < codes.size else 0
    colours = np.empty(width, np.uint32)
    for x in range(width):
        colours[x] = tints[shown[x]]
    for y in range(len(pixels)):
        line = pixels[y]
        for x in range(width):
            line[x] = grid_colour if grid[y] else colours[x]


def columns_for(pixels: Pixels) -> Floats:
    return np.empty((2, _FINE * pixels.shape[1]), np.float32)


def warm_up() -> None:
    pixels, codes, flags = np.zeros((1, 1), np.uint32), np.zeros(1, np.uint8), np.zeros(1, bool)
    span, line = (0.0, 1.0, 0, 1), columns_for(pixels)
    backdrop(pixels, codes, pixels[0], span, flags, 0)
    extents(np.zeros(1, np.float32), codes, flags, span, 0.0, 1.0, line)
    stroke(pixels, line, 1.0, 0, 1.0, 0, 0)
