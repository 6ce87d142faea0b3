"""A whole recording through the chain."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain as joined
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earmeter.audio import Inspection, as_columns, checked_rate, require_channel
from earmeter.engine.enhancers import Values
from earmeter.engine.model_files import talker_weights
from earmeter.engine.preset_files import PresetName
from earmeter.engine.rig import Rig
from earmeter.engine.rig_files import load_rig
from earmeter.errors import InputError
from earmeter.offline.warnings import ChainInputCheck
from earmeter_dsp.core import Floats
from earmeter_dsp.enhance.chain import Chain
from earmeter_dsp.headset.earpiece import EarpieceFromSamples
from earmeter_dsp.resample import Resampler
from earmeter_dsp.spectra import RATE_HZ

_PIECE = 65536


def enhance(
    audio: ArrayLike,
    sample_rate: int,
    preset: PresetName | Rig = "tuning",
    channels: Mapping[str, int] | None = None,
    values: Values | None = None,
    **settings: Any,
) -> Floats:
    """The in-ear microphone after the chain: shape (samples,), at the same rate and in step.

    The arguments are as for `Monitor`, and `values` sets parameters by address. What the monitor
    would warn of, such as clipping or swapped microphones, goes to the logger ``earmeter``.
    """
    samples = as_columns(audio)
    rig = chain_rig(preset, channels, samples.shape[1], values, **settings)
    pieces = (samples[start : start + _PIECE] for start in range(0, len(samples), _PIECE))
    warn = logging.getLogger("earmeter").warning
    return np.concatenate(list(enhanced_pieces(pieces, checked_rate(sample_rate), rig, warn)))


def chain_rig(
    preset: PresetName | Rig,
    channels: Mapping[str, int] | None,
    available: int,
    values: Values | None,
    **settings: Any,
) -> Rig:
    """A rig with a chain, for audio of so many channels. One alone is the in-ear microphone."""
    rig = load_rig(preset, channels or ({"iem": 1} if available == 1 else None), **settings)
    if not (rig := rig.with_chain()).enhancers.kinds:
        raise InputError("the chain needs the role iem, and its canceller needs oem too")
    for role in rig.tuned:
        require_channel(rig.channels[role], available, f" for the role {role}")
    return rig.with_values(values or {})


def require_sound_chain(chain: Chain) -> None:
    """Off line a fault is an error, as a file without that stage would pass for the real thing."""
    for name, why in chain.faults.items():
        raise InputError(f"{name} failed: {why}")


def enhanced_pieces(
    pieces: Iterable[Floats], rate: int, rig: Rig, warn: Callable[[str], None]
) -> Iterator[Floats]:
    """`warn` is told at the end of each fault that the monitor would have named."""
    check = ChainInputCheck(rig, rate)
    earpiece = EarpieceFromSamples(talker_weights()) if len(rig.tuned) == 2 else None
    chain, back = rig.enhancers.chain(rate), Resampler(RATE_HZ, rate)
    inputs = [(rig.channels[r] - 1, Inspection(rate), Resampler(rate, RATE_HZ)) for r in rig.tuned]
    length, early, written = inputs[0][1], chain.delay, 0
    tail = np.zeros(rate // 20 + chain.delay * rate // RATE_HZ, np.float32)
    for piece in joined(pieces, [None]):
        sounds = []
        for column, inspection, resampler in inputs:
            if piece is not None:
                inspection.push(samples := np.ascontiguousarray(piece[:, column]))
            sounds.append(resampler.push(tail if piece is None else samples))
        heard = earpiece.push(*sounds) if earpiece else None
        if piece is not None:
            check.push(piece)
            check.follow(heard)
        sound = chain.process(sounds[0], sounds[1] if sounds[1:] else 0 * sounds[0], heard)
        require_sound_chain(chain)
        sound, early = sound[early:], max(0, early - sound.size)
        out = back.push(sound)[: length.samples - written]
        written += out.size
        yield out
    length.require_length(0)
    for line in check.warnings.lines:
        warn(line)
