"""What the front end gives a measure: some hops of one channel, and the analyses of them."""

from typing import NamedTuple

from earmeter_dsp.activity import Activity
from earmeter_dsp.core import Floats
from earmeter_dsp.headset.earpiece import EarpieceAnalysis
from earmeter_dsp.headset.seal import Seal
from earmeter_dsp.spectra import BIN_HZ, Spectra
from earmeter_dsp.speech_gate import Voice
from earmeter_dsp.srmr.metric import Metric

ANALYSES = "samples", "spectra", "speech", "activity", "earpiece", "audio", "recorded"
Need = str | Metric
"""One of `ANALYSES`, or a metric, which stands for its modulation filterbank."""

Filterbank = tuple[int, float]


def filterbank_of(metric: Metric, source_rate: int) -> Filterbank:
    """Metrics with the same analysis rate and top modulation band share one filterbank."""
    return metric.analysis_rate_hz(source_rate), metric.top_modulation_hz


class Fit(NamedTuple):
    """The state of an earpiece's seal after one hop."""

    seal: Seal | None
    """None while there is too little noise outside to judge it."""
    fill: float
    """How near it is to having enough evidence, from 0 to 1."""
    warming_up: bool
    leak_measured: bool
    warnings: tuple[str, ...]


class Hops:
    """Some consecutive hops, of 64 ms each, of one channel.

    An attribute is there only if some measure named the analysis in brackets among its `needs`.
    """

    hz = BIN_HZ
    """The frequency of each bin of `spectra`."""
    samples: Floats
    """(samples) At 16 kHz, shape (hops, 1024)."""
    silence: int
    """(samples) How many samples of digital silence the stream began with."""
    spectra: Spectra
    """(spectra) The STFT in four Hann frames of 32 ms for each hop, shape (hops, 4, 257)."""
    voice: Voice
    """(speech) The speech gate's findings, among them the power in 16 Mel bands."""
    speech: list[bool]
    """(speech) Whether each hop is speech. Inside an earpiece, only the wearer's counts."""
    counted: list[bool]
    """(speech) Whether the 256 ms that end with each hop are speech that is fit to score."""
    activity: Activity
    """(activity) Live only: what the hop holds, which gives a score its reason."""
    modulation: dict[Filterbank, Floats]
    """(a metric) The modulation energy of the frame that ends with each hop, (hops, 23, 8)."""
    earpiece: EarpieceAnalysis | None = None
    """(earpiece) Of the earpiece that this microphone belongs to."""
    fits: list[Fit]
    """(earpiece) Its seal after each hop."""
    audio: Floats
    """(audio) The stream at 16 kHz as it came, which runs a little past these hops."""
    recorded: Floats
    """(recorded) The samples as they are in a file or an excerpt, to its very end."""

    def __init__(self, count: int) -> None:
        self.count = count
