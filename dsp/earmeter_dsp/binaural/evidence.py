"""Band SNRs and effective SNRs of a window of speech: from stems, by a reference, or blind."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from earmeter_dsp.binaural.band_snr import BandSnrs
from earmeter_dsp.core import Doubles
from earmeter_dsp.spectra import CRITICAL25, MEL16

Source = Literal["stems", "reference", "blind"]

AUDIBLE_DB = -12.0
"""5% of keywords. Without stems, fainter speech is not told from noise."""


@dataclass(frozen=True, eq=False, slots=True)
class Evidence:
    source: Source
    snrs: BandSnrs
    """Mel-16."""
    effective_db: Doubles
    """Left ear, right ear, better ear, both."""
    doubt_db: tuple[float, float]
    """How far below and above the last of those the stems' value may lie, nine times in ten."""
    powers: Doubles
    """Mean squares in the Mel bands while the talker speaks: (speech and noise, 2 ears, 16)."""
    identical: bool
    """The two channels are the same, so neither ear is better."""
    critical: BandSnrs | None = None
    dead_ear: int | None = None
    contested: bool = False
    audible: bool = True
    transfer: Doubles | None = None
    """The modulation transfer to each ear, (2, 4, 16), if the dry speech is known."""

    def in_critical_bands(self) -> BandSnrs:
        """The SNRs in critical bands: measured from stems, or interpolated from the Mel bands."""
        if self.critical:
            return self.critical
        table = [np.interp(CRITICAL25.centres_hz, MEL16.centres_hz, r) for r in self.snrs.table_db]
        return BandSnrs(np.array(table))
