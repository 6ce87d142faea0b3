"""Places sounds around a head, in a room or in the open."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator
from scipy import fft

from earmeter_dsp.binaural.head import Head
from earmeter_dsp.binaural.room import room_response
from earmeter_dsp.core import Floats
from earmeter_dsp.spectra import RATE_HZ
from scripts.studies.noises import colour
from scripts.studies.rooms import Measured, plain_tail

Field = Literal["point", "moving", "diffuse"]


@dataclass(frozen=True)
class Place:
    head: Head
    rt60_s: float
    random: Generator
    measured: Sequence[Measured] = ()
    """The responses of a real room, which then stand in for the head and the statistical room."""
    plain: bool = False
    """Whether the room is only a decaying noise, with no head and no direct sound."""
    walls: int = 0
    """So many strong early reflections join the statistical room's, as in a real small room."""

    def response(self, azimuth_deg: float, direct_db: float) -> Floats:
        if self.plain:
            return plain_tail(self.rt60_s, self.random, 2)
        if not self.measured:
            room = room_response(self.head, azimuth_deg, self.rt60_s, direct_db, self.random)
            return self._with_echoes(room, azimuth_deg, direct_db) if self.walls else room
        # A response with its ears swapped serves for the other side.
        lateral_deg = np.degrees(np.arcsin(np.sin(np.radians(azimuth_deg))))
        off_deg = np.array([abs(abs(m.azimuth_deg) - abs(lateral_deg)) for m in self.measured])
        near = self.measured[int(self.random.choice(np.flatnonzero(off_deg <= off_deg.min() + 5)))]
        return np.asarray(near.response[:: -1 if near.azimuth_deg * lateral_deg < 0 else 1])

    def _with_echoes(self, response: Floats, azimuth_deg: float, direct_db: float) -> Floats:
        """Together they are about as strong as the reverberation, and mostly under the source.

        Half come by the floor, the ceiling or a table. Those reach both ears nearly as the source
        does, so a real room can be coherent and still smear. A source beams its treble past both.
        """
        random, direct = self.random, self.head.response(azimuth_deg)
        rest = response.copy()
        rest[:, : direct.shape[1]] -= direct
        gain = 10 ** ((random.uniform(-8, 3) - max(direct_db, 0)) / 20) / np.sqrt(self.walls)
        for delay_s in random.uniform(0.001, min(0.06, self.rt60_s / 8), self.walls):
            upright = random.random() < 0.5
            from_deg = (
                azimuth_deg * random.uniform(0.4, 1) if upright else random.uniform(-180, 180)
            )
            echo, start = self.head.response(from_deg), round(delay_s * RATE_HZ)
            rest[:, start : start + echo.shape[1]] += (
                np.float32(gain * random.uniform(0.4, 1.5)) * echo
            )
        size = fft.next_fast_len(rest.shape[1], real=True)
        shade = colour(fft.rfftfreq(size, 1 / RATE_HZ), 1.5, random.uniform(0, 2), random)
        out = np.asarray(fft.irfft(fft.rfft(rest, size) * shade, size))
        out[:, : direct.shape[1]] += direct
        return out

    def crowd(self, talkers: Sequence[Floats]) -> Floats:
        """Each in a direction of their own, as in a cafeteria."""
        places = ((self.random.uniform(-180, 180), self.random.uniform(-6, 4)) for _ in talkers)
        return np.sum([self.at(x, *place) for x, place in zip(talkers, places, strict=True)], 0)

    def at(self, sound: Floats, azimuth_deg: float, direct_db: float = 0) -> Floats:
        """A still source, shape (2, samples). The filtering wraps around, as for a loop."""
        response = self.response(azimuth_deg, direct_db)
        return np.asarray(fft.irfft(fft.rfft(sound) * fft.rfft(response, sound.size)), np.float32)

    def noise(self, sound: Floats, field: Field) -> Floats:
        start_deg, direct_db = self.random.uniform(-180, 180), self.random.uniform(-6, 8)
        if field == "point" or self.plain or self.measured:
            return self.at(sound, 0 if self.random.random() < 0.2 else start_deg, direct_db)
        dry = Place(self.head, 0, self.random)
        if field == "diffuse":
            shifts = self.random.integers(sound.size, size=8)
            parts = [dry.at(np.roll(sound, s), start_deg + 45 * i) for i, s in enumerate(shifts)]
            return np.asarray(np.sum(parts, axis=0) / np.float32(np.sqrt(8)))
        step_deg = self.random.choice([-20, -10, 10, 20])
        progress = np.linspace(0, 7, sound.size, dtype=np.float32)
        fades = (np.maximum(0, 1 - np.abs(progress - stop)) for stop in range(8))
        moving = np.sum(
            [dry.at(sound * f, start_deg + step_deg * i) for i, f in enumerate(fades)], axis=0
        )
        # The reverberation barely changes as a source moves.
        tail = (
            self.at(sound, 0, -20) * np.float32(0.1 * 10 ** (-direct_db / 20)) if self.rt60_s else 0
        )
        return np.asarray(moving + tail)
