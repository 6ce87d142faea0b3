"""What a listener gains when a noise moves away from the talker."""

import numpy as np

from earmeter_dsp.binaural.band_snr import moments
from earmeter_dsp.binaural.head import Head
from earmeter_dsp.binaural.listener import effective_snrs_db
from earmeter_dsp.core import Doubles, Floats
from earmeter_dsp.spectra import FRAME, FRAMES_PER_HOP, MEL16

_SNR_DB = -6  # near the threshold, and clear of the limits of a band's usefulness


def benefits_db(head: Head, talker_deg: float, noises_deg: Doubles) -> Doubles:
    """The effective SNR with a steady noise at each azimuth, re one at the talker."""

    def heard(azimuth_deg: float) -> Floats:
        spectra = np.fft.rfft(head.response(azimuth_deg), FRAME).astype(np.complex64)
        left, right = spectra[:, None].repeat(FRAMES_PER_HOP, axis=1)
        return moments(left, right, MEL16)

    speech = heard(talker_deg) * np.float32(10 ** (_SNR_DB / 10))
    together, *apart = (
        effective_snrs_db(speech, heard(deg))[3] for deg in (talker_deg, *noises_deg)
    )
    return np.asarray(np.array(apart) - together)
