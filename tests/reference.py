"""The SRMR family as docs/scores.md defines it: whole-file, float64 and slow.

It shares no code, table or preset with the product, so each checks the other.
"""

from typing import NamedTuple

import numpy as np
import soxr
from scipy import signal


class Definition(NamedTuple):
    top_hz: float
    range_db: float | None = None
    peak: str = "band"
    weighting: str | None = None
    narrow: bool = False
    toolbox: bool = False


DEFINITIONS = {
    "srmr": Definition(128),
    "srmr-norm": Definition(40, 30),
    "srmr-iem": Definition(40, 15, "time", "before", narrow=True),
    "srmr-iem-30": Definition(40, 30, "time", "before", narrow=True),
    "srmr-iem-60": Definition(40, 60, "time", "before", narrow=True),
    "srmr-iem-limit-first": Definition(40, 15, "band", "after", narrow=True),
    "srmr-toolbox": Definition(128, toolbox=True),
    "srmr-norm-toolbox": Definition(30, 30, toolbox=True),
}


def erb(hz):
    return hz / 9.26449 + 24.7


def centres(rate):
    c = 9.26449 * 24.7
    return np.geomspace(125 + c, rate / 2 + c, 24)[:23] - c


def gammatone(x, centre, rate):
    radius = np.exp(-2 * np.pi * 1.019 * erb(centre) / rate)
    angle = 2 * np.pi * centre / rate
    poles = [1, -2 * radius * np.cos(angle), radius**2]
    spreads = [sign * (np.sqrt(2) + step) for sign in (1, -1) for step in (1, -1)]
    sos = [[1, -radius * (np.cos(angle) + k * np.sin(angle)), 0, *poles] for k in spreads]
    gain = abs(signal.sosfreqz(sos, [angle])[1][0])
    return signal.sosfilt(sos, x) / gain


def drop_silence(x, rate):
    loud = np.flatnonzero(x**2 > np.max(x**2) * 1e-5)
    runs = np.split(loud, np.flatnonzero(np.diff(loud) > 0.05 * rate) + 1)
    return np.concatenate([x[run[0] : run[-1] + 1] for run in runs])


def frame_energies(x, rate, top_hz, toolbox=False):
    """Return (frames, 23, 8)."""
    length, hop = round(0.256 * rate), round(0.064 * rate)
    weights = signal.get_window("hamming", length, fftbins=not toolbox) ** 2
    bands = np.array([gammatone(x, centre, rate) for centre in centres(rate)])
    envelopes = abs(signal.hilbert(bands))
    energies = []
    for centre in np.geomspace(4, top_hz, 8):
        w = np.tan(np.pi * centre / rate)
        b, a = [w / 2, 0, -w / 2], [1 + w / 2 + w * w, 2 * w * w - 2, 1 - w / 2 + w * w]
        power = signal.lfilter(b, a, envelopes) ** 2
        if toolbox:
            power = np.pad(power, [(0, 0), (length - hop, -len(x) % hop)])
        starts = range(0, power.shape[1] - length + 1, hop)
        energies.append([power[:, start : start + length] @ weights for start in starts])
    return np.transpose(energies, (1, 2, 0))


def ratio(frames, rate, metric):
    d = DEFINITIONS[metric]
    weights = np.where(centres(rate) <= 2000, 10**-1.5, 10**1.5)[:, None]
    if d.weighting == "before":
        frames = frames * weights
    if d.range_db is not None:
        peak = frames.mean(axis=0 if d.peak == "time" else 1).max()
        frames = frames.clip(peak * 10 ** (-d.range_db / 10), peak)
    if d.weighting == "after":
        frames = frames * weights
    spectrum = frames.mean(axis=0)
    band = np.argmax(spectrum.sum(axis=1).cumsum() > 0.9 * spectrum.sum())
    modulation = np.geomspace(4, d.top_hz, 8)
    edges = modulation - np.tan(np.pi * modulation / rate) * rate / (4 * np.pi)
    k = max(5, np.sum(edges <= erb(centres(rate)[band])))
    return spectrum[:, :4].sum() / spectrum[:, 4:k].sum()


def srmr(x, sample_rate, metric):
    d = DEFINITIONS[metric]
    rate = 8000 if d.narrow or sample_rate < 16000 else 16000
    x = np.asarray(x, dtype=np.float64)
    if rate != sample_rate:
        x = soxr.resample(x, sample_rate, rate)
    if d.toolbox:
        x = drop_silence(x, rate)
    return ratio(frame_energies(x, rate, d.top_hz, d.toolbox), rate, metric)
