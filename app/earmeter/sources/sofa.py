"""Reads a head from a SOFA file (AES69), whose x points ahead, y to the left and z up."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from earmeter import extras
from earmeter.audio import checked_rate
from earmeter.errors import InputError
from earmeter.outputs import note_input
from earmeter_dsp.binaural.head import Head
from earmeter_dsp.core import Doubles, Floats, decibels
from earmeter_dsp.resample import resampled
from earmeter_dsp.spectra import RATE_HZ

_LEVEL_WITHIN_DEG = 5
_MOST_RESPONSE_S = 3
_CLEAR_SHADOW_DB = 0.5  # a head gives 5 dB or more at the side, and a reverberant room leaves 1


def read_sofa(path: Path, say: Callable[[str], None] = lambda _: None) -> Head:
    """The horizontal plane of its impulse responses. `say` is told if the file belies itself."""
    extras.require("sofa", "h5py")
    import h5py

    if not path.is_file():
        raise InputError(f"{path}: no such file")
    note_input(path)
    try:
        with h5py.File(path) as sofa, np.errstate(all="ignore"):
            responses, rate = sofa["Data.IR"][:], float(sofa["Data.SamplingRate"][0])
            delays = np.rint(np.broadcast_to(sofa["Data.Delay"][:], responses.shape[:2]))
            left_deg, up_deg = _directions_deg(sofa, len(responses))
            sides = _points(sofa, "ReceiverPosition", (0, 0, 0))[:, 1]
    except (OSError, KeyError, ValueError, IndexError) as error:
        raise InputError(f"{path}: not a SOFA file of impulse responses ({error})") from None
    rate, level = checked_rate(rate), np.abs(up_deg) <= _LEVEL_WITHIN_DEG
    level &= np.abs(up_deg) <= np.abs(up_deg[level]).min(initial=90) + 0.5
    if responses.ndim != 3 or responses.shape[1] != 2 or np.unique(left_deg[level]).size < 2:
        raise InputError(
            f"{path}: it needs two ears, and several directions at the height of the ears"
        )
    if not np.isfinite(responses).all() or not 0 <= delays.min() <= delays.max() < rate:
        raise InputError(f"{path}: its responses or delays are not valid numbers")
    ears, right_deg = _at_16k(responses[level], delays[level].astype(int), rate), -left_deg[level]
    right_first = sides[0] < sides[-1]
    ears = ears[:, ::-1] if right_first else ears
    if _near_ear_db(right_deg, ears) > -_CLEAR_SHADOW_DB:
        return Head(right_deg, ears)
    if right_first:
        say(f"{path} lists the right ear first, but by its levels the left is first; taken so")
        return Head(right_deg, ears[:, ::-1])
    say(f"by its levels, the azimuths of {path} run clockwise, against the standard; taken so")
    return Head(-right_deg, ears)


def _points(sofa: Any, name: str, default: tuple[int, int, int], kind_of: str = "") -> Doubles:
    """A variable as cartesian rows. It may take its kind of coordinates from another."""
    if name not in sofa:
        return np.array([default], float)
    values = np.asarray(sofa[name][:], float)
    values = np.atleast_2d(values[..., 0] if values.ndim == 3 else values)
    usual = "spherical" if name == "SourcePosition" else "cartesian"
    attributes = {**(sofa[kind_of].attrs if kind_of in sofa else {}), **sofa[name].attrs}
    if "cartesian" in str(attributes.get("Type", usual)).lower():
        return values
    azimuth, elevation = np.radians(values.T[:2])
    flat = np.cos(elevation)
    unit = np.column_stack((flat * np.cos(azimuth), flat * np.sin(azimuth), np.sin(elevation)))
    return np.asarray(unit * np.where(values[:, 2:] > 0, values[:, 2:], name != "ListenerPosition"))


def _directions_deg(sofa: Any, count: int) -> tuple[Doubles, Doubles]:
    """Each source's azimuth and elevation, from where the listener is and the way they face."""
    if "SourcePosition" not in sofa:
        raise KeyError("it has no SourcePosition")
    source = _points(sofa, "SourcePosition", (1, 0, 0)) - _points(
        sofa, "ListenerPosition", (0, 0, 0)
    )
    ahead = _points(sofa, "ListenerView", (1, 0, 0))
    left = np.cross(_points(sofa, "ListenerUp", (0, 0, 1), "ListenerView"), ahead)
    x, y, z = (
        np.broadcast_to(np.sum(source * axis, axis=1) / np.linalg.norm(axis, axis=1), count)
        for axis in (ahead, left, np.cross(ahead, left))
    )
    return np.degrees(np.arctan2(y, x)), np.degrees(np.arctan2(z, np.hypot(x, y)))


def _at_16k(responses: Doubles, delays: Any, rate: int) -> Floats:
    # Room in front, so that the resampler's ringing is not cut off.
    lead, taps = rate // 250, responses[..., : _MOST_RESPONSE_S * rate]
    rows = [
        np.pad(response, (lead + delay, lead + delays.max() - delay))
        for response, delay in zip(taps.reshape(-1, taps.shape[2]), delays.ravel(), strict=True)
    ]
    at_16k = resampled(np.array(rows, np.float32), rate, RATE_HZ) * np.float32(rate / RATE_HZ)
    return at_16k.reshape(len(taps), 2, -1)


def _near_ear_db(right_deg: Doubles, ears: Floats) -> float:
    """How much louder the ear on a source's side is, for a source straight to the side."""
    left_db, right_db = decibels(np.sum(ears**2, axis=2)).T
    side = np.sin(np.radians(right_deg))
    return float(side @ (right_db - left_db) / (side @ side + 0.01))
