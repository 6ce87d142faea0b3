"""Reads a listener's audiogram and a protector's attenuation, however they are given."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from earmeter.errors import InputError
from earmeter.table import read_table
from earmeter_dsp.binaural.hearing import on_thirds
from earmeter_dsp.core import Doubles

Curve = dict[str, float]
"""Decibels by frequency. The keys are hertz as text, as TOML has them."""
_Given = str | os.PathLike[str] | Mapping[Any, Any]
AudiogramName = _Given
ProtectorName = _Given | Sequence[float | None]

EARS = "left", "right"
PROTECTOR_HZ = 125, 250, 500, 1000, 2000, 4000, 8000

# The standard audiograms of Bisgaard, Vlaming and Dahlquist (2010), in dB HL.
_TYPES_HZ = 250, 375, 500, 750, 1000, 1500, 2000, 3000, 4000, 6000
TYPES = {
    "normal": (0,) * 10,
    "N1": (10, 10, 10, 10, 10, 10, 15, 20, 30, 40),
    "N2": (20, 20, 20, 22.5, 25, 30, 35, 40, 45, 50),
    "N3": (35, 35, 35, 35, 40, 45, 50, 55, 60, 65),
    "N4": (55, 55, 55, 55, 55, 60, 65, 70, 75, 80),
    "N5": (65, 67.5, 70, 72.5, 75, 80, 80, 80, 80, 80),
    "N6": (75, 77.5, 80, 82.5, 85, 90, 90, 95, 100, 100),
    "N7": (90, 92.5, 95, 100, 105, 105, 105, 105, 105, 105),
    "S1": (10, 10, 10, 10, 10, 10, 15, 30, 55, 70),
    "S2": (20, 20, 20, 22.5, 25, 35, 55, 75, 95, 95),
    "S3": (30, 30, 35, 47.5, 60, 70, 75, 80, 80, 85),
}
_LIMITS_HZ, _HEARING_LEVELS_DB, _ATTENUATIONS_DB = (50, 20_000), (-20, 130), (-20, 70)
_THOUSANDS = re.compile(r"^(1?\d)[,.\s](\d{3})$")  # as a fraction, it would be under the limits
_FREQUENCY = re.compile(r"(\d+(?:[.,]\d+)?) *(k?) *(?:hz)?", re.ASCII | re.IGNORECASE)


def _hertz(given: object, what: str) -> float:
    match = _FREQUENCY.fullmatch(_THOUSANDS.sub(r"\1\2", str(given).strip()))
    hz = float(match[1].replace(",", ".")) * (1000 if match[2] else 1) if match else 0
    if not _LIMITS_HZ[0] <= hz <= _LIMITS_HZ[1]:
        raise InputError(f"{what}: '{given!s:.40}' is no frequency from 50 to 20000 Hz, as in 4k")
    return hz


def _curve(points: Iterable[tuple[Any, Any]], limits: tuple[int, int], what: str) -> Curve:
    """A point without a value is left out."""
    curve: dict[float, float] = {}
    for frequency, db in points:
        if db is None:
            continue
        if not (isinstance(db, Real) and limits[0] <= float(db) <= limits[1]):
            raise InputError(
                f"{what} is {db!r:.40} at {frequency}, but must be {limits[0]} to {limits[1]} dB"
            )
        if (hz := _hertz(frequency, what)) in curve:
            raise InputError(f"{what} has {hz:g} Hz twice")
        curve[hz] = float(db)
    if len(curve) < 2:
        raise InputError(f"{what} needs at least two frequencies")
    return {f"{hz:g}": curve[hz] for hz in sorted(curve)}


def _columns(path: Path, columns: Sequence[str], limits: tuple[int, int]) -> dict[str, Curve]:
    table = read_table(path, *((first, *columns) for first in ("frequency", "hz")))
    first = next(iter(table.headings))
    unit = "k" * ("khz" in table.headings[first].lower())
    frequencies = [text + unit for text in table.texts(first)]

    def values(column: str) -> list[float | None]:
        cells = ((row, found[column]) for row, found in table.rows)
        return [table.number(row, column, text) if text else None for row, text in cells]

    return {
        column: _curve(zip(frequencies, values(column), strict=True), limits, f"{path}: {column}")
        for column in columns
    }


def _one_ear(given: Any, ear: str, folder: Path) -> Curve:
    what = f"the {ear} audiogram"
    if isinstance(given, Mapping):
        return _curve(given.items(), _HEARING_LEVELS_DB, what)
    if isinstance(given, str | os.PathLike):
        for name, levels in TYPES.items():
            if name.lower() == str(given).strip().lower():
                return _curve(zip(_TYPES_HZ, levels, strict=True), _HEARING_LEVELS_DB, what)
        if os.path.isfile(folder / given):
            return _columns(folder / given, EARS, _HEARING_LEVELS_DB)[ear]
    raise InputError(
        f"there is no audiogram '{given!s:.100}': give one of {', '.join(TYPES)}, "
        "or a table with the columns frequency, left and right"
    )


def load_audiogram(given: Any, folder: Path) -> dict[str, Curve]:
    """That of each ear. Text such as ``left=N2,right=N3`` names one for each."""
    if isinstance(given, str) and re.match(r" *(left|right) *=", given, re.IGNORECASE):
        given = {k.strip(): v.strip() for k, _, v in (p.partition("=") for p in given.split(","))}
    if isinstance(given, Mapping):
        by_ear = {str(key).lower(): value for key, value in given.items()}
        if not by_ear:
            return {}
        if by_ear.keys() & set(EARS):
            if by_ear.keys() != set(EARS):
                raise InputError("an audiogram names both left and right; one may be 'normal'")
            return {ear: _one_ear(by_ear[ear], ear, folder) for ear in EARS}
    return {ear: _one_ear(given, ear, folder) for ear in EARS}


def load_protector(given: Any, folder: Path) -> Curve:
    """From octaves in a list or in text such as ``20,22,25,28,32,38``, a mapping, or a table."""
    what = "the protector's attenuation"
    if isinstance(given, Mapping):
        return _curve(given.items(), _ATTENUATIONS_DB, what) if given else {}
    if isinstance(given, str | os.PathLike) and os.path.isfile(folder / given):
        return _columns(folder / given, ["attenuation"], _ATTENUATIONS_DB)["attenuation"]
    try:
        values = re.split(r"[,;\s]+", given.strip()) if isinstance(given, str) else list(given)
        values = [value if value is None else float(value) for value in values]
    except TypeError, ValueError:
        values = []
    if len(values) not in (6, 7):
        raise InputError(
            f"cannot read '{given!s:.100}' as a protector: give its attenuation in dB for the six "
            "or seven octaves from 125 Hz, or a table with the columns frequency and attenuation"
        )
    return _curve(zip(PROTECTOR_HZ, values, strict=False), _ATTENUATIONS_DB, what)


def in_bands(curve: Curve | None) -> Doubles:
    """In the bands of the SII. No curve is 0 dB."""
    curve = curve or {"125": 0, "8000": 0}
    return on_thirds(np.array([*map(float, curve)]), np.array([*curve.values()], float))
