"""The steps around the networks that training shares, so written for NumPy and JAX alike.

Training has batch axes before the shapes given here. An axis of 2 is the two ears.
"""

from typing import Any, NamedTuple

from earmeter_dsp.binaural.band_snr import SNR_LIMIT_DB
from earmeter_dsp.binaural.estimator.pair_features import PAIR_FEATURES
from earmeter_dsp.binaural.listener import OFFSET_DB
from earmeter_dsp.sii import IMPORTANCE, USEFUL_DB
from earmeter_dsp.spectra import MEL16
from earmeter_dsp.voice_features import BY_BAND, VOICE_FEATURES

BAND_INPUTS = 2 * (2 + BY_BAND) + PAIR_FEATURES // MEL16.count

# What the band stack says of each band and hop. The rest of its 16 outputs only the head reads.
PRESENCE, SHARE, SPEECH, TRUST, NOISE, UNMASKING, GLIMPSES, LEVEL, FREE = range(9)
"""The output at LEVEL is unused, and is overwritten with the band's level in dB."""

HARM, OUTPUTS = 16, 18
"""A row has this many outputs for each band. From HARM on they are the harm stack's."""

_BANDS = MEL16.count
HARM_INPUTS = VOICE_FEATURES + PAIR_FEATURES + HARM * _BANDS
_GATE, _KEPT = 4 * _BANDS + 6, slice(5 * _BANDS, 6 * _BANDS)  # among the harm head's outputs
_SUSPECTED, _LIKELY = 0.2, 0.6  # chosen on the validation split
_NEPERS = 0.2302585  # of power, in a dB


def band_inputs(voice: Any, state: Any, cues: Any) -> tuple[Any, Any]:
    """From each ear's voice features, voice state and interaural cues, all (2, hops, n).

    Returns what the band stack sees by band, (2, hops, n, 16), and for all bands, (2, hops, n).
    """
    xp = voice.__array_namespace__()
    own = xp.concat((state[..., _BANDS : 3 * _BANDS], voice[..., : BY_BAND * _BANDS]), axis=-1)
    by_band = xp.concat((own, cues, own[..., ::-1, :, :]), axis=-1)
    shared = xp.concat((state, state[..., ::-1, :, :]), axis=-1)
    return by_band.reshape(*by_band.shape[:-1], BAND_INPUTS, _BANDS), shared


def harm_inputs(voice: Any, cues: Any, said: Any) -> Any:
    """The harm stack sees the features and what the band stack `said`, (2, hops, 16, 16)."""
    xp = voice.__array_namespace__()
    return xp.concat((voice, cues, said.reshape(*said.shape[:-2], -1) * 0.5), axis=-1)


def talker_odds(rows: Any) -> Any:
    """The log odds that the talker is heard in each hop, from rows (2, hops, OUTPUTS, 16)."""
    by_ear = rows[..., PRESENCE, :].sum(axis=-1) * (1.5 / _BANDS) + rows[..., HARM, 0]
    return by_ear[..., 0, :] + by_ear[..., 1, :]


def _within(x: Any, least: float, most: float) -> Any:
    """On arrays this small, NumPy's own clip and mean spend most of their time on dispatch."""
    xp = x.__array_namespace__()
    return xp.minimum(xp.maximum(x, least), most)


def _of_both_ears(x: Any) -> Any:
    return (x[..., 0, :] + x[..., 1, :]) / 2


def summarise(rows: Any, weights: Any, fill: Any) -> tuple[Any, Any, Any]:
    """Take the listener model's steps on the estimated speech and noise of a window.

    `rows` is (2, hops, OUTPUTS, 16), `weights` (hops,) sums to 1, and `fill` is the window's.
    Returns band SNRs (2, 2, 16) for the ear and the better ear, effective SNRs (2, 3) for those and
    both ears, and the heads' input (2, n), whose last part only the harm head reads.
    """
    xp = rows.__array_namespace__()

    def mean(x: Any) -> Any:
        return (weights[..., None, None, :] @ x)[..., 0, :]

    level_db = rows[..., LEVEL, :] + 0  # a contiguous copy
    level_db = level_db - level_db.max(axis=(-3, -2, -1), keepdims=True)
    trust = xp.exp(xp.tanh(rows[..., TRUST, :] / 4) * 4)
    share = xp.minimum(rows[..., SHARE, :], 0) + rows[..., SPEECH, :]
    speech = mean(trust * xp.exp(_within(_NEPERS * level_db + share, -40, 5))) / mean(trust)
    noise_db = xp.maximum(level_db + 10 * rows[..., NOISE, :], -80)
    ear_db = (xp.log(speech) / _NEPERS)[..., None, :] - noise_db
    better_db = xp.maximum(ear_db, ear_db[..., ::-1, :, :]) + rows[..., GLIMPSES, :]
    both_db = better_db + 3 * rows[..., UNMASKING, :]
    frames_db = xp.concat((ear_db, better_db, both_db), axis=-1)
    useful_db = mean(_within(frames_db, -USEFUL_DB, USEFUL_DB))
    snrs_db = mean(_within(frames_db[..., : 2 * _BANDS], -SNR_LIMIT_DB, SNR_LIMIT_DB))
    free = mean(xp.maximum(rows.reshape(*rows.shape[:-2], -1)[..., FREE * _BANDS :], 0))
    free, harm = free[..., : (HARM - FREE) * _BANDS], free[..., (HARM - FREE) * _BANDS :]
    own = xp.concat((free, useful_db / 10, snrs_db[..., :_BANDS] / 20), axis=-1)
    filled = xp.zeros_like(own[..., :2]) + fill[..., None, None]
    return (
        snrs_db.reshape(*snrs_db.shape[:-1], 2, _BANDS),
        useful_db.reshape(*useful_db.shape[:-1], 3, _BANDS) @ IMPORTANCE - OFFSET_DB,
        xp.concat((own, own[..., ::-1, :], filled, harm, harm[..., ::-1, :]), axis=-1),
    )


class Guess(NamedTuple):
    snrs_db: Any
    """(5, 16), as in `BandSnrs`."""
    effective_db: Any
    """(4,), as in the listener model."""
    bounds_db: Any
    """(2,): the 5th and 95th percentile of the last of those."""
    contested: Any
    """The log odds that another talker competes."""
    kept: Any
    """(2, 16): the share of its modulation that the speech has kept, in each ear and band."""
    harmed: Any
    """From 0 to 1: how far the harm head has had its say."""


def corrected(snrs_db: Any, effective_db: Any, head: Any, harm: Any, hedge: bool) -> Guess:
    """Apply the outputs of the two heads, each (2, n), to the SNRs of `summarise`.

    In training the harm head may `hedge` against a harm that it only suspects. Harm is far rarer in
    use than in training, so there a faint suspicion counts for nothing.
    """
    xp = head.__array_namespace__()
    harmed = 0.5 + 0.5 * xp.tanh(_of_both_ears(harm)[..., _GATE])
    if not hedge:
        harmed = harmed * _within((harmed - _SUSPECTED) / (_LIKELY - _SUSPECTED), 0, 1)
    head = head + 3 * harmed[..., None, None] * harm
    ears_db = snrs_db[..., 0, :] + 3 * head[..., :_BANDS]
    shared = _of_both_ears(head)
    better, plain = _of_both_ears(snrs_db[..., 1, :]), _of_both_ears(ears_db)
    changes_db = 3 * xp.reshape(shared[..., _BANDS : 4 * _BANDS], (*shared.shape[:-1], 3, _BANDS))
    front_ends_db = xp.stack((better, better, plain), axis=-2) + changes_db

    alone_db = effective_db[..., 0] + 2 * head[..., 4 * _BANDS]
    paired_db = (
        _of_both_ears(effective_db[..., 1:]) + 2 * shared[..., 4 * _BANDS + 1 : 4 * _BANDS + 3]
    )
    # Two ears are never worse than one, as a listener can attend to either.
    better_db = xp.maximum(xp.maximum(alone_db[..., :1], alone_db[..., 1:]), paired_db[..., :1])
    both_db = xp.maximum(better_db, paired_db[..., 1:])
    reach_db = xp.logaddexp(2 * shared[..., 4 * _BANDS + 3 : 4 * _BANDS + 5] + 2, 0)
    return Guess(
        xp.concat((ears_db, front_ends_db), axis=-2),
        xp.concat((alone_db, better_db, both_db), axis=-1),
        xp.concat((both_db - reach_db[..., :1], both_db + reach_db[..., 1:]), axis=-1),
        shared[..., 4 * _BANDS + 5] - 2,
        1 - harmed[..., None, None] * (0.5 + 0.5 * xp.tanh(harm[..., _KEPT] - 1)),
        harmed,
    )
