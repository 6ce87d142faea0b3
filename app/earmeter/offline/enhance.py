"""A whole recording through the chain."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain as joined
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earmeter.audio import Inspection, as_columns, checked_rate, pieces_of, require_channel
from earmeter.engine.chain import new_chain, require_no_fault
from earmeter.engine.fit import FitCheck
from earmeter.errors import InputError
from earmeter.offline.warnings import MicrophoneCheck
from earmeter.settings.enhancers import Values
from earmeter.settings.preset_files import PresetName
from earmeter.settings.rig import Rig
from earmeter.settings.rig_files import load_rig
from earmeter.weights import talker_weights
from earmeter_dsp.core import Floats
from earmeter_dsp.headset.earpiece import EarpieceFromSamples
from earmeter_dsp.resample import Resampler
from earmeter_dsp.spectra import RATE_HZ


def enhance(
    audio: ArrayLike,
    sample_rate: int,
    preset: PresetName | Rig = "tuning",
    channels: Mapping[str, int] | None = None,
    values: Values | None = None,
    **settings: Any,
) -> Floats:
    """Run the chain of enhancers on a recording.

    Args:
        audio: Shape (samples,) for an in-ear microphone alone, or (samples, channels).
        sample_rate: In hertz.
        preset: A rig, by its name or its file.
        channels: The channel of each role, counting from 1, in place of the preset's own.
        values: Parameters by address, as in ``{"canceller.step": 0.1}``.
        **settings: Any other key of a rig, or `plugins`, as for `Monitor`.

    Returns:
        The in-ear microphone after the chain, shape (samples,), at the same rate and in step. What
        the monitor would warn of, such as clipping, goes to the logger ``earmeter``.

    Raises:
        InputError: If the audio or a setting cannot be used, or a plug-in fails.
    """
    samples = as_columns(audio)
    rig = chain_rig(preset, channels, samples.shape[1], values, **settings)
    rate, warn = checked_rate(sample_rate), logging.getLogger("earmeter").warning
    return np.concatenate(list(enhanced_pieces(pieces_of(samples), rate, rig, warn)))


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
    return rig.with_values({} if values is None else values)


def enhanced_pieces(
    pieces: Iterable[Floats], rate: int, rig: Rig, warn: Callable[[str], None]
) -> Iterator[Floats]:
    """`warn` is told at the end of each fault that the monitor would have named."""
    check, fit = MicrophoneCheck(rig, rate), FitCheck(rig.tuned[0], rig.gains_db)
    earpiece = EarpieceFromSamples(talker_weights()) if len(rig.tuned) == 2 else None
    chain, back = new_chain(rig.enhancers, rate), Resampler(RATE_HZ, rate)
    inputs = [(rig.channels[r] - 1, Inspection(rate), Resampler(rate, RATE_HZ)) for r in rig.tuned]
    length, early, written = inputs[0][1], chain.delay, 0
    tail = np.zeros(rate // 20 + chain.delay * rate // RATE_HZ, np.float32)
    for piece in joined(pieces, [None]):
        sounds, full_band = [], []
        for column, inspection, resampler in inputs:
            full_band.append(tail if piece is None else np.ascontiguousarray(piece[:, column]))
            if piece is not None:
                inspection.push(full_band[-1])
            sounds.append(resampler.push(full_band[-1]))
        chain.hear(full_band)
        heard = earpiece.push(*sounds) if earpiece else None
        if piece is not None:
            check.push(piece)
            check.follow(fit.push(heard) if heard else ())
        sound = chain.process(sounds[0], sounds[1] if sounds[1:] else 0 * sounds[0], heard)
        require_no_fault(chain)
        sound, early = sound[early:], max(0, early - sound.size)
        out = back.push(sound)[: length.samples - written]
        written += out.size
        yield out
    length.require_length(0)
    for line in check.warnings.lines:
        warn(line)
