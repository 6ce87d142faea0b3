"""A plug-in in frames at 48 kHz: ``earmeter enhance take.wav out.wav --plugin blend.py``.

In each bin it takes the outer microphone where the voice stands clear of the noise there, and the
inner one elsewhere. It assumes that the two microphones are about equally sensitive.
"""

import numpy as np
from numpy.typing import NDArray

from earmeter import Parameter, Processor

Sound = NDArray[np.float32]

HOP = 480  # 10 ms
WINDOW = np.sin(np.pi * (np.arange(2 * HOP) + 0.5) / (2 * HOP))  # its squares overlap to 1
FLOOR_RISE = 1.007  # each frame: 3 dB a second
FLOOR_BIAS = 3.0  # the noise's mean power over the minimum that is tracked


class Blend(Processor):
    rate_hz, frame, delay, needs_outer = 48000, HOP, HOP, True

    crossing_db = Parameter(10, -10, 30, "dB", about="The outer SNR at which both count alike")
    frames = Parameter(4, 1, 20, scale="integer", about="How many frames the SNR is averaged over")
    rule = Parameter.choice("soft", "hard", about="Fade between the microphones, or switch")

    def __init__(self) -> None:
        self.last: NDArray[np.float64] = np.zeros((2, HOP))
        self.tail = np.zeros(HOP)
        self.power, self.floor, self.seen = np.zeros(HOP + 1), np.full(HOP + 1, np.inf), 0

    def process(self, inner: Sound, outer: Sound) -> Sound:
        now = np.array((inner, outer), np.float64)
        inside, outside = np.fft.rfft(np.hstack((self.last, now)) * WINDOW)
        self.power += (np.abs(outside) ** 2 - self.power) / self.frames
        self.last, self.seen = now, self.seen + 1
        if self.seen > 20:  # by then the average has settled
            self.floor = np.minimum(FLOOR_RISE * self.floor, self.power) + 1e-20
        odds = self.power / (FLOOR_BIAS * self.floor) / 10 ** (self.crossing_db / 10)
        share = odds**2 / (1 + odds**2) if self.rule == "soft" else odds > 1
        sound = np.fft.irfft(share * outside + (1 - share) * inside) * WINDOW
        out, self.tail = self.tail + sound[:HOP], sound[HOP:]
        return np.asarray(out, np.float32)
