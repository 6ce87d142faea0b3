"""PESQ and STOI, which need the clean speech. A pair is (2, samples) at 16 kHz, reference first."""

import warnings

from earmeter.errors import InputError
from earmeter_dsp.core import Floats
from earmeter_dsp.resample import resampled
from earmeter_dsp.spectra import RATE_HZ

NAMES = "pesq", "pesq-nb", "pesq-wb", "stoi"
MOST_PESQ_S = 30  # its C code overruns its tables on long speech


def judge(name: str, pair: Floats, reference_rate: int) -> float:
    """Plain ``pesq`` is wide band, unless the reference is narrow."""
    if name == "stoi":
        return _stoi(pair)
    return _pesq(pair, name.partition("-")[2] or ("wb" if reference_rate >= RATE_HZ else "nb"))


def _pesq(pair: Floats, mode: str) -> float:
    import pesq

    rate = RATE_HZ if mode == "wb" else 8000
    if pair.shape[1] > MOST_PESQ_S * RATE_HZ:
        raise InputError(f"PESQ takes at most {MOST_PESQ_S} s")
    try:
        return float(pesq.pesq(rate, *resampled(pair, RATE_HZ, rate), mode))
    except (pesq.PesqError, ValueError) as error:
        raise InputError(f"PESQ failed: {type(error).__name__}") from None


def _stoi(pair: Floats) -> float:
    from pystoi import stoi

    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)  # or it returns a made-up 0.00001
        try:
            return float(stoi(*pair, RATE_HZ))
        except RuntimeWarning:
            raise InputError("there is too little speech for STOI") from None
