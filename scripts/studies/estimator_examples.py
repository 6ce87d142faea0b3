"""The estimator's examples: simulated scenes, labelled by the listener model from their stems."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from earmeter_dsp.binaural import distortion, listener
from earmeter_dsp.binaural.band_snr import (
    SNR_LIMIT_DB,
    SPEECH_RANGE,
    band_snrs,
    moments,
    spoken_in,
)
from earmeter_dsp.binaural.estimator.pair_features import PairFeatures
from earmeter_dsp.core import Doubles, Flags, Floats, decibels, hops
from earmeter_dsp.sii import USEFUL_DB
from earmeter_dsp.spectra import MEL16, Spectra
from earmeter_dsp.voice_features import VoiceFeatures
from scripts.studies.corpus import Split
from scripts.studies.estimator_scenes import HOPS, Scene, scenes

FEATURE_STEP = 1 / 24
"""Features are stored as bytes, in steps of this."""
_HARMLESS_DB = 11.0  # processed speech that is this clear has lost nothing that counts


class Examples(NamedTuple):
    """Each field has the examples on its first axis."""

    features: NDArray[Any]  # (2 ears, hops, voice + pair features)
    presence: NDArray[Any]  # (3, hops): any audible talker in each ear, then the target in both
    share: NDArray[Any]  # (2 ears, hops, 16): the target's share of the power
    level_db: NDArray[Any]  # (2 ears, hops, 16): the mixture
    noise_db: NDArray[Any]  # (2 ears, hops, 16): the noise under that, averaged in dB
    unmasking_db: NDArray[Any]  # (hops, 16)
    windows: NDArray[Any]  # (3, hops): which hops each window covers
    snrs_db: NDArray[Any]  # (3, 5, 16)
    effective_db: NDArray[Any]  # (3, 4)
    least_db: NDArray[Any]  # (3,): the last of those, if the wanted talker were the fainter one
    kept: NDArray[Any]  # (3, 2 ears, 16): the share of the speech's modulation that is left
    kept_weight: NDArray[Any]
    contested: NDArray[Any]  # whether another talker competes
    processed: NDArray[Any]
    weight: NDArray[Any]  # of the windows: a dull voice says little of them


def _audible(speech: Floats, noise: Floats) -> tuple[Flags, NDArray[Any]]:
    """When a talker speaks, gaps between words included; and its SNR in each ear's best bands."""
    power = speech[:, :, :2].sum(axis=(1, 2, 3))
    active = power > 10 ** (-27 / 10) * power.max() + 1e-9
    active = ~maximum_filter1d(~maximum_filter1d(active, 3), 3)
    level = speech[active, :, :2].sum(axis=(0, 1)) / max(1, active.sum())
    around = uniform_filter1d(
        np.log10(noise[:, :, :2].sum(axis=1) + 1e-7 * level.max() + 1e-20), 7, axis=0
    )
    snr_db = 10 * (np.log10(level + 1e-30) - around)
    return active, np.sort(snr_db[..., :13], axis=2)[..., -3:].mean(axis=2).T


def _moments(ears: Spectra) -> Floats:
    return moments(ears[0], ears[1], MEL16)


def _judged(
    dry: Floats, speech: Floats, noise: Floats, mixture: Floats | None
) -> tuple[Doubles, Doubles]:
    """The effective SNRs of some hops, and the modulation that the speech has kept."""
    dry = dry.reshape(-1, MEL16.count)
    kept = distortion.kept_modulation(distortion.speech_transfer(dry, speech))
    processing = None
    if mixture is not None:
        processing = distortion.find_processing(
            dry, speech, noise, distortion.by_ear(mixture), kept
        )
    return listener.effective_snrs_db(speech, noise, kept, processing), np.minimum(kept, 1)


def labelled(scene: Scene, random: Generator) -> Examples:
    speech, rival = scene.talker.ears, scene.rival
    noise = scene.rest if rival is None else scene.rest + rival.ears
    mixture = speech + noise
    s, n, heard_moments = map(_moments, (speech, noise, mixture))
    dry = scene.talker.dry.reshape(HOPS, -1, MEL16.count)
    voice = [VoiceFeatures().push(ear)[0] for ear in mixture]
    features = np.concatenate((voice, PairFeatures().push(mixture[0], mixture[1])), axis=2)

    active, best_db = _audible(s, n)
    anyone = heard = active * np.clip((best_db + 9) / 5, 0, 1)
    if rival is not None:
        talking, clear_db = _audible(_moments(speech + rival.ears), _moments(scene.rest))
        anyone = talking * np.clip((clear_db + 9) / 5, 0, 1)

    length, short = hops(4), int(random.integers(hops(1.2), hops(3.5)))
    start = int(random.integers(HOPS - short))
    windows = np.zeros((3, HOPS), bool)
    windows[0, :length] = windows[1, -length:] = windows[2, start : start + short] = True
    snrs_db = np.full((3, 5, MEL16.count), -SNR_LIMIT_DB)
    effective_db = np.full((3, 4), -USEFUL_DB - listener.OFFSET_DB)
    kept, power = np.ones((3, 2, MEL16.count)), dry.sum(axis=(1, 2))
    for index, window in enumerate(windows):
        keep = np.flatnonzero(window & (power > SPEECH_RANGE * power[window].max()))
        if (active & window).any() and keep.size > 2:
            snrs_db[index] = band_snrs(s[keep], n[keep]).table_db
            effective_db[index], kept[index] = _judged(
                dry[keep], s[keep], n[keep], heard_moments[keep] if scene.processed else None
            )
    least_db = effective_db[:, 3]
    if rival and scene.ambiguous:
        other, masker = _moments(rival.ears), _moments(speech + scene.rest)
        if (spoken := spoken_in(other[:, :, :2].sum(axis=(1, 2, 3)))).sum() > 2:
            rival_dry = rival.dry.reshape(dry.shape)[spoken]
            swapped_db = _judged(rival_dry, other[spoken], masker[spoken], None)[0]
            least_db = np.minimum(least_db, swapped_db[3])
    if scene.processed:
        ears_db = effective_db[:, :2, None] + listener.OFFSET_DB
        kept = np.minimum(
            kept, np.where(ears_db < _HARMLESS_DB, distortion.kept_at_ceiling(ears_db), 1)
        )
    # Two ears can follow speech that neither hears alone.
    together = np.interp(range(HOPS), (length // 2, HOPS - length // 2), effective_db[:2, 3])
    target = np.maximum(heard.max(axis=0), active * np.clip((together + 13.5) / 3, 0, 1))
    level_db = decibels(heard_moments[:, :, :2].mean(axis=1))
    if scene.processed:  # what was muted is not heard
        loudness = heard_moments[:, :, :2].sum(axis=(1, 2, 3))
        sounding = loudness > 1e-4 * loudness.max()
        anyone, target = anyone * sounding, target * sounding

    own, others = s[:, :, :2].sum(axis=1), n[:, :, :2].sum(axis=1)
    noise_db = (decibels(n[:, :, :2]).mean(axis=1) - level_db).clip(-40, 10)
    return Examples(
        np.round(features / FEATURE_STEP).clip(-127, 127).astype(np.int8),
        np.vstack((anyone, target)).astype(np.float16),
        (own / (own + others + 1e-20)).swapaxes(0, 1).astype(np.float16),
        level_db.swapaxes(0, 1).astype(np.float16),
        noise_db.swapaxes(0, 1).astype(np.float16),
        listener.unmasking_db(s, n).astype(np.float16),
        windows,
        snrs_db.astype(np.float32),
        effective_db.astype(np.float32),
        least_db.astype(np.float32),
        kept.astype(np.float32),
        np.array(1 if scene.alone else 0 if scene.processed else 0.2, np.float32),
        np.array(rival is not None and active.any()),
        np.array(scene.processed),
        np.array(0.1 if scene.in_ear else 1, np.float32),
    )


def examples(split: Split, seed: tuple[int, ...]) -> Examples:
    """Those of the scenes that share one head and room."""
    random = np.random.default_rng(seed)
    made = (labelled(scene, random) for scene in scenes(split, random))
    return Examples(*(np.stack(field) for field in zip(*made, strict=True)))
