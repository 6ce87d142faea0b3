"""Rooms for the intelligibility studies: measured ones, and plain exponential tails."""

import csv
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from earmeter_dsp.core import Floats
from earmeter_dsp.spectra import RATE_HZ
from scripts.studies.corpus import DATA, Split
from scripts.studies.noises import log_uniform

_HELD_OUT: dict[str, Split] = {"meeting": "validation", "lecture": "test", "office": "test"}
_MIRRORED = "aula_carolina"  # its azimuths run from right to left
_DIRECT_S, _EARLY_S = 0.004, (0.006, 0.012, 0.025, 0.05)  # after the start of a response


class Measured(NamedTuple):
    room: str
    azimuth_deg: float
    response: Floats
    """Shape (2, taps). It starts 2 ms before the direct sound, and has unit energy in an ear."""


def _unit(ears: Floats) -> Floats:
    return np.asarray(ears / np.sqrt(np.sum(ears**2) / 2))


@cache
def measured_rooms(split: Split) -> list[Measured]:
    """A dummy head in the rooms of the Aachen Impulse Response database, split by room."""
    folder, found = DATA / "hrtf/air-rooms", []
    lines = (folder / "index.csv").read_text().splitlines()
    with np.load(folder / "brir.npz") as responses:
        for row in csv.DictReader(line for line in lines if not line.startswith("#")):
            if _HELD_OUT.get(row["room"], "train") == split:
                ears = responses[row["key"]].T.astype(np.float32)
                size = np.abs(ears).max(axis=0)
                ears = ears[:, max(0, int(np.argmax(size > 0.3 * size.max())) - 32) :]
                turn_deg = (float(row["air_azimuth"] or 90) - 90) * (-1) ** (
                    row["room"] == _MIRRORED
                )
                found.append(Measured(row["room"], turn_deg, _unit(ears)))
    return found


def one_room(split: Split, random: Generator) -> list[Measured]:
    """The responses of a room, which is drawn by how many it has."""
    every = measured_rooms(split)
    name = every[random.integers(len(every))].room
    return [one for one in every if one.room == name]


def altered(room: list[Measured], random: Generator) -> list[Measured]:
    """A like room: more damped, with other reflections, and a source that beams more or less."""
    time_s = np.arange(max(one.response.shape[1] for one in room)) / RATE_HZ
    direct_db, early_db = random.uniform(-4, 4), random.normal(0, 2.5, len(_EARLY_S))
    gain_db = np.interp(time_s, (_DIRECT_S, *_EARLY_S), (direct_db, *early_db))
    gain_db -= 60 * time_s / log_uniform(0.35, 8, random)
    gain = (10 ** (np.maximum(gain_db, -120) / 20)).astype(np.float32)
    changed = (one.response * gain[: one.response.shape[1]] for one in room)
    return [one._replace(response=_unit(ears)) for one, ears in zip(room, changed, strict=True)]


def plain_tail(rt60_s: float, random: Generator, ears: int = 1) -> Floats:
    """Decaying noise with no direct sound, shape (ears, taps), with unit energy in each."""
    time_s = np.arange(max(1, round(min(rt60_s, 4) * RATE_HZ))) / RATE_HZ
    tail = random.standard_normal((ears, time_s.size)) * 10 ** (-3 * time_s / max(rt60_s, 1e-3))
    return np.asarray(tail / np.linalg.norm(tail, axis=1, keepdims=True), np.float32)
